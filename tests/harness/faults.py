# SPDX-License-Identifier: GPL-2.0-only
"""Faults of real servers: how to cause each, how to confirm it, and what a profiler should say."""

import collections
import contextlib
import re
import signal
import statistics

from harness import real_servers
from harness.sessions import eventually
from vm.slow_disk import slow_disk


class Fault:
    """What is expected follows from the server's source code, and never from kcollect's output."""

    server_type = real_servers.Server
    disk_ms = 0  # If not 0, the server's log is on a disk whose every request takes so long.

    cause = ""
    object = None  # a regular expression, or None if such a wait is on nothing that has a name
    site = ()  # parts of the names of frames, in the stack where the chain of waits ends
    chain = ()  # parts of the names of the frames and locks at which others wait for that

    def __init__(self, server):
        self.server = server
        self.lab = server.lab

    @classmethod
    @contextlib.contextmanager
    def on(cls, lab):
        """Start a server, and give the fault once the server suffers from it."""
        with slow_disk(lab, cls.disk_ms) if cls.disk_ms else contextlib.nullcontext() as disk:
            with cls.server_type(lab, disk) as server:
                fault = cls(server)
                fault.inject()
                yield fault

    def inject(self):
        """Begin the fault, which lasts as long as the server."""
        raise NotImplementedError

    def confirm(self):
        """Assert, without kcollect, that the server suffers as intended; return the evidence.

        This disturbs the server, so call it after profiling.
        """
        raise NotImplementedError


class RocksDbSlowDisk(Fault):
    """One writer syncs the write-ahead log for all, and the others wait for it."""

    server_type, disk_ms = real_servers.DbBench, 20
    cause, object = "disk", r"/db/\d+\.log$"
    site, chain = ("DBImpl::WriteToWAL", "fdatasync"), ("WriteThread::AwaitState",)

    def inject(self):
        """db_bench is its own load."""

    def confirm(self):
        calls = [call for call in self.server.syncs() if call[0] != self.server.pid]
        lengths = [ms for _, _, ms in calls]
        share = sum(lengths[:-1]) / 1000 / (calls[-1][1] - calls[0][1])
        evidence = (f"{len(calls)} calls of fdatasync fill {share:.0%} of the time; median "
                    f"{statistics.median(lengths):.1f} ms, longest {max(lengths):.1f} ms")
        assert share > 0.5 and statistics.median(lengths) >= 2 * self.disk_ms, evidence
        return evidence


def postgres_wait_events(server):
    """How often the clients' backends are in each wait event, in 20 looks at pg_stat_activity."""
    look = ("SELECT coalesce(wait_event_type || ':' || wait_event, 'CPU') FROM pg_stat_activity "
            "WHERE backend_type = 'client backend' AND pid != pg_backend_pid()")
    return collections.Counter(server.sql(*(look, "SELECT pg_sleep(0.037)") * 20).split())


class PostgresRowLock(Fault):
    """Three clients update one row, and each sleeps before it commits."""

    server_type = real_servers.Postgres
    cause, site, chain = "sleep", ("pg_sleep",), ("ProcSleep",)
    begin = "BEGIN"

    def inject(self):
        self.server.clients(3, self.begin, "UPDATE counter SET n = n + 1", "SELECT pg_sleep(0.4)",
                            "COMMIT").await_rounds(3)

    def confirm(self):
        events = postgres_wait_events(self.server)
        assert events["Timeout:PgSleep"] >= 10, events
        assert events["Lock:transactionid"] + events["Lock:tuple"] >= 20, events
        return f"pg_stat_activity: {dict(events)}"


class LoggedPostgresRowLock(PostgresRowLock):
    """The same, with each wait in the server's log. For that a backend wakes once, after 5 ms."""

    begin = "SET log_lock_waits = on; SET deadlock_timeout = 5; BEGIN"

    def transactions(self):
        """For each transaction, its waits: process, start in seconds since 1970, milliseconds."""
        waits = collections.defaultdict(list)
        for end, pid, transaction, ms in re.findall(
                r"^(\S+) (\d+) (\S+) LOG: +process \d+ acquired .* after (\S+) ms$",
                self.server.job.stderr, re.MULTILINE):
            waits[transaction].append((int(pid), float(end) - float(ms) / 1000, float(ms)))
        return list(waits.values())


class PostgresSlowDisk(Fault):
    """Three clients commit inserts, with the write-ahead log on a slow disk."""

    server_type, disk_ms = real_servers.Postgres, 50
    cause, object, site = "disk", r"/pg_wal/[0-9A-F]{24}$", ("XLogFlush", "fdatasync")

    def inject(self):
        self.server.clients(3, "INSERT INTO events VALUES (1)").await_rounds(20)

    def confirm(self):
        events = postgres_wait_events(self.server)
        assert events["IO:WALSync"] >= 10, events
        assert events["IO:WALSync"] + events["LWLock:WALWrite"] > events.total() / 2, events
        return f"pg_stat_activity: {dict(events)}"


