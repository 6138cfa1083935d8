# SPDX-License-Identifier: GPL-2.0-only
"""`make install`, and the size of what it installs. The packages are in tests/packages."""

import lzma
import os
import re
import shutil

import pytest

from deps.cache import CHECKOUT, RigError, call
from harness.lab import built


def files_under(folder):
    return {str(path.relative_to(folder)): path.stat().st_mode & 0o777
            for path in folder.rglob("*") if not path.is_dir()}


def test_install_honours_destdir_and_prefix_and_uninstall_undoes_it(host):
    built("build/kcollect")
    stage = host.work / "a stage"
    make = ("sh", "-c", 'umask 077; exec make -s "$@"', "sh", f"DESTDIR={stage}", "PREFIX=/opt/kc")
    # Built again under this umask, the collector would be closed to other tests' users.
    call(*make, "--old-file=build/kcollect", "install", cwd=CHECKOUT)

    assert os.listdir(stage) == ["opt"]
    assert files_under(stage / "opt/kc") == {"bin/kcollect": 0o755} | dict.fromkeys([
        "include/kcollect.h", "include/kcollect_netlink.h", "lib/modprobe.d/kcollect.conf",
        "lib/systemd/system/kcollect.service", "lib/sysusers.d/kcollect.conf",
        "lib/udev/rules.d/60-kcollect.rules", "share/bash-completion/completions/kcollect",
        *(f"share/man/man{page.suffix[1:]}/{page.name}"
          for page in (CHECKOUT / "user/man").rglob("kcollect*"))], 0o644)
    unit = (stage / "opt/kc/lib/systemd/system/kcollect.service").read_text()
    assert "\nExecStart=/opt/kc/bin/kcollect serve\n" in unit

    (stage / "opt/kc/bin/other").touch()
    call(*make, "uninstall", cwd=CHECKOUT)
    assert list(files_under(stage)) == ["opt/kc/bin/other"]


def test_compressed_collector_is_under_a_megabyte(host):
    stripped = host.work / "kcollect"
    call("strip", "-o", stripped, built("build/kcollect"))
    assert "libdw.so" in call("readelf", "--dynamic", stripped)
    assert len(lzma.compress(stripped.read_bytes())) < 1_000_000


def test_dkms_spares_a_checkout_that_lies_in_its_place(tmp_path):
    release = re.search(r'KC_VERSION "(.*)"', (CHECKOUT / "include/version.h").read_text())[1]
    tree = tmp_path / f"usr/src/kcollect-{release}"
    for folder in "dkms", "include":
        shutil.copytree(CHECKOUT / folder, tree / folder)
    with pytest.raises(RigError, match="move this folder elsewhere"):
        call("make", "-f", "dkms/dkms.mk", "dkms-source", f"DESTDIR={tmp_path}", cwd=tree)
    assert (tree / "dkms/dkms.mk").exists()
