# SPDX-License-Identifier: GPL-2.0-only
"""Real servers. Each function starts one under load, and returns the server's job."""

import socket
from pathlib import Path

from deps import jdk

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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


SUBJECTS = {"activemq": activemq, "redis": redis}
