# SPDX-License-Identifier: GPL-2.0-only
"""What can be told of the module without booting: its imports, and that DKMS builds it."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from deps.cache import CHECKOUT, call
from vm import throwaway
from vm.kernels import KERNELS

HERE = Path(__file__).parent


def test_imports_are_on_the_list(guest):
    allowed = re.sub("#.*", "", (HERE / "imports").read_text()).split()
    imports = call("nm", "--undefined-only", "--format=just-symbols", guest.ko).split()
    assert "misc_register" in imports
    assert [name for name in imports
            if not any(fnmatchcase(name, pattern) for pattern in allowed)] == []


def test_dkms_builds_the_module(host):
    headers, release = throwaway.headers(KERNELS["6.1"]), throwaway.release(KERNELS["6.1"])
    call("make", "-s", "dkms-source", f"DESTDIR={host.work}", cwd=CHECKOUT)
    [source] = (host.work / "usr/src").iterdir()
    name, version = source.name.split("-")
    for folder in ("dkms", "modules"):
        (host.work / folder).mkdir()

    call("/usr/sbin/dkms", "build", "-m", name, "-v", version, "-k", release, "-j", "2",
         "--kernelsourcedir", headers, "--sourcetree", source.parent,
         "--dkmstree", host.work / "dkms", "--installtree", host.work / "modules")

    [ko] = (host.work / "dkms" / name / version / release).rglob("kcollect.ko*")
    assert call("modinfo", "-F", "version", ko).strip() == version
    assert call("modinfo", "-F", "vermagic", ko).startswith(f"{release} ")
