#!/bin/sh
# Runs a Slurm cluster of two nodes in the working folder, prints "ready", and ends with its input.
#
# It must be the first process of its own network, host name, mount and process namespaces. So nothing can reach its
# ports, and the kernel ends the daemons when it ends. The node `near` is the host that commands are given on. The node
# `far` has its own name, mounts and shared memory, as another host would.
set -eu
PATH=$PATH:/usr/sbin
[ $$ = 1 ]
ip link set lo up
# Name look-ups fail on a host whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
printf '127.0.0.1 localhost\n127.0.0.2 near\n127.0.0.3 far\n' >hosts
mount --bind hosts /etc/hosts
hostname near
mkdir state near far
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=near
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
SlurmdParameters=config_overrides
MailProg=/bin/true
StateSaveLocation=$PWD/state
SlurmctldPidFile=$PWD/state/pid
SlurmdSpoolDir=$PWD/%n
SlurmdPidFile=$PWD/%n/pid
TmpFS=$PWD/%n
NodeName=near Port=17001 CPUs=2
NodeName=far Port=17002 CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
export SLURM_CONF="$PWD/slurm.conf"
slurmctld -D >controller.log 2>&1 &
slurmd -D -N near >near.log 2>&1 &
unshare --mount --uts sh -c 'hostname far && mount -t tmpfs none /dev/shm && exec slurmd -D -N far' >far.log 2>&1 &
if ! timeout 60 sh -c 'until sinfo -h -t idle -o %D | grep -qx 2; do sleep 0.1; done' 2>/dev/null; then
    tail ./*.log >&2
    exit 1
fi
echo ready
read -r _
