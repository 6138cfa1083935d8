# SPDX-License-Identifier: GPL-2.0-only
"""The two .deb files from installing to purging, under Secure Boot. The tests run in order.

DKMS, kbuild, the linker and the signing all run in the guest. So does the compiler, but through
ccache, which the same build on the host has filled. COLD=1 goes without.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from deps.cache import BUILD, CHECKOUT, cached, call
from deps.debian import bookworm
from harness.collapsed import Profile
from harness.doctor import as_root, findings, troubles
from harness.lab import built
from vm.arch import X86_64
from vm.guest import Guest
from vm.kernels import KERNELS, Stock
from vm.secure_boot import SecureGuest, ovmf
from vm.throwaway import Throwaway, headers, release

FIRST = KERNELS["6.1"]
SECOND = Stock("6.1-rt", X86_64, ("bookworm",), r"6\.1\.0-\d+-rt-amd64")
CCACHE = {"DEBIAN_KERNEL_USE_CCACHE": "1", "CCACHE_DIR": str(BUILD / "ccache"),
          "CCACHE_DEPEND": "1", "CCACHE_NOHASHDIR": "1",
          "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime,file_stat_matches,locale"}
READ_ONLY = {"CCACHE_READONLY": "1", "CCACHE_NOSTATS": "1", "CCACHE_TEMPDIR": "/tmp"}
# What dpkg, debconf and the tools for groups keep of their own accord; and rpm, when DKMS asks it.
BOOKKEEPING = re.compile(r"/var/(lib/dpkg|cache/debconf|log)/.*|/etc/(group|gshadow)-?"
                         r"|/etc/\.pwd\.lock|.*/\.rpmdb(/.*)?|/var/lib/rpm(/.*)?")


def fill_ccache(deb):
    """In a mount namespace, since the build's folder is part of what ccache compares."""
    with tempfile.TemporaryDirectory() as folder:
        call("dpkg-deb", "--extract", deb, folder)
        [source] = Path(folder, "usr/src").iterdir()
        for kernel in FIRST, SECOND:
            call("unshare", "--map-root-user", "--mount", "sh", "-ec",
                 'mount -t tmpfs tmpfs /var/lib/dkms; exec dkms build "$@"', "sh",
                 source.name.replace("-", "/"), "-k", release(kernel), "--sourcetree",
                 source.parent, "--kernelsourcedir", headers(kernel), env=CCACHE)


def udevadm():
    return cached("udev", "udev", lambda to: bookworm("amd64").unpack(["udev"], to)) / "bin/udevadm"


def workload():
    return built("build/workloads/x86_64/split")


@pytest.fixture(scope="module")
def root(debs):
    cold = os.environ.get("COLD")
    if not cold:
        fill_ccache(debs["kcollect-dkms"])
    assert SECOND.fetch() and udevadm() and workload()  # A guest may not see later files.
    with SecureGuest(FIRST) as guest:
        root = Throwaway(guest, {} if cold else CCACHE | READ_ONLY)
        root.add_kernel(FIRST)
        root.run("cp", ovmf() / "mok.key", ovmf() / "mok.pub", "/var/lib/dkms")
        root.before = root.changes()
        root.run("dpkg", "--install", debs["kcollect"], debs["kcollect-dkms"])
        yield root
        assert not guest.new_complaints()


def module_of(kernel):
    return f"/lib/modules/{release(kernel)}/updates/dkms/kcollect.ko"


def doctor(root):
    return findings(root.run("kcollect", "doctor", "--json", status=None))


def test_install_builds_the_module_and_turns_nothing_on(root):
    assert f"{release(FIRST)}, x86_64: installed" in root.run("dkms", "status").stdout
    assert root.run("systemctl", "is-enabled", "kcollect", status=1).stdout == "disabled\n"
    assert re.fullmatch(r"kcollect:x:\d{3}:\n", root.run("getent", "group", "kcollect").stdout)
    root.run("test", "!", "-e", "/sys/module/kcollect")


def test_doctor_leads_to_a_loaded_module(root):
    found = doctor(root)
    assert troubles(found) == {"module-not-loaded"}
    assert {"key-enrolled", "lockdown-integrity", "headers-present"} <= found.keys()
    assert found["module-not-loaded"].command == "sudo modprobe kcollect"
    root.run("modprobe", "kcollect")
    found = doctor(root)
    assert not troubles(found) and "signature-accepted" in found
    assert "taints the kernel (O)" in found["module-loaded"].text  # Unsigned would add an E.