def fill_with_long_keys(redis, keys):
    """Matching one of these keys against a pattern takes about 80 microseconds."""
    redis.command("EVAL", f"for n = 1, {keys} do redis.call('SET', n .. ARGV[1], n) end", 0,
                  "a" * 1000)


def slow_migration(redis):
    """A request that waits 80 ms for a peer, and a regular expression for that peer."""
    peer = redis.spawn(*real_servers.PYTHON, real_servers.WORKLOADS / "slow_peer.py", 0.08)
    address, port = peer.expect(r"listening at (\S+):(\d+)\n").groups()
    redis.command("SET", "parcel", "contents")
    return f"MIGRATE {address} {port} parcel 0 60000 COPY REPLACE", f"^{address}:{port}$"


class RedisFault(Fault):
    """Two clients repeat one slow command."""

    server_type = real_servers.Redis

    def repeat(self, command):
        self.command = command.split()[0].lower()
        self.server.clients(2, command).await_rounds(4)
        self.before = self.seconds()

    def seconds(self):
        """By Redis's own account: its clock, its time in the command, and its time on a CPU."""
        info = self.server.command("INFO", "everything")
        clock, command, user, system = (float(re.search(rf"{name}([\d.]+)", info)[1]) for name in (
            "server_time_usec:", rf"cmdstat_{self.command}:calls=\d+,usec=",
            "used_cpu_user:", "used_cpu_sys:"))
        return clock / 1e6, command / 1e6, user + system

    def confirm(self):
        elapsed, command, cpu = (now - then for now, then in zip(self.seconds(), self.before))
        evidence = f"INFO: of {elapsed:.1f} s, {command:.1f} in {self.command}, {cpu:.1f} on a CPU"
        assert command > elapsed / 2 and (cpu > command / 2) == (self.cause == "cpu"), evidence
        return evidence


class RedisSlowPeer(RedisFault):
    """MIGRATE blocks the event loop until a peer answers, which takes 300 ms."""

    cause, site = "network", ("migrateCommand",)

    def inject(self):
        peer = self.server.spawn(*real_servers.PYTHON, real_servers.WORKLOADS / "slow_peer.py", 0.3)
        address, port = peer.expect(r"listening at (\S+):(\d+)\n").groups()
        self.object = f"^{re.escape(address)}:{port}$"
        self.server.command("SET", "parcel", "contents")
        self.repeat(f"MIGRATE {address} {port} parcel 0 60000 COPY REPLACE")


class RedisCpu(RedisFault):
    """KEYS compares each of many keys with a pattern that none matches."""

    cause, site = "cpu", ("keysCommand",)

    def inject(self):
        self.server.command("EVAL", "for n = 1, 20000 do redis.call('SET', 'key:' .. n, n) end", 0)
        self.repeat("KEYS *absent*")


class NginxQuota(Fault):
    """The worker compresses pages, in a cgroup that may use a tenth of a CPU."""

    server_type = real_servers.Nginx
    cause, object, site = "throttled", r"/web$", ("ngx_http_output_filter", "deflate")
    CGROUP = "/sys/fs/cgroup/web"

    def inject(self):
        root = "/sys/fs/cgroup"
        if "cpu" not in self.lab.read(f"{root}/cgroup.subtree_control").split():
            self.lab.sh(f"echo +cpu >{root}/cgroup.subtree_control")
            self.server.callback(self.lab.sh, f"echo -cpu >{root}/cgroup.subtree_control")
        self.lab.sh(f"mkdir {self.CGROUP}; echo 10000 100000 >{self.CGROUP}/cpu.max")
        self.server.callback(self.lab.sh, f"{self.move_to(root)}; rmdir {self.CGROUP}")
        self.lab.sh(self.move_to(self.CGROUP))
        self.server.clients(2, "GET /large.html").await_rounds(2)

    def move_to(self, cgroup):
        return "; ".join(f"echo {pid} >{cgroup}/cgroup.procs"
                         for pid in (self.server.pid, self.server.worker))

    def confirm(self):
        stat = {name: int(value) for name, value in
                map(str.split, self.lab.read(f"{self.CGROUP}/cpu.stat").splitlines())}
        assert stat["throttled_usec"] > 2 * stat["usage_usec"], stat
        return f"cpu.stat: {stat}"


