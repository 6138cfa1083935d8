# SPDX-License-Identifier: GPL-2.0-only
"""What can be checked in the module without booting: its imports, its layers, and DKMS's build."""

import graphlib
import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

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


def test_no_files_form_a_circle(guest):
    """X.c and X.h count as one file. It depends on those that it includes, and links against."""
    def symbols(path, *options):
        return set(call("nm", *options, "--format=just-symbols", path).split())

    top = guest.ko.parent / "kmod"
    sources = [path for path in top.rglob("*.[ch]") if path.is_symlink()]
    needs = {path.with_suffix(""): set() for path in sources}
    for path in sources:
        needs[path.with_suffix("")] |= {
            top / name for name in re.findall(r'#include "(.*)\.h"', path.read_text())}

    objects = [path.with_suffix(".o") for path in sources if path.suffix == ".c"]
    objects = [path for path in objects if path.exists()]
    owners = {name: path.with_suffix("") for path in objects
              for name in symbols(path, "--defined-only", "--extern-only")}
    assert owners["kc_capture"] == top / "capture/capture"
    for path in objects:
        needs[path.with_suffix("")] |= {
            owners[name] for name in symbols(path, "--undefined-only") if name in owners}

    graphlib.TopologicalSorter({file: used - {file} for file, used in needs.items()}).prepare()


@pytest.mark.thorough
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
