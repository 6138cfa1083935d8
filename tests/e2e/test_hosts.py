# SPDX-License-Identifier: GPL-2.0-only
"""Whole machines, cgroups and containers, and kernels that change or hide their code."""

import re
import signal

import pytest

from harness import summary
from harness.binaries import started
from harness.collapsed import Profile
from harness.lab import load_lock_holder
from harness.waits import Recording
from vm import module

pytestmark = pytest.mark.thorough("aarch64")
CONTAINER = "5ca1ab1e" * 8
CGROUP = f"/docker-{CONTAINER}.scope"


@pytest.fixture
def cgroup(guest):
    folder = f"/sys/fs/cgroup{CGROUP}"
    guest.run("mkdir", folder)
    yield folder
    guest.stop_jobs()
    guest.sh(f"until rmdir {folder}; do sleep 0.1; done")


@pytest.mark.parametrize("source", ["module", pytest.param("perf", marks=pytest.mark.thorough)])
def test_all_has_every_process_with_its_cgroup_and_container(guest, cgroup, source):
    guest.start_workload("deep", 1)
    guest.sh(f"echo {guest.start_workload('split').pid} >{cgroup}/cgroup.procs")
    recording = Recording.make(guest, "--all", "--source", source, "-F", 299, "-d", "2s")
    profile = recording.profile("--frames", "container,cgroup,process")

    assert profile.share("[process: deep]", "_start", "main", "bottom") > 20, profile
    assert {stack[:4] for stack in profile.through("sixty").stacks} == {
        (f"[container: {CONTAINER}]", f"[cgroup: {CGROUP}]", "[process: split]", "_start")}
    assert "bottom" not in recording.profile("--where", "container=5ca1*").frames
    assert "sixty" not in recording.profile("--where", "process=deep").frames


def test_all_has_kernel_threads_and_the_interrupts_of_idle_cpus(guest):
    recording = Recording.make(guest, "--all", "-e", "cpu", "-e", "sched:sched_switch", "-e",
                               "timer:hrtimer_expire_entry", "-d", "1s")
    switches = recording.profile("-e", "sched:sched_switch")
    assert switches.through("[no user stack]", "kthread_[k]").stacks, switches
    ticks = recording.profile("-e", "timer:hrtimer_expire_entry", "--where", "context=hardirq")
    assert ticks.through("[no user stack]", "do_idle_[k]", "hrtimer_interrupt_[k]").stacks, ticks
    assert not recording.profile("-e", "cpu", "--where", "context=").through("do_idle_[k]").stacks


@pytest.mark.arch("x86_64")
@pytest.mark.thorough
@pytest.mark.parametrize("files", [2, 16])
def test_all_during_a_parallel_build(guest, files):
    names = [f"part{number}" for number in range(files)]
    for name in names:
        (guest.work / f"{name}.c").write_text(
            f"int {name}(int n) {{ return n < 2 ? n : {name}(n - 1) + {name}(n - 2); }}\n")
    (guest.work / "main.c").write_text("int main(void) { return 0; }\n")
    (guest.work / "Makefile").write_text(f"CFLAGS = -O1\nmain: main.o {'.o '.join(names)}.o\n")
    job = guest.record("--all", "-F", 499, "-o", "all.collapsed", terminal=True)
    job.expect("samples")
    guest.run("make", "-j3")
    job.signal(signal.SIGINT)
    job.wait()
    profile = Profile.read(guest.work / "all.collapsed")

    print(summary.after_progress(job.stdout), profile.incomplete)
    assert profile.share("_start", "main", re.compile(r"toplev::main.*")) > 10, profile
    assert profile.complete_share >= 99, profile.incomplete


