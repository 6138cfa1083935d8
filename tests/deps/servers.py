# SPDX-License-Identifier: GPL-2.0-only
"""Debian's servers, unpacked and not installed, so that none is set up to start."""

from pathlib import Path

from deps.cache import cached
from deps.debian import bookworm

POSTGRES_BIN = "usr/lib/postgresql/15/bin"


def _unpacked(name: str, *packages: str) -> Path:
    """Their libraries are in deps/packages."""
    return cached(name, packages, lambda folder: bookworm("amd64").unpack(packages, folder))


def postgres_root() -> Path:
    return _unpacked("postgres", "postgresql-15", "postgresql-client-15")


def nginx() -> Path:
    return _unpacked("nginx", "nginx") / "usr/sbin/nginx"
