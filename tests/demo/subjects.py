# SPDX-License-Identifier: GPL-2.0-only
"""Real servers. Each function starts one under load, and returns the server's job."""

import contextlib
import os
import signal
import socket
from pathlib import Path

from deps import jdk, servers

HERE = Path(__file__).parent
ACTIVEMQ = "/usr/share/activemq"


def activemq(lab):
    """ActiveMQ, a message broker in Java"""
    data = lab.work if lab.is_host else "/tmp"
    server = lab.start(jdk.home(17) / "bin/java", "-Xmx512m", f"-Dactivemq.home={ACTIVEMQ}",
                       f"-Dactivemq.base={data}", f"-Dactivemq.data={data}",
                       f"-Dlog4j.configuration=file:{HERE}/log4j.properties",
                       "-jar", f"{ACTIVEMQ}/bin/activemq.jar",
                       "start", f"xbean:file:{HERE}/activemq.xml")
    port = server.expect(r"Listening for connections at: stomp\+nio://\S+:(\d+)\s", timeout=900)[1]
    lab.start("/usr/bin/python3", HERE / "stomp_load.py", port).expect("flowing")
    return server


def redis(lab):
    """Redis, which Debian ships stripped and without frame pointers"""
    port = free_port()
    server = lab.start("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
    server.expect("Ready to accept connections")
    load = lab.start("redis-benchmark", "-p", port, "-t", "set,get,lpush,lpop", "-n", 2000,
                     "-c", 10, "-q", "-l")
    load.expect("LPOP: .* requests per second")
    return server


@contextlib.contextmanager
def postgres(lab):
    """It refuses to run as root, and another user may be unable to reach the cache."""
    home = lab.run("mktemp", "-d", "-p", "/tmp").stdout.strip()
    programs = f"{home}/{servers.POSTGRES_BIN}"
    user = ["env", "-C", home, "LC_ALL=C", f"PGHOST={home}", "PGUSER=test", "PGDATABASE=postgres"]
    try:
        lab.sh(f"tar c -C {servers.postgres_root()} --exclude bitcode --exclude 'llvmjit*' "
               f"usr/lib/postgresql usr/share/postgresql | tar x -C {home}")
        if not lab.is_host or os.geteuid() == 0:
            lab.run("chown", "nobody", home)
            user += ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        lab.run(*user, f"{programs}/initdb", "--no-sync", "--auth=trust", "-U", "test", "data")
        server = lab.start(*user, f"{programs}/postgres", "-D", "data", "-F", "-k", home, "-h", "",
                           "-c", "jit=off", "-c", "autovacuum=off")
        server.expect("ready to accept connections")
        lab.run(*user, f"{programs}/pgbench", "--initialize")
        load = lab.start(*user, f"{programs}/pgbench", "-c", 2, "-T", 600, "-P", 1)
        load.expect("^progress: ")
        yield server
        load.stop()
        server.signal(signal.SIGINT)
        server.wait()
    finally:
        lab.stop_jobs()
        lab.run("rm", "-rf", home)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


SUBJECTS = {"activemq": activemq, "redis": redis}
