# SPDX-License-Identifier: GPL-2.0-only
"""Programs that Debian 12 lacks, from conda-forge."""

import shutil
from pathlib import Path

from deps.cache import CACHE, RigError, cached, call


def create(prefix: Path, package: str, *options: str) -> None:
    """Install one package, such as `python=3.12`, in a folder of its own."""
    if not shutil.which("micromamba"):
        raise RigError(f"{package} comes from conda-forge through micromamba, which is not "
                       "on the PATH: install it as the Mamba project's manual describes")
    call("micromamba", "create", "--yes", "--root-prefix", CACHE / "mamba", "--prefix", prefix,
         "--override-channels", "--channel", "conda-forge", *options, package)


def program(name: str, version: str, package: str = "") -> Path:
    """The program of this name, from the package of the same name unless another is given."""
    wanted = f"{package or name}={version}"
    folder = cached(f"{name}-{version}", wanted, lambda folder: create(folder / "env", wanted))
    return folder / "env/bin" / name
