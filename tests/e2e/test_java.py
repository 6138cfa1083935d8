# SPDX-License-Identifier: GPL-2.0-only
"""Java stacks are complete, and right."""

import gzip
import re

import pytest

from demo.subjects import activemq
from deps.jdk import VERSIONS
from harness import jvms
from harness.jvms import java_frames, java_only

each_release = pytest.mark.parametrize("release", VERSIONS)
NATIVE_ROOT = re.compile(r"_*clone3?|_start|thread_start|libc\.so\.6\+0x\w+")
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
    main = profile.where(lambda stack: stack not in broken).through("jni_CallStaticVoidMethod")
    assert main.total > 0.1 * profile.total, profile
    for stack in map(exact_frames, main.stacks):
        assert stack[:1] == MIXED_BASE[:1], stack
        if "Mixed.descend" in stack or MIXED_CALLERS.keys() & stack:
            assert stack[:len(MIXED_BASE)] == MIXED_BASE[:len(stack)], stack
        for caller, callee in zip(stack, stack[1:]):
            assert MIXED_CALLERS.get(callee, caller) == caller, stack


@pytest.mark.parametrize("mode", jvms.JAVAC_MODES)
@each_release
def test_javac_is_complete(host, release, mode):
    profile = jvms.record(host, jvms.start_javac(host, release, mode), 4000)
    assert_complete(profile)
    compiling = java_only(profile).through(re.compile(r"com\.sun\.tools\.javac\..*"))
    assert compiling.share("Javac.main") >= 99.5, compiling
    assert "fallback" not in profile.stderr


def test_activemq_is_complete(host):
    profile = jvms.record(host, activemq(host), 6000)
    assert_complete(profile)
    assert java_only(profile).share("java.lang.Thread.run",
                                    re.compile(r"org\.apache\.activemq\..*")) > 50, profile


@pytest.mark.parametrize("release, flags", [
    *((release, "") for release in VERSIONS),
    (8, "-Xint"),
    (25, "-Xint"),
    (17, "-XX:TieredStopAtLevel=1"),
    (8, "-XX:+UseG1GC -XX:+PreserveFramePointer"),
    (11, "-XX:+UseParallelGC -XX:-UseCompressedOops"),
    (17, "-XX:+UseShenandoahGC"),
    (17, "-XX:+UseZGC -XX:+PreserveFramePointer"),
    (21, "-XX:+UseSerialGC -XX:-UseCompressedClassPointers"),
    (25, "-XX:+UseZGC"),
    (25, "-XX:+UseG1GC -XX:+UseCompactObjectHeaders"),
])
def test_awkward_code_has_the_right_callers(host, release, flags):
    target = jvms.start(host, release, "-Xmx128m", *flags.split(), "Mixed")
    profile = jvms.record(host, target, 4000)
    assert_complete(profile)
    assert_mixed_is_right(profile)


def test_awkward_code_has_the_right_callers_with_the_module(guest):
    target = jvms.start(guest, 17, "-Xmx128m", "Mixed")
    profile = jvms.record(guest, target, 2000)
    assert_complete(profile, 99.5 if guest.arch.name == "x86_64" else 99)
    assert_mixed_is_right(profile)


@pytest.mark.parametrize("release, flag, mark", [
    (8, "-Xint", "0"), (21, "-Xint", "0"), (11, "-XX:TieredStopAtLevel=1", "1"),
    *((release, "-XX:-TieredCompilation", "j") for release in VERSIONS)])
def test_shares_lines_and_tiers(host, release, flag, mark):
    target = jvms.start(host, release, flag, "-XX:CompileCommand=dontinline,Known::spin",
                        "Known", "shares")
    profile = jvms.record(host, target, 2000, "--lines").through(re.compile(r"Known\.spin:.*"))

    def call(method, tag):
        return f"Known.{method}:{jvms.line_of('Known.java', tag)}"

    for outer, inner, share in ((call("shares", "first"), call("sixty", "sixty"), 60),
                                (call("shares", "second"), call("forty", "thirty"), 30),
                                (call("shares", "second"), call("forty", "ten"), 10)):
        assert java_only(profile).share(outer, inner) == pytest.approx(share, abs=5), profile
    assert profile.share(re.compile(rf"Known\.spin:\d+_\[{mark}\]")) > 80, profile