@pytest.mark.parametrize("source", ["module", pytest.param("perf", marks=pytest.mark.thorough)])
def test_cgroup_has_whoever_enters_it(guest, cgroup, source):
    if source == "perf":
        # perf's controller comes with the first use of any other, which systemd sees to.
        guest.sh("f=/sys/fs/cgroup/cgroup.subtree_control; "
                 "grep -qw cpu $f || { echo +cpu >$f; echo -cpu >$f; }")
    guest.start_workload("deep", 1)
    job = guest.record("--cgroup", CGROUP, "--source", source, "-F", 299, "-o", "out.collapsed",
                       terminal=True)
    job.expect("samples")
    guest.sh(f"echo $$ >{cgroup}/cgroup.procs; exec {guest.workload('split')} 1000")
    job.signal(signal.SIGINT)
    job.wait()
    profile = Profile.read(guest.work / "out.collapsed")
    assert profile.share("_start", "main", "sixty") > 30 and "bottom" not in profile.frames, profile


@pytest.mark.only("6.1")
def test_a_containers_full_name_beats_longer_names(guest):
    folders = [f"/sys/fs/cgroup/lxc.payload.web{number}" for number in (1, 2, "", 3, 4)]
    guest.run("mkdir", *folders)
    try:
        guest.profile("--container", "web", "-d", "100ms")
        assert "more than one" in guest.kcollect("--container", "we", "-d", 1, status=1).stderr
    finally:
        guest.run("rmdir", *folders)


def test_waits_carry_their_container(guest, cgroup):
    guest.sh(f"echo {guest.start('sleep', 1000).pid} >{cgroup}/cgroup.procs")
    recording = Recording.make(guest, "--container", "5ca1", "-e", "offcpu", "--threads", "-d", 1)
    profile = recording.profile("--frames", "container,process")
    assert {stack[:2] for stack in profile.stacks} == {
        (f"[container: {CONTAINER}]", "[process: sleep]")}, profile


def contain(guest, cgroup, inside, command):
    """Runs `command` as pid 1 under an overlay root, where /run/app is the workload `inside`."""
    guest.load_stock_modules("overlay")
    guest.sh(f"cp {guest.workload('deep')} /run/app")
    # The file is copied up, which gives it one inode in stat and another in its mappings.
    job = guest.start("sh", "-ec", f"""
        echo $$ >{cgroup}/cgroup.procs
        exec unshare --mount --pid --fork --kill-child sh -ec '
            mount -t tmpfs layers /var/tmp; cd /var/tmp; mkdir -p low/run upper work root
            touch low/run/app low/run/kcollect
            mount -t overlay -o lowerdir=low:/,upperdir=upper,workdir=work overlay root
            cat {guest.workload(inside)} >root/run/app; chmod +x root/run/app
            mount --bind {guest.collector} root/run/kcollect
            mount -t proc proc root/proc; mount --rbind /dev root/dev; mount --rbind /sys root/sys
            sleep 1; exec chroot root {command}'""")
    return job


def test_container_by_its_outer_and_its_inner_pid(guest, cgroup):
    job = contain(guest, cgroup, "jit", "/run/app")
    job.expect("^ready$")
    outer = guest.read(f"/proc/{job.pid}/task/{job.pid}/children").strip()
    for target in (["--pid", outer], ["--container", CONTAINER[:12], "--pid", 1]):
        # Both the binary and the perf map are the container's own.
        profile = guest.profile(*target, "-F", 299, "-d", "1s")
        assert profile.share("_start", "main", "first_[j]") > 80, profile
    assert f"process 1 of a container is {outer} here" in profile.stderr


def test_brief_children_in_a_container(guest, cgroup):
    job = contain(guest, cgroup, "split", "sh -c \"echo ready; while /run/app 50; do :; done\"")
    job.expect("^ready$")
    # A child that starts along with the collector may be gone before its mappings are read.
    profile = guest.profile("--cgroup", cgroup, "-F", 299, "-d", "5s")
    # What an exec waits for the shared file system depends on the host's load.
    local = profile.where(lambda stack: "p9_client_rpc_[k]" not in stack)
    assert local.share("_start", "main", "sixty") > 20 and "deep" not in profile.stderr, profile
    assert profile.complete_share >= 98, profile.incomplete


