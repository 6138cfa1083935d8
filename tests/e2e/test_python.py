# SPDX-License-Identifier: GPL-2.0-only
"""CPython's frames, thread names and locks, against what workloads/known.py is known to do."""

import re
import shutil

import pytest

from demo.subjects import free_port
from deps import python
from deps.cache import CHECKOUT, call
from harness.cases import cases
from harness.collapsed import Profile
from harness.waits import Recording, Watch, has

WORKLOADS = CHECKOUT / "tests/workloads"
KNOWN = WORKLOADS / "known.py"
UNKNOWN = "[unknown method]"
PYTHON_FRAME = re.compile(r"(.*) \((.*)\)(?::(\d+))?_\[0\]")
# What shares() calls, in the order in which it prints their times.
PARTS = (["Shape.__init__", "spin"], ["Shape.größe", "Shape.größe.<locals>.inner", "spin"],
         ["numbers", "spin"], ["resume", "task", "leaf", "spin"], ["sort", "compare", "spin"],
         ["read"])
every_version = cases("version", [], python.VERSIONS)
pytestmark = pytest.mark.only("host", "6.1", "6.1-arm64")
x86_64 = pytest.mark.arch("x86_64")


def start(lab, version, function):
    target = lab.start(python.program(version), "-I", "-S", KNOWN, function)
    target.expect("^ready$")
    return target


def python_frames(stack):
    """The name, file and line of each Python frame."""
    return [(found[1], found[2], int(found[3] or 0))
            for frame in stack if (found := PYTHON_FRAME.fullmatch(frame))]


def names(stack):
    return [name for name, _, _ in python_frames(stack)]


def frame(name):
    return re.compile(rf"{re.escape(name)} \(.*")


def lines_of(name):
    return [number for number, line in enumerate(KNOWN.read_text().split("\n"), 1)
            if line.endswith("# " + name.split(".")[-1])]


def check_known_answers(lab, target, version, samples):
    """Returns the share of each part, by the profile and by the workload's own clock."""
    def spent(count):
        target.send("\n")
        target.expect(rf"(^spent .*\n){{{count}}}")
        return [float(word) for word in target.stdout.split("\n")[count].split()[1:]]

    before = spent(1)
    profile = lab.profile_at_least(samples, "--pid", target.pid, "-F", 499, "--lines")
    times = [last - first for first, last in zip(before, spent(2))]
    parts = [[name.split(".")[-1] if version in ("3.9", "3.10") else name for name in part]
             for part in PARTS]
    assert profile.complete_share >= 99.5, profile.incomplete
    profile = profile.where(lambda stack: stack not in profile.incomplete.stacks)
    assert UNKNOWN not in profile.frames, profile

    for stack in profile.stacks:
        found = python_frames(stack)
        assert names(stack)[:3] == ["<module>", "main", "shares"], stack
        assert any(names(stack)[3:] == part[:len(found) - 3] for part in parts), stack
        assert {file for _, file, _ in found} == {"known.py"}, stack
        assert all(line in lines_of(name) for name, _, line in found[2:-1]), stack
    spinning = profile.through(frame("spin"))
    in_loop = spinning.where(lambda stack: python_frames(stack)[-1][2] in lines_of("spin"))
    assert in_loop.total >= 0.97 * spinning.total, spinning

    sorting = profile.through(frame("compare"))
    assert sorting.share(frame("sort"), re.compile(r".*qsort.*"), frame("compare")) == 100, sorting
    assert profile.through(re.compile(rf"read \(known\.py\):{lines_of('read')[0]}_\[0\]"),
                           re.compile(r"_ctypes.*|PyCFuncPtr_call.*"), "vfs_read_[k]").total
    counts = [profile.through(frame(part[0])).total for part in parts]
    return [[100 * each / sum(amounts) for each in amounts] for amounts in (counts, times)]


@pytest.mark.thorough("aarch64")
def test_callers_and_lines(guest):
    check_known_answers(guest, start(guest, "3.11", "shares"), "3.11", 300)


@x86_64
@every_version
def test_callers_lines_and_shares(guest, version):
    sampled, measured = check_known_answers(guest, start(guest, version, "shares"), version, 3000)
    print(version, max(abs(one - other) for one, other in zip(sampled, measured)))
    assert sampled == pytest.approx(measured, abs=3)


@pytest.mark.thorough
@pytest.mark.arch("aarch64")
def test_shares_on_arm64(counting_guest):
    test_callers_lines_and_shares(counting_guest, "3.11")


@pytest.mark.thorough
@pytest.mark.arch("aarch64")
def test_short_lived_code_on_arm64(guest):
    test_short_lived_code_under_heavy_gc_is_never_misnamed(guest, "3.11")


