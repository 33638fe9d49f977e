#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   tests/fuzz/fuzz.sh [SECONDS EACH] [TARGET...]
#
# An input that breaks one lands in build-fuzz/found/. Fix the parser, and keep the input in
# corpus/TARGET/ as read-NAME or refused-NAME.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$root/build-fuzz
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
seconds=${1:-60}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(binary library wheel triton aiter-table machine-code axis pasted model log
  expression description csv npy results audit)

need_packages "${build_packages[@]}" "${test_packages[@]}" "${sanitizer_packages[@]}"
cmake -S "$root" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DPA_SANITIZE=ON -DPA_FUZZ=ON
cmake --build "$build" --parallel "$(nproc)" --target fuzzer

# host_files FOLDER NAME SECTION PART...: an object file and a library with the parts in that section.
host_files() {
  local part
  {
    echo ".section $3, \"a\""
    for part in "${@:4}"; do printf '.balign 64\n.incbin "%s"\n' "$build/parts/$part"; done
    printf '.text\n.globl entry\n.type entry, @function\nentry: ret\n'
  } | clang++-22 -x assembler -c - -o "$1/$2.o"
  ld.lld-22 -shared -s -z norelro "$1/$2.o" -o "$1/$2.so"
}

# libraries FOLDER: small ones, each with several bundles. One kernel is of a known family.
libraries() {
  local parts=$build/parts
  mkdir -p "$parts" "$1"
  cat >"$parts/seed.cu" <<'END'
template <class T, int N> __attribute__((global)) void paged_attention_v1_kernel(T* p, int n) { *p = n; }
template __attribute__((global)) void paged_attention_v1_kernel<float, 128>(float*, int);
END
  local hip=(clang++-22 -x hip --cuda-device-only -nogpuinc -nogpulib -O2 -fuse-cuid=none "$parts/seed.cu")
  "${hip[@]}" --offload-arch=gfx950 -o "$parts/plain"
  "${hip[@]}" --offload-arch={gfx942:xnack-,gfx9-4-generic} --offload-compress -o "$parts/packed"
  COMPRESSED_BUNDLE_FORMAT_VERSION=2 "${hip[@]}" --offload-arch=gfx950 --offload-compress -o "$parts/packed-2"
  # Version 1 with zlib, which this clang does not write.
  perl -MCompress::Zlib -0777 -ne 'print "CCOB", pack("vvVQ", 1, 0, length, 0), compress($_)' "$parts/plain" >"$parts/packed-1"
  host_files "$1" hip-mixed .hip_fatbin plain packed
  host_files "$1" hip-packed .hip_fatbin packed packed-2 packed-1
  command -v nvcc >/dev/null || return 0
  local cuda=(nvcc -fatbin -arch=sm_90 "$parts/seed.cu")
  "${cuda[@]}" --no-compress -o "$parts/fatbin"
  "${cuda[@]}" -Xfatbin -compress-all -o "$parts/fatbin-packed"
  # This one is LZ4. Toolkits that lack the flag have no other method.
  "${cuda[@]}" -Xfatbin -compress-all --compress-mode=speed -o "$parts/fatbin-lz4" 2>/dev/null ||
    cp "$parts/fatbin-packed" "$parts/fatbin-lz4"
  host_files "$1" cuda-mixed .nv_fatbin fatbin fatbin-packed
  host_files "$1" cuda-packed .nv_fatbin fatbin-packed fatbin-lz4
}

# wheels FOLDER: deflated, stored, and with the 64-bit directory.
wheels() (
  libraries "$build/wheel/package"
  cd "$build/wheel"
  cp "$root/tests/fuzz/corpus/binary/read-ptx" package/k.ptx
  echo 'no library' | tee package/{text.so.1,._k.ptx} >package/__init__.py
  rm -f "$1"/{deflated,stored,zip64}.whl
  zip -q "$1/deflated.whl" package/{*-packed.so,k.ptx,text.so.1,._k.ptx,__init__.py}
  zip -q -0 "$1/stored.whl" package/{k.ptx,text.so.1}
  zip -q -fz "$1/zip64.whl" package/{hip-packed.so,k.ptx}
)

# Seeds that the build and the project already have. Compiled files are never committed.
seed() {
  case $1 in
    binary)
      cp "$build"/kernels/paged-attention.{gfx*,fatbin} "$2" 2>/dev/null || true
      echo 'extern "C" __attribute__((global)) void k(int* p, int n) { *p = n; }' >"$build/seed.hip"
      for how in no-gpu-bundle-output gpu-bundle-output offload-compress; do
        clang++-22 -x hip --offload-arch=gfx950 --cuda-device-only -nogpuinc -nogpulib -O2 "--$how" \
          "$build/seed.hip" -o "$2/$how"
      done
      ;;
    library) libraries "$2" ;;
    wheel) wheels "$2" ;;
    log) gzip -n <"$root/tests/fuzz/corpus/log/read-launch" >"$2/gzipped" ;;
    machine-code)
      llvm-objcopy-22 -O binary -j .text "$build/kernels/paged-attention.gfx950.co" "$build/text"
      split -b 64 "$build/text" "$2/"
      ;;
    description) cp "$root"/kernels/descriptions/*.toml "$2" ;;
    results) cp "$root"/tests/sweep/results-0.1/*.json* "$2" ;;
  esac
  [[ ! -d $root/tests/fuzz/corpus/$1 ]] || cp "$root/tests/fuzz/corpus/$1"/* "$2"
}

# dictionary TARGET: what mutation seldom finds in text. Empty for most targets.
dictionary() {
  case $1 in
    triton | pasted | model | log | audit)
      printf '"%s"\n' 0 -1 2147483647 4294967296 9223372036854775807 -9223372036854775808 1e30 0.5 null true '[]' '{}'
      ;;&
    pasted) sed -n '/clang-format off/,$p' "$root/repro/intake/spellings.cpp" | grep -oE '[a-z0-9]+' | sort -u | sed 's/.*/" & "/' ;;
  esac
}

status=0
for target in "${targets[@]}"; do
  corpus=$build/corpus/$target
  mkdir -p "$corpus" "$build/found"
  seed "$target" "$corpus"
  flags=(-max_total_time="$seconds" -timeout=20 -rss_limit_mb=4096 -close_fd_mask=1)
  # A file of a few KiB must not get memory just by claiming a size.
  [[ $target != library && $target != wheel ]] || flags+=(-malloc_limit_mb=256)
  dictionary "$target" >"$build/$target.dict"
  [[ ! -s $build/$target.dict ]] || flags+=(-dict="$build/$target.dict")
  PA_FUZZ=$target "$build/bin/fuzzer" "$corpus" "${flags[@]}" \
    -artifact_prefix="$build/found/$target-" >"$build/$target.log" 2>&1 || status=1
  echo "$target: $(grep -E '^(Done|SUMMARY)' "$build/$target.log")"
done
exit "$status"
