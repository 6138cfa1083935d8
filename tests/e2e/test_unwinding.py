# SPDX-License-Identifier: GPL-2.0-only
"""Stacks are complete and true, or say that they are not, in every kind of native code."""

import re

import pytest

from harness.collapsed import Profile, matches

thorough = pytest.mark.thorough
x86_64 = pytest.mark.arch("x86_64")


def kinds(usual, slow):
    return pytest.mark.parametrize("kind", [*usual, *(pytest.param(kind, marks=thorough)
                                                      for kind in slow)])


# musl's _start has no size, and so no name.
START = re.compile(r"_start|awkward-musl(-static)?\+0x[0-9a-f]+")


def user_part(profile):
    """Without kernel and inlined frames, and without the samples that have no others."""
    part = Profile({})
    for stack, n in profile.stacks.items():
        # This handler has not begun, and for an instruction x86 has its pc but not yet its sp.
        if matches(stack, ("handler", "arch_do_signal_or_restart_[k]")):
            stack = stack[:stack.index("handler")]
        if stack[0] != "[no user stack]":
            part.stacks[tuple(f for f in stack if not f.endswith(("_[k]", "_[i]")))] += n
    part.stderr = profile.stderr
    return part


def profile_of(lab, name, *args, samples=250, hertz=1999):
    target = lab.start_workload(name, *args)
    rate = ("-F", hertz, "-d", "300ms") if lab.is_host else ("-F", 499, "-d", "1s")
    profile = lab.profile_at_least(samples, "--pid", target.pid, *rate)
    target.stop()
    return user_part(profile)


def callers(profile, function):
    return {stack[i - 1] for stack in profile.stacks
            for i, frame in enumerate(stack) if i and frame == function}


def assert_complete(profile, *frames):
    assert profile.complete_share >= 99.5, profile.incomplete
    assert profile.share(START, "main", *frames) >= 97, profile


def assert_handler_is_crossed(profile, mode):
    assert_complete(profile, mode)
    handling = profile.through("handler")
    assert handling.total > 10, profile
    assert handling.share(START, "main", mode, "interrupted", "handler") == 100, handling


def write_project(folder, files):
    for number in range(files):
        (folder / f"part{number}.c").write_text(
            f"#include <stdio.h>\nvoid part{number}(void) {{ puts(\"{number}\"); }}\n")
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    (folder / "Makefile").write_text(
        "all: $(patsubst %.c,%.o,$(wildcard *.c))\n\tgcc -o all $^\n"
        "%.o: %.c\n\ttrue && gcc -O2 -c $<\n")


def test_parallel_build_whose_processes_are_gone_when_read(host):
    write_project(host.work, 20)
    profile = host.profile_at_least(1500, "-F", 2999, "--", "sh", "-c",
                                    "while make -sB -j2; do :; done")
    print(f"{profile.complete_share:.2f}% of {profile.total} are complete")
    assert profile.complete_share >= 99, profile.incomplete
    assert profile.through(re.compile(r"_dl_start|_dl_sysdep_start")).total, profile


@kinds(["-musl"], ["", "-musl-static"])
def test_signal_handler(host, kind):
    assert_handler_is_crossed(profile_of(host, f"awkward{kind}", "on_own_stack"), "on_own_stack")


@thorough("aarch64")
def test_signal_handler_on_its_own_stack_with_the_module(guest):
    profile = profile_of(guest, "awkward", "on_signal_stack")
    assert_handler_is_crossed(profile, "on_signal_stack")


@kinds([""], ["-musl"])
def test_signal_handler_on_its_own_stack_is_truncated_with_perf(host, kind):
    profile = profile_of(host, f"awkward{kind}", "on_signal_stack")
    handling = profile.through("handler")
    assert {stack[0] for stack in handling.stacks} == {"[truncated]"}, handling
    assert "a stack of their own" in profile.stderr


# perf loses the part of a period that a brief child has run, hence the high rates.
def test_vfork_from_a_function_with_a_frame_pointer(host):
    profile = profile_of(host, "awkward-fp", "vforker", samples=100, hertz=19999)
    assert_complete(profile, "vforker")
    assert callers(profile, "vfork") == {"vforker"}, profile


