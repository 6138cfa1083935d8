# SPDX-License-Identifier: GPL-2.0-only
"""Folders that are slow to make, kept outside the checkout and shared by all checkouts."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build"
CACHE = (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kcollect").resolve()
JOBS = f"-j{len(os.sched_getaffinity(0))}"


class RigError(Exception):
    """A failure of the test rig. Its text names the cause and, where known, the remedy."""


def call(*argv: object, cwd: Path | None = None, env: dict[str, str] | None = None,
         stdin: str = "") -> str:
    """Run a tool on the host and return its output. `env` adds to the environment."""
    words = [str(word) for word in argv]
    # An outer make's variables (CC, O, CROSS_COMPILE) must not reach a kernel build.
    inherited = {name: value for name, value in os.environ.items()
                 if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "CROSS_COMPILE")}
    inherited["PATH"] += ":/usr/sbin:/sbin"
    try:
        done = subprocess.run(words, cwd=cwd, env=inherited | (env or {}), input=stdin,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              errors="replace")
    except FileNotFoundError:
        raise RigError(f"{words[0]} is missing: run tests/deps/install all") from None
    if done.returncode:
        raise RigError(f"{' '.join(words)} failed:\n{done.stdout[-20000:]}")
    return done.stdout


def install(*groups: str) -> None:
    """Install whatever is lacking of these groups of deps/packages."""
    if subprocess.run([CHECKOUT / "tests/deps/install", *groups]).returncode:
        raise RigError(f"could not install the packages for: {' '.join(groups)}")


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes away from `path`, which need not exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.parent / f".{path.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, recipe: object, fill: Callable[[Path], object]) -> Path:
    """Return a folder that `fill` has completed, now or in an earlier run.

    The folder's name depends on `recipe`, so a changed recipe is made afresh, and checkouts of
    different ages never overwrite each other's folders. It is filled in place, because
    toolchains and kernel trees remember where they are.
    """
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    stamp = folder / ".complete"
    with locked(folder):
        if not stamp.exists():
            print(f"Preparing {name} in {folder}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.touch()
    return folder
