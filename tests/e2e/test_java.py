# SPDX-License-Identifier: GPL-2.0-only
"""Java stacks are complete, and right."""

import gzip
import itertools
import json
import re
import signal
from pathlib import Path

import pytest

from demo.subjects import activemq
from deps.jdk import FROM_SID, VERSIONS
from harness import jvms
from harness.cases import cases
from harness.jvms import java_frames, java_only

NATIVE_ROOT = re.compile(r"_*clone3?|_start|thread_start|libc\.so\.6\+0x\w+")
UNKNOWN = re.compile(r"\[unknown (method|frames)]")
MIXED_BASE = ("Mixed.main", *["Mixed.descend"] * 25, "Mixed.work")
# The only callers that these methods of Mixed.java have.
MIXED_CALLERS = {"Mixed.fail": "Mixed.exceptions",
                 "java.util.zip.Deflater.finish": "Mixed.natives",
                 **{f"Mixed.{name}": "Mixed.work" for name in
                    ("calls", "intrinsics", "exceptions", "indirect", "natives", "garbage")}}


def assert_complete(profile, percent=99.5):
    assert profile.complete_share >= percent, profile.incomplete
    roots = {stack[0] for stack in profile.stacks.keys() - profile.incomplete.stacks.keys()}
    assert all(NATIVE_ROOT.fullmatch(root) for root in roots - {"[no user stack]"}), roots


def exact_frames(stack):
    """The Java frames but for the innermost inlined ones, which the JVM records coarsely."""
    frames = [frame for frame in stack if jvms.JAVA_FRAME.fullmatch(frame)]
    while frames and frames[-1].endswith("_[i]"):
        frames.pop()
    return java_frames(frames)


def assert_mixed_is_right(profile):
    broken = profile.incomplete.stacks
    marked = profile.through(UNKNOWN)
    assert marked.total < 0.2 * profile.total, marked
    named = profile.where(lambda stack: stack not in broken and stack not in marked.stacks)
    main = named.through("jni_CallStaticVoidMethod")
    assert main.total > 0.1 * profile.total, profile
    for stack in map(exact_frames, main.stacks):
        assert stack[:1] == MIXED_BASE[:1], stack
        if "Mixed.descend" in stack or MIXED_CALLERS.keys() & stack:
            assert stack[:len(MIXED_BASE)] == MIXED_BASE[:len(stack)], stack
        for caller, callee in zip(stack, stack[1:]):
            assert MIXED_CALLERS.get(callee, caller) == caller, stack


@cases("release, mode", [(8, "cold"), (11, "-Xint"), (17, "6 MB code cache"), (21, "cold"),
                         (25, "6 MB code cache")], itertools.product(VERSIONS, jvms.JAVAC_MODES))
def test_javac_is_complete(host, release, mode):
    profile = jvms.record(host, jvms.start_javac(host, release, mode), 4000)
    print(f"{profile.complete_share:.2f}% of {profile.total} stacks are complete")
    assert_complete(profile)
    compiling = java_only(profile).through(re.compile(r"com\.sun\.tools\.javac\..*"))
    assert compiling.share("Javac.main") >= 99.5, compiling
    assert "fallback" not in profile.stderr


@pytest.mark.parametrize("has_map", [True, False])
def test_java_and_a_perf_map_in_one_stack(host, has_map):
    target = jvms.start(host, 21, "Embedded", host.workload("libembedded.so"))
    perf_map = Path(f"/tmp/perf-{target.pid}.map")
    try:
        if not has_map:
            perf_map.unlink()
        profile = jvms.record(host, target, 500)
    finally:
        perf_map.unlink(missing_ok=True)

    callbacks = profile.through(re.compile(r"Embedded\.callback_.*"))
    assert callbacks.total > 100, profile
    generated = r"toy_function_\[j]" if has_map else "[^;]+"
    expected = re.compile(r"Embedded\.main_.*;Embedded\.enter_[^;]*;Java_Embedded_enter;"
                          rf"{generated};call_java;.*;Embedded\.callback_")
    right = callbacks.where(lambda stack: expected.search(";".join(stack)))
    assert right.total >= 0.99 * callbacks.total, callbacks
    assert_complete(callbacks)
    assert "perf-PID.map" not in profile.stderr