class ActiveMqGc(Fault):
    """jcmd forces one full collection after another, while clients send messages."""

    server_type = real_servers.ActiveMq
    cause, object = "gc", "GenCollectFull|Diagnostic Command"
    site = ("GenCollectedHeap::collect", "DCmd::parse_and_execute")  # who asks for the collection

    def inject(self):
        self.server.clients(2, *self.server.light_requests, pause=0.2).await_rounds(10)
        self.lab.sh(f"yes GC.run | head -10000 >{self.server.home}/commands")
        self.server.spawn(self.server.jdk / "bin/jcmd", self.server.pid, "-f", "commands")
        eventually(lambda: len(self.collections()) >= 2, "two full collections")

    def collections(self):
        return [pause[1:] for pause in self.server.pauses() if pause[0] == "GenCollectFull"]

    def confirm(self):
        ends, lengths = zip(*self.collections())
        share = sum(lengths[1:]) / 1000 / (ends[-1] - ends[0])
        evidence = (f"-Xlog:safepoint: {len(ends)} of GenCollectFull fill {share:.0%} of the time; "
                    f"median {statistics.median(lengths):.0f} ms")
        assert share > 0.5, evidence
        return evidence


class ActiveMqLogLock(Fault):
    """Four clients send messages without a destination, and the broker logs a warning for each.

    log4j holds its root logger's monitor while it writes to the log, which is on a slow disk.
    """

    server_type, disk_ms = real_servers.ActiveMq, 20
    cause, object, site = "disk", r"/activemq\.log$", ("FileOutputStream.write", "WriterAppender")
    chain = ("Category.callAppenders", "RootLogger")

    def inject(self):
        self.server.clients(4, "ERROR SEND\n\nlost").await_rounds(40)

    def thread_dump(self):
        job = self.server.job
        start = len(job.stdout)
        job.signal(signal.SIGQUIT)
        job.until(lambda: "JNI global refs" in job.stdout[start:], "a thread dump")
        return job.stdout[start:].split("\n\n")

    def confirm(self):
        monitor = r" <\w+> \(a org\.apache\.log4j\.spi\.RootLogger\)"
        threads = [thread for _ in range(5) for thread in self.thread_dump()]
        waiters = sum(bool(re.search(f"waiting to lock{monitor}", thread)) for thread in threads)
        writers = sum(bool(re.search(f"(?s)FileOutputStream.writeBytes.*locked{monitor}", thread))
                      for thread in threads)
        evidence = (f"5 thread dumps: {waiters} threads wait for the RootLogger, and {writers} "
                    "hold it in FileOutputStream.writeBytes")
        assert waiters >= 5 and writers >= 3, evidence
        return evidence


class EtcdSlowDisk(Fault):
    """Four clients put keys, with the write-ahead log on a slow disk."""

    server_type, disk_ms = real_servers.Etcd, 50
    cause, object, site = "disk", r"/wal/[0-9a-f-]+\.wal$", ("wal.(*WAL).sync", "Fdatasync")

    def inject(self):
        self.server.clients(4, *self.server.light_requests).await_rounds(20)
        self.before = self.seconds()

    def seconds(self):
        """The guest's clock, and the time that etcd says it has spent syncing its log."""
        synced = re.search(r"^etcd_disk_wal_fsync_duration_seconds_sum (\S+)",
                           self.server.metrics(), re.MULTILINE)[1]
        return float(self.lab.read("/proc/uptime").split()[0]), float(synced)

    def confirm(self):
        elapsed, synced = (now - then for now, then in zip(self.seconds(), self.before))
        evidence = f"/metrics: {synced:.1f} s of {elapsed:.1f} s in syncs of the log"
        assert synced > elapsed / 2, evidence
        return evidence


class MariaDbRowLock(Fault):
    """Three clients update one row, and each sleeps before it commits."""

    server_type = real_servers.MariaDb
    cause, site, chain = "sleep", ("Item_func_sleep::val_int",), ("mysql_update",)

    def inject(self):
        self.server.clients(3, "BEGIN", "UPDATE test.counter SET n = n + 1", "DO SLEEP(0.4)",
                            "COMMIT").await_rounds(3)

    def confirm(self):
        # InnoDB renews this table only if it has not been read for 0.1 s.
        look = ("SELECT trx_state, state FROM information_schema.innodb_trx JOIN "
                "information_schema.processlist ON id = trx_mysql_thread_id; DO SLEEP(0.13);")
        states = collections.Counter(self.server.sql(look * 10).replace("\t", ": ").splitlines())
        assert states["RUNNING: User sleep"] >= 5 and states["LOCK WAIT: Updating"] >= 10, states
        return f"innodb_trx and processlist: {dict(states)}"


FAULTS = (RocksDbSlowDisk, PostgresRowLock, PostgresSlowDisk, RedisSlowPeer, RedisCpu, NginxQuota,
          ActiveMqGc, ActiveMqLogLock, EtcdSlowDisk, MariaDbRowLock)