def test_running_process_is_profiled(root):
    target = root.start(workload())
    target.expect("^ready$")
    root.run("kcollect", "--pid", target.pid, "--source", "module", "-F", 499, "-d", "2s",
             "-o", "split.collapsed")
    target.stop()
    profile = Profile.read(root.work / "split.collapsed")
    assert profile.share("main", "sixty") > 40, profile


def test_udev_keeps_the_device_for_root(root):
    root.run("chmod", "666", "/dev/kcollect")
    job = root.run(udevadm(), "test", "/sys/class/misc/kcollect")
    assert "TAGS=:systemd:" in job.stdout
    assert root.run("stat", "-c", "%a %U %G", "/dev/kcollect").stdout == "600 root root\n"


def assert_rejected(root):
    assert "Key was rejected" in root.run("modprobe", "kcollect", status=1).stderr


def test_unsigned_module_is_rejected_until_signed_as_the_doctor_says(root):
    root.run("rmmod", "kcollect")
    root.run("objcopy", module_of(FIRST))  # It drops whatever follows the ELF file.
    assert_rejected(root)
    root.sh(as_root(doctor(root)["module-unsigned"].command))
    root.sh("modprobe kcollect; rmmod kcollect")


def test_key_that_is_not_enrolled_is_rejected(root):
    """It has the name of the one that is, as after DKMS has made its key anew."""
    subject = call("openssl", "x509", "-inform", "DER", "-in", ovmf() / "mok.pub", "-noout",
                   "-subject", "-nameopt", "compat").strip().removeprefix("subject=")
    call("openssl", "req", "-new", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", subject,
         "-keyout", "mok.key", "-outform", "DER", "-out", "mok.pub", cwd=root.work)
    root.sh(f"cp mok.key mok.pub /var/lib/dkms; objcopy {module_of(FIRST)}")
    root.sh(as_root(doctor(root)["module-unsigned"].command))
    assert_rejected(root)
    assert (doctor(root)["key-not-enrolled"].command ==
            "sudo mokutil --import /var/lib/dkms/mok.pub")


def test_second_kernel_gets_its_own_build(root):
    before = root.changes()
    root.add_kernel(SECOND)
    root.before |= root.changes() - before
    root.run("/etc/kernel/header_postinst.d/dkms", release(SECOND))  # As its headers' package does.
    assert root.run("dkms", "status").stdout.count("x86_64: installed") == 2
    root.run("cp", module_of(SECOND), ".")
    with Guest(SECOND) as second:
        shutil.copy(root.work / "kcollect.ko", second.work)
        second.sh("insmod kcollect.ko; test -c /dev/kcollect")


def test_doctor_sees_a_lockdown_for_confidentiality(root):
    root.sh("echo confidentiality >/sys/kernel/security/lockdown")
    assert "lockdown-confidentiality" in troubles(doctor(root))


def test_purge_leaves_nothing(root):
    root.run("systemctl", "enable", "kcollect")
    assert module_of(FIRST).replace("/lib", "/usr/lib") in root.changes()
    root.run("dpkg", "--purge", "kcollect", "kcollect-dkms")

    def is_new(path):
        """A folder shows among the changes once anything in it has changed."""
        return not (BOOKKEEPING.fullmatch(path) or Path(path).is_dir())

    assert [path for path in root.changes() - root.before if is_new(path)] == []
    assert [path for path in root.changes() if "kcollect" in path] == []
    root.sh("! grep -rs kcollect /etc/group /etc/gshadow /var/lib/dpkg/status /lib/modules")


def test_make_has_dkms_install_the_module_and_remove_it(root):
    make = ("make", "-C", CHECKOUT)
    root.run(*make, "dkms-install")
    assert f"{release(FIRST)}, x86_64: installed" in root.run("dkms", "status").stdout
    assert root.run("modinfo", "-n", "kcollect").stdout.strip() == module_of(FIRST)
    root.run(*make, "dkms-uninstall")
    assert [path for path in root.changes() if "kcollect" in path] == []
