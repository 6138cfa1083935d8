# SPDX-License-Identifier: GPL-2.0-only
"""Real servers in an x86-64 guest, idle or under a light load. faults.py makes them suffer."""

import contextlib
import re
import signal

from demo import subjects
from deps import jdk, servers
from deps.cache import CHECKOUT

PYTHON = ("/usr/bin/python3", "-I", "-S")
WORKLOADS = CHECKOUT / "tests/workloads"


class Clients:
    """A run of workloads/clients.py."""

    def __init__(self, job):
        self.job = job

    @property
    def rounds(self):
        """Each round's milliseconds, start in seconds since 1970, and rare request or -1."""
        assert self.job.status is None, self.job
        return [(float(ms), float(start), int(rare)) for ms, start, rare in
                map(str.split, self.job.stdout.split("\n")[:-1])]

    @property
    def milliseconds(self):
        return [ms for ms, _, _ in self.rounds]

    def await_rounds(self, count):
        self.job.until(lambda: self.job.stdout.count("\n") >= count, f"{count} rounds")
        return self


class Server(contextlib.ExitStack):
    """Use it in a `with` statement, in which it runs and is idle.

    Its files are in memory, but for its journal or log, which is on `disk` if that is given.
    """

    protocol = ""  # as workloads/clients.py calls it
    light_requests = ()

    def __init__(self, lab, disk=None):
        super().__init__()
        self.lab = lab
        self.disk = disk
        self.port = subjects.free_port()

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.home = self.new_folder("/tmp")
            self.log_folder = self.new_folder(self.disk) if self.disk else self.home
            self.start()
            on_failure.pop_all()
        return self

    def start(self):
        """Set `job`, and return once the server takes requests."""
        raise NotImplementedError

    @property
    def pid(self):
        return self.job.pid

    def new_folder(self, parent):
        folder = self.lab.run("mktemp", "-d", "-p", parent).stdout.strip()
        self.callback(self.lab.run, "rm", "-rf", folder)
        return folder

    def write(self, name, text):
        self.lab.run("sh", "-c", 'printf %s "$1" >"$0"', f"{self.home}/{name}", text)

    def cache(self, program, more=""):
        """Read a program, its libraries and more files, lest it wait for the host to send them."""
        self.lab.sh(f"cat {program} {more} $(ldd {program} | grep -o '/[^ ]*') >/dev/null")

    def spawn(self, *argv):
        job = self.lab.start("env", "-C", self.home, "LC_ALL=C", *argv)
        self.callback(job.stop)
        return job

    def clients(self, count, *requests, pause=0):
        return Clients(self.spawn(*PYTHON, WORKLOADS / "clients.py", self.protocol, self.port,
                                  count, pause, *requests))

    def light_load(self):
        """Warm the server up, and leave two clients that each ask five times a second."""
        self.clients(1, *self.light_requests).await_rounds(100).job.stop()
        return self.clients(2, *self.light_requests, pause=0.2).await_rounds(10)


class Postgres(Server):
    protocol = "postgres"
    light_requests = ("INSERT INTO events VALUES (1)", "SELECT n FROM counter")

    def start(self):
        self.lab.sh(f"cd {self.home}; tar xof {servers.postgres_with_cluster()}; "
                    f"mv data/pg_wal {self.log_folder}; ln -s {self.log_folder}/pg_wal data; "
                    f"chown -R nobody . {self.log_folder}; sync -f {self.log_folder}")
        self.programs = f"{self.home}/{servers.POSTGRES_BIN}"
        self.cache(f"{self.programs}/postgres")
        self.job = self.spawn(*servers.AS_NOBODY, f"{self.programs}/postgres", "-D", "data",
                              "-h", "127.0.0.1", "-p", self.port, "-k", "", "-c", "jit=off",
                              "-c", "shared_buffers=16MB", "-c", "log_line_prefix=%n %p %v ")
        self.callback(self.shut_down)
        self.job.expect("ready to accept connections")
        self.sql("CREATE TABLE events (n int); CREATE TABLE counter AS SELECT 0 AS n")

    def shut_down(self):
        """Each backend has a process group of its own, so only the postmaster can end them all."""
        self.job.signal(signal.SIGQUIT)
        self.job.wait(status=None)

    def sql(self, *statements):
        return self.lab.run(f"{self.programs}/psql", "-XAtq", "-h", "127.0.0.1", "-p", self.port,
                            "-U", "test", "postgres", *(f"-c{text}" for text in statements)).stdout