@x86_64
@every_version
def test_short_lived_code_under_heavy_gc_is_never_misnamed(guest, version):
    target = start(guest, version, "churn")
    profile = guest.profile_at_least(600, "--pid", target.pid, "-F", 499, "--lines")
    named = 0
    spinning = profile.through(re.compile(r"(even|odd) \(.*"), frame("spin"))
    for stack, count in spinning.stacks.items():
        if UNKNOWN not in stack:
            (caller, _, _), (name, file, line), _ = python_frames(stack)[-3:]
            assert name.startswith(caller) and file == f"{name}.py", stack
            assert line == int(name[-3:]) % 7 + 2, stack
            named += count
    print(version, named, profile.through(UNKNOWN).total, profile.total)
    assert named, profile
    # A free-threaded build frees code late, in a collection, or never.
    if not version.endswith("t"):
        assert profile.through(UNKNOWN).total and "their code was freed" in profile.stderr, profile


@x86_64
@cases("version", [], ["3.10", "3.11", "3.14"])
def test_stack_beyond_the_chains_limit_is_truncated(guest, version):
    profile = guest.profile_at_least(200, "--pid", start(guest, version, "deep").pid, "-F", 199,
                                     "--stack-size", "1M").through(frame("spin"))
    whole = profile.where(lambda stack: stack not in profile.incomplete.stacks)
    assert {names(stack).count("descend") for stack in whole.stacks} == {301}, whole
    assert profile.incomplete.total and whole.share(frame("<module>")) == 100, profile


def check_waits(lab, pid, has_gil=True):
    recording = Recording.make(lab, "--pid", pid, "-e", "wall", "-e", "lock", "-d", "2s")
    findings = recording.report("why", "--lines")["findings"]
    text = "\n".join(finding["text"] for finding in findings)
    print(text)
    cpu = next(finding for finding in findings if finding["cause"] == "cpu")
    assert "of it in fibonacci (known.py)" in cpu["text"], text
    assert ("on the lock GIL 0x" in cpu["text"]) == has_gil, text
    for lock, pool in ("Lock", "wants"), ("RLock", "wants again"):
        assert any(finding["cause"] == "sleep" and has(finding["stack"], "hold (known.py)") and
                   any(waiters["pool"] == pool and f"threading.{lock} 0x" in waiters.get("lock", "")
                       for waiters in finding["chain"]) for finding in findings), text
    # A sleeping thread has released the GIL.
    assert not any(finding["cause"] == "sleep" and "GIL" in finding["text"]
                   for finding in findings), text

    threads = recording.profile("--event", "wall", "--threads")
    assert threads.through(re.compile(r"\[the thread that holds .*"), frame("hold")).total, threads
    assert threads.through(re.compile(r"\[sleeps .*"), re.compile(r".*wait \(threading.*")).total
    locks = recording.profile("--event", "lock", "--threads")
    assert not locks.through(re.compile(r"\[sleeps .*"), re.compile(r".*threading\.R?Lock.*")).total


@x86_64
@every_version
def test_why_names_the_gil_and_the_locks(guest, version):
    check_waits(guest, start(guest, version, "contend").pid, "t" not in version)


@pytest.mark.thorough
def test_embedded_in_a_container(guest):
    """The program has another name, and its threads have other ids in their own namespace."""
    (guest.work / "main.c").write_text("int Py_BytesMain(int, char **);\n"
                                       "int main(int n, char **v) { return Py_BytesMain(n, v); }")
    if guest.arch.name == "x86_64":
        call("gcc", "-s", "-o", "host", "main.c", "-l:libpython3.11.so.1.0", cwd=guest.work)
    else:
        guest.run("cp", "/usr/bin/python3", "host")
    job = guest.start("unshare", "--pid", "--fork", "--mount-proc", "./host", "-I", "-S", KNOWN,
                      "contend")
    job.expect("^ready$")
    pid = int(guest.read(f"/proc/{job.pid}/task/{job.pid}/children"))
    check_waits(guest, pid)


@x86_64
@pytest.mark.thorough
def test_watch_names_the_holders(guest):
    watch = Watch(guest, start(guest, "3.11", "hog"), "--stall", "50ms")
    stall = watch.until(lambda stall: stall.get("object", "").startswith("GIL") and
                        has(stall.get("holder", {}).get("user", []), "hog (known.py)"))
    assert (stall["thread"], stall["lock"]["holder"]) == ("starves", "read"), stall


