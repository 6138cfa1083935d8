# SPDX-License-Identifier: GPL-2.0-only
"""Go: stacks that reach their goroutine, lines without DWARF, labels and parked goroutines."""

import re

import pytest

from deps import conda, roots
from deps.cache import CHECKOUT
from harness import real_servers
from harness.collapsed import Profile
from harness.lab import built

thorough = pytest.mark.thorough
CUT_OFF = ("[truncated]", "[go system stack]")
ROOTS = {"runtime.goexit", "runtime.mcall", "runtime.morestack", "runtime.mstart"}
RENAMED = "label.state=made up, label.pinned=no"
CLOCK = re.compile(r"time\.now|runtime\.(wall|nano)time1?")


def kinds(usual, slow):
    return pytest.mark.parametrize("kind", [*usual, *(pytest.param(kind, marks=thorough)
                                                      for kind in slow)])


def start(lab, kind, *args):
    """Debian's Go builds all kinds but `newer`."""
    if "newer" in kind:
        built(f"build/workloads/{lab.arch.name}/go-{kind}",
              f"GO={conda.program('go', '1.26', package='go-nocgo')}")
    return lab.start_workload(f"go-{kind}", *args)


def convert(lab, *options):
    text = lab.kcollect("convert", "out.kcr", "-o", "-", "--format", "collapsed", *options).stdout
    return Profile.parse(text).arrived


def callers(profile, name):
    return {stack[at - 1] for stack in profile.stacks
            for at in range(1, len(stack)) if stack[at] == name}


def line_of(comment):
    lines = (CHECKOUT / "tests/workloads/service/known.go").read_text().split("\n")
    return 1 + [line.endswith(f"// {comment}") for line in lines].index(True)


@kinds(["cgo-stripped"],
       ["plain", "stripped", "cgo", "pie-stripped", "cgo-pie-stripped", "newer-stripped"])
def test_perf_says_which_stacks_are_cut_off(host, kind):
    profile = host.profile_at_least(2000, "--pid", start(host, kind).pid, "-F", 3999)

    assert profile.share("[broken]") < 0.5, profile.through("[broken]")
    for frames in [("main.grow", "main.grow", "runtime.mallocgc"), ("main.(*node).count",),
                   ("main.ask", re.compile(r".*[sS]yscall.*"))]:
        assert profile.through("runtime.goexit", "main.handle", *frames).total, profile
    # Go preempts with a signal on a stack of its own, which is all that perf then copies.
    assert callers(profile, "main.grow") - {"[truncated]"} <= {"main.handle", "main.grow"}, profile
    assert profile.through(*CUT_OFF, "runtime.systemstack").total, profile
    assert profile.through(*CUT_OFF, CLOCK).total, profile
    assert "cut off from their goroutine" in profile.stderr
    if "cgo" in kind:
        in_c = "spin_in_c" if kind == "cgo" else re.compile(rf"go-{kind}\+0x.*|spin_in_c")
        assert profile.share(*CUT_OFF, "runtime.asmcgocall", in_c) > 2, profile


def assert_stacks_are_whole(profile, has_cgo):
    print(f"{profile.complete_share:.2f}% of {profile.total} are complete")
    assert profile.complete_share >= 99.5, profile.incomplete
    whole = profile.where(lambda stack: stack not in profile.incomplete.stacks)
    # With cgo, the C library starts each thread, and Go's own code begins at runtime.mstart.
    starting = whole.where(lambda stack: has_cgo and stack[0] == "clone3")
    assert not any(frame.startswith("main.") for frame in starting.frames), starting
    assert {stack[0] for stack in whole.stacks if stack not in starting.stacks
            } <= ROOTS | {"[no user stack]"}, profile
    assert callers(whole, "main.spin") <= {"main.inlined_[i]", "main.thirty", "main.ten",
                                           "main.descend", "main.calledBack"}, profile
    assert callers(whole, "main.descend") == {"main.descend", "main.switchStacks"}, profile
    # Only descend() needs its stack copied this deep.
    deepest = whole.through("main.descend", "main.spin")
    assert {stack.count("main.descend") for stack in deepest.stacks} == {101}
    crossings = [("main.grow", "runtime.systemstack", re.compile(r"runtime\..*")),
                 ("main.descend", "runtime.morestack", "runtime.newstack"),
                 ("main.switchStacks", CLOCK, re.compile(".*clock_gettime.*|.vdso.*"))]
    if has_cgo:
        callback = ("runtime.asmcgocall", "crosscall2", "runtime.cgocallback", "main.calledBack")
        crossings += [(*callback, *callback, "main.spin"),
                      (*callback, *callback, "runtime.asmcgocall", re.compile(".*"))]
    for frames in crossings:
        assert profile.through("runtime.goexit", *frames).total, (frames, profile)
    # In a signal handler, the sample has the signal stack instead of the system stack.
    assert all("runtime.sigtramp" in stack for stack in profile.through("[cgo frames]").stacks)


def assert_labels_are_right(profile):
    """Each label is made for one call, so a late read would find another call's."""
    for name in ("sixty", "thirty", "ten", "grow"):
        work = profile.through(f"main.{name}")
        label = re.compile(rf"\[labels: work={name}-\d+, {RENAMED}\]")
        assert work.share(label) >= 99, work
        assert work.through(label).total == work.through(re.compile(r"\[labels.*")).total, work
    assert not profile.through(re.compile(r"\[labels.*"), "main.switchStacks").total


