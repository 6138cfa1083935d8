# SPDX-License-Identifier: GPL-2.0-only
"""Run commands on a machine, be it the host or a guest, through agent.c."""

import enum
import os
import platform
import re
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

from deps.cache import BUILD, RigError, cached, call
from vm.arch import AARCH64, X86_64, Arch

# Only a hang should meet this limit, even under emulation on a busy host.
TIMEOUT = 300.0

T = TypeVar("T")
Message = struct.Struct("<IIiI")
Kind = enum.IntEnum("Kind", "SPAWN INPUT SIGNAL STARTED STDOUT STDERR EXITED", start=0)


def host_arch() -> Arch:
    return AARCH64 if platform.machine() == AARCH64.name else X86_64


def agent(arch: Arch) -> Path:
    source = Path(__file__).with_name("agent.c")
    return cached(f"agent-{arch.name}", source.read_text(), lambda folder: call(
        f"{arch.cross_compile}gcc", "-O2", "-static", "-o", folder / "agent", source)) / "agent"


class Job:
    """A command that has been started.

    `status` is None while it runs, then its exit status, or the negated signal that ended it.
    """

    def __init__(self, machine: "Machine", number: int, argv: list[str]) -> None:
        self.argv = argv
        self.pid = 0
        self.status: int | None = None
        self.output = {Kind.STDOUT: bytearray(), Kind.STDERR: bytearray()}
        self.echo = False
        self._machine = machine
        self._number = number

    @property
    def stdout(self) -> str:
        return self.output[Kind.STDOUT].decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.output[Kind.STDERR].decode(errors="replace")

    def __repr__(self) -> str:
        state = "is running" if self.status is None else f"ended with status {self.status}"
        return f"`{shlex.join(self.argv)}` {state}\n{self.stdout[-4000:]}{self.stderr[-4000:]}"

    def wait(self, status: int | None = 0, timeout: float | None = TIMEOUT) -> Self:
        """Wait for the end, which must come with `status` unless that is None."""
        self._machine.await_event(lambda: self.status is not None, timeout, self)
        if status not in (None, self.status):
            raise RigError(f"expected status {status}, but {self}")
        return self

    def until(self, probe: Callable[[], T | None], what: str, timeout: float = TIMEOUT) -> T:
        """Wait until a function of the output returns something true, and return that."""
        self._machine.await_event(lambda: probe() or self.status is not None, timeout, self)
        if not (found := probe()):
            raise RigError(f"expected {what}, but {self}")
        return found

    def expect(self, pattern: str, timeout: float = TIMEOUT) -> re.Match[str]:
        """Wait until the output, of either stream, matches a regular expression."""
        return self.until(lambda: re.search(pattern, f"{self.stdout}\n{self.stderr}", re.MULTILINE),
                          repr(pattern), timeout)

    def send(self, text: str) -> None:
        """Write to standard input, or close it if `text` is empty."""
        self._machine.request(Kind.INPUT, self._number, 0, text.encode())

    def signal(self, number: int, group: bool = False) -> None:
        self._machine.request(Kind.SIGNAL, self._number, -number if group else number)

    def stop(self) -> Self:
        """Kill the command with its process group."""
        self.signal(signal.SIGKILL, group=True)
        return self.wait(status=None)


class Machine:
    """Somewhere to run commands; use it in a `with` statement.

    `work` is the commands' current directory. It and the folders that you make in it are the same
    files, under the same names, for the commands and for the caller.
    """

    def __init__(self, name: str, arch: Arch) -> None:
        self.name = name
        self.arch = arch
        (BUILD / "run").mkdir(parents=True, exist_ok=True)
        self.scratch = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=BUILD / "run")).resolve()
        self.work = self.scratch / "work"
        self.work.mkdir()
        self.alive = True
        self._jobs: list[Job] = []
        self._changed = threading.Condition()

    def _launch(self, channel: socket.socket) -> "subprocess.Popen[bytes]":
        """Start the process that has the agent listen on `channel`."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._process = self._launch(theirs)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._channel.shutdown(socket.SHUT_RDWR)
        self._halt()
        self._listener.join()
        self._channel.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _halt(self) -> None:
        self._process.wait()

    def log(self) -> str:
        """What the machine has said of its own accord."""
        return ""

    def start(self, *argv: object, terminal: bool = False, echo: bool = False,
              timeout: float = TIMEOUT) -> Job:
        """Start a program in the background; `pid` is that program's when this returns.

        On a terminal all output counts as `stdout`. `echo` copies the output to our own.
        """
        job = Job(self, len(self._jobs), [str(word) for word in argv])
        job.echo = echo
        self._jobs.append(job)
        words = b"".join(os.fsencode(word) + b"\0" for word in [str(self.work), *job.argv])
        self.request(Kind.SPAWN, len(self._jobs) - 1, terminal, words)
        self.await_event(lambda: job.pid, timeout, job)
        if job.pid < 0:
            job.status = 127
            raise RigError(f"{self.name}: cannot run {job.argv[0]}: {os.strerror(-job.pid)}")
        return job

    def run(self, *argv: object, status: int | None = 0, timeout: float | None = TIMEOUT,
            echo: bool = False) -> Job:
        """Run a program to its end, which must come with `status` unless that is None."""
        job = self.start(*argv, echo=echo)
        job.send("")
        return job.wait(status, timeout)

    def sh(self, script: str, status: int | None = 0, timeout: float | None = TIMEOUT) -> Job:
        return self.run("sh", "-ec", script, status=status, timeout=timeout)

    def read(self, path: object) -> str:
        return self.run("cat", path).stdout

    def stop_jobs(self) -> None:
        for job in self._jobs:
            if self.alive and job.status is None:
                job.stop()

    def request(self, kind: Kind, job: int, value: int, payload: bytes = b"") -> None:
        try:
            self._channel.sendall(Message.pack(kind, job, value, len(payload)) + payload)
        except ConnectionError:
            pass  # The listener sees the same, and whoever waits next is told.

    def await_event(self, happened: Callable[[], object], timeout: float | None, job: Job) -> None:
        with self._changed:
            self._changed.wait_for(lambda: happened() or not self.alive, timeout)
            if not happened():
                cause = f"no progress in {timeout} s" if self.alive else "the machine has died"
                raise RigError(f"{self.name}: {cause}: {job}\n{self.log()[-8000:]}")

    def _listen(self) -> None:
        try:
            with self._channel.makefile("rb") as stream:
                while len(header := stream.read(Message.size)) == Message.size:
                    kind, number, value, size = Message.unpack(header)
                    self._deliver(self._jobs[number], Kind(kind), value, stream.read(size))
        except ConnectionError:
            pass  # The same as the end of the stream.
        finally:
            with self._changed:
                self.alive = False
                self._changed.notify_all()

    def _deliver(self, job: Job, kind: Kind, value: int, payload: bytes) -> None:
        with self._changed:
            if kind == Kind.STARTED:
                job.pid = value
            elif kind == Kind.EXITED:
                job.status = os.waitstatus_to_exitcode(value)
            else:
                job.output[kind] += payload
                if job.echo:
                    with open(1 if kind == Kind.STDOUT else 2, "wb", closefd=False) as ours:
                        ours.write(payload)
            self._changed.notify_all()


class Host(Machine):
    """This machine itself."""

    def __init__(self) -> None:
        super().__init__("host", host_arch())

    def _launch(self, channel: socket.socket) -> "subprocess.Popen[bytes]":
        # In a session of its own the agent outlives a Ctrl-C, and so can end its jobs.
        return subprocess.Popen([agent(self.arch)], stdin=channel.fileno(), start_new_session=True)
