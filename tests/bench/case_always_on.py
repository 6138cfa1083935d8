# SPDX-License-Identifier: GPL-2.0-only
"""What a session that is left on costs, as a share of a loaded server's own instructions"""

import contextlib
import re
import signal
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from bench.case_interrupt import cost
from bench.programs import SECOND
from demo.subjects import HERE as DEMO
from deps.cache import RigError
from harness.lab import Lab
from harness.real_servers import PYTHON, ActiveMq, Redis, Server

Row = tuple[str, ...]

# The arguments, and the seconds in which all periodic work comes round once: the flight recorder
# merges every five, and every session checks its coverage once a second.
SESSIONS = {"start": (("start", "--foreground", "-e", "wall", "--keep", "10m"), 5),
            "watch": (("watch",), 1)}
# Idle time passes at once. This much gets a session past its first merge, which reads symbols.
SETTLE = "sleep 6"
# It keeps the CPU time of clients that have exited.
CGROUP = "/sys/fs/cgroup/clients"

THREADS = "grep -sH '' /proc/[0-9]*/task/*/schedstat || :"
STATUS = re.compile(r"^ +\d+ +\d+ \w+ +\d+ +(\d+) +(\d+) +(\d+) ", re.MULTILINE)


@dataclass(frozen=True)
class Usage:
    """What the machine did while a command ran. Its clock counts instructions."""

    elapsed: int
    busy: int  # without idle time, which varies with how soon the host serves a program's files
    instructions: Counter[int]  # by pid
    switches: Counter[int]  # to a thread of this pid
    all_switches: int
    kernel_workers: int
    samples: int
    sampling: int


def growth(before: str, after: str, column: int) -> Counter[int]:
    """How much a column of schedstat has grown in the threads that are left, by process."""
    early, late = ({(int(pid), tid): int(row.split()[column]) for pid, tid, row in
                    re.findall(r"^/proc/(\d+)/task/(\d+)/schedstat:(.*)", text, re.MULTILINE)}
                   for text in (before, after))
    grown: Counter[int] = Counter()
    old_pids = {pid for pid, _ in early}
    for (pid, tid), value in late.items():
        if pid in old_pids:
            grown[pid] += value - early.get((pid, tid), 0)
    return grown


def observe(lab: Lab, command: str) -> Usage:
    """All is in one script, since the guest's clock runs on while the host thinks."""
    status = f"{lab.collector} status"
    clock = f"echo $EPOCHREALTIME; grep -hE 'ctxt|usage_usec' /proc/stat {CGROUP}/cpu.stat"
    steps = (status, THREADS, clock, f"(echo 0 >{CGROUP}/cgroup.procs; {command}) >/dev/null",
             clock, THREADS, status, "grep -sl ^kworker /proc/[0-9]*/comm || :")
    script = "{ " + "; echo @; ".join(steps) + "; } >/tmp/usage; cat /tmp/usage"
    first, before, start, _, end, after, last, workers = lab.run(
        "bash", "-ec", script, timeout=None).stdout.split("@\n")
    elapsed_us, switches, command_us = (int(end.split()[at].replace(".", "")) -
                                        int(start.split()[at].replace(".", "")) for at in (0, 2, 4))
    samples = lost = milliseconds = 0
    if (early := STATUS.search(first)) and (late := STATUS.search(last)):
        samples, lost, milliseconds = (int(late[at]) - int(early[at]) for at in (1, 2, 3))
    if lost:
        raise RigError(f"{lost} samples were lost, so the cost is not whole")
    instructions = growth(before, after, 0)
    return Usage(elapsed_us * 1000, instructions.total() + command_us * 1000, instructions,
                 growth(before, after, 2), switches,
                 sum(instructions[int(pid)] for pid in re.findall(r"\d+", workers)),
                 samples, milliseconds * 10**6)