@pytest.mark.thorough("aarch64")
@kinds(["cgo-stripped"], ["pie-stripped", "newer-stripped"])
def test_known_answers_under_heavy_gc(guest, kind):
    guest.profile_at_least(2000, "--pid", start(guest, kind, "known").pid, "-F", 999,
                           "-o", "out.kcr")
    profile = convert(guest)

    assert_stacks_are_whole(profile, "cgo" in kind)
    assert_labels_are_right(convert(guest, "--frames", "labels"))
    lines = convert(guest, "--lines").through(re.compile(r"main\.sixty:.*"),
                                              re.compile(r"main\.spin:.*"))
    assert lines.share(f"main.sixty:{line_of('in sixty')}",
                       f"main.inlined:{line_of('in inlined')}_[i]") == 100, lines


@thorough
@pytest.mark.parametrize("kind", ["cgo-stripped", "newer-stripped"])
def test_shares_under_heavy_gc(counting_guest, kind):
    target = start(counting_guest, kind, "known")
    profile = counting_guest.profile("--pid", target.pid, "-F", 997, "-d", "5s")
    work = profile.through("main.labelled", "main.spin")

    shares = [work.share(f"main.{name}") for name in ("sixty", "thirty", "ten")]
    print(f"{shares} of {work.total}; {profile.complete_share:.2f}% are complete")
    assert shares == pytest.approx([60, 30, 10], abs=3)
    assert profile.through("runtime.gcBgMarkWorker", "runtime.systemstack").total


@pytest.mark.thorough("aarch64")
@kinds(["cgo-stripped"], ["pie-stripped", "newer-stripped"])
def test_wall_has_parked_goroutines(guest, kind):
    target = start(guest, kind, "parked")
    live = guest.profile("--pid", target.pid, "-e", "wall", "-d", "4s",
                         "-o", "out.kcr", "--save-raw", "raw")
    parked = convert(guest, "--where", "state=parked", "--frames", "labels")
    ours = parked.through(re.compile(r"main\.await.*"))

    assert parked.complete_share == 100, parked.incomplete
    assert [ours.share("main.awaitChannel", "[parked: chan receive]"),
            ours.share("main.awaitEither", "[parked: select]"),
            ours.share(f"[labels: work=locked-0, {RENAMED}]", "main.awaitMutex",
                       re.compile(r"\[parked: (semacquire|sync.Mutex.Lock)\]"))
            ] == pytest.approx([60, 30, 10], abs=4), ours
    # A thousand goroutines weigh a thousand times as much as one thread, but for the last poll.
    monitor = live.through("runtime.sysmon").total
    assert 500 < ours.total / monitor < 1050, live
    why = guest.kcollect("report", "out.kcr", "--view", "why").stdout
    assert "goroutines" not in why and "main.await" not in why, why
    replayed = guest.kcollect("--replay", "raw", "-o", "-", "--format", "collapsed").stdout
    assert Profile.parse(replayed).through("runtime.gopark").stacks == \
        live.through("runtime.gopark").stacks


def start_unknown_release(lab):
    program = lab.work / "future"
    original = lab.workload("go-cgo-stripped").read_bytes()
    program.write_bytes(original.replace(b"go1.19.", b"go1.99."))
    program.chmod(0o755)
    target = lab.start(program, "known")
    target.expect("^ready$")
    return target


@thorough
@pytest.mark.only("6.1")
def test_unknown_release_gets_a_message_and_no_guess(guest):
    profile = guest.profile_at_least(500, "--pid", start_unknown_release(guest).pid, "-F", 999,
                                     "--frames", "labels")

    assert re.search(r"Go release 'go1\.99\.\d+' is not known", profile.stderr)
    assert profile.through("runtime.goexit", "main.sixty").total and profile.through(*CUT_OFF).total
    assert not profile.through(re.compile(r"\[labels.*")).total


def test_doctor_names_the_release(host):
    for target, words in [(start(host, "cgo-stripped", "parked"),
                           r"built by go1\.19\.\d+, but the module is not loaded"),
                          (start_unknown_release(host), "does not know that release")]:
        report = host.kcollect("doctor", "--pid", target.pid, status=None).stdout
        assert re.search(words, report)
        assert not re.search("have names in .*(go-cgo|future)", report), report


class EtcdWithPprof(real_servers.Etcd):
    """The option only lets the test ask for Go's own profile."""

    options = ("--enable-pprof",)


def share(profile, name):
    return 100 * profile.where(lambda stack: name in stack or f"{name}_[i]" in stack
                               ).total / profile.total


@thorough
def test_etcd_agrees_with_its_own_profiler(counting_guest):
    guest = counting_guest
    with EtcdWithPprof(guest) as server:
        server.clients(4, *server.light_requests, 'POST /v3/kv/range {"key": "a2V5"}'
                       ).await_rounds(100)
        own = guest.start(roots.busybox(guest.arch.debian), "wget", "-qO", "own.pprof",
                          f"http://127.0.0.1:{server.port}/debug/pprof/profile?seconds=15")
        profile = guest.profile("--pid", server.pid, "-F", 499, "-d", "15s")
        own.wait()
    guest.kcollect("convert", "own.pprof", "-o", "own.collapsed")
    theirs = Profile.read(guest.work / "own.collapsed")

    print(f"{profile.complete_share:.2f}% of {profile.total} are complete")
    assert profile.complete_share >= 99.5, profile.incomplete
    differences = sorted((abs(share(profile, name) - share(theirs, name)), name)
                         for name in {frame.removesuffix("_[i]") for frame in theirs.frames}
                         if share(theirs, name) > 2)
    print(len(differences), theirs.total, differences[-12:])
    assert len(differences) > 50 and differences[-1][0] <= 5, differences[-12:]
