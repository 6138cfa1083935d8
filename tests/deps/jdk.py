# SPDX-License-Identifier: GPL-2.0-only
"""The JDKs that the tests profile: Debian's 17, and conda-forge's builds of the others."""

from pathlib import Path

from deps import conda
from deps.cache import cached, install

VERSIONS = (8, 11, 17, 21, 25)
DEBIAN_17 = Path("/usr/lib/jvm/java-17-openjdk-amd64")


def home(version: int) -> Path:
    """The JDK's home: the folder of bin/java."""
    if version == 17:
        install("java")
        return DEBIAN_17

    def fill(folder: Path) -> None:
        # A headless JVM needs none of the graphics libraries that the package depends on.
        conda.create(folder / "jdk", f"openjdk={version}", "--no-deps")

    return (cached(f"jdk-{version}", version, fill) / "jdk/bin/java").resolve().parents[1]
