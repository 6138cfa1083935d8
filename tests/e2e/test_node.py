# SPDX-License-Identifier: GPL-2.0-only
"""Node without flags: JavaScript frames of every tier, and never a wrong name."""

import collections
import itertools
import json
import re
import shutil

import pytest

from e2e.test_languages import work_of
from harness import doctor, nodes
from harness.collapsed import Profile
from harness.nodes import RELEASES, UNKNOWN, javascript, line_of, named_share, names, node
from harness.waits import has, stalls_of

thorough = pytest.mark.thorough
# The flags keep the hot code in one tier, whose suffix is given.
TIERS = {"ignition": (["--no-opt", "--no-sparkplug"], "0"),
         "sparkplug": (["--no-opt", "--always-sparkplug"], "1"),
         "maglev": (["--no-turbofan"], "ji"),
         "turbofan": ([], "ji")}
EVERY_TIER = [(release, tier) for release in RELEASES for tier in TIERS
              if tier != "maglev" or release == 24]
SHARES = {"sixty": 60, "thirty": 30, "été𝒳.ten": 10}
CALLEES = {"main": {"batch", "setImmediate", "log", "value"}, "batch": {"calls"},
           "calls": {"left", "right"}, "left": {"tiny"}, "right": {"revive"}, "revive": {"tiny"},
           "tiny": set()}
# --cpu-prof samples elapsed time, and on a busy host the server loses its CPU in these.
WRITES = {"writeGeneric", "writevGeneric"}


def node_for(guest):
    return node() if guest.arch.name == "x86_64" else "/usr/bin/node"


def start_in_tier(lab, release, tier, kind):
    flags = ["--no-maglev"] if release == 24 and tier != "maglev" else []
    return nodes.start(lab, node(release), "known.js", kind, flags=flags + TIERS[tier][0])


def record(lab, target, samples, *options):
    return lab.profile_at_least(samples, "--pid", target.pid, "-F", 4999 if lab.is_host else 499,
                                *options)


def check_known_answers(profile, tiers="01ji"):
    assert profile.complete_share >= 99.5, profile.incomplete
    counts, in_tier, on_line = collections.Counter(), 0, 0
    for stack, count in profile.stacks.items():
        if "spin" not in names(stack):
            continue
        main, batch, round_, caller, spin = javascript(stack)[-5:]
        word = caller.name.split(".")[-1]
        assert (main.name, batch.name, round_.name) == ("main", "batch", "round"), stack
        assert round_.line == line_of("known.js", f"calls {word}"), stack
        assert caller.line == line_of("known.js", word), stack
        counts[caller.name] += count
        in_tier += count * (spin.tier in tiers)
        on_line += count * (spin.line == line_of("known.js", "spin"))
    total = sum(counts.values())
    assert total > 0.8 * profile.total and in_tier > 0.8 * total, profile
    assert on_line > 0.9 * total, profile
    assert {name: 100 * count / total for name, count in counts.items()} == pytest.approx(
        SHARES, abs=3)


def test_callers_lines_and_shares_also_in_a_replay(host):
    target = nodes.start(host, node(), "known.js", "shares")
    live = record(host, target, 4000, "--lines", "--save-raw", "run.raw")
    target.stop()
    check_known_answers(live)
    assert live.share(re.compile(r"uv_run\b.*"), "Builtins_JSEntry") > 80, live
    host.kcollect("record", "--replay", "run.raw", "--lines", "-o", "replayed.collapsed")
    assert Profile.read(host.work / "replayed.collapsed").arrived.stacks == live.stacks


@thorough
@pytest.mark.parametrize("release, tier", EVERY_TIER)
def test_callers_lines_and_shares_in_each_tier(host, release, tier):
    target = start_in_tier(host, release, tier, "shares")
    check_known_answers(record(host, target, 4000, "--lines"), TIERS[tier][1])


@thorough
@pytest.mark.only("6.1", "6.1-arm64")
def test_callers_lines_and_shares_with_the_module(counting_guest):
    """An emulator runs equal loops at unequal speeds, so the clock must count instructions."""
    guest = counting_guest
    target = nodes.start(guest, node_for(guest), "known.js", "shares")
    check_known_answers(guest.profile_at_least(4000, "--pid", target.pid, "-F", 4999, "--lines"))


