# SPDX-License-Identifier: GPL-2.0-only
"""The Pythons that the tests profile: Debian 12's 3.11, which is stripped, and conda-forge's."""

from pathlib import Path

from deps import conda

# A "t" marks a free-threaded build.
VERSIONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t")


def program(version: str) -> Path:
    if version == "3.11":
        return Path("/usr/bin/python3")
    if version.endswith("t"):
        return conda.program("python", version[:-1], "python-freethreading")
    return conda.program("python", version)