@thorough
def test_posix_spawn_and_its_child(host):
    profile = profile_of(host, "awkward", "spawner", samples=100, hertz=19999)
    assert profile.complete_share >= 99.5, profile.incomplete
    assert profile.share(START, "main", "spawner", "posix_spawn") > 10, profile
    assert profile.through("__spawni_child").share("main") == 0, profile


def assert_no_caller_is_skipped(profile):
    assert_complete(profile, "tiny_calls")
    assert callers(profile, "tiny_leaf") == {"tiny_caller"}, profile
    assert callers(profile, "tiny_caller") == {"tiny_calls"}, profile
    assert callers(profile, "tiny_calls") == {"main"}, profile


@kinds(["-blind", "-i386-no-cfi"], ["", "-no-cfi", "-i386"])
def test_prologues_and_epilogues(host, kind):
    assert_no_caller_is_skipped(profile_of(host, f"awkward{kind}", "tiny_calls"))


@pytest.mark.arch("aarch64")
@kinds([], ["-no-cfi", "-blind"])
def test_prologues_and_epilogues_on_arm64(guest, kind):
    assert_no_caller_is_skipped(profile_of(guest, f"awkward{kind}", "tiny_calls"))


def assert_plt_is_crossed(profile):
    assert_complete(profile, "library_calls")
    assert {stack[stack.index("main") + 1:][:1] for stack in profile.stacks} <= {
        (), ("library_calls",)}, profile


def test_plt_without_cfi(host):
    profile = profile_of(host, "awkward-lld-plt", "library_calls", samples=1000, hertz=3999)
    assert_plt_is_crossed(profile)
    assert profile.share("library_calls", re.compile(r"strlen@plt|awkward.*\+0x.*")) > 0, profile


@thorough
@pytest.mark.arch("aarch64")
def test_plt_on_arm64(guest):
    assert_plt_is_crossed(profile_of(guest, "awkward", "library_calls"))


def test_code_that_shows_nothing_ends_the_walk(host):
    profile = profile_of(host, "awkward-blind", "realigning").through("tiny_calls")
    assert {stack[:3] for stack in profile.stacks} == {("[broken]", "realigned", "tiny_calls")}


@kinds(["-zlib-split", "-zstd"], ["", "-zlib", "-gnu"])
def test_debug_frame(host, kind):
    profile = profile_of(host, f"awkward-debug-frame{kind}", "realigning")
    assert_complete(profile, "realigning", "realigned", "tiny_calls")


@thorough
def test_huge_frame_is_complete(host):
    assert_complete(profile_of(host, "awkward", "huge_frame"), "huge_frame")


def test_frame_beyond_the_copy_is_visibly_truncated(host):
    profile = profile_of(host, "awkward", "oversized_frame").through("huge_frame")
    assert {stack[:3] for stack in profile.stacks} == {
        ("[truncated]", "oversized_frame", "huge_frame")}, profile


@kinds(["-blind"], [""])
def test_deep_recursion_has_every_frame(host, kind):
    profile = profile_of(host, f"awkward{kind}", "recursion")
    assert_complete(profile, "recursion", *["recurse"] * 2000)
    assert max(stack.count("recurse") for stack in profile.stacks) == 2000


@kinds(["-musl"], ["-musl-static"])
def test_musl_threads_that_fight_for_a_mutex(host, kind):
    profile = profile_of(host, f"awkward{kind}", "fighting", samples=1000, hertz=3999)
    assert profile.complete_share >= 99, profile.incomplete
    assert callers(profile, "fight") == {"fighter"}, profile
    assert callers(profile, "pthread_mutex_lock") == {"fight"}, profile
    assert callers(profile, "pthread_mutex_unlock") == {"fight"}, profile
    assert all(len(set(stack)) == len(stack) for stack in profile.stacks), profile
    # Below a thread's function are clone and musl's start of a thread.
    complete = profile.through("fighter").where(lambda stack: stack[0] != "[broken]")
    assert {stack.index("fighter") for stack in complete.stacks} == {2}, complete


@kinds(["-musl-static"], ["-musl"])
def test_musl_printf_keeps_its_callers(host, kind):
    profile = profile_of(host, f"awkward{kind}", "format", samples=1000, hertz=3999)
    assert profile.complete_share >= 99, profile.incomplete
    assert profile.share(START, "main", "format", "snprintf", "vsnprintf", "vfprintf") > 50
    for callee, caller in [("vfprintf", "vsnprintf"), ("snprintf", "format"), ("format", "main")]:
        assert callers(profile, callee) - {"[broken]"} == {caller}, profile


