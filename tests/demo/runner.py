# SPDX-License-Identifier: GPL-2.0-only
"""Profile a real server with the module: on this machine if it can load one, else in a guest."""

import contextlib
import os
import platform
import subprocess
from pathlib import Path

from demo.subjects import SUBJECTS
from deps.cache import BUILD, CHECKOUT, JOBS, RigError, call, install
from harness.lab import Lab, built
from vm import module
from vm.guest import Guest
from vm.kernels import KERNELS
from vm.machine import Host

OUTPUT = BUILD / "demo.html"
DURATION = "20s"
SUDO = [] if os.geteuid() == 0 else ["sudo"]


@contextlib.contextmanager
def module_on_host():
    """Have the module loaded on this machine, and leave the machine as it was."""
    if Path("/dev/kcollect").exists():
        yield
        return
    if not Path("/proc/modules").exists():
        raise RigError("its kernel has no module support")
    if not Path(f"/lib/modules/{platform.release()}/build").exists():
        install("host-headers")
    call("make", JOBS, "module", cwd=CHECKOUT)
    call(*SUDO, "insmod", CHECKOUT / "kcollect.ko")
    try:
        yield
    finally:
        call(*SUDO, "rmmod", "kcollect")


def choose_machine(stack):
    try:
        stack.enter_context(module_on_host())
    except RigError as error:
        print(f"The module cannot be loaded on this machine: {error}\n"
              "Booting a QEMU guest instead. Under emulation all is many times slower.", flush=True)
    else:
        return stack.enter_context(Host())
    install("vm")
    ko = module.build(KERNELS["6.1"])
    guest = stack.enter_context(Guest(KERNELS["6.1"]))
    guest.run("insmod", ko)
    return guest


def run(name):
    with contextlib.ExitStack() as stack:
        lab = Lab(choose_machine(stack))
        print(f"Starting {SUBJECTS[name].__doc__}, and a load for it.", flush=True)
        server = SUBJECTS[name](lab)
        page = lab.work / OUTPUT.name
        arguments = ["--pid", str(server.pid), "-d", DURATION, "--source", "module"]
        print("kcollect", *arguments, "-o", page.name, flush=True)
        command = [built("build/kcollect"), *arguments, "-o", page]
        if not lab.is_host:
            lab.run(*command, echo=True)
        # Only our own terminal will do for sudo, which may ask for a password.
        elif subprocess.run([*SUDO, *command]).returncode:
            raise RigError("kcollect failed")
        OUTPUT.write_bytes(subprocess.check_output([*(SUDO if lab.is_host else []), "cat", page]))
    print(f"Open the flame graph: {OUTPUT.as_uri()}")
