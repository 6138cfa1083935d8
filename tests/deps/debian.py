# SPDX-License-Identifier: GPL-2.0-only
"""Unpack Debian packages of any suite and architecture, without root and without installing."""

import re
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from deps.cache import CACHE, RigError, call, locked

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
INDEX_LIFETIME = 6 * 3600  # Mirrors drop superseded packages, so an old index names dead files.


def mirror(suite: str) -> str:
    """The mirror that this machine's apt uses for the archive which holds `suite`."""
    label = "Debian-Security" if suite.endswith("-security") else "Debian"
    found = call("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}").split()
    if not found:
        raise RigError(f"apt knows no {label} mirror: add one to its sources and run "
                       "`apt-get update`")
    return found[0]


@dataclass(frozen=True)
class Archive:
    """Some suites for one architecture, seen through apt state of their own."""

    suites: tuple[str, ...]
    arch: str

    def _apt(self, tool: str, *args: str, cwd: Path | None = None) -> str:
        state = CACHE / "apt" / f"{'+'.join(self.suites)}-{self.arch}"
        sources, stamp = state / "sources.list", state / "updated"
        settings = {
            "Dir::State": state, "Dir::State::status": "/dev/null", "Dir::Cache": state,
            "Dir::Cache::pkgcache": "pkgcache.bin", "Dir::Etc::sourcelist": sources,
            "Dir::Etc::sourceparts": "/dev/null", "Dir::Etc::preferencesparts": "/dev/null",
            "APT::Architecture": self.arch, "APT::Architectures": self.arch,
            "APT::Sandbox::User": "root", "Acquire::Languages": "none", "Acquire::Retries": 3,
            "Acquire::GzipIndexes": "false",
        }
        options = [f"-o{name}={value}" for name, value in settings.items()]
        with locked(state):
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > INDEX_LIFETIME:
                (state / "lists/partial").mkdir(parents=True, exist_ok=True)
                sources.write_text("".join(
                    f"deb [signed-by={KEYRING}] {mirror(suite)} {suite} main\n"
                    for suite in self.suites))
                call("apt-get", *options, "--error-on=any", "update")
                stamp.touch()
        return call(tool, *options, *args, cwd=cwd, env={"LC_ALL": "C"})

    def newest(self, prefix: str, pattern: str) -> str:
        """The rest of the name of the highest-numbered package called `prefix` + `pattern`."""
        names = [name.removeprefix(prefix)
                 for name in self._apt("apt-cache", "pkgnames", prefix).split()]
        matches = [name for name in names if re.fullmatch(pattern, name)]
        if not matches:
            raise RigError(f"{' '.join(self.suites)} has no package {prefix}{pattern}")
        return max(matches, key=lambda name: [int(n) for n in re.findall(r"\d+", name)])

    def depends(self, *packages: str) -> set[str]:
        """What the packages depend on directly."""
        return set(re.findall(r"Depends: ([^<\s:]+)", self._apt("apt-cache", "depends", *packages)))

    def closure(self, *packages: str) -> set[str]:
        """The packages with all that they need on an empty system."""
        plan = self._apt("apt-get", "--simulate", "--no-install-recommends", "install", *packages)
        return set(re.findall(r"^Inst (\S+)", plan, re.MULTILINE))

    def unpack(self, packages: Iterable[str], folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=CACHE) as downloads:
            self._apt("apt-get", "download", *packages, cwd=Path(downloads))
            for deb in sorted(Path(downloads).iterdir()):
                call("dpkg-deb", "--extract", deb, folder)


def bookworm(arch: str) -> Archive:
    return Archive(("bookworm",), arch)