def test_activemq_is_complete(host):
    profile = jvms.record(host, activemq(host), 6000)
    assert_complete(profile)
    assert java_only(profile).share("java.lang.Thread.run",
                                    re.compile(r"org\.apache\.activemq\..*")) > 50, profile


@cases("release, flags", [
    (8, "-XX:+PreserveFramePointer"),
    (11, "-XX:+UseParallelGC -XX:-UseCompressedOops"),
    (17, "-XX:+UseShenandoahGC"),
    (21, "-XX:+UseSerialGC -XX:-UseCompressedClassPointers"),
    (25, "-XX:+UseZGC"),
    (25, "-XX:+UseG1GC -XX:+UseCompactObjectHeaders"),
    (25, "-Xint"),
], [
    *((release, "") for release in VERSIONS),
    (8, "-Xint"),
    (8, "-XX:+UseG1GC -XX:+PreserveFramePointer"),
    (17, "-XX:TieredStopAtLevel=1"),
    (17, "-XX:+UseZGC -XX:+PreserveFramePointer"),
    (26, "-XX:+UseShenandoahGC"),
    (27, "-XX:+UseZGC"),
    (27, "-XX:+UseParallelGC -XX:-UseCompactObjectHeaders"),
    (27, "-Xint"),
])
def test_awkward_code_has_the_right_callers(host, release, flags):
    target = jvms.start(host, release, "-Xmx128m", *flags.split(), "Mixed")
    if release == 8 and "G1" in flags:
        # Its workers' stacks have an untouched page, which ends perf's copies until it is read.
        jvms.record(host, target, 2000)
    profile = jvms.record(host, target, 4000)
    assert_complete(profile)
    assert_mixed_is_right(profile)


@pytest.mark.arch("aarch64")
def test_awkward_code_has_the_right_callers_on_arm64(guest):
    target = jvms.start(guest, 17, "-Xmx128m", "Mixed")
    profile = jvms.record(guest, target, 2000)
    assert_complete(profile, 99)
    assert_mixed_is_right(profile)


@cases("release, flag, mark", [
    (8, "-Xint", "0"), (11, "-XX:TieredStopAtLevel=1", "1"), (21, "-XX:-TieredCompilation", "j"),
], [(21, "-Xint", "0"), *((release, "-XX:-TieredCompilation", "j") for release in VERSIONS)])
def test_shares_files_lines_and_tiers(host, release, flag, mark):
    target = jvms.start(host, release, flag, "-XX:CompileCommand=dontinline,Known::spin",
                        "Known", "shares")
    profile = jvms.record(host, target, 3000, "--lines", "-o", "out.pprof")
    profile = profile.through(re.compile(r"Known\.spin:.*"))

    def call(method, tag):
        return f"Known.{method}:{jvms.line_of('Known.java', tag)}"

    for outer, inner, share in ((call("shares", "first"), call("sixty", "sixty"), 60),
                                (call("shares", "second"), call("forty", "thirty"), 30),
                                (call("shares", "second"), call("forty", "ten"), 10)):
        assert java_only(profile).share(outer, inner) == pytest.approx(share, abs=5), profile
    assert profile.share(re.compile(rf"Known\.spin:\d+_\[{mark}\]")) > 80, profile
    assert b"Known.java" in gzip.decompress((host.work / "out.pprof").read_bytes())


@cases("release", (8, 25), VERSIONS)
def test_parked_thread_agrees_with_jcmd(host, release):
    target = jvms.start(host, release, "Known", "parked")
    parked = java_only(jvms.record(host, target, 100, "--lines").through("Unsafe_Park"))
    target.send("\n")
    target.expect("^parked for good$")
    dump = re.search(r'"napper".*?\n\n', jvms.jcmd(host, release, target, "Thread.print"), re.S)[0]
    expected = [name + line for name, line in re.findall(r"\tat ([^(]+)\(.*?(:\d+|)\)", dump)]

    # The two differ in which of the JVM's own frames they hide, and in how they name lambdas.
    def visible(frames):
        return [frame for frame in frames if not re.search(r"\$\$Lambda|\.runWith", frame)]

    assert len(visible(expected)) == 10, dump
    assert parked.stacks and all(visible(stack) == visible(reversed(expected))
                                 for stack in parked.stacks), (dump, parked)
    assert parked.share("Known$$Lambda.run") == 100, parked


