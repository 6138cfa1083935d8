# SPDX-License-Identifier: GPL-2.0-only
"""Programs of Debian 13, made to run on Debian 12."""

from pathlib import Path

from deps.cache import cached, call, install
from deps.debian import Archive

COMPILERS = ("gcc-14-x86-64-linux-gnu", "gcc-14-aarch64-linux-gnu", "libelf1t64", "libdw1t64")
EMULATORS = ("qemu-system-x86", "qemu-system-arm")


def relink(programs: Path, root: Path) -> None:
    """Make the programs under a folder use the loader and libraries of `root`."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    for path in programs.rglob("*"):
        if path.is_symlink() or not path.is_file():
            continue
        with path.open("rb") as file:
            head = file.read(4096)
        if head.startswith(b"\x7fELF") and b"/lib64/ld-linux-x86-64.so.2" in head:
            call("patchelf", "--set-interpreter", libraries / "ld-linux-x86-64.so.2", path)
            call("patchelf", "--force-rpath", "--set-rpath", libraries, path)


def _unpacked(name: str, packages: tuple[str, ...]) -> Path:
    def fill(root: Path) -> None:
        install("vm")
        archive = Archive(("trixie",), "amd64")
        archive.unpack(archive.closure(*packages), root)
        relink(root / "usr/bin", root)
        relink(root / "usr/libexec", root)

    return cached(name, packages, fill)


def toolchain() -> Path:
    """A root with gcc 14 and binutils for both architectures: the newer kernels need them."""
    return _unpacked("trixie-toolchain", COMPILERS)


def emulators() -> Path:
    """A root with QEMU 10.

    Debian 12's QEMU 7.2 can go on running a stale translation of code that another CPU has
    rewritten. That crashes JVMs, which patch their code, and kernels that flip a static key.
    """
    return _unpacked("trixie-qemu", EMULATORS)