@each_release
def test_parked_thread_agrees_with_jcmd(host, release):
    target = jvms.start(host, release, "Known", "parked")
    parked = java_only(jvms.record(host, target, 30, "--lines").through("Unsafe_Park"))
    napper = re.compile(r'"napper".*?\n\n', re.S)
    dumps = (napper.search(jvms.jcmd(host, release, target, "Thread.print"))[0] for _ in range(20))
    dump = next(dump for dump in dumps if "Unsafe.park" in dump)
    expected = [name + line for name, line in re.findall(r"\tat ([^(]+)\(.*?(:\d+|)\)", dump)]

    # The two differ in which of the JVM's own frames they hide, and in how they spell lambdas.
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
                         re.compile(rf"Known\.readZeros:{line}_.*"),
                         re.compile(r"java\.io\.FileInputStream\.readBytes_.*"), "readBytes",
                         "vfs_read_[k]") > 25, profile
    assert profile.share(re.compile(r"\[the reader of endless zeros tid=\d+\]")) > 50, profile


def test_anchor_crosses_native_code_without_cfi(guest):
    folder = guest.workload("libblind.so").parent
    target = jvms.start(guest, 17, f"-Djava.library.path={folder}", "Known", "blind")
    profile = jvms.record(guest, target, 3000)
    blind = profile.through("Java_Known_spinWithoutCfi")

    crossed = blind.through(re.compile(r"java\.lang\.Thread\.run_.*"),
                            re.compile(r"Known\.callBlind_.*"),
                            re.compile(r"Known\.spinWithoutCfi_.*"))
    # A thread's first samples come before its side reads are set.
    assert crossed.total > 0.75 * blind.total, blind
    if guest.arch.name == "x86_64":  # on arm64 the link register is enough
        assert crossed.share("[unknown frames]") > 90 and "fallback" in profile.stderr


@pytest.mark.parametrize("release", (21, 25))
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


@pytest.mark.parametrize("release, flags", [
    (8, ""), (17, ""), (25, ""), (11, "-Xint"), (21, "-Xint -XX:-UsePerfData")])
def test_names_stay_right_while_classes_and_code_are_unloaded(host, release, flags):
    target = jvms.start(host, release, "-Xmx64m", *flags.split(), "Churn")
    recording = jvms.Recording(host, target).more(200)
    target.send("go\n")
    profile = recording.more(4000).finish()

    pairs = {(stack[1], frame) for stack in map(java_frames, profile.stacks) for frame in stack
             if frame.endswith("applyAsLong") and stack[0] == "Churn.main"}
    assert pairs == {("Churn.viaA", "Churn$TwinA.applyAsLong"),
                     ("Churn.viaB", "Churn$TwinB.applyAsLong")}, profile


def test_gc_and_compiler_threads_are_complete(host):
    target = jvms.start(host, 17, "-Xmx64m", "-XX:+UseG1GC", "Mixed")
    profile = jvms.record(host, target, 4000, "--threads")
    for name, work in (("C2 Compiler", "C2Compiler::compile_method"),
                       ("GC Thread", "GangWorker::loop")):
        threads = profile.through(re.compile(rf"\[{name}.*"))
        assert threads.complete_share >= 97 and threads.share(work) > 50, threads


@pytest.mark.parametrize("release", (8, 17, 25))
def test_deoptimized_frame_keeps_its_line(host, release):
    target = jvms.start(host, release, "-Xbatch", "-XX:+PrintCompilation",
                        "-XX:CompileCommand=dontinline,Known::invalidate", "Known", "deoptimized")
    target.expect(r"invalidating\n(.*\n)*.*Known::trusting.*made not entrant")
    profile = jvms.record(host, target, 1000, "--lines").through(re.compile(r"Known\.shares:.*"))

    line = jvms.line_of("Known.java", "trusting")
    assert profile.share(re.compile(r"Known\.main:.*"), f"Known.trusting:{line}_[j]") > 99, profile


@pytest.mark.parametrize("release", (8, 21))
def test_methods_have_their_source_files(host, release):
    target = jvms.start(host, release, "Known", "shares")
    jvms.record(host, target, 100, "-o", "out.pprof")
    assert b"Known.java" in gzip.decompress((host.work / "out.pprof").read_bytes())


def test_stubs_have_their_names(host):
    profile = jvms.record(host, jvms.start(host, 21, "Mixed"), 6000)
    assert profile.through(re.compile(r"Mixed\.intrinsics_.*"),
                           re.compile(r"jbyte_(disjoint_)?arraycopy\w*")).total, profile