def test_one_stack_from_thread_run_through_jni_to_vfs_read(guest):
    target = jvms.start(guest, 17, "Known", "reader")
    profile = jvms.record(guest, target, 1000, "--lines", "--threads")

    assert profile.complete_share >= 99, profile.incomplete
    line = jvms.line_of("Known.java", "read")
    assert profile.share("thread_native_entry", "call_stub",
                         re.compile(r"java\.lang\.Thread\.run:.*"),
                         re.compile(rf"Known\.readNoise:{line}_.*"),
                         re.compile(r"java\.io\.FileInputStream\.readBytes_.*"), "readBytes",
                         "vfs_read_[k]") > 25, profile
    assert profile.share(re.compile(r"\[the reader of endless noise tid=\d+\]")) > 50, profile


def record_blind(lab, *flags):
    """For each native method of blind.c: all of its stacks, and those that lead on through Java."""
    folder = lab.workload("libblind.so").parent
    target = jvms.start(lab, 17, f"-Djava.library.path={folder}", *flags, "Known", "blind")
    recording = jvms.Recording(lab, target).more(200)
    target.send("go\n")
    target.expect("^has spun$")  # The collector's count may be of samples from before.
    profile = recording.more(1000).finish()
    assert lab.arch.name != "x86_64" or "fallback" in profile.stderr
    for method in ("spinWithoutCfi", "spinWithoutFramePointer"):
        blind = profile.through(f"Java_Known_{method}")
        assert blind.total > 50, profile
        yield blind, blind.through(re.compile(r"java\.lang\.Thread\.run_.*"),
                                   re.compile(r"Known\.callBlind_.*"),
                                   re.compile(rf"Known\.{method}_.*"))


@pytest.mark.arch("x86_64")
@pytest.mark.parametrize("flags, mark", [
    ("-Xint", "0"), ("-Xcomp -XX:CompileCommand=compileonly,Known::*", "j")])
def test_native_method_is_not_skipped_above_code_without_cfi(host, flags, mark):
    (blind, crossed), (lost, _) = record_blind(host, *flags.split())
    assert crossed.total == blind.total - blind.incomplete.total > 0.99 * blind.total, blind
    assert crossed.share(f"Known.spinWithoutCfi_[{mark}]", "[unknown frames]") > 90, crossed
    # Here only the anchor could help, which perf does not copy.
    assert lost.complete_share < 1, lost


@pytest.mark.arch("x86_64")
def test_anchor_crosses_native_code_without_cfi(guest):
    for blind, crossed in record_blind(guest):
        assert crossed.total > 0.99 * blind.total, blind
        assert crossed.share("[unknown frames]") > 90, crossed


@pytest.mark.thorough
@pytest.mark.arch("aarch64")
def test_link_register_crosses_native_code_without_cfi(guest):
    for blind, crossed in record_blind(guest):
        assert crossed.total > 0.99 * blind.total, blind


@cases("release", [25], [21, *FROM_SID])
def test_virtual_threads_lead_on_to_their_carriers(host, release):
    profile = jvms.record(host, jvms.start(host, release, "Known", "virtual"), 3000)
    assert_complete(profile)

    carrier = (re.compile(r"java\.util\.concurrent\.ForkJoinWorkerThread\.run_.*"),
               re.compile(r"jdk\.internal\.vm\.Continuation\.run_.*"))
    yielding = re.compile(r"Known\.yieldAt_.*")
    assert profile.share(*carrier, "[frozen frames]", yielding) > 10, profile
    never_frozen = profile.through(*carrier, re.compile(r"java\.lang\.VirtualThread\.run_.*"),
                                   re.compile(r"Known\.shares_.*"))
    assert never_frozen.total > 0.1 * profile.total, profile
    assert "[frozen frames]" not in never_frozen.frames
    assert "frozen frames and waits, since perf samples only" in profile.stderr


@cases("release, flags", [(8, ""), (17, ""), (21, "-Xint -XX:-UsePerfData")],
       [(25, ""), (11, "-Xint"), *((release, "") for release in FROM_SID)])