@contextlib.contextmanager
def session(lab: Lab, arguments: Row, server: Server) -> Iterator[int]:
    job = lab.start(lab.collector, *arguments, "--pid", server.pid)
    job.expect("as process|watching")
    yield job.pid
    job.signal(signal.SIGINT)
    job.wait()


class Accounts:
    """Adds up the parts of a session's cost that can be told without a run to subtract."""

    def __init__(self, lab: Lab) -> None:
        alone, target, other = (cost(lab, "switch", *sessions)[0]
                                for sessions in ((0, 0), (1, 1), (1, 0)))
        self._target_switch, self._other_switch = target - alone, other - alone

    def cells(self, usage: Usage, server: int, collector: int, own: float) -> Row:
        """`own` is the server's instructions."""
        if not usage.samples:
            raise RigError("the session took no sample")
        switches = usage.switches[server]
        probes = (switches * self._target_switch +
                  (usage.all_switches - switches) * self._other_switch)
        parts = probes, usage.sampling, usage.kernel_workers, usage.instructions[collector]
        return (*(f"{count * SECOND / usage.elapsed:,.0f}"
                  for count in (own / 10**6, switches, usage.samples)),
                *(f"{part / own:.2%}" for part in (*parts, sum(parts))))


def redis_rows(lab: Lab, accounts: Accounts, server: Redis, pipeline: int,
               requests: int) -> Iterator[Row]:
    """So many requests of each command should take about half a second."""
    # For the work to be fixed, client and server must strictly take turns. So there is one
    # connection, and under SCHED_BATCH neither preempts the other by waking.
    lab.run("chrt", "--batch", "--pid", 0, server.pid)
    client = f"chrt --batch 0 redis-benchmark -p {server.port} -t set,get -c 1 -P {pipeline} --csv"

    def work(runs: int) -> str:
        return f"for _ in $(seq {runs}); do {client} -n {requests}; done"

    observe(lab, f"seq 1; {client} -n 100")
    observing = observe(lab, work(0)).busy
    before = observe(lab, work(1))
    measured = []
    for name, (arguments, seconds) in SESSIONS.items():
        runs = round(seconds * SECOND / before.elapsed)
        with session(lab, arguments, server) as collector:
            lab.sh(f"{work(1)}; {SETTLE}")
            measured.append((name, collector, runs, observe(lab, work(runs))))
    after = observe(lab, work(1))
    for name, collector, runs, usage in measured:
        own = (before.instructions[server.pid] + after.instructions[server.pid]) * runs / 2
        least, most = sorted((usage.busy - observing - (alone.busy - observing) * runs) / own
                             for alone in (before, after))
        yield (f"Redis, -P {pipeline}", name, *accounts.cells(usage, server.pid, collector, own),
               f"{least:.2%} to {most:.2%}")


def activemq_rows(lab: Lab, accounts: Accounts, server: ActiveMq) -> Iterator[Row]:
    load = server.spawn(*PYTHON, DEMO / "stomp_load.py", server.port)
    load.expect("flowing", timeout=900)
    load.signal(signal.SIGSTOP)

    def work(seconds: int) -> str:
        return f"kill -CONT {load.pid}; sleep {seconds}; kill -STOP {load.pid}"

    for name, (arguments, seconds) in SESSIONS.items():
        with session(lab, arguments, server) as collector:
            lab.sh(f"{work(2)}; {SETTLE}", timeout=None)
            usage = observe(lab, work(seconds))
        yield ("ActiveMQ", name,
               *accounts.cells(usage, server.pid, collector, usage.instructions[server.pid]), "")


def run(lab: Lab) -> Iterator[Row]:
    yield ("server", "session", "its millions/s", "switches/s", "samples/s", "probes", "sampling",
           "kernel workers", "collector", "sum", "by subtraction")
    accounts = Accounts(lab)
    lab.run("mkdir", "-p", CGROUP)
    with Redis(lab) as redis:
        yield from redis_rows(lab, accounts, redis, pipeline=16, requests=27000)
    with ActiveMq(lab) as activemq:
        yield from activemq_rows(lab, accounts, activemq)
