# SPDX-License-Identifier: GPL-2.0-only
"""The Pythons that the tests profile: Debian 12's 3.11, and conda-forge's others."""

import os
from pathlib import Path

from deps import conda
from deps.cache import RigError, cached, call, locked
from deps.debian import bookworm

# A "t" marks a free-threaded build.
VERSIONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t")
WEB = ("gunicorn", "flask", "werkzeug", "jinja2", "markupsafe", "itsdangerous", "click", "blinker",
       "pkg-resources")
# Debian has no py-spy, and the one that these tests take from conda-forge is for x86-64.
PY_SPY_ARM64 = os.environ.get("PY_SPY_ARM64", "")


def program(version: str) -> Path:
    """It is stripped, as distributions ship it."""
    if version == "3.11":
        return Path("/usr/bin/python3")
    whole = conda.program("python", version.rstrip("t"), "python-freethreading" * ("t" in version))
    # It finds its library from its own folder.
    stripped = whole.with_name("python-stripped")
    with locked(stripped):
        if not stripped.exists():
            call("strip", "-o", stripped, whole)
    return stripped


def py_spy(arch: str = "x86_64") -> Path:
    if arch == "x86_64":
        return conda.program("py-spy", "0.4")
    path = Path(PY_SPY_ARM64).expanduser()
    if not path.is_file():
        raise RigError(f"{path} is not a file: set PY_SPY_ARM64 to the path of a py-spy for arm64")
    return path


def web_packages() -> Path:
    """The PYTHONPATH that gives 3.11 gunicorn and Flask."""
    def fill(folder: Path) -> None:
        bookworm("amd64").unpack([f"python3-{name}" for name in WEB], folder)
        call(program("3.11"), "-m", "compileall", "-q", folder / "usr/lib")

    return cached("python-web", WEB, fill) / "usr/lib/python3/dist-packages"
