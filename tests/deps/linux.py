# SPDX-License-Identifier: GPL-2.0-only
"""Linux's source, for the files that Debian ships nowhere else."""

from pathlib import Path

from deps.cache import cached, call
from deps.debian import Archive

PACKAGE = "linux-source-6.12"


def unpack_source(folder: Path, *members: str) -> None:
    """Extract the named members of the tree, or all of it."""
    archive = Archive(("bookworm-security",), "amd64")
    package = cached(PACKAGE, archive, lambda folder: archive.unpack([PACKAGE], folder))
    call("tar", "-xf", package / f"usr/src/{PACKAGE}.tar.xz", "-C", folder,
         "--strip-components=1", *(f"{PACKAGE}/{member}" for member in members))


def _tools() -> Path:
    members = ("tools/testing/selftests/kselftest.h", "tools/testing/selftests/kselftest_harness.h",
               "scripts/checkpatch.pl", "scripts/spelling.txt", "scripts/const_structs.checkpatch")
    return cached("linux-tools", (PACKAGE, members), lambda folder: unpack_source(folder, *members))


def kselftest() -> Path:
    """The folder of kselftest_harness.h."""
    return _tools() / "tools/testing/selftests"


def checkpatch() -> Path:
    return _tools() / "scripts/checkpatch.pl"