@x86_64
@kinds(["-musl-static"], [""])
def test_sleeper_shows_no_frames_of_an_earlier_printf(guest, kind):
    target = guest.start_workload(f"awkward{kind}", "format_and_nap")
    profile = guest.profile("--pid", target.pid, "-e", "offcpu", "-d", "1s")
    asleep = profile.through("do_nanosleep_[k]")
    assert asleep.share(START, "main", "format_and_nap", "nap", "usleep") == 100, asleep
    assert not asleep.through(re.compile(".*printf.*|format")).stacks


def assert_i386_vdso_is_crossed(lab):
    profile = profile_of(lab, "awkward-i386", "on_own_stack")
    assert_handler_is_crossed(profile, "on_own_stack")
    assert profile.share("main", "interrupted", "__kernel_vsyscall") > 10, profile


def test_i386_vdso(host):
    assert_i386_vdso_is_crossed(host)


@x86_64
@thorough
def test_i386_with_the_module(guest):
    assert_i386_vdso_is_crossed(guest)


@thorough
@pytest.mark.arch("aarch64")
def test_arm32_by_frame_pointer(guest):
    profile = profile_of(guest, "bare-arm32")
    chain = ("_start", "outer", "like_gcc", "inner", "leaf")
    assert profile.where(lambda stack: stack == chain[:len(stack)]).total == profile.total, profile
    assert profile.share(*chain) > 20, profile


THUMB_CHAIN = ("work", "arm_with_array", "uses_fp", "with_array", "arm_uses_r7", "with_doubles",
               "returns_early", "with_cases")
BELOW_MAIN = re.compile(r"(_start|thumb-[\w-]+\+0x\w+);__libc_start_main\w*;"
                        r"(__libc_start_call_main|libc\.so\.6\+0x\w+);main")


def assert_thumb_chain_is_right(profile):
    """Returns what the stacks have below the chain."""
    working = profile.through("work")
    complete = {(*THUMB_CHAIN, leaf) for leaf in ("leaf", "arm_leaf")}
    parts = {chain[:length] for chain in complete for length in range(1, len(chain) + 1)}
    assert working.total == profile.total, profile
    assert {stack[stack.index("work"):] for stack in working.stacks} <= parts, profile
    assert all(profile.through(*chain).total for chain in complete), profile
    return {";".join(stack[:stack.index("work")]) for stack in working.stacks}


@thorough
@pytest.mark.arch("aarch64")
@pytest.mark.parametrize("kind", ["gcc-O2-static", "gcc-O0-static", "clang-O2-static",
                                  "gcc-O2-shared", "clang-O2-shared"])
def test_thumb_reaches_its_root(guest, kind):
    [below] = assert_thumb_chain_is_right(profile_of(guest, f"thumb-{kind}"))
    assert BELOW_MAIN.fullmatch(below)


@thorough
@pytest.mark.arch("aarch64")
@pytest.mark.parametrize("source", ["module", "perf"])
def test_thumb_thread_reaches_clone(guest, source):
    target = guest.start_workload("thumb-gcc-O2-static", "in a thread")
    profile = guest.profile_at_least(250, "--pid", target.pid, "-F", 499, "-d", "1s",
                                     "--source", source)
    [below] = assert_thumb_chain_is_right(user_part(profile))
    # The symbol of clone ends before the part that the new thread runs.
    assert re.fullmatch(r"thumb-[\w-]+\+0x\w+;start_thread", below)


@kinds(["r"], ["w", "rw"])
def test_cfi_leads_to_another_stack(guest, kind):
    """The first samples of each thread show kcollect where the other stack is."""
    target = guest.start_workload("system_stack", kind)
    guest.profile_at_least(600, "--pid", target.pid, "-F", 499, "-d", "4s", "-o", "out.kcr")
    timeline = guest.kcollect("convert", "out.kcr", "--from", "2s", "-o", "-", "--format",
                              "collapsed")
    profile = user_part(Profile.parse(timeline.stdout)).through("collect")
    assert profile.complete_share >= 99, profile.incomplete
    assert profile.share("serve", "interpret", re.compile("switch_by_.*"), "collect") >= 99, profile