def check_callers(profile):
    assert profile.complete_share >= 99.5, profile.incomplete
    assert named_share(profile) >= 97, profile
    for stack in profile.stacks:
        for caller, callee in itertools.pairwise(names(stack)):
            if callee in CALLEES and callee != "main" and caller != UNKNOWN:
                assert callee in CALLEES.get(caller, ()), stack
    # A builtin without a frame must not take the frame of its caller, which would then be missing.
    for builtin, caller in ("ArrayMap", "left"), ("RegExp", "right"), ("JsonParse", "right"):
        inside = profile.through(re.compile(f".*Builtins?_{builtin}.*"))
        assert not inside.where(lambda stack: "calls" in names(stack)
                                and not {caller, UNKNOWN} & {*names(stack)}).stacks, inside
    assert profile.through(re.compile("right.*"), re.compile("v8::internal::JsonParse.*"),
                           re.compile("revive.*")).total, profile


@thorough
@pytest.mark.parametrize("release, tier", [row for row in EVERY_TIER if row[1] in
                                           ("ignition", "sparkplug") or row[0] == 24])
def test_no_caller_is_skipped_in_builtins_or_callbacks(host, release, tier):
    target = start_in_tier(host, release, tier, "calls")
    check_callers(record(host, target, 3000))


@pytest.mark.parametrize("release, generations, least_named", [
    (None, 3, 30),
    *(pytest.param(release, *row, marks=thorough)
      for release in RELEASES for row in [(1, 30), (100000, 90)])])
def test_no_name_is_wrong_when_closures_and_code_are_short_lived(host, release, generations,
                                                                 least_named):
    target = nodes.start(host, node(release), "churn.js", generations,
                         flags=["--max-semi-space-size=1"])
    profile = record(host, target, 4000)
    assert profile.complete_share >= 99.5, profile.incomplete
    seen = set()
    for stack in profile.stacks:
        ours = [match for name in names(stack) if (match := re.fullmatch(r"(\D+)(\d)", name))
                and match[1] in ("run", "make", "closure", "fresh")]
        assert len({match[2] for match in ours}) <= 1 and len(ours) <= 2, stack
        assert all(match[1] == "run" for match in ours[:-1]), stack
        seen |= {match[1] for match in ours}
    print(f"{named_share(profile):.1f}% are named")
    assert {"run", "closure"} <= seen and named_share(profile) >= least_named, profile


def shares_by_cpu_prof(path, functions):
    """The time in each function and its callees, as a percentage of that in the first."""
    profile = json.loads(path.read_text())
    by_id = {row["id"]: row for row in profile["nodes"]}
    parents = {child: row["id"] for row in profile["nodes"] for child in row.get("children", ())}
    counts = collections.Counter()
    for at in profile["samples"]:
        stack = set()
        while at:
            stack.add(by_id[at]["callFrame"]["functionName"])
            at = parents.get(at)
        counts.update(stack if functions[0] in stack and not stack & WRITES else ())
    return {name: 100 * counts[name] / counts[functions[0]] for name in functions}


def check_against_cpu_prof(lab, program, samples, *flags):
    functions = "parserOnIncoming", "handler", "fib", "renderReport", "end"
    server = nodes.start_server(lab, program, flags=[
        *flags, "--cpu-prof", "--cpu-prof-interval=250", "--cpu-prof-name=node.json"])
    record(lab, server, samples)  # just to wait for as much work
    server.send("\n")
    server.wait()
    theirs = shares_by_cpu_prof(lab.work / "node.json", functions)

    profile = record(lab, nodes.start_server(lab, program), samples, "-o", "run.kcr")
    # --cpu-prof shows the garbage collector without its callers.
    served = profile.where(lambda stack: functions[0] in names(stack)
                           and not {*names(stack)} & WRITES
                           and not has(stack, "Heap::CollectGarbage"))
    ours = {name: 100 * served.where(lambda stack: name in names(stack)).total / served.total
            for name in functions}
    print(f"{profile.complete_share:.2f}% complete, {named_share(profile):.2f}% named")
    print(ours, theirs)
    assert profile.complete_share >= 99.5 and named_share(profile) >= 97, profile
    assert ours == pytest.approx(theirs, abs=5)
    work = work_of(lab, "run.kcr")
    assert "java" not in work and work["javascript"] > 0.1 * sum(work.values()), work


@thorough
@pytest.mark.parametrize("release", [None, 24])
def test_server_is_complete_and_agrees_with_cpu_prof(host, release):
    # --cpu-prof cannot see through Maglev's inlining.
    check_against_cpu_prof(host, node(release), 12000, *["--no-maglev-inlining"] * bool(release))


