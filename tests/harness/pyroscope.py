# SPDX-License-Identifier: GPL-2.0-only
"""A stand-in for Pyroscope's /ingest on loopback: its default limits, and Go's pprof to read."""

import collections
import datetime
import gzip
import os
import re
import ssl
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

RATE, BURST, LARGEST = 4_000_000, 2_000_000, 4 << 20
HANG = "hang"

Push = collections.namedtuple("Push", "service labels headers types stacks samples text")


class Refusal(Exception):
    pass


def require(holds, status, why):
    if not holds:
        raise Refusal(status, why)


def read_pprof(body):
    with tempfile.NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        run = subprocess.run(["go", "tool", "pprof", "-raw", "-symbolize=none", file.name],
                             capture_output=True, env={**os.environ, "TZ": "UTC"})
    require(run.returncode == 0, 422, repr(run.stderr))
    text = run.stdout.decode(errors="ignore")
    require(text.encode() == run.stdout, 422, "UTF-8")
    return text


def is_timely(seconds):
    return -3600 < seconds - time.time() < 600


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        server.tries.append(time.monotonic())
        if server.answer == HANG:
            server.closing.wait()
            return
        # A careless server quotes the request.
        status, why = server.answer, str(self.headers["Authorization"])
        try:
            if status == 200:
                server.pushes.append(self.ingest(body))
        except Refusal as refusal:
            server.refusals.append(refusal.args)
            status, why = refusal.args
        self.send_response(status)
        self.send_header("Content-Length", str(len(why.encode())))
        self.end_headers()
        self.wfile.write(why.encode())

    def ingest(self, body):
        url = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        name = re.fullmatch(r"([\w.-]+)\{(.*)\}", query.get("name", ""))
        require(url.path == "/ingest" and query.get("format") == "pprof" and name, 400, self.path)
        labels = dict(label.split("=") for label in name[2].split(","))
        require(len(labels) <= 30, 400, "labels")
        for key, value in labels.items():
            require(re.fullmatch(r"[a-zA-Z_]\w{,1023}", key) and len(value) <= 2048, 400, key)
        require(is_timely(int(query["from"])) and int(query["from"]) <= int(query["until"]),
                422, "time")
        size = len(gzip.decompress(body))
        require(size <= LARGEST, 413, "size")
        require(self.server.spend(size), 429, "rate")

        text = read_pprof(body)
        types = re.search(r"^Samples:\n(.*)", text, re.M)[1].replace("[dflt]", "").split()
        rows = re.findall(r"^ +(\d+) +\d+: ([\d ]+)$", text, re.M)
        began = re.search(r"^Time: (\S+ [\d:]+)", text, re.M)[1]
        require(is_timely(datetime.datetime.fromisoformat(f"{began}Z").timestamp()), 422, "time")
        for line in re.findall(r"^ {8,}\w+:\[.*", text, re.M):
            values = re.findall(r"\w+:\[(.*?)\](?: |$)", line)
            require(len(values) <= 100 and max(map(len, values)) <= 2048, 422, "sample labels")
        require(not any("-" in kind for kind in types), 422, "sample type")
        require(len(rows) <= 16000, 422, "samples")
        require(all(len(stack.split()) <= 1000 for _, stack in rows), 422, "depth")
        return Push(name[1], labels, self.headers, types, len(rows),
                    sum(int(count) for count, _ in rows), text)

    def log_message(self, *args):
        pass


class Pyroscope(ThreadingHTTPServer):
    """Use it in a `with` statement. `answer` is a status to give without looking, or HANG.

    Until that statement it holds its port, and refuses connections.
    """

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.socket.bind(self.server_address)
        self.answer = 200
        self.tries = []  # when each came
        self.pushes = []
        self.refusals = []
        self.closing = threading.Event()
        self._allowance, self._spent_at = BURST, time.monotonic()
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.socket.getsockname()[1]}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def spend(self, size):
        now = time.monotonic()
        self._allowance = min(BURST, self._allowance + RATE * (now - self._spent_at))
        self._spent_at = now
        if size > self._allowance:
            return False
        self._allowance -= size
        return True

    @property
    def samples(self):
        return sum(push.samples for push in self.pushes)

    def __enter__(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()
