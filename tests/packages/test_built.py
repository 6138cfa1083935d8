# SPDX-License-Identifier: GPL-2.0-only
"""The packages as Debian's, Ubuntu's and Red Hat's flags build them, without the module."""

import re
import shutil

import pytest

from deps.cache import BUILD, CHECKOUT, RigError, call
from harness.collapsed import Profile
from harness.lab import built
from vm.guest import Guest
from vm.kernels import KERNELS
from vm.throwaway import Throwaway

# RHEL 9's, from redhat-rpm-config, with its specs files spelled out and without the annobin plugin.
RED_HAT = {
    "CFLAGS": "-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall "
              "-Werror=format-security -Wp,-D_FORTIFY_SOURCE=2 -Wp,-D_GLIBCXX_ASSERTIONS -fPIE "
              "-fstack-protector-strong -m64 -march=x86-64-v2 -mtune=generic "
              "-fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection",
    "LDFLAGS": "-Wl,-z,relro -Wl,--as-needed -Wl,-z,now -pie",
}
# dpkg knows Ubuntu's flags, but for those that 24.04 has added or builds into its gcc.
UBUNTU = {
    "DEB_VENDOR": "Ubuntu",
    "DEB_CFLAGS_APPEND": "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer "
                         "-fstack-clash-protection -fcf-protection",
    "DEB_CPPFLAGS_APPEND": "-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3",
}


def assert_built_with_lto(log):
    assert re.search(r"-flto=auto .* -o build/kcollect ", log), log
    assert not re.findall(r".*\.[ch]:\d+:\d+: warning: .*", log)


def assert_installs_and_profiles(package, *installer):
    workload = built("build/workloads/x86_64/inlined")
    with Guest(KERNELS["6.1"]) as guest:
        shutil.copy(package, guest.work)
        root = Throwaway(guest)
        root.run(*installer, package.name)
        root.run("getent", "group", "kcollect")
        root.run("/usr/bin/kcollect", "--source", "perf", "-F", 499, "-o", "out.collapsed",
                 "-o", "out.html", "--", workload, 2000)
        profile = Profile.read(guest.work / "out.collapsed").arrived
        assert profile.share("main", "outer", "middle_[i]") > 80, profile
        assert "<script" in (guest.work / "out.html").read_text()


def test_lintian_reports_no_error_or_warning(debs):
    assert {"kcollect", "kcollect-dkms"} <= debs.keys()
    call("lintian", "--fail-on", "error,warning", *(BUILD / "deb").glob("*.changes"))


def test_collectors_package_is_under_a_megabyte(debs):
    assert debs["kcollect"].stat().st_size < 1_000_000


def test_deb_with_ubuntus_flags(tmp_path):
    """In a copy, since other tests need the packages in build/deb."""
    for name in "dkms", "include", "kmod", "user":
        shutil.copytree(CHECKOUT / name, tmp_path / name)
    for name in "COPYING", "Kbuild", "Makefile", "README.md":
        shutil.copy(CHECKOUT / name, tmp_path)
    origins = shutil.copytree("/etc/dpkg/origins", tmp_path / "origins")
    (origins / "ubuntu").write_text("Vendor: Ubuntu\nParent: Debian\n")
    log = call("make", "deb", cwd=tmp_path, env=UBUNTU | {"DPKG_ORIGINS_DIR": str(origins)})
    [program] = (tmp_path / "build/deb").glob("kcollect_*.deb")
    assert_installs_and_profiles(program, "dpkg", "--install")
    assert_built_with_lto(log)


@pytest.mark.parametrize("release, is_skipped", {
    "3.10.0-1160.el7.x86_64": True, "4.18.0-513.5.1.el8_9.x86_64": True, "4.19.0-27-amd64": True,
    "5.4.0-216-generic": True, "4.18.0-553.66.1.el8_10.x86_64": False, "5.10.0-35-amd64": False,
    "5.14.0-570.el9.x86_64": False, "6.8.0-59-generic": False, "10.0.0": False}.items())
def test_dkms_skips_the_kernels_that_are_too_old(tmp_path, release, is_skipped):
    """The kernel's build folder is a stand-in, so a build that is not skipped fails."""
    call("make", "dkms-source", f"DESTDIR={tmp_path}", cwd=CHECKOUT)
    [source] = (tmp_path / "usr/src").iterdir()
    (tmp_path / "kernel/include").mkdir(parents=True)
    with pytest.raises(RigError, match="BUILD_EXCLUSIVE" if is_skipped else "make.log"):
        call("unshare", "--map-root-user", "--mount", "sh", "-ec",
             'mount -t tmpfs tmpfs /var/lib/dkms; exec dkms build "$@"', "sh",
             source.name.replace("-", "/"), "-k", release, "--sourcetree", source.parent,
             "--kernelsourcedir", tmp_path / "kernel")


def test_rpms_with_red_hats_flags(tmp_path):
    log = call("make", "rpm", cwd=CHECKOUT, env=RED_HAT)
    [program] = (BUILD / "rpm/RPMS").glob("*/kcollect-[0-9]*.rpm")
    [source] = (BUILD / "rpm/RPMS/noarch").glob("kcollect-dkms-*.rpm")
    for package in program, source:
        call("sh", "-c", 'rpm2cpio "$0" | cpio -id', package, cwd=tmp_path)
        for kind in "PREIN", "POSTIN", "PREUN", "POSTUN":
            script = call("rpm", "-qp", "--queryformat", f"%{{{kind}}}", package)
            call("sh", "-n", stdin=script)
            assert "%" not in script

    version = call(tmp_path / "usr/bin/kcollect", "--version").split()[1]
    assert call("rpm", "-qp", "--queryformat", "%{VERSION}", program) == version
    conf = tmp_path / f"usr/src/kcollect-{version}/dkms.conf"
    assert f'VERSION="{version}"' in conf.read_text()
    assert re.search(f"dkms install kcollect/{version}", call("rpm", "-qp", "--scripts", source))
    # Whether pages are compressed is up to rpm: Debian's leaves them, where sh is dash.
    assert "/dev/kcollect" in call("man", "--manpath", tmp_path / "usr/share/man", "4", "kcollect")
    assert_installs_and_profiles(program, "rpm", "--install", "--nodeps")
    assert_built_with_lto(log)
