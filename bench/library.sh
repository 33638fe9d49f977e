#!/usr/bin/env bash
# What a cell costs on a large host library, against the same cell on its one code object. The library
# has the HIP example's bundle last, after 500 MB of bundles with 100 other kernels in each.
#
#   bench/library.sh [PATH-TO-PA-REPRO]
set -euo pipefail
export LC_ALL=C

root=$(realpath "$(dirname "$0")/..")
repro=$(realpath "${1:-$root/build/bin/pa-repro}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

hip() { clang++-22 -x hip --offload-arch=gfx942 --cuda-device-only -nogpuinc -nogpulib -O2 -I"$root" "$@"; }

hip "$root/examples/hip/decode.hip" -o decode.co
for ((i = 0; i < 100; ++i)); do
  echo "template <int> __attribute__((global)) void other_$i(float*) { asm(\".fill 5000, 4, 0xbf800000\"); }"
  echo "template __attribute__((global)) void other_$i<$i>(float*);"
done >other.hip
hip other.hip -o other.co
cat >library.s <<END
.section .note.GNU-stack, "", @progbits
.section .hip_fatbin, "a"
.rept $((500000000 / $(stat -c %s other.co) + 1))
.balign 4096
.incbin "other.co"
.endr
.balign 4096
.incbin "decode.co"
END
cc -shared library.s -o library.so

# The fastest of nine runs.
milliseconds() {
  local round start
  for ((round = 0; round < 9; ++round)); do
    start=$(date +%s%N)
    "$repro" --kernel "$1" --abi "$root/examples/hip/decode.toml" --device sim --bs 2 --ctx 300 --qlen 1 \
      --kv-dtype auto >/dev/null
    echo $((($(date +%s%N) - start) / 1000000))
  done | sort -n | sed -n 1p
}

alone=$(milliseconds decode.co)
embedded=$(milliseconds library.so)
echo "code object: $alone ms"
echo "library of $(($(stat -c %s library.so) / 1000000)) MB: $embedded ms," \
  "$(awk -v a="$embedded" -v b="$alone" 'BEGIN { printf "%.2f", a / b }') times as long"