@x86_64
@pytest.mark.thorough
def test_command_that_sleeps_from_the_start(guest):
    """Its first snapshot may come before the chain."""
    profile = guest.profile("-e", "wall", "-d", "4s", "--", python.program("3.11"), "-I", "-S",
                            "-c", "import time\ndef nap(): time.sleep(600)\nnap()")
    asleep = profile.through(re.compile(r".*nanosleep.*"))
    assert asleep.share(frame("nap")) > 99, asleep


def test_perf_gives_native_frames_and_a_note(host):
    profile = host.profile_at_least(50, "--pid", start(host, "3.11", "shares").pid, "-F", 999)
    assert profile.share("_PyEval_EvalFrameDefault") > 99, profile
    assert not any(python_frames(stack) for stack in profile.stacks), profile
    assert "Python's frames need the kernel module" in profile.stderr


def inclusive_shares(profile, functions_of):
    shares: dict = {}
    for stack, count in profile.stacks.items():
        for function in set(functions_of(stack)):
            shares[function] = shares.get(function, 0) + 100 * count / profile.total
    return shares


def check_server(guest, server):
    """Returns its profile under load, and the pid of the process that does the work."""
    port, program = free_port(), (python.program("3.11"), "-S")
    job = guest.start("env", f"PYTHONPATH={python.web_packages()}:{WORKLOADS}", *program, *(
        ("-m", "gunicorn", "--threads=2", "--timeout=0", f"--bind=127.0.0.1:{port}", "web:app()")
        if server == "gunicorn" else (WORKLOADS / "web.py", port)))
    job.expect("Listening")
    load = guest.start(*program, WORKLOADS / "clients.py", "http", port, 1, 0, "GET /primes",
                       "GET /words")
    load.until(lambda: load.stdout.count("\n") > 20, "20 rounds")
    worker = guest.read(f"/proc/{job.pid}/task/{job.pid}/children").strip() or job.pid

    profile = guest.profile("--pid", job.pid, "-F", 1999, "-d", "3s")
    named, unknown = (sum(count * len([*filter(wanted, stack)])
                          for stack, count in profile.stacks.items())
                      for wanted in (PYTHON_FRAME.fullmatch, UNKNOWN.__eq__))
    assert profile.complete_share >= 99.5, profile.incomplete
    assert named >= 0.99 * (named + unknown), profile
    print(server, profile.total, profile.complete_share, named, unknown)
    return profile, worker


@pytest.mark.thorough
@pytest.mark.arch("aarch64")
@pytest.mark.parametrize("server", ["gunicorn", "asyncio"])
def test_server_on_arm64(counting_guest, server):
    """This much needs no py-spy for arm64."""
    check_server(counting_guest, server)


@pytest.mark.thorough
@pytest.mark.arch("x86_64", *(["aarch64"] if python.PY_SPY_ARM64 else []))
@pytest.mark.parametrize("server", ["gunicorn", "asyncio"])
def test_server_agrees_with_py_spy(counting_guest, server):
    guest = counting_guest
    py_spy = python.py_spy(guest.arch.name)
    if guest.arch.name == "aarch64":  # That guest does not have the host's root.
        py_spy = shutil.copy(py_spy, guest.work)
    profile, worker = check_server(guest, server)

    # py-spy stops the server while it waits for a file from the host, and an idle guest's clock
    # jumps ahead. So keep the guest busy. It has one CPU, which py-spy needs as soon as it wakes.
    guest.start("nice", "-n", 19, "sh", "-c", "while :; do :; done")
    spy = guest.run("nice", "-n", -20, py_spy, "record", "--pid", worker, "--rate", 500,
                    "--duration", 8, "--function", "--format", "raw", "--output", "spy", "--gil",
                    timeout=1800)
    spied = Profile.parse(re.sub(r"(?m)^ \d+\n", "", guest.read("spy")))
    assert spied.total >= 2000, spy

    # py-spy sees a thread that waits for a CPU as running. So compare only the two handlers, in
    # which a thread never blocks.
    ours, theirs = (
        inclusive_shares(each.through(re.compile(r"(primes|words) \(.*web\.py.*")), lambda stack: [
            (found[1], found[2]) for frame in stack
            if (found := re.fullmatch(r"(?:.*\.)?(.*) \((?:.*/)?([^:]*).*\).*", frame))])
        for each in (profile, spied))
    gaps = {name: abs(ours.get(name, 0) - theirs.get(name, 0)) for name in ours | theirs}
    print(f"kcollect, py-spy ({spied.total} samples):")
    for name in sorted(gaps, key=gaps.get, reverse=True)[:8]:
        print(f"{ours.get(name, 0):5.1f} {theirs.get(name, 0):5.1f}", *name)
    assert max(gaps.values()) <= 5, (ours, theirs)
