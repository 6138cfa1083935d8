# SPDX-License-Identifier: GPL-2.0-only
"""Allocations and leaks, on programs that know how much they allocate."""

import re
import signal

import pytest

from demo.subjects import free_port
from deps import jdk
from harness import jvms, summary
from harness.collapsed import Profile
from harness.lab import built
from harness.waits import Recording

MIB = 1 << 20
X86_64 = pytest.mark.arch("x86_64")
thorough = pytest.mark.thorough
LEAKED = {"before_main": 7, "leak_each_kind": 43622, "leak_large": 40 * MIB, "leak_resized": 5000,
          "leak_by_jumps": 72, "leak_nothing": 0}


def profile_of(lab, options, kind, preload, mode):
    """The loader is asked about the command in the collector's environment."""
    job = lab.run("env", f"LD_PRELOAD={preload}", lab.collector, *options, "-o", "out.collapsed",
                  "--", lab.workload(kind), mode)
    profile = Profile.read(lab.work / "out.collapsed")
    profile.stderr = job.stderr
    return profile


def started(lab, *args):
    job = lab.record(*args, terminal=True)
    job.expect(r"\d+ samples")
    return job


def finished(job, output):
    job.signal(signal.SIGINT)
    job.wait()
    profile = Profile.read(output)
    profile.stderr = " ".join(summary.after_progress(job.stdout).split())
    return profile


@X86_64
def test_leaked_bytes_equal_valgrinds(guest, host):
    report = host.run("valgrind", "--run-libc-freeres=no", host.workload("heap"), "leaks").stderr
    in_use = int(re.search(r"in use at exit: ([\d,]+) bytes", report)[1].replace(",", ""))
    profile = profile_of(guest, ("-e", "nativemem@1", "--leaks"), "heap", "", "leaks")
    print(profile.total, "bytes; valgrind has", in_use)
    assert profile.total == in_use, profile
    assert profile.complete_share == 100, profile.incomplete


BUILDS = [
    ("heap", ""),
    ("heap", "libjemalloc.so.2"),
    pytest.param("heap", "libtcmalloc_minimal.so.4", marks=X86_64),
    pytest.param("heap", "libmimalloc.so.2", marks=[X86_64, thorough]),
    pytest.param("heap-musl", "", marks=X86_64),
    pytest.param("heap-musl-static", "", marks=[X86_64, thorough]),
    pytest.param("heap-glibc-static", "", marks=[X86_64, thorough]),
    pytest.param("heap-jemalloc", "", marks=[X86_64, thorough]),
]


@pytest.mark.parametrize("kind, preload", BUILDS)
def test_each_allocator_and_each_call_counts_once(guest, kind, preload):
    leaks = profile_of(guest, ("--leaks", "-e", "nativemem@1", "--workers", 2), kind, preload,
                       "leaks")
    assert {name: leaks.through(name).total for name in LEAKED} == LEAKED, leaks
    assert 12345 not in leaks.stacks.values()
    assert {stack[-1] for stack in leaks.through("leak_large").stacks} == {"malloc"}

    calls = profile_of(guest, ("-e", "nativemem@1"), kind, preload, "leaks")
    assert {name: calls.through(name).total for name in LEAKED} == {
        **LEAKED, "leak_resized": 5010, "leak_nothing": 3 * sum(3 ** n for n in range(14))}, calls


def test_parts_of_mappings(guest):
    profile = guest.profile("--leaks", "--", guest.workload("heap"), "maps")
    assert profile.through("leak_mappings", "mmap").total == 5 * MIB, profile
    assert profile.through("leak_mappings", "mremap").total == 16 * MIB, profile


@thorough("aarch64")
def test_shares_at_the_default_period(guest):
    profile = guest.profile("-e", "nativemem", "--", guest.workload("heap"), "shares")
    shares = [profile.share(name) for name in ("sixty", "thirty", "ten")]
    print(shares, profile.stderr)
    assert shares == pytest.approx([60, 30, 10], abs=5), profile
    assert profile.total == pytest.approx(8000 * 40000, rel=0.15)


@X86_64
def test_warning_while_traps_are_expensive(guest):
    job = started(guest, "-e", "nativemem", "-o", "out.collapsed", "--", guest.workload("heap"),
                  "churn")
    job.expect(r"the probes trap \d+ times a second")