@thorough
def test_server_agrees_with_cpu_prof_with_the_module(counting_guest):
    check_against_cpu_prof(counting_guest, node_for(counting_guest), 3000)


@thorough
@pytest.mark.only("6.1", "6.1-arm64")
def test_server_has_one_stack_from_a_line_to_tcp_sendmsg(guest):
    program = node_for(guest)
    profile = record(guest, nodes.start_server(guest, program, "/empty"), 3000, "--lines")
    print(f"{profile.complete_share:.2f}% complete, {named_share(profile):.2f}% named")
    assert profile.complete_share >= 99.5 and named_share(profile) >= 97, profile.incomplete
    assert profile.through(re.compile(rf"handler:{line_of('server.js', 'sends')}_\[.\]"),
                           re.compile(".*LibuvStreamWrap::DoTryWrite.*"),
                           "tcp_sendmsg_[k]").total, profile


@thorough
@pytest.mark.only("6.1", "6.1-arm64")
def test_why_and_watch_name_the_function_that_blocks_the_loop(guest):
    server = nodes.start_server(guest, node_for(guest), "/block", pause=[300])
    why = json.loads(guest.kcollect("why", "--json", "--pid", server.pid, "-d", "4s").stdout)
    first = why["findings"][0]
    assert first["cause"] == "cpu" and has(first["stack"], "blockLoop"), why
    stalls = stalls_of(guest.kcollect("watch", "--json", "--pid", server.pid, "-d", "4s"))
    # On a busy host, the loop really does starve too.
    ours = [stall for stall in stalls if stall["tid"] == server.pid and stall["kind"] != "starved"]
    assert {stall["kind"] for stall in ours} == {"busy"}, stalls
    assert any(has(stall["user"], "blockLoop") for stall in ours), stalls


@thorough
def test_workers_that_come_and_go(host):
    (host.work / "pool.js").write_text("""
        const {Worker} = require("worker_threads");
        let turn = 0;
        (function next() {
            const n = turn++ % 3;
            new Worker(`function inner${n}(end) { while (Date.now() < end) Math.random(); }
                        (function outer${n}() { inner${n}(Date.now() + 400); })();`,
                       {eval: true}).on("exit", next);
            if (turn === 2) console.log("ready");
        })();""")
    profile = record(host, nodes.start(host, node(), host.work / "pool.js"), 6000)
    pairs = {pair for stack in profile.stacks for pair in itertools.pairwise(names(stack))
             if pair[1].startswith("inner") and pair[0] != UNKNOWN}
    assert pairs and pairs <= {(f"outer{n}", f"inner{n}") for n in range(3)}, profile


@thorough
def test_renamed_and_deleted_program_whose_builtins_are_copied(host):
    """V8 cannot map its builtins from a deleted file, so it copies them."""
    shutil.copy(node(), host.work / "service")
    target = host.start("sh", "-c", 'exec 3<service; rm service; exec /proc/self/fd/3 "$@"', "sh",
                        *TIERS["sparkplug"][0], nodes.WORKLOADS / "known.js", "calls")
    target.expect("^ready$")
    check_callers(record(host, target, 3000))


@thorough
def test_stripped_program(host):
    host.run("strip", "-o", "node", node())
    target = nodes.start(host, host.work / "node", "known.js", "shares", flags=TIERS["ignition"][0])
    check_known_answers(record(host, target, 4000, "--lines"), "0")


def runtime_finding(host, target):
    found = doctor.findings(host.kcollect("doctor", "--json", "--pid", target.pid, status=None))
    return next((name, finding) for name, finding in found.items() if name.startswith("runtime-"))


@thorough
def test_doctor_names_the_release(host):
    name, finding = runtime_finding(host, nodes.start(host, node(22), "known.js", "shares"))
    assert name == "runtime-understood" and "Node 22 (V8 12.4)" in str(finding)


@thorough
def test_unknown_release_gets_a_message_and_native_frames(host):
    target = nodes.start(host, node(25), "known.js", "calls")
    profile = record(host, target, 1000)
    assert not any(names(stack) for stack in profile.stacks), profile
    assert profile.share("Builtins_JSEntry", re.compile(r"\[anon\].*")) > 50, profile
    assert "kcollect does not know its V8, 14.1" in profile.stderr
    assert runtime_finding(host, target)[0] == "runtime-not-understood"
