#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm, which listens on loopback only and ends with it:
#
#   scripts/with-local-slurm.sh pa-sweep run matrices/demo-guards.toml --slurm --out night
#
# Needs Debian's slurmctld, slurmd, slurm-client and munge. Exits with 77 when one is missing.
set -euo pipefail

if (($# == 0)); then
  echo "usage: $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi
PATH=$PATH:/usr/sbin
for program in slurmctld slurmd sbatch munged; do
  if ! command -v "$program" >/dev/null; then
    echo "$0: $program is not installed" >&2
    exit 77
  fi
done

state=$(mktemp -d)
daemons=()
is_up=no
stop() {
  # Without our own configuration, scancel would turn to the machine's real cluster.
  if [[ $is_up == yes ]]; then scancel --quiet --partition=local || true; fi
  if ((${#daemons[@]} > 0)); then
    kill "${daemons[@]}" 2>/dev/null || true
    wait "${daemons[@]}" 2>/dev/null || true
  fi
  rm -rf "$state"
}
unset "${!SLURM_@}" "${!SBATCH_@}"
export SLURM_CONF=$state/slurm.conf
trap stop EXIT

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}"; do
    if ((SECONDS > deadline)); then
      echo "$0: $1 did not start" >&2
      tail "$state"/*.log >&2
      exit 1
    fi
    sleep 0.1
  done
}

node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

# Two neighbouring ports below the ephemeral range that no socket has.
port=$((20000 + $$ % 5000 * 2))
while grep -qsE ":($(printf '%04X|%04X' "$port" $((port + 1)))) " /proc/net/tcp /proc/net/tcp6; do
  port=$((port + 2))
done

mkdir "$state/controller" "$state/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=local Nodes=localhost Default=YES State=UP
CONF

(umask 077 && head -c 128 /dev/urandom >"$state/munge.key")
munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munged.pid" --seed-file="$state/munged.seed" &>"$state/munged.log" &
daemons+=($!)
await munged test -S "$state/munge.socket"

# The daemons listen on the address of the machine's name. In a namespace of their own, that name
# is localhost.
as_localhost=()
if [[ $(getent ahostsv4 "$(uname -n)" | head -n 1) != 127.0.0.1\ * ]]; then
  if ! unshare --uts true 2>/dev/null; then
    echo "$0: $(uname -n) is not 127.0.0.1, and only root can hide that from Slurm" >&2
    exit 77
  fi
  as_localhost=(unshare --uts sh -c 'hostname localhost && exec "$@"' sh)
fi
"${as_localhost[@]}" slurmctld -D &>"$state/slurmctld.log" &
daemons+=($!)
"${as_localhost[@]}" slurmd -D -N localhost &>"$state/slurmd.log" &
daemons+=($!)
await Slurm node_is_idle
is_up=yes

"$@"
