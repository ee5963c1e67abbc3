#!/usr/bin/env bash
# Runs a command beside a real one-node Slurm, and stops Slurm when the command ends.
#
#   scripts/with-slurm.sh cargo test --offline slurm -- --ignored
#
# Needs root on Debian, and installs Slurm if it is absent. Everything runs in namespaces of its own. So the
# only network is a private loopback (srun would listen on every interface), and no process outlives the script.
set -euo pipefail
export PATH="$PATH:/usr/sbin"

if [ $# -eq 0 ] || [ "$(id -u)" -ne 0 ]; then
    echo "usage, as root: $0 COMMAND..." >&2
    exit 2
fi

if [ -z "${FALSUM_SLURM:-}" ]; then
    if ! hash slurmctld slurmd srun munged ip 2>/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurm-wlm munge iproute2
    fi
    # The tests look for this variable, so they never submit to a cluster that is not theirs.
    FALSUM_SLURM=$(mktemp -d /tmp/falsum-slurm.XXXXXX)
    export FALSUM_SLURM
    trap 'rm -rf "$FALSUM_SLURM"' EXIT
    unshare --net --uts --pid --mount-proc --kill-child bash "$0" "$@"
    exit
fi

state=$FALSUM_SLURM
hostname localhost
ip link set lo up
# The resolver answers no IPv4 query while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo

# munged wants a socket that all can reach. The key stays private.
chmod 755 "$state"
mkdir "$state/controller" "$state/node"
mungekey --create --keyfile "$state/munge.key"
munged --socket "$state/munge.socket" --key-file "$state/munge.key" --log-file "$state/munged.log" \
    --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=falsum
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
KillWait=2
# Eight CPUs whatever the machine has, so that jobs run side by side.
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd

until [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; do
    if [ "$SECONDS" -gt 90 ]; then
        echo "Slurm did not start:" >&2
        tail -n 20 "$state"/*.log >&2
        exit 2
    fi
    sleep 0.2
done
"$@"
