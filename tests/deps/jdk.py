# SPDX-License-Identifier: GPL-2.0-only
"""The JDKs that the tests profile: Debian's 17, and conda-forge's builds of the others."""

import shutil
from pathlib import Path

from deps.cache import CACHE, RigError, cached, call, install

VERSIONS = (8, 11, 17, 21, 25)
DEBIAN_17 = Path("/usr/lib/jvm/java-17-openjdk-amd64")


def home(version: int) -> Path:
    """The JDK's home: the folder of bin/java."""
    if version == 17:
        install("java")
        return DEBIAN_17

    def fill(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise RigError(f"JDK {version} comes from conda-forge through micromamba, which is not "
                           "on the PATH: install it as the Mamba project's manual describes")
        # A headless JVM needs none of the graphics libraries that the package depends on.
        call("micromamba", "create", "--yes", "--root-prefix", CACHE / "mamba", "--prefix",
             folder / "jdk", "--override-channels", "--channel", "conda-forge", "--no-deps",
             f"openjdk={version}")

    return (cached(f"jdk-{version}", version, fill) / "jdk/bin/java").resolve().parents[1]
