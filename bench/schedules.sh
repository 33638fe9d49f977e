#!/usr/bin/env bash
# The simulator's yardstick under each schedule, against release 0.1's in the same run. It builds
# that release's benchmark from this repository's history. Exits with 1 on a missed target.
#
#   bench/schedules.sh AITER_GIT
set -euo pipefail
export LC_ALL=C

aiter=${1:?usage: bench/schedules.sh AITER_GIT}
root=$(cd "$(dirname "$0")/.." && pwd)
release=6bf9b46
rounds=7
declare -A targets=([apart]=1.1 [paced]=1.5)

# Kept for the next run.
old=$root/build/release-$release
if [[ ! -x $old/build/bin/sim_benchmark ]]; then
  mkdir -p "$old"
  git -C "$root" archive "$release" | tar -x -C "$old"
  cmake -S "$old" -B "$old/build" -G Ninja -DPA_NVIDIA=OFF >/dev/null
  cmake --build "$old/build" --target sim_benchmark >/dev/null
fi

# They take turns, so that a machine whose speed drifts slows each alike.
lines=$(for ((round = 0; round < rounds; ++round)); do
  echo "0.1 $("$old/build/bin/sim_benchmark" "$aiter" 128 1024)"
  for schedule in apart paced reverse; do
    echo "$schedule $("$root/build/bin/sim_benchmark" "$aiter" 128 1024 "$schedule")"
  done
done)

least_seconds() { awk -v name="$1" '$1 == name { print $5 }' <<<"$lines" | sort -n | sed -n 1p; }

baseline=$(least_seconds 0.1)
printf '%-12s %s s\n' "release 0.1" "$baseline"
missed=0
for schedule in apart paced reverse; do
  seconds=$(least_seconds "$schedule")
  ratio=$(awk -v a="$seconds" -v b="$baseline" 'BEGIN { printf "%.2f", a / b }')
  printf '%-12s %s s  %s times' "$schedule" "$seconds" "$ratio"
  if [[ -z ${targets[$schedule]:-} ]]; then
    echo
  elif awk "BEGIN { exit !($ratio <= ${targets[$schedule]}) }"; then
    echo "  met (${targets[$schedule]})"
  else
    echo "  MISSED (${targets[$schedule]})" && missed=1
  fi
done
exit "$missed"
