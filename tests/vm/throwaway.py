# SPDX-License-Identifier: GPL-2.0-only
"""A root in a guest that can be installed into, and that is gone with the guest."""

from pathlib import Path

from deps.cache import BUILD, CACHE, CHECKOUT
from vm.guest import Guest
from vm.kernels import Custom, Kernel
from vm.machine import Job

# Emulation makes a build of the module take many minutes.
TIMEOUT = 3600.0


def headers(kernel: Kernel) -> Path:
    return (kernel.fetch() / "build").resolve()


def release(kernel: Kernel) -> str:
    if isinstance(kernel, Custom):
        return (headers(kernel) / "include/config/kernel.release").read_text().strip()
    return headers(kernel).name.removeprefix("linux-headers-")


class Throwaway:
    """`environment` is added to that of each command."""

    TOP = Path("/run/throwaway")
    ROOT = TOP / "root"

    def __init__(self, guest: Guest, environment: dict[str, str] | None = None) -> None:
        self.guest = guest
        self.work = guest.work
        self._environment = [f"{name}={value}" for name, value in (environment or {}).items()]
        guest.load_stock_modules("overlay")
        guest.run(Path(__file__).with_suffix(""), self.TOP,
                  *sorted({CHECKOUT, BUILD.resolve(), CACHE}))

    def _argv(self, *argv: object) -> list[object]:
        return ["chroot", self.ROOT, "env", f"--chdir={self.work}", *self._environment, *argv]

    def run(self, *argv: object, status: int | None = 0) -> Job:
        return self.guest.run(*self._argv(*argv), status=status, timeout=TIMEOUT)

    def start(self, *argv: object) -> Job:
        return self.guest.start(*self._argv(*argv))

    def sh(self, script: str, status: int | None = 0) -> Job:
        return self.run("sh", "-ec", script, status=status)

    def add_kernel(self, kernel: Kernel) -> None:
        """Its headers, and its folder of modules, though with none in it."""
        name = release(kernel)
        self.sh(f"mkdir /lib/modules/{name}; cd /lib/modules/{name}; "
                f"ln -s '{headers(kernel)}' build; cp build/.config /boot/config-{name}; "
                f"touch modules.order modules.builtin modules.builtin.modinfo; depmod {name}")

    def changes(self) -> set[str]:
        """Every path that has been made, changed or removed, with the folders that lead there."""
        return set(self.guest.run("find", self.TOP / "changes", "-printf", "/%P\\n").stdout.split())
