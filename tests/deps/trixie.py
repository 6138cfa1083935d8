# SPDX-License-Identifier: GPL-2.0-only
"""Debian 13's compilers, made to run on Debian 12: the newer kernels were built with them."""

from pathlib import Path

from deps.cache import cached, call, install
from deps.debian import Archive

PACKAGES = ("gcc-14-x86-64-linux-gnu", "gcc-14-aarch64-linux-gnu", "libelf1t64", "libdw1t64")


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


def toolchain() -> Path:
    """A root with gcc 14 and binutils for both architectures in usr/bin."""
    def fill(root: Path) -> None:
        install("kernels")
        archive = Archive(("trixie",), "amd64")
        archive.unpack(archive.closure(*PACKAGES), root)
        relink(root / "usr/bin", root)
        relink(root / "usr/libexec", root)

    return cached("trixie-toolchain", PACKAGES, fill)
