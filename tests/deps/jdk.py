# SPDX-License-Identifier: GPL-2.0-only
"""The JDKs that the tests profile: Debian 12's 17, Debian sid's newest, and conda-forge's rest."""

from pathlib import Path

from deps import conda
from deps.cache import cached, call, install
from deps.debian import Archive

# sid drops a release some time after its successor is out, so only thorough tests may use these.
FROM_SID = (26, 27)
VERSIONS = (8, 11, 17, 21, 25, *FROM_SID)
DEBIAN_17 = Path("/usr/lib/jvm/java-17-openjdk-amd64")
SID_LIBRARIES = ("libc6", "libgcc-s1", "libstdc++6", "zlib1g")
LOADERS = {"amd64": "x86_64-linux-gnu/ld-linux-x86-64.so.2",
           "arm64": "aarch64-linux-gnu/ld-linux-aarch64.so.1"}


def from_sid(version: int, arch: str = "amd64") -> Path:
    """The JDK's home. It runs on sid's C library, which comes with it."""
    packages = (*(f"openjdk-{version}-{part}-headless" for part in ("jre", "jdk")), *SID_LIBRARIES)
    folder = f"usr/lib/jvm/java-{version}-openjdk-{arch}"

    def fill(root: Path) -> None:
        install("vm")
        Archive(("sid",), arch).unpack(packages, root)
        jdk, loader = root / folder, root / "usr/lib" / LOADERS[arch]
        # Debian keeps the JDK's configuration in /etc.
        for link in [path for path in jdk.rglob("*") if path.is_symlink()]:
            if (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(root / target.relative_to("/"))
        for program in *(jdk / "bin").iterdir(), jdk / "lib/jspawnhelper":
            call("patchelf", "--set-interpreter", loader, program)
            call("patchelf", "--force-rpath", "--set-rpath", f"{jdk}/lib:{loader.parent}", program)

    return cached(f"jdk-{version}-{arch}", packages, fill) / folder


def home(version: int) -> Path:
    """The JDK's home: the folder of bin/java."""
    if version == 17:
        install("java")
        return DEBIAN_17
    if version in FROM_SID:
        return from_sid(version)

    def fill(folder: Path) -> None:
        # A headless JVM needs none of the graphics libraries that the package depends on.
        conda.create(folder / "jdk", f"openjdk={version}", "--no-deps")

    folder = cached(f"jdk-{version}", version, fill)
    return (folder / "jdk/bin/java").resolve().parents[1]
