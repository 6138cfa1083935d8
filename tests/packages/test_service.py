# SPDX-License-Identifier: GPL-2.0-only
"""kcollect.service with all its confinement, under a real systemd in a guest."""

from deps.cache import CHECKOUT, call
from harness.collapsed import Profile
from harness.lab import built
from vm import module
from vm.guest import Guest
from vm.kernels import KERNELS
from vm.throwaway import Throwaway, release

KERNEL = KERNELS["6.1"]
# The rest of a boot would take long, and there is no journal.
ALONE = "[Unit]\\nDefaultDependencies=no\\n[Service]\\nStandardOutput=append:/run/log\\n"
BOOT = ('cd "$0"; pivot_root . mnt; mount -t proc proc /proc; '
        "exec env container=test /lib/systemd/systemd --unit=kcollect.service")


def test_member_of_the_group_profiles_a_process_of_its_own():
    ko, workload = module.build(KERNEL), built("build/workloads/x86_64/split")
    with Guest(KERNEL) as guest:
        call("make", "install", f"DESTDIR={guest.work}/stage", cwd=CHECKOUT)
        root = Throwaway(guest)
        root.add_kernel(KERNEL)
        root.sh(f"cp -R stage/usr/local /usr; cp '{ko}' /lib/modules/{release(KERNEL)}; depmod; "
                f"cp '{workload}' /usr/local/bin; systemd-sysusers kcollect.conf; "
                "mkdir -p /run/systemd/system/kcollect.service.d; touch /run/log; "
                f"printf '{ALONE}' >/run/systemd/system/kcollect.service.d/alone.conf")
        boot = guest.start("unshare", "--mount", "--pid", "--fork", "sh", "-ec", BOOT, root.ROOT)
        root.start("tail", "-f", "/run/log").expect("serving the group kcollect")

        init = guest.read(f"/proc/{boot.pid}/task/{boot.pid}/children").strip()
        inside = ("nsenter", "--target", init, "--mount", "--pid")
        nobody = (*inside, "setpriv", "--reuid=65534", "--regid=65534")
        ask = ("sh", "-c", "/usr/local/bin/split >&2 & /usr/local/bin/kcollect ask --pid $! -F 499 "
               "-d 2s --format collapsed -o -; status=$?; kill $!; exit $status")
        guest.run(*nobody, "--clear-groups", *ask, status=1)
        profile = Profile.parse(guest.run(*nobody, "--groups=kcollect", *ask).stdout)
        assert profile.share("main", "sixty") > 40, profile

        guest.run(*inside, "systemctl", "stop", "kcollect")
        assert guest.run(*inside, "systemctl", "show", "--value", "-p", "Result",
                         "kcollect").stdout == "success\n"
        root.run("test", "!", "-e", "/run/kcollect/socket")
        assert not guest.new_complaints()
