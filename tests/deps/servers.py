# SPDX-License-Identifier: GPL-2.0-only
"""Debian's servers, unpacked and not installed, so that none is set up to start."""

import os
import shutil
import tempfile
from pathlib import Path

from deps.cache import cached, call
from deps.debian import bookworm

POSTGRES_BIN = "usr/lib/postgresql/15/bin"
LIBRARIES = "usr/lib/x86_64-linux-gnu"
AS_NOBODY = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")


def _unpacked(name: str, *packages: str, arch: str = "amd64") -> Path:
    """Their libraries are in deps/packages."""
    return cached(name, packages, lambda folder: bookworm(arch).unpack(packages, folder))


def postgres_root() -> Path:
    return _unpacked("postgres", "postgresql-15", "postgresql-client-15")


def postgres_with_cluster() -> Path:
    """A tar file with PostgreSQL, without its JIT, and in `data` a cluster of the user `test`.

    A guest is slow to run initdb, and to fetch many small files. initdb refuses to run as root,
    and another user may be unable to reach the cache, so it runs in a temporary folder.
    """
    options = ("--no-sync", "--auth=trust", "--locale=C", "--username=test")

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir="/tmp") as home:
            for part in ("usr/lib/postgresql", "usr/share/postgresql"):
                shutil.copytree(postgres_root() / part, f"{home}/{part}", symlinks=True,
                                ignore=shutil.ignore_patterns("bitcode", "llvmjit*", "man"))
            if is_root := os.geteuid() == 0:
                shutil.chown(home, "nobody")
            call(*(AS_NOBODY if is_root else ()), f"{home}/{POSTGRES_BIN}/initdb", *options, "data",
                 cwd=Path(home))
            call("tar", "cf", folder / "postgres.tar", "-C", home, "usr", "data")

    return cached("postgres-tar", (postgres_root().name, options), fill) / "postgres.tar"


def nginx() -> Path:
    return _unpacked("nginx", "nginx") / "usr/sbin/nginx"


def rocksdb_root() -> Path:
    """db_bench is in usr/bin, and needs LIBRARIES on its library path."""
    return _unpacked("rocksdb", "rocksdb-tools", "librocksdb7.8")


def etcd(arch: str) -> Path:
    return _unpacked(f"etcd-{arch}", "etcd-server", arch=arch) / "usr/bin/etcd"


def mariadb_root() -> Path:
    return _unpacked("mariadb", "mariadb-server-core", "mariadb-server", "mariadb-client-core")


def mariadb_data() -> Path:
    """A new data folder, whose user `root` has no password."""
    options = ("--no-defaults", f"--basedir={mariadb_root()}/usr", "--skip-name-resolve", "--force",
               "--auth-root-authentication-method=normal", "--innodb-log-file-size=8M")
    return cached("mariadb-data", options, lambda folder: call(
        mariadb_root() / "usr/bin/mariadb-install-db", *options, f"--datadir={folder}/data",
    )) / "data"
