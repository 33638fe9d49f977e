#!/usr/bin/env bash
# Times one cell and the 180-cell grid on an NVIDIA GPU, beside two baselines from the same run: a
# bare process with one empty launch, and a Python process that imports PyTorch and launches once.
# Then times long and large cases, beside the time of their kernels and that of --host-inputs.
#
#   bench/gpu.sh [FOLDER WITH pa-repro AND pa-sweep]
#
# Needs nvcc and python3. The PyTorch baseline is left out where PyTorch is missing.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
bin=${1:-$root/build/bin}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# median RUNS COMMAND...: the median wall time in seconds. Stops the script if a run fails.
median() {
  local runs=$1 start times=()
  shift
  for ((run = 0; run < runs; run++)); do
    start=$(date +%s%N)
    "$@" >"$scratch/output" 2>&1 || { cat "$scratch/output" >&2; return 1; }
    times+=($(($(date +%s%N) - start)))
  done
  printf '%s\n' "${times[@]}" | sort -n | awk -v n="$runs" 'NR == int((n + 1) / 2) { print $1 / 1e9 }'
}

# peak_mib COMMAND...: the peak resident memory of its largest process.
peak_mib() {
  python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)' "$@"
}

# row NAME SECONDS BASELINE_SECONDS
row() { awk -v name="$1" -v s="$2" -v base="$3" 'BEGIN { printf "%-52s %7.2f s %6.2f x bare\n", name, s, s / base }'; }

# calls_row NAME FLAGS...: one run of pa-repro, which must pass, by its own record.
calls_row() {
  python3 - "$1" "$bin/pa-repro" --device cuda --json "${@:2}" <<'PYTHON'
import json, resource, subprocess, sys
record = json.loads(subprocess.run(sys.argv[2:], stdout=subprocess.PIPE, check=True).stdout)
calls, seconds = record["case"]["n_repeat"], record["seconds"]
mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
print(f"{sys.argv[1]:<44} {calls:6} calls {seconds['total']:7.2f} s,",
      f"{1e3 * seconds['total'] / calls:8.2f} ms a call,",
      f"the kernel {1e3 * seconds['kernel'] / calls:6.2f} ms,",
      f"{seconds['total'] / seconds['kernel']:6.1f} x the kernel, {mib:6} MiB")
PYTHON
}

bare_grid() { seq 180 | CUDA_DEVICE_MAX_CONNECTIONS=1 xargs -P 8 -I{} "$scratch/bare"; }

grid() {
  rm -rf "$scratch/grid"
  "$bin/pa-sweep" run "$root/matrices/aiter-3295-grid.toml" --device cuda --out "$scratch/grid"
}

nvcc -arch=native -o "$scratch/bare" "$root/bench/empty_launch.cu"
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader | head -n 1
echo "$(nproc) cores; $("$bin/pa-repro" --version)"

cell=("$bin/pa-repro" --device cuda --bs 128 --ctx 1024 --qlen 3 --kv-dtype fp8 --n-repeat 5)
"${cell[@]}" >/dev/null  # Warms the page cache and the driver.
bare=$(median 9 "$scratch/bare")
row "bare process, one empty launch" "$bare" "$bare"
if python3 -c 'import torch' 2>/dev/null; then
  seconds=$(median 3 python3 -c 'import torch; torch.ones(1, device="cuda").item()')
  row "Python, import torch, one launch" "$seconds" "$bare"
fi
seconds=$(median 9 "${cell[@]}")
row "one cell: bs 128, ctx 1024, qlen 3, fp8, checked" "$seconds" "$bare"

bare=$(median 1 bare_grid)
row "180 bare processes, 8 at a time" "$bare" "$bare"
seconds=$(median 1 grid)
row "the 180-cell grid, checked" "$seconds" "$bare"

echo "peak host memory: bare $(peak_mib "$scratch/bare") MiB, the cell $(peak_mib "${cell[@]}") MiB," \
  "the grid's largest cell $(peak_mib "${cell[@]}" --ctx 16384 --qlen 4) MiB"

long=(--bs 128 --ctx 1024)
large=(--bs 256 --ctx 32768 --qlen 1 --num-q-heads 64 --num-kv-heads 8 --num-blocks 600000)
calls_row "bs 128, ctx 1024" "${long[@]}" --n-repeat 10000
calls_row "  with --host-inputs" "${long[@]}" --n-repeat 500 --host-inputs
calls_row "  with --streams 8" "${long[@]}" --n-repeat 10000 --streams 8
calls_row "  with --mix --streams 8" "${long[@]}" --n-repeat 10000 --mix --streams 8
calls_row "bs 256, ctx 32768, a pool of 19 GiB" "${large[@]}" --n-repeat 5
calls_row "  with --host-inputs" "${large[@]}" --n-repeat 5 --host-inputs