def test_names_stay_right_while_classes_and_code_are_unloaded(host, release, flags):
    target = jvms.start(host, release, "-Xmx64m", "-XX:CompileCommand=exclude,Churn::*",
                        *flags.split(), "Churn")
    recording = jvms.Recording(host, target, "-F", 299).more(50)
    recording.job.signal(signal.SIGSTOP)
    target.send(".BAB")
    target.expect("^did step 4$")
    recording.job.signal(signal.SIGCONT)
    recording.more(50)
    target.send("..")
    target.expect("^did step 6$")
    profile = recording.finish()

    pairs = {(stack[1], frame) for stack in map(java_frames, profile.stacks) for frame in stack
             if frame.endswith("applyAsLong") and stack[0] == "Churn.main"}
    assert pairs == {("Churn.viaA", "Churn$TwinA.applyAsLong"),
                     ("Churn.viaB", "Churn$TwinB.applyAsLong")}, profile
    marked = profile.through(UNKNOWN)
    counted = re.search(r"(\d+) of \d+ stacks [^;]* may have freed classes", profile.stderr)
    assert counted and 10 <= int(counted[1]) <= marked.total, profile


def test_gc_and_compiler_threads_are_complete(host):
    java = jvms.command(host, 17, "-Xmx64m", "-Xmn2m", "-XX:+UseG1GC", "Mixed")
    recording = jvms.Recording(host, None, "--threads", "--", *java)
    recording.job.expect("ready")
    profile = recording.more(4000).finish()
    for name, work in (("C2 Compiler", "C2Compiler::compile_method"),
                       ("GC Thread", "GangWorker::loop")):
        threads = profile.through(re.compile(rf"\[{name}.*"))
        assert threads.complete_share >= 97 and threads.share(work) > 50, threads


@pytest.mark.thorough
@pytest.mark.parametrize("release", [25, *FROM_SID])
def test_shenandoahs_threads_count_as_gc(host, release):
    """Each of these releases gives them other names."""
    target = jvms.start(host, release, "-Xmx64m", "-XX:+UseShenandoahGC",
                        "-XX:+UnlockDiagnosticVMOptions", "-XX:ShenandoahGCHeuristics=aggressive",
                        "Mixed")
    jvms.record(host, target, 1000, "-o", "out.kcr")
    report = host.kcollect("report", "out.kcr", "--view", "threads", "--json").stdout
    pools = [row for row in json.loads(report)["pools"] if row["pool"].startswith("Shen")]
    assert sum(row["gc"]["samples"] for row in pools) > 50, report
    assert not any(row["native"]["samples"] for row in pools), pools


@cases("release", [17], [8, 25, *FROM_SID])
def test_deoptimized_frame_keeps_its_line(host, release):
    target = jvms.start(host, release, "-Xbatch", "-XX:+PrintCompilation",
                        "-XX:CompileCommand=dontinline,Known::invalidate", "Known", "deoptimized")
    target.expect(r"invalidating\n(.*\n)*.*Known::trusting.*made not entrant")
    profile = jvms.record(host, target, 1000, "--lines").through(re.compile(r"Known\.shares:.*"))

    line = jvms.line_of("Known.java", "trusting")
    assert profile.share(re.compile(r"Known\.main:.*"), f"Known.trusting:{line}_[j]") > 99, profile


@cases("release", [21], FROM_SID)
def test_stubs_have_their_names(host, release):
    profile = jvms.record(host, jvms.start(host, release, "Mixed"), 6000)
    # Which of them a JVM makes depends on the CPU, and the copy alone gets only a few samples.
    stubs = re.compile(r"jbyte_(disjoint_)?arraycopy\w*|updateBytesCRC32|sha\d+_implCompress\w*")
    assert profile.through(re.compile(r"Mixed\.intrinsics_.*"), stubs).total >= 10, profile


def test_two_runs_have_the_same_lambdas(host):
    """A lambda's class has a number and an address in its name, which differ from run to run."""
    def lambdas(*options):
        target = jvms.start(host, 17, *options, "Known", "parked")
        frames = java_only(jvms.record(host, target, 100).through("Unsafe_Park")).frames
        target.stop()
        return {frame for frame in frames if "Lambda" in frame or "lambda" in frame}

    # Without the shared archive, more lambdas come before these, and all lie elsewhere.
    assert lambdas() == lambdas("-Xshare:off") >= {"Known$$Lambda.run"}
