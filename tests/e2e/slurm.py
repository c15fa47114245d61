"""A real Slurm of one node with two pretend GPUs. Start it only in namespaces of the test's own."""
import os
import socket
import stat
import subprocess

from namespaces import mount
from support import BUILD, PATIENCE_S, wait_for

PACKAGES = BUILD / "slurm"
CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={top}/munge.socket
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/spool
SlurmctldPidFile={top}/slurmctld.pid
SlurmdPidFile={top}/slurmd.pid
SlurmctldLogFile={top}/slurmctld.log
SlurmdLogFile={top}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MinJobAge=3600
MessageTimeout=60
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
ReturnToService=2
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=2000 Gres=gpu:pretend:2
PartitionName=urgent Nodes=localhost PriorityTier=2 Default=YES State=UP
PartitionName=bench Nodes=localhost PriorityTier=1 MaxTime=60 State=UP
"""


def run(*args):
    return subprocess.check_output([*map(str, args)], text=True, timeout=PATIENCE_S).strip()


def start(top):
    """Slurm's programs look for each other in /usr, so the packages are laid over that."""
    for name in ("state", "spool", "links/sbin"):
        (top / name).mkdir(parents=True)
    for program in (PACKAGES / "usr/sbin").glob("*-wlm"):
        (top / "links/sbin" / program.name[:-4]).symlink_to(program.name)
    mount("-t", "overlay", "-o", f"lowerdir={top}/links:{PACKAGES}/usr:/usr", "overlay", "/usr")
    socket.sethostname("localhost")
    # With no second address, getaddrinfo(AI_ADDRCONFIG) resolves not even the first.
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    for number in range(2):
        os.mknod(top / f"gpu{number}", stat.S_IFCHR | 0o600, os.makedev(1, 3))
    (top / "gres.conf").write_text(f"Name=gpu Type=pretend File={top}/gpu[0-1]\n")
    (top / "slurm.conf").write_text(CONFIG.format(top=top))
    os.environ["SLURM_CONF"] = str(top / "slurm.conf")

    run("/usr/sbin/mungekey", "-c", "-k", top / "munge.key")
    files = [f"--{kind}-file={top}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
    for daemon in (
        ["munged", "--force", f"--socket={top}/munge.socket", *files],
        ["slurmctld"],
        ["slurmd", "-N", "localhost"],
    ):
        subprocess.run([f"/usr/sbin/{daemon[0]}", *daemon[1:]], check=True, timeout=PATIENCE_S)
    wait_for(lambda: run("sinfo", "-h", "-p", "bench", "-o", "%t") == "idle", "Slurm's node")


def allocations(job):
    """The id and the state of each allocation that a job of ours has had, oldest first."""
    lines = run("squeue", "-h", "-t", "all", "-S", "i", "-o", "%j %i %T").splitlines()
    return [tuple(line.split()[1:]) for line in lines if line.startswith(f"kernelpace-{job}-")]


def states(job):
    return [state for _, state in allocations(job)]
