#!/usr/bin/env bash
# What pa-sweep itself costs: starting processes, against xargs in the same run, and handling large
# sweeps, at two sizes so that the growth shows. Needs GNU time. Exits with 1 on a missed target.
#
#   bench/sweep.sh [PATH-TO-PA-SWEEP]
set -euo pipefail
export LC_ALL=C

sweep=${1:-$(dirname "$0")/../build/bin/pa-sweep}
jobs=$(nproc)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
missed=0

# measure ROUNDS COMMAND...: sets wall, cpu and mib from the fastest round.
measure() {
  local round
  for ((round = 0; round < $1; ++round)); do
    rm -rf "$scratch/out"
    # Exit status 1 only says that there are findings.
    command time -q -a -o "$scratch/times" -f '%e %U %S %M' "${@:2}" >/dev/null 2>"$scratch/log" ||
      (($? == 1)) || { cat "$scratch/log" >&2 && exit 2; }
  done
  read -r wall cpu mib < <(sort -n "$scratch/times" | awk 'NR == 1 { print $1, $2 + $3, int($4 / 1024) }')
  rm "$scratch/times"
}

ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / (b > 0.01 ? b : 0.01) }'; }

# judge CONDITION: ends the line.
judge() {
  if awk "BEGIN { exit !($1) }"; then echo "  met"; else echo "  MISSED" && missed=1; fi
}

echo "2,000 processes, $jobs at a time (target: at most 1.5 times xargs)"
seq 2000 >"$scratch/numbers"
measure 5 xargs -a "$scratch/numbers" -P "$jobs" -n 1 true
baseline=$wall
printf '  %-16s %5.2f s  %5.2f s of CPU\n' xargs "$wall" "$cpu"
measure 5 "$sweep" run --exec true --seed 1..2000 --jobs "$jobs" --out "$scratch/out"
printf '  %-16s %5.2f s  %5.2f s of CPU  %s times' pa-sweep "$wall" "$cpu" "$(ratio "$wall" "$baseline")"
judge "$wall <= 1.5 * $baseline"

# The first night is a real sweep in which a tenth of the cells fail. The second is an edited copy
# in which another tenth do.
axes() { echo --bs 1..100 --qlen 1..10 --ctx "16..$((15 + $1 / 1000))"; }
for cells in 25000 100000; do
  # shellcheck disable=SC2046  # The axes are several words.
  "$sweep" run $(axes $cells) --exec "test {qlen} -gt 1" --jobs "$jobs" \
    --out "$scratch/$cells-1" &>/dev/null || (($? == 1))
  mkdir "$scratch/$cells-2"
  cp "$scratch/$cells-1"/*.json "$scratch/$cells-2"
  sed '/"qlen":2,/s/"OK"/"WRONG"/g' "$scratch/$cells-1/results.jsonl" >"$scratch/$cells-2/results.jsonl"
done

# step NAME CELLS
step() {
  # shellcheck disable=SC2046
  case $1 in
  list) measure 3 "$sweep" run $(axes "$2") --list ;;
  diff) measure 3 "$sweep" diff "$scratch/$2-1" "$scratch/$2-2" ;;
  *) measure 3 "$sweep" report "$scratch/$2-2" --format "$1" ;;
  esac
}

echo "100,000 cells (target: under 5 s and 500 MiB; linear growth from 25,000 is 4 times)"
for name in list text markdown csv json junit html diff; do
  step "$name" 25000
  small=$cpu
  step "$name" 100000
  printf '  %-16s %5.2f s  %5.2f s of CPU  %3d MiB  %s times' "$name" "$wall" "$cpu" "$mib" \
    "$(ratio "$cpu" "$small")"
  judge "$wall < 5 && $mib < 500 && $cpu < 6 * $small"
done
exit "$missed"