class Redis(Server):
    protocol = "redis"
    light_requests = ("SET greeting hello", "INCR visits")

    def start(self):
        self.cache("/usr/bin/redis-server")
        self.job = self.spawn("redis-server", "--bind", "127.0.0.1", "--port", self.port,
                              "--save", "")
        self.job.expect("Ready to accept connections")

    def command(self, *words):
        return self.lab.run("redis-cli", "-e", "-p", self.port, *words).stdout


class Nginx(Server):
    """A master and one worker. Compressing /large.html is much work, and /small.html little."""

    protocol = "http"
    light_requests = ("GET /small.html",)

    def start(self):
        temporary = "".join(f"{kind}_temp_path {kind};" for kind in
                            ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        self.write("nginx.conf",
                   "daemon off; user root; pid nginx.pid; error_log stderr notice; events {} "
                   f"http {{ access_log access.log; {temporary} gzip on; gzip_comp_level 9; "
                   "keepalive_requests 1000000000; keepalive_timeout 1d; "
                   f"server {{ listen 127.0.0.1:{self.port}; root .; }} }}")
        self.lab.sh(f"cd {self.home}; seq 100 >small.html; seq 20000 >large.html")
        self.cache(servers.nginx())
        self.job = self.spawn(servers.nginx(), "-e", "stderr", "-p", self.home, "-c", "nginx.conf")
        self.worker = int(self.job.expect(r"start worker process (\d+)\n")[1])


class ActiveMq(Server):
    """Its log is activemq.log, to which a healthy broker adds nothing once it has started."""

    protocol = "stomp"
    light_requests = ("RECEIPT SEND\ndestination:/queue/orders\npersistent:true\nreceipt:1\n\nhi",)

    def start(self):
        self.jdk, broker = jdk.home(17), subjects.ACTIVEMQ
        self.log = f"{self.log_folder}/activemq.log"
        self.write("log4j.properties", (subjects.HERE / "log4j.properties").read_text().replace(
            "INFO, console", "INFO, console, file") +
            "log4j.appender.file=org.apache.log4j.FileAppender\n"
            "log4j.appender.file.layout=org.apache.log4j.SimpleLayout\n"
            f"log4j.appender.file.File={self.log}\n")
        if self.disk:
            self.lab.sh(f"touch {self.log}; chattr +S {self.log}")  # Each write is synchronous.
        self.cache(self.jdk / "bin/java", f"{self.jdk}/lib/modules {self.jdk}/lib/server/libjvm.so "
                   f"{self.jdk}/lib/server/classes.jsa {broker}/lib/*.jar")
        # The second compiler would keep an emulated CPU busy for minutes.
        self.job = self.spawn(
            self.jdk / "bin/java", "-Xms128m", "-Xmx128m", "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1", "-Xlog:safepoint:file=safepoints.log:timemillis",
            f"-Dactivemq.home={broker}", f"-Dactivemq.base={self.home}",
            f"-Dactivemq.data={self.home}", "-Dlog4j.configuration=file:log4j.properties",
            "-jar", f"{broker}/bin/activemq.jar", "start",
            f"xbean:file:{subjects.HERE}/activemq.xml")
        self.port = self.job.expect(r"connections at: stomp\+nio://\S+:(\d+)\s", timeout=900)[1]
        self.job.expect("For help or more information")

    def pauses(self):
        """Each safepoint's VM operation, end in seconds since 1970, and milliseconds."""
        return [(operation, int(end) / 1e3, int(ns) / 1e6) for end, operation, ns in re.findall(
            r'^\[(\d+)ms\] Safepoint "(\w+)".* Total: (\d+) ns',
            self.lab.read(f"{self.home}/safepoints.log"), re.MULTILINE)]


class H2(Server):
    """A database in Java, with a thread for each connection. It speaks PostgreSQL's protocol."""

    protocol = "postgres"
    JAR = "/usr/share/java/h2.jar"

    def start(self):
        home = jdk.home(17)
        self.cache(home / "bin/java", f"{home}/lib/server/libjvm.so {self.JAR}")
        self.job = self.spawn(
            home / "bin/java", "-Xms128m", "-Xmx128m", "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1", "-Dh2.bindAddress=127.0.0.1", "-cp", self.JAR,
            "org.h2.tools.Server", "-pg", "-pgPort", self.port, "-ifNotExists",
            "-key", "postgres", "mem:test;DB_CLOSE_DELAY=-1")
        self.job.expect("PG server running", timeout=900)


class DbBench(Server):
    """RocksDB's benchmark, with four writers that sync each write. It is never idle.

    Without a `disk` its load is light: RocksDB's rate limiter allows 100 writes a second.
    """

    def start(self):
        root = servers.rocksdb_root()
        self.cache(root / "usr/bin/db_bench", f"{root}/{servers.LIBRARIES}/librocksdb.so.7.8")
        self.job = self.spawn(
            f"LD_LIBRARY_PATH={root}/{servers.LIBRARIES}",
            f"LD_PRELOAD={self.lab.workload('libsync_timer.so')}", root / "usr/bin/db_bench",
            "--benchmarks=fillrandom", "--sync=1", "--threads=4", "--num=100000000",
            "--key_size=16", "--value_size=84", f"--db={self.log_folder}/db",
            *(() if self.disk else ("--benchmark_write_rate_limit=10000",)))
        # The main thread makes a few of the calls as it opens the database.
        self.job.until(lambda: sum(tid != self.pid for tid, _, _ in self.syncs()) >= 10, "writes")

    def syncs(self):
        """Each fdatasync's thread, start in seconds since 1970, and milliseconds."""
        return [(int(tid), float(start), float(ms)) for tid, start, ms in
                re.findall(r"fdatasync (\d+) (\S+) (\S+)\n", self.job.stderr)]


class Etcd(Server):
    protocol = "http"
    light_requests = ('POST /v3/kv/put {"key": "a2V5", "value": "dmFsdWU="}',)
    options: tuple = ()

    def start(self):
        url, peer = (f"http://127.0.0.1:{port}" for port in (self.port, subjects.free_port()))
        self.lab.run("cp", servers.etcd(self.lab.arch.debian), self.home)
        self.job = self.spawn(
            "./etcd", *self.options, "--data-dir=data", f"--wal-dir={self.log_folder}/wal",
            f"--listen-client-urls={url}", f"--advertise-client-urls={url}",
            f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}")
        self.job.expect("serving insecure client requests")

    def metrics(self):
        return self.lab.run("bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{self.port}; "
                            r"printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3").stdout


class MariaDb(Server):
    protocol = "mysql"
    light_requests = ("INSERT INTO test.events VALUES (1)",)

    def start(self):
        self.programs = servers.mariadb_root() / "usr"
        self.lab.run("cp", "-r", servers.mariadb_data(), self.log_folder)
        self.cache(self.programs / "sbin/mariadbd")
        self.job = self.spawn(
            self.programs / "sbin/mariadbd", "--no-defaults", f"--basedir={self.programs}",
            f"--datadir={self.log_folder}/data", "--user=root", "--bind-address=127.0.0.1",
            f"--port={self.port}", f"--socket={self.home}/socket", "--skip-name-resolve",
            "--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M")
        self.job.expect("ready for connections")
        self.sql("CREATE TABLE test.events (n int); CREATE TABLE test.counter AS SELECT 0 AS n")

    def sql(self, statements):
        return self.lab.run(self.programs / "bin/mariadb", "--no-defaults", "-BN", "-uroot",
                            f"--socket={self.home}/socket", "-e", statements).stdout
