# SPDX-License-Identifier: GPL-2.0-only
"""A QEMU guest that runs a kernel of the table on the host's own files."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Self

from deps import roots, trixie
from deps.cache import BUILD, CACHE, CHECKOUT, call
from vm.arch import X86_64
from vm.kernels import Kernel
from vm.machine import Machine, agent, host_arch

# The check of the timer at boot fails on a busy host, and legacy terminals are slow to make.
# NUMA balancing makes pages fault at random times, so a test that wants it turns it on.
CMDLINE = "loglevel=5 panic=-1 no_timer_check pty.legacy_count=0 numa_balancing=disable"
COMPLAINT = re.compile(
    r"WARNING:|BUG:|kernel BUG|Oops|Internal error|Unable to handle|general protection|"
    r"Kernel panic|UBSAN:|KASAN:|INFO: task .* blocked|INFO: .*detected stalls?|"
    r"INFO: trying to register non-static key|suspected memory leak|ODEBUG:|cut here")


def _kvm_is_usable() -> bool:
    """Some clouds have a /dev/kvm without VT-x or AMD-V, on which a stock kernel never boots."""
    return (os.environ.get("KVM") != "0" and os.access("/dev/kvm", os.R_OK | os.W_OK) and
            bool({"vmx", "svm"} & set(Path("/proc/cpuinfo").read_text().split())))


class Guest(Machine):
    """Commands run as root, with no network but loopback.

    An x86-64 guest has the host's root, an arm64 guest the one of deps/roots.py. Both see the
    checkout and the cache. All of that is read-only and may be cached: a file that the host
    rewrites during a boot can look stale. /tmp, /var/tmp and /run are the guest's own.

    Like most servers, a guest has two NUMA nodes. With `count` there is one node and one CPU, and
    the clock advances one nanosecond for each instruction.
    """

    def __init__(self, kernel: Kernel, cpus: int = 2, cmdline: str = "",
                 count: bool = False, machine_options: str = "") -> None:
        super().__init__(kernel.name, kernel.arch)
        self.kernel = kernel
        self.cpus = 1 if count else cpus
        self._cmdline = cmdline
        self._machine_type = ",".join(filter(None, (kernel.arch.machine, machine_options)))
        self.count = count
        self._console = self.scratch / "console"
        self._log_checked = 0

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            self.start("date", timeout=900).wait()
            # The RTC has whole seconds, so a program just built would look newer than its start.
            self.run("date", "-s", f"@{time.time()}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def _halt(self) -> None:
        self._process.kill()
        self._process.wait()

    def load_stock_modules(self, *names: str) -> None:
        """Those of the kernel's own that are neither built in nor loaded."""
        for name in names:
            if path := self.kernel.stock_module(name):
                self.run("sh", "-c", f'[ -d /sys/module/{name} ] || insmod "$0"', path)

    def signal_emulator(self, number: int) -> None:
        """SIGSTOP makes the machine stand still while its clocks run on."""
        self._process.send_signal(number)

    def log(self) -> str:
        """The kernel's messages of level warning and worse, and QEMU's own."""
        return self._console.read_text(errors="replace")

    def new_complaints(self) -> str:
        """The log since the last call, if it has a warning, an oops or a checker's report."""
        log = self.log()
        complete = log.rfind("\n") + 1
        unchecked, self._log_checked = log[self._log_checked:complete], complete
        return unchecked if COMPLAINT.search(unchecked) else ""

    def _initramfs(self) -> Path:
        tree = self.scratch / "initramfs"
        shutil.copytree(self.kernel.fetch() / "boot-modules", tree / "modules")
        (tree / "bin").mkdir()
        shutil.copy(roots.busybox(self.arch.debian), tree / "bin")
        shutil.copy(Path(__file__).with_name("init"), tree)
        shutil.copy(agent(self.arch), tree)

        shared = sorted({CHECKOUT, BUILD.resolve(), CACHE})
        root = Path("/") if self.arch.debian == "amd64" else roots.arm64_root()
        for folder in shared:  # The guest cannot make a mount point in a read-only root.
            (root / folder.relative_to("/")).mkdir(parents=True, exist_ok=True)
        (tree / "settings").write_text(
            f"ROOT={shlex.quote(str(root))} WORK={shlex.quote(str(self.work))}\n"
            f"set -- {shlex.join(map(str, shared))}\n")

        archive = self.scratch / "initramfs.cpio"
        call("cpio", "--create", "--format=newc", "--owner=0:0", "-O", archive, cwd=tree,
             stdin="".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*"))))
        return archive

    def _firmware(self) -> list[str]:
        """QEMU's arguments for other firmware than its own."""
        return []

    def _engine(self) -> list[str]:
        """QEMU's arguments for the CPU. It takes the first accelerator that works."""
        if self.count:
            return ["-icount", "shift=0,sleep=off", "-cpu", self.arch.counting_cpu]
        emulation = ["-accel", "tcg,thread=multi"]
        if self.arch == host_arch() == X86_64 and _kvm_is_usable():
            # The tests expect an x86-64 guest to have no PMU, as under emulation.
            return ["-accel", "kvm", *emulation, "-cpu", f"{self.arch.cpu},pmu=off"]
        return [*emulation, "-cpu", self.arch.cpu]

    def _memory(self) -> list[str]:
        """The second node has no CPU, so that the scheduler sees an ordinary machine."""
        if self.count:
            return ["-m", "4G"]
        return ["-m", "4G", "-object", "memory-backend-ram,id=near,size=3840M",
                "-object", "memory-backend-ram,id=far,size=256M",
                "-numa", f"node,memdev=near,cpus=0-{self.cpus - 1}", "-numa", "node,memdev=far"]

    def _launch(self, channel: socket.socket) -> "subprocess.Popen[bytes]":
        cmdline = f"console={self.arch.console} {CMDLINE} {self.kernel.cmdline()} {self._cmdline}"
        qemu = trixie.emulators() / "usr"
        argv = [
            f"{qemu}/bin/qemu-system-{self.arch.name}", "-machine", self._machine_type,
            *self._engine(), "-L", f"{qemu}/share/qemu", "-L", f"{qemu}/share/seabios",
            "-smp", str(self.cpus), *self._memory(), *self._firmware(),
            "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
            "-kernel", str(self.kernel.fetch() / "vmlinuz"),
            "-initrd", str(self._initramfs()), "-append", cmdline,
            "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,"
                       "multidevs=remap",
            "-virtfs", "local,path=work,mount_tag=work,security_model=none",
            "-chardev", f"socket,id=agent,fd={channel.fileno()}",
            "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=agent",
        ]
        # Should we be killed, the agent sees its channel close and exits, which ends QEMU too.
        with self._console.open("wb") as console:
            return subprocess.Popen(argv, cwd=self.scratch, stdin=subprocess.DEVNULL,
                                    stdout=console, stderr=console, pass_fds=[channel.fileno()])
