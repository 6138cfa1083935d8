# SPDX-License-Identifier: GPL-2.0-only
"""Debian's files for the guests and for cross builds."""

import os
from pathlib import Path

from deps.cache import cached, call
from deps.debian import Archive, bookworm

# Unpacked with all that they depend on.
SYSROOT = ("libc6-dev", "libelf-dev", "libdw-dev", "libnl-genl-3-dev", "zlib1g-dev",
           "libiberty-dev", "liblzma-dev", "libmd-dev", "libzstd-dev")
ROOT = ("bash", "dash", "coreutils", "util-linux", "libstdc++6", "redis-tools", "python3",
        "nodejs")
# Unpacked alone: they run without the rest.
ROOT_ALONE = ("busybox-static", "redis-server", "openjdk-17-jre-headless")
# What a build may expect of any Debian system.
ESSENTIAL = ("coreutils", "dash", "findutils", "grep", "gzip", "mawk", "sed")
JAVA = "/usr/lib/jvm/java-17-openjdk-arm64/bin/java"


def busybox(arch: str) -> Path:
    folder = cached(f"busybox-{arch}", "busybox-static",
                    lambda folder: bookworm(arch).unpack(["busybox-static"], folder))
    return folder / "bin/busybox"


def arm64_sysroot() -> Path:
    """The headers and libraries that the collector is built against."""
    def fill(root: Path) -> None:
        archive = bookworm("arm64")
        archive.unpack(archive.closure(*SYSROOT), root)
        for link in [path for path in root.rglob("*") if path.is_symlink()]:
            if (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))

    return cached("sysroot-arm64", SYSROOT, fill)


def arm64_root() -> Path:
    """The arm64 guest's root: glibc, the common commands, Redis, Python, Node and Java 17."""
    def fill(root: Path) -> None:
        archive = bookworm("arm64")
        archive.unpack(archive.closure(*ROOT) | {*ROOT_ALONE}, root)
        for folder in ("proc", "sys", "dev", "tmp", "run", "var/tmp"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        (root / "usr/bin/java").symlink_to(JAVA)
        (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n"
                                         "nobody:x:65534:65534::/:/bin/false\n")
        (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
        # Busybox stands in for every command that the packages lack.
        for applet in call(busybox("amd64"), "--list").split():
            if not any(os.path.lexists(root / folder / applet)
                       for folder in ("bin", "sbin", "usr/bin", "usr/sbin")):
                (root / "bin" / applet).symlink_to("busybox")

    return cached("root-arm64", (ROOT, ROOT_ALONE), fill)


def build_root(suite: str, packages: tuple[str, ...]) -> Path:
    """A small x86-64 system of another Debian release, with these packages."""
    def fill(root: Path) -> None:
        archive = Archive((suite,), "amd64")
        # The top's links into /usr must be there before anything is unpacked through them.
        archive.unpack(["base-files"], root)
        archive.unpack(archive.closure(*ESSENTIAL, *packages), root)
        (root / "usr/bin/awk").symlink_to("mawk")

    return cached(f"root-{suite}", (ESSENTIAL, packages), fill)
