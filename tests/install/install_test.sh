#!/usr/bin/env bash
# Builds the tar and the deb, unpacks them elsewhere, and uses them as a stranger would.
#
#   install_test.sh BUILD_FOLDER HIP_COMPILER
set -euo pipefail

build=$1
hip_compiler=$2
here=$(dirname "$(readlink -f "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect WHAT ACTUAL EXPECTED
expect() {
  [[ $2 == "$3" ]] || { printf '%s:\n%s\nexpected:\n%s\n' "$1" "$2" "$3"; exit 1; }
}

cpack --config "$build/CPackConfig.cmake" -B packages
mkdir "from tar"
tar -xf packages/*.tar.gz -C "from tar" --strip-components 1
if command -v dpkg-deb >/dev/null; then
  dpkg-deb --extract packages/*.deb deb
  diff -r "from tar" deb/usr
fi

demo=$(CUDA_VISIBLE_DEVICES='' HIP_VISIBLE_DEVICES=-1 "from tar/bin/pa-demo")
rows=$(grep -A2 '^By batch size' <<<"$demo" | grep verdict | tr -s ' ')
expect "the demonstration" "$rows" " verdict OK OK OK OK OK OK OK CRASH@1 OK OK OK OK OK OK
 verdict$(printf ' CRASH@0%.0s' {1..14})"
expect "its folded list" "$(grep -c '# and the same with --bs 64, 96, 124..130' <<<"$demo")" 1
expect "its audit" "$(grep -o '^Fault 1: reads past Q' <<<"$demo")" "Fault 1: reads past Q"

manual="from tar/share/doc/pa-repro"
expect "broken links" "$("$here/broken_links.sh" "$manual")" ""
echo '[a](absent.md) [b](install.md#absent) [c](install.md#installing)' >"$manual/docs/planted.md"
expect "planted links" "$("$here/broken_links.sh" "$manual")" "docs/planted.md: absent.md
docs/planted.md: install.md#absent"

# The tutorial's two kernels, from a copy of the installed files.
cp -r "from tar/share/pa-repro" tutorial
(
  cd tutorial
  PATH="$scratch/from tar/bin:$PATH"
  "$hip_compiler" -x hip --offload-arch=gfx942 --cuda-device-only -nogpuinc -nogpulib -O2 -I. \
    examples/hip/decode.hip -o decode.co
  pa-repro --kernel decode.co --abi examples/hip/decode.toml --device sim --fit
  cc -O2 -shared -fPIC -I kernels examples/host/attention.c -o libattention.so -lm
  pa-repro --kernel libattention.so --bs 2 --ctx 70 --kv-dtype auto
)

expect "the check of a device" "$("from tar/bin/pa-check" sim | tail -n 1 | cut -d: -f1)" PASSED

cp "from tar/bin/pa-repro" alone
expect "libraries besides glibc's" "$(ldd alone | grep -Ev 'linux-vdso|ld-linux|lib[cm]\.so' || true)" ""
expect "pa-repro alone" "$(env -i ./alone --bs 1 --ctx 16 | head -c 2)" OK
[[ $(./alone --version) =~ ^pa-repro\ [0-9.]+\ \(([0-9a-f]{10}|unknown) ]]

# complete_line PROGRAM WORD...: what bash offers for the last word.
complete_line() {
  # shellcheck source=/dev/null
  source "from tar/share/bash-completion/completions/$1.bash"
  COMP_WORDS=("$@")
  "_$1" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}
expect "a flag" "$(complete_line pa-repro --pla)" --placement
expect "a value" "$(complete_line pa-repro --placement guard)" "guard-end guard-start"
expect "a command" "$(complete_line pa-sweep tr)" triage
expect "a command's flag" "$(complete_line pa-sweep run --resu)" --resume
