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
((${#targets[@]} > 0)) || targets=(binary machine-code axis pasted model log expression description csv npy results)

need_packages "${build_packages[@]}" "${test_packages[@]}" "${sanitizer_packages[@]}"
cmake -S "$root" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DPA_SANITIZE=ON -DPA_FUZZ=ON
cmake --build "$build" --parallel "$(nproc)" --target fuzzer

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
    machine-code)
      llvm-objcopy-22 -O binary -j .text "$build/kernels/paged-attention.gfx950.co" "$build/text"
      split -b 64 "$build/text" "$2/"
      ;;
    description) cp "$root"/kernels/descriptions/*.toml "$2" ;;
    results) cp "$root"/tests/sweep/results-0.1/*.json* "$2" ;;
  esac
  [[ ! -d $root/tests/fuzz/corpus/$1 ]] || cp "$root/tests/fuzz/corpus/$1"/* "$2"
}

status=0
for target in "${targets[@]}"; do
  corpus=$build/corpus/$target
  mkdir -p "$corpus" "$build/found"
  seed "$target" "$corpus"
  PA_FUZZ=$target "$build/bin/fuzzer" "$corpus" -max_total_time="$seconds" -timeout=20 \
    -rss_limit_mb=4096 -artifact_prefix="$build/found/$target-" >"$build/$target.log" 2>&1 || status=1
  echo "$target: $(grep -E '^(Done|SUMMARY)' "$build/$target.log")"
done
exit "$status"