@X86_64
@pytest.mark.parametrize("leaks", [(), ("--leaks",)], ids=["calls", "leaks"])
def test_allocator_that_is_loaded_later(guest, leaks):
    output = guest.work / "late.collapsed"
    job = started(guest, *leaks, "-e", "nativemem@1", "-o", output, "--", guest.workload("heap"),
                  "late", "libtcmalloc_minimal.so.4")
    job.expect("probed")
    profile = finished(job, output)
    assert profile.where(lambda stack: stack[-2:] == ("use_late", "malloc")).total == 10000, profile
    assert re.search(r"libtcmalloc\S+ was loaded during the run, .* first \d+ ms", profile.stderr)
    assert "the probes trap" not in profile.stderr


@X86_64
def test_command_that_is_a_link_and_finds_its_libraries_by_origin(guest):
    (guest.work / "java").symlink_to(jdk.home(17) / "bin/java")
    profile = guest.profile("-e", "nativemem@1", "--", "./java", "-fullversion")
    assert profile.through("JLI_Launch", "malloc").total, profile


@X86_64
def test_lost_frees_are_announced(guest):
    target = guest.start("sh", "-c", 'read go; "$0" shares; echo done; read end',
                         guest.workload("heap"))
    output = guest.work / "out.collapsed"
    job = started(guest, "--leaks", "--ring-size", "64k", "--pid", target.pid, "-o", output)
    job.signal(signal.SIGSTOP)
    target.send("\n")
    target.expect("done")
    job.signal(signal.SIGCONT)
    assert "blocks that were freed may show as leaks" in finished(job, output).stderr


def start_leaver(guest, preload="libjemalloc.so.2"):
    target = guest.start("env", f"LD_PRELOAD={preload}", guest.workload("leaver"))
    target.expect("^ready$")
    return target


def code_of(guest, job):
    """A checksum of all that it can execute from files."""
    return guest.sh(
        f"grep 'r-xp.* /' /proc/{job.pid}/maps | while IFS='- ' read from to rest; do "
        f"dd if=/proc/{job.pid}/mem bs=4096 skip=$((0x$from / 4096)) "
        "count=$(((0x$to - 0x$from) / 4096)) 2>/dev/null; done | cksum").stdout


@pytest.mark.parametrize("preload", [
    "libjemalloc.so.2", pytest.param("libtcmalloc_minimal.so.4", marks=[X86_64, thorough])])
def test_target_survives_leaving_a_probed_call(guest, preload):
    target = start_leaver(guest, preload)
    job = started(guest, "-e", "cpu", "-e", "nativemem@1", "--leaks", "--pid", target.pid,
                  "-o", guest.work / "out.kcr")
    for way in "tjcfsb":
        target.send(way)
        target.expect(f"^{way}$")
    job.signal(signal.SIGINT)
    job.wait()

    recording = Recording(guest.work / "out.kcr")
    burning = recording.profile("--event", "cpu").through(re.compile(r"Burn\b.*"))
    assert burning.share("main", re.compile(r"Meanwhile\b.*")) == 100, burning
    assert not recording.profile("--event", "nativemem").through(re.compile("Allocate.*")).stacks


@thorough("aarch64")
def test_collector_killed_in_the_middle_of_a_call(guest):
    target, bystander = start_leaver(guest), start_leaver(guest)
    code = code_of(guest, target)
    job = started(guest, "--leaks", "--pid", target.pid, "-o", "out.collapsed")
    target.send("w")
    target.expect("waiting")
    assert code_of(guest, target) != code == code_of(guest, bystander)

    job.signal(signal.SIGKILL)
    job.wait(status=None)
    assert code_of(guest, target) == code
    target.send("\nt")
    target.expect("^t$")


@pytest.mark.only("6.1")
def test_leaks_share_no_allocator_with_a_session_that_has_no_guards(guest):
    leaky, other = start_leaver(guest), start_leaver(guest)
    job = started(guest, "--leaks", "--pid", leaky.pid, "-o", "out.collapsed")
    refusal = guest.kcollect("-e", "nativemem", "--pid", other.pid, "-d", 1, status=1).stderr
    assert "another session probes the same allocator" in refusal and "kcollect status" in refusal
    other.send("t")
    other.expect("^t$")
    job.signal(signal.SIGINT)
    job.wait()