def test_from_inside_a_container(guest, cgroup):
    guest.start_workload("deep", 1)
    job = contain(guest, cgroup, "split", "sh -c \"/run/app >/dev/null & /run/kcollect --all "
                  "--source module -F 299 -d 1s --format collapsed -o -\"")
    profile = Profile.parse(job.wait().stdout)
    own = profile.where(lambda stack: {"sixty", "thirty", "ten"} & set(stack))
    assert own.share("_start", "main", "sixty") > 40 and "bottom" not in profile.frames, profile


@pytest.mark.parametrize("kind, count", [
    ("threads", 1200), pytest.param("threads", 10_000, marks=pytest.mark.thorough),
    pytest.param("processes", 1200, marks=pytest.mark.thorough)])
def test_crowd_with_few_descriptors(guest, kind, count):
    # Each process has its files opened, which is slow on the shared file system.
    guest.run("cp", guest.workload("crowd-static"), "/run/crowd")
    target = started(guest, "/run/crowd", kind, count)
    whom = ["--pid", target.pid] if kind == "threads" else ["--all"]
    job = guest.start("prlimit", "--nofile=1024", guest.collector, *whom, "--source", "module",
                      "-e", "wall@200ms", "--threads", "-o", "out.collapsed", terminal=True)
    summary.await_samples(job, count + 50)
    job.signal(signal.SIGINT)
    job.wait()
    profile = Profile.read(guest.work / "out.collapsed")
    assert len({stack[0] for stack in profile.through("sleeper", "pause").stacks}) == count, job
    assert profile.through("_start", "main", "spinner").stacks
    assert summary.lost(summary.after_progress(job.stdout)) == 0


def test_module_and_bpf_programs_that_come_and_go(guest):
    load_lock_holder(guest)
    guest.run("rmmod", "holder")
    profile = guest.profile("-F", 299, "--", "sh", "-ec", f"""
        insmod {module.build_holder(guest.kernel)}
        for turn in 1 2 3; do echo 500 >/sys/module/holder/parameters/spin; done
        sleep 1; rmmod holder
        exec {guest.workload('filters')} first later""")
    first, later = (profile.through("main", "run", re.compile(rf"bpf_prog_\w+_{name}_\[k\]")).total
                    for name in ("first", "later"))
    assert profile.through("write", "holder_spin_[k]").total > 100, profile
    assert first > 100 and first == pytest.approx(later, rel=0.25), profile


def test_hidden_kernel_addresses_are_explained(guest):
    guest.sh("echo 2 >/proc/sys/kernel/kptr_restrict")
    try:
        profile = guest.profile("-F", 299, "--", guest.workload("split"), 1000)
    finally:
        guest.sh("echo 0 >/proc/sys/kernel/kptr_restrict")
    assert profile.share("_start", "main", "sixty") > 25, profile
    assert not profile.through(re.compile(r".*_\[k\]")).stacks
    assert re.search(r"kernel frames are missing.*kptr_restrict", profile.stderr)


def test_time_with_interrupts_off_is_pointed_out(guest):
    # Each word is a switch, which the scheduler makes with interrupts off.
    # timeout ends the whole pipeline, which would outlive its shell and disturb later tests.
    echo = "mkfifo /tmp/echo$$; cat </tmp/echo$$ | while echo word; do read word; done >/tmp/echo$$"
    profile = guest.profile("-F", 499, "--", "sh", "-c",
                            f"timeout 2 taskset -c 0 sh -c '{echo}' || true")
    remedy = "this host has none" if guest.arch.name == "x86_64" else "-e cycles"
    assert re.search(f"turns interrupts back on.*{remedy}", profile.stderr), profile


@pytest.mark.arch("x86_64")
def test_debug_file_that_only_the_container_has(guest):
    program = guest.workload("split")
    guest.sh(f"objcopy --only-keep-debug {program} split.dbg; "
             f"objcopy --strip-all --add-gnu-debuglink=split.dbg {program} /run/bare")
    job = guest.start("unshare", "--mount", "sh", "-ec", "mount -t tmpfs own /usr/lib/debug; "
                      "install -D split.dbg /usr/lib/debug/run/split.dbg; exec /run/bare")
    job.expect("^ready$")
    assert guest.profile("--pid", job.pid, "-F", 299, "-d", "1s").share("main", "sixty") > 40