@X86_64
def test_go_is_refused_only_for_leaks(guest):
    target = guest.start(built("build/workloads/x86_64/go-cgo"))
    target.expect("ready")
    job = guest.kcollect("--leaks", "--pid", target.pid, status=1)
    assert "is a Go program" in job.stderr and "leave out --leaks" in job.stderr
    guest.profile("-e", "nativemem", "--pid", target.pid, "-d", "100ms")
    assert "no HotSpot JVM" in guest.kcollect("-e", "alloc", "--pid", target.pid, status=1).stderr


@pytest.mark.parametrize("options, complaint", [
    (("--leaks", "-e", "cpu", "--pid", 1), "add -e nativemem"),
    (("--leaks", "--tid", 1), "must see every thread"),
    (("-e", "alloc", "--all"), "not for --all"),
    (("-e", "nativemem@lots", "--pid", 1), "'lots' is no period for nativemem; give bytes"),
])
def test_wrong_usage(host, options, complaint):
    assert complaint in host.kcollect(*options, status=2).stderr


@thorough("aarch64")
def test_redis_shows_where_its_memory_goes(guest):
    port = free_port()
    server = guest.start("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                         "--enable-debug-command", "yes")
    server.expect("Ready to accept")
    job = started(guest, "--leaks", "--pid", server.pid, "-o", guest.work / "out.kcr")
    guest.run("redis-cli", "-p", port, "debug", "populate", 2000, "key", 20000)
    job.signal(signal.SIGINT)
    job.wait()

    recording = Recording(guest.work / "out.kcr")
    profile, report = recording.profile(), recording.report("memory")
    print(profile, report["sites"][0])
    assert profile.complete_share >= 99.5, profile.incomplete
    assert profile.share("main", "debugCommand") > 95, profile
    assert profile.total == pytest.approx(2000 * 20000, rel=0.25)
    assert report["leaks"] and report["growth"][-1]["bytes"] == profile.total


@pytest.mark.parametrize("release", [
    pytest.param(17, marks=X86_64),
    *(pytest.param(release, marks=[X86_64, thorough]) for release in jdk.VERSIONS
      if release != 17)])
def test_java(guest, release):
    target = jvms.start(guest, release, "-XX:+UseSerialGC", "-Xmn16m", "-Xmx64m", "Allocs")
    output = guest.work / "out.collapsed"

    def at(method, tag):
        return re.compile(rf"Allocs\.{method}:{jvms.line_of('Allocs.java', tag)}_\[.\]")

    job = started(guest, "--leaks", "--lines", "--pid", target.pid, "-o", output)
    target.send("l")
    target.expect("leaked")
    leaks = finished(job, output)
    assert leaks.through(at("leak", "leak"), re.compile("malloc.*")).total // MIB == 20, leaks
    assert not leaks.through(at("leak", "zlib"), re.compile("deflateInit.*")).stacks

    target.send("a")
    profile = jvms.record(guest, target, 2000, "-e", "alloc", "--lines")
    shares = [profile.where(lambda stack, name=name: stack[-1] == name).total * 100 / profile.total
              for name in ("byte[]", "Allocs$Row", "java.lang.String[]")]
    print(shares, profile.complete_share)
    assert shares == pytest.approx([60, 30, 10], abs=5), profile
    assert profile.share(at("sixty", "sixty"), "byte[]") == pytest.approx(60, abs=5), profile


@X86_64
def test_stripped_libjvm_names_the_package(guest):
    home = jdk.home(17)
    guest.sh(f"strip -o libjvm.so {home}/lib/server/libjvm.so")
    target = guest.start("unshare", "-m", "sh", "-c",
                         f'mount --bind libjvm.so {home}/lib/server/libjvm.so; exec "$@"', "sh",
                         *jvms.command(guest, 17, "-Xint", "Allocs"))
    target.expect("^ready$")
    assert "install openjdk-17-dbg" in guest.kcollect("-e", "alloc", "--pid", target.pid,
                                                      status=1).stderr
