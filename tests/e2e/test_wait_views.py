# SPDX-License-Identifier: GPL-2.0-only
"""How waits are shown, in reports, in other formats and in the page, where all is known."""

import json
import re

import pytest

from browser.lanes import Lanes
from browser.scene import Scene
from deps import jdk
from harness import kcr

MS = 10**6
STATES = "running", "runnable", "throttled", "uninterruptible", "sleeping"
FUTEX = "do_futex_[k]", "futex_wait_[k]", "schedule_[k]"
WAKE = "libc.so.6!pthread_mutex_unlock", "futex_wake_[k]", "try_to_wake_up_[k]"
EVIL = "<img src=x onerror=alert(1)>"


def every(count, start, step):
    return [start + i * step for i in range(count)]


def add_states(scene, threads):
    """Clients wait for a server, which waits for a flusher, which waits for a timer and a disk."""
    wall = scene.event("wall", "nanoseconds")

    def add(thread, stack, times, ms, state, weight_ms=None, **waker):
        scene.add(scene.stack("main", stack), times, wall, threads[thread],
                  round((weight_ms or ms) * MS), ms / 1000, state=state, **waker)

    server, flusher = {"waker": threads["server"]}, {"waker": threads["flusher"]}
    reply = scene.stack("main", "Server::Reply@server.cc:7", "Mutex::Release", *WAKE)
    timer = scene.stack("main", "bystander", "asm_sysvec_apic_timer_interrupt_[k]",
                        "hrtimer_interrupt_[k]", "hrtimer_wakeup_[k]", "try_to_wake_up_[k]")
    device = scene.stack("__handle_irq_event_percpu_[k]", "nvme_irq_[k]", "complete_[k]")
    # Each of these samples stands for 100 waits, and each of the next for 50 delays.
    add("client-1", "call", every(80, 0.099, 0.1), 1, "sleeping", 100, **server, waker_stack=reply)
    add("client-1", "call", every(20, 8.098, 0.1), 2, "runnable", 100, **server)
    add("client-2", "call", [0], 10_000, "sleeping", **server, waker_stack=reply)
    add("server", "serve", every(50, 0.1, 0.1), 0, "running", 100)
    add("server", "await_flush", [5], 4000, "sleeping", **flusher)
    add("server", "await_flush", [9], 1000, "throttled", **flusher)
    add("flusher", "nap", [0, 3], 2900, "sleeping", waker_context="hardirq", waker_stack=timer)
    add("flusher", "nap", [2.9, 5.9], 100, "runnable", waker_context="hardirq")
    add("flusher", "sync", [6], 4000, "uninterruptible", waker_context="hardirq",
        waker_stack=device)
    add("idle", "accept", [0], 10_000, "sleeping")


def add_locks(scene, threads):
    lock = scene.event("lock", "nanoseconds")

    def add(thread, stack, times, ms, weight_ms=None, **attributes):
        scene.add(stack, times, lock, threads[thread], (weight_ms or ms) * MS, ms / 1000,
                  **attributes)

    append = scene.stack("main", "Log::Append@log.cc:42", "base::SpinLock::SlowLock",
                         "libc.so.6!syscall", *FUTEX)
    log = {"lock_kind": "native", "lock_class": "futex", "lock": 0x120b3540}
    held = {"holder_source": "inferred", "holder": threads["flusher"],
            "holder_state": "uninterruptible",
            "holder_stack": scene.stack("main", "Log::Sync@log.cc:90", "libc.so.6!fdatasync",
                                        "vfs_fsync_[k]"),
            "release_stack": scene.stack("main", "Log::Flush@log.cc:95", *WAKE)}
    add("client-1", append, [1, 6], 2000, **log, **held)
    add("client-2", append, [1], 1000, **log, **held)
    add("server", scene.stack("main", "Log::Roll"), [9], 10, 1000, **log, holder_source="unknown")
    add("client-2", scene.stack("app.Cache.get_[j]"), [3], 3000, lock_kind="monitor",
        lock_class="app.Cache", lock=0x7f00, holder_source="read", holder=threads["server"])
    add("idle", scene.stack("app.Pool.take_[j]", "jdk.internal.misc.Unsafe.park_[j]"), [4], 1000,
        lock_kind="park", lock_class="app.Pool$Sync", holder_source="unknown")


@pytest.fixture(scope="module")
def scene():
    made = Scene("server", seconds=10)
    names = "client-1", "client-2", "server", "flusher", "idle"
    threads = {name: made.thread(11 + i, name) for i, name in enumerate(names)}
    made.add(made.stack("main", "serve"), [1], made.event("cpu", "nanoseconds"),
             threads["server"], MS)
    add_states(made, threads)
    add_locks(made, threads)
    return made


@pytest.fixture(scope="module")
def recording(scene, tmp_path_factory):
    return scene.write(tmp_path_factory.mktemp("waits") / "waits.kcr")


def view(host, path, name, *options):
    return json.loads(host.kcollect("report", path, "--json", "--view", name, *options).stdout)


def collapsed(host, path, *options):
    text = host.kcollect("convert", path, "-o", "-", "--format", "collapsed", *options).stdout
    return {stack: int(count) for stack, count in re.findall(r"(.*) (\d+)\n", text)}


def test_default_report_of_waits_has_call_sites(host, recording):
    def rows(*options):
        text = host.kcollect("report", recording, *options).stdout
        return [line.split() for line in text.splitlines()[2:]]

    assert rows("-e", "lock")[:2] == [["TOTAL", "TIME", "FUNCTION"],
                                      ["50.0%", "5.00", "s", "Log::Append"]]
    assert rows("-e", "lock", "--lines")[1][-1] == "Log::Append:42"
    assert rows("-e", "lock")[4][-1] == "app.Pool.take"
    assert rows("-e", "wall")[1] == ["36.0%", "18.00", "s", "sleeping", "call"]
    for as_top in (["-e", "cpu"], ["-e", "lock", "--view", "top"],
                   ["-e", "wall", "--frames", "state"]):
        assert rows(*as_top)[0][0] == "SELF"
    assert json.loads(host.kcollect("report", recording, "-e", "wall", "--json").stdout) \
        == view(host, recording, "top", "-e", "wall")
    assert {(row["function"], row["state"]): row["total"]["weight"] // MS
            for row in view(host, recording, "sites", "-e", "wall", "--thread", "server")["sites"]
            } == {("serve", "running"): 5000, ("await_flush", "sleeping"): 4000,
                  ("await_flush", "throttled"): 1000}
    everything = host.kcollect("convert", recording, "--format", "text", "-o", "-").stdout
    assert re.search(r"^lock: .*\n\n.*\n.* Log::Append$", everything, re.M), everything


def test_states(host, recording):
    answer = view(host, recording, "states")
    assert answer["event"] == "wall"
    assert {row["pool"]: (row["threads"], [row[state]["share"] for state in STATES])
            for row in answer["pools"]} == {
        "client-*": (2, [0, 0.1, 0, 0, 0.9]), "server": (1, [0.5, 0, 0.1, 0, 0.4]),
        "flusher": (1, [0, 0.02, 0, 0.4, 0.58]), "idle": (1, [0, 0, 0, 0, 1])}


def test_wakeups(host, recording):
    answer = view(host, recording, "wakeups")
    assert [(row["waiter"], row["waker"], row["total"]["weight"] // MS, row["wakeups"],
             row["delay"], row["site"], row["interrupt"]) for row in answer["wakeups"]] == [
        ("client-*", "server", 20_000, 8001, 2 * MS, "Server::Reply:7", False),
        ("flusher", "[timer]", 6000, 2, 100 * MS, "hrtimer_wakeup_[k]", True),
        ("server", "flusher", 5000, 1, 1000 * MS, None, False),
        ("flusher", "[nvme_irq]", 4000, 1, None, "nvme_irq_[k]", True)]
    assert [(row["chain"], row["end"]) for row in answer["chains"]] == [
        (["client-*", "server", "flusher", "[timer]"], "interrupt")]
    assert (answer["unwoken"], answer["untimed"]) == (10_000 * MS, 0)
    assert [row["chain"][:2] for row in view(host, recording, "wakeups", "--threads")["chains"]] \
        == [[f"[client-{n} tid=1{n}]", "[server tid=13]"] for n in (1, 2)]
    text = host.kcollect("report", recording, "--view", "wakeups", "--busy-at", ".").stdout
    for line in ("20.00 s 8001 2.00 ms client-* server Server::Reply:7",
                 "client-* -> server -> flusher -> [timer]"):
        assert line + "\n" in re.sub(" +", " ", text)


@pytest.fixture(scope="module")
def slow_disk(tmp_path_factory):
    """A writer waits for a leader, which is in fdatasync. A timer of the same pool is idle."""
    made = Scene("db", seconds=10)
    wall = made.event("wall", "nanoseconds")
    leader, writer, ticker = (made.thread(tid, "db") for tid in (1, 2, 3))

    def add(thread, frames, times, seconds, **attributes):
        made.add(made.stack("main", *frames), times, wall, thread, round(seconds * 1000 * MS),
                 seconds, **attributes)

    def interrupt(*frames):
        return {"waker_context": "hardirq", "waker_stack": made.stack(*frames)}

    disk = interrupt("__handle_irq_event_percpu_[k]", "nvme_irq_[k]", "complete_[k]")
    timer = interrupt("hrtimer_interrupt_[k]", "hrtimer_wakeup_[k]", "try_to_wake_up_[k]")
    add(leader, ["write", f"</script>{EVIL}@log.cc:9", "libc.so.6!fdatasync", "vfs_fsync_[k]"],
        every(8, 0, 1), 0.9, state="uninterruptible", **disk)
    add(writer, ["write", "await_leader", *FUTEX], every(8, 0, 1), 0.9, state="sleeping",
        waker=leader, on_lock="futex")
    add(ticker, ["tick", *FUTEX], every(10, 0, 1), 0.999, state="sleeping", **timer)
    add(ticker, ["tick", *FUTEX], every(10, 0.999, 1), 0.001, state="runnable", **timer)
    return made.write(tmp_path_factory.mktemp("waits") / "disk.kcr")


def test_wakeups_set_idle_time_aside(host, slow_disk):
    def chains(answer, table):
        return [row["chain"] for row in answer[table]]

    answer = view(host, slow_disk, "wakeups")
    assert answer["idle"] == 9990 * MS
    assert {row["waker"]: row["total"]["weight"] // MS for row in answer["busy_wakeups"]} == {
        "db": 7200, "[nvme_irq]": 7200, "[timer]": 10}
    assert chains(answer, "chains") == [["db", "[timer]"]]
    assert chains(answer, "busy_chains") == [["db", "[nvme_irq]"]]
    text = host.kcollect("report", slow_disk, "--view", "wakeups").stdout
    assert "9.99 s of idle waits are set aside" in text
    assert re.findall(r"db -> .*", text) == ["db -> [nvme_irq]"]

    answer = view(host, slow_disk, "wakeups", "--busy-at", ".")
    assert (answer["idle"], answer["busy_wakeups"]) == (0, answer["wakeups"])
    host.kcollect("convert", slow_disk, "-o", "untimed.pprof")
    answer = view(host, "untimed.pprof", "wakeups")
    assert (answer["idle"], answer["busy_wakeups"]) == (None, answer["wakeups"])


def test_chains_that_are_long_or_circular(host):
    scene = Scene(seconds=1)
    event, stack = scene.event("offcpu", "nanoseconds"), scene.stack("main")
    line = "abcdefghijklmnopqr"
    for waiter, waker in [*zip(line, line[1:]), "xy", "yx", "zz"]:
        scene.add(stack, [0], event, scene.thread(ord(waiter), waiter), MS, 0.001,
                  state="sleeping", waker=scene.thread(ord(waker), waker))
    answer = view(host, scene.write(host.work / "in.kcr"), "wakeups")
    assert {"".join(row["chain"]): row["end"] for row in answer["chains"]} == {
        line[:16]: "limit", line[15:]: "thread", "yxy": "cycle"}


def test_locks(host, recording):
    log, cache, pool = view(host, recording, "locks")["locks"]
    assert [log[key] for key in ("address", "class", "kind", "waits", "longest")] == [
        "0x120b3540", "futex", "native", 103, 2000 * MS]
    assert log["total"]["share"] == 0.6
    most = pytest.approx(5 / 6, rel=1e-5)
    assert (log["waiter"]["site"], log["waiter"]["share"]) == ("Log::Append:42", most)
    assert log["holder"] == {"pool": "flusher", "source": "inferred", "share": most}
    assert log["meanwhile"] == {"share": most, "state": "uninterruptible", "site": "Log::Sync:90",
                                "stack": ["vfs_fsync_[k]", "fdatasync", "Log::Sync:90", "main"]}
    assert log["release"]["site"] == "Log::Flush:95"
    assert (cache["holder"]["source"], cache["meanwhile"], cache["release"]) == ("read", None, None)
    assert (pool["address"], pool["holder"], pool["waiter"]["site"]) == (
        None, None, "app.Pool.take")


LOCK_ROWS = [("0x10", "Lock$FairSync", 70), (None, "Lock$Sync", 11), (None, "Lock$Sync", 9),
             ("0x30", "app.Cache", 5), ("0x30", "app.Session", 2), ("0x50", "Lock$FairSync", 1.5),
             ("0x60", "Lock$FairSync", 1), (None, "Lock$Sync", 0.5)]


@pytest.fixture(scope="module")
def partly_known():
    """Waits that lack their lock's address or class, with the rows LOCK_ROWS."""
    scene = Scene(seconds=100)
    lock, thread = scene.event("lock", "nanoseconds"), scene.thread(1, "worker")
    for site, kind, address, name, seconds in (
        ("put", "park", 0x10, "Lock$FairSync", 20), ("get", "park", 0x10, "Lock$Sync", 10),
        ("put", "park", None, "Lock$Sync", 40),
        ("open", "park", None, "Lock$Sync", 11), ("close", "park", None, "Lock$Sync", 9),
        ("load", "monitor", 0x30, "app.Cache", 3), ("load", "monitor", None, None, 2),
        ("touch", "monitor", 0x30, "app.Session", 2),
        ("stripe", "park", 0x50, "Lock$FairSync", 1.5),
        ("stripe", "park", 0x60, "Lock$FairSync", 1), ("stripe", "park", None, "Lock$Sync", 0.5),
    ):
        known = {key: value for key, value in (("lock", address), ("lock_class", name)) if value}
        scene.add(scene.stack(f"app.Store.{site}_[j]", "jdk.internal.misc.Unsafe.park_[j]"), [0],
                  lock, thread, round(seconds * 1000 * MS), seconds, lock_kind=kind, **known)
    return scene


def test_each_lock_is_one_row(host, partly_known):
    rows = view(host, partly_known.write(host.work / "locks.kcr"), "locks")["locks"]
    assert [(row["address"], row["class"], row["total"]["weight"] / 1000 / MS)
            for row in rows] == LOCK_ROWS


def test_text_file_has_the_views(host, recording):
    host.kcollect("convert", recording, "-o", "out.txt")
    text = re.sub(" +", " ", (host.work / "out.txt").read_text())
    for line in ("10.00 s 50.0% 0.0% 10.0% 0.0% 40.0% 1 server",
                 "4.00 s 1 - flusher [nvme_irq] nvme_irq_[k]",
                 "flusher -> [nvme_irq]",
                 "6.00 s 103 2.00 s 1 0x120b3540 native futex\n waiter 83% Log::Append:42\n"
                 " holder 83% flusher (inferred)\n"
                 " meanwhile 83% uninterruptible in fdatasync, from Log::Sync:90",
                 "holder unknown"):
        assert line + "\n" in text


def test_without_a_timeline_counts_are_missing(host, recording):
    host.kcollect("convert", recording, "-o", "out.pprof")
    log = view(host, "out.pprof", "locks")["locks"][0]
    assert (log["total"]["weight"], log["waits"], log["longest"], log["holder"]["pool"]) == (
        6000 * MS, None, None, "flusher")
    row = view(host, "out.pprof", "wakeups")["wakeups"][0]
    assert (row["waker"], row["wakeups"], row["delay"]) == ("server", None, None)
    assert "6 samples have no duration" in host.kcollect("report", "out.pprof", "--view",
                                                         "locks").stdout
    assert "of 10000ms total" in host.run("go", "tool", "pprof", "-top", "-unit=ms",
                                          "-sample_index=lock", "out.pprof").stdout


@pytest.mark.parametrize("options, status, message", [
    ("--view locks", 1, "record with '-e lock"),
    ("--view wakeups", 1, "record with '-e offcpu"),
    ("--view states", 1, "record with '-e wall"),
    ("--frames state,nope", 2, "no frames for 'nope'; choose from state, waker"),
])
def test_refusals(host, options, status, message):
    job = host.kcollect("report", kcr.broker().save(host.work / "in.kcr"), *options.split(),
                        status=status)
    assert message in job.stderr and not job.stdout


def test_frames_come_only_on_request(host, recording):
    flusher = "-e", "wall", "--thread", "flusher"
    assert collapsed(host, recording, *flusher) == {"main;nap": 6_000_000, "main;sync": 4_000_000}
    assert collapsed(host, recording, *flusher, "--frames", "state,waker") == {
        "main;nap;[state: sleeping];[waker: timer]": 5_800_000,
        "main;nap;[state: runnable];[waker: hardirq]": 200_000,
        "main;sync;[state: uninterruptible];[waker: nvme_irq]": 4_000_000}
    stacks = collapsed(host, recording, "--where", "lock=0x120b3540", "--frames",
                       "lock,holder,holder_stack")
    assert {stack.partition("[lock: futex 0x120b3540];")[2]: n for stack, n in stacks.items()} == {
        "[holder: flusher (inferred)];[holder_stack];main;Log::Sync;fdatasync;vfs_fsync_[k]":
        5_000_000, "[holder: unknown]": 1_000_000}
    top = view(host, recording, "top", "-e", "wall", "--frames", "state")["functions"][0]
    assert (top["function"], top["self"]["weight"]) == ("[state: sleeping]", 37_800 * MS)
    host.kcollect("convert", recording, "--frames", "state", "-o", "a.folded", "-o", "copy.kcr")
    assert "main;nap" in collapsed(host, "copy.kcr", *flusher)


def test_a_range_of_time_cuts_waits(host, recording):
    assert collapsed(host, recording, "-e", "wall", "--thread", "flusher", "--from", "5s", "--to",
                     "7.5s") == {"main;nap": 1_000_000, "main;sync": 1_500_000}


def test_jfr_has_the_jdks_events(host, recording):
    host.kcollect("convert", recording, "-e", "lock", "-o", "out.jfr")
    text = host.run(jdk.home(17) / "bin/jfr", "print", "--events", "JavaMonitorEnter,ThreadPark",
                    "out.jfr").stdout
    events = {name: dict(re.findall(r"(\w+) = (\S+(?: s$)?)", fields, re.MULTILINE))
              for name, fields in re.findall(r"(\S+) \{(.*?)\n\}", text, re.DOTALL)}
    monitor, park = events["jdk.JavaMonitorEnter"], events["jdk.ThreadPark"]
    assert monitor.items() >= {"duration": "3.00 s", "monitorClass": "app.Cache",
                               "previousOwner": '"server"', "address": "0x00007F00",
                               "eventThread": '"client-2"'}.items()
    assert park.items() >= {"duration": "1.00 s", "parkedClass": "app.Pool$Sync",
                            "timeout": "N/A", "until": "N/A"}.items()
    assert text.count("startTime") == 2 and "app.Pool.take()" in text


@pytest.fixture(scope="module")
def html(scene, tmp_path_factory):
    return scene.write(tmp_path_factory.mktemp("waits") / "waits.html")


def test_findings_in_the_page(host, page, slow_disk):
    html = host.work / "out.html"
    host.kcollect("convert", slow_disk, "-o", html)
    why = view(host, slow_disk, "why")
    (finding,) = why["findings"]
    assert EVIL in finding["text"]
    assert page.open(html, "view=findings").text("#findings-view") == (
        f"{why['summary'][0]} disk: 100% {finding['text']} Show in the flame graph "
        "Taken as idle: 9.99 s")
    page.click("#findings-view summary")
    assert "tick" in page.text("#findings-view table")
    page.click("#findings-view li")
    assert page.text("#caption .chip .name") == "fdatasync" and not page.shows("#findings-view")
    page.do("goBack")
    page.wait_for("#findings-view")

    page.press("1")
    for fragment in (page.evaluate("location.hash.slice(1)"), "search=tick"):
        assert page.open(html, fragment).shows("#graph-view")
    host.kcollect("convert", slow_disk, "--frames", "state", "-o", html)
    assert page.open(html).shows("#graph-view") and "Findings" not in page.text("#views")


def test_thread_states(page, html):
    page.open(html)
    assert not any(map(page.shows, ("#threadState", "#lock", "#contention")))
    assert [box.colour for box in page.boxes("heatmap")].count(page.colour("heat")) == 1
    page.do("selectOption", "#event", "wall")
    page.do("selectOption", "#threadState", "uninterruptible")
    assert page.graph()[2] == [("sync", 100)]

    page.press("4")
    lanes = Lanes(page, (0, 10))
    assert lanes.colours("server", 0, 10) == {"cpu": 0.5, "unknown": 0.4, "throttled": 0.1}
    assert lanes.colours("client-1", 0, 10) == {"unknown": 0.8, "runqueue": 0.2}
    assert "Idle waits are not told from others" in page.text("#cause-legend")
    page.do("mouse.move", *lanes.point("client-1", 4.05))
    assert "Waited 1.00 ms · Unknown Sampled, for 100 ms of short waits" in page.text("#tooltip")


def test_heatmap_spreads_a_wait(page, html):
    page.open(html, "event=wall&threadState=uninterruptible")
    width = page.bounds("#heatmap").width
    lit = [box for box in page.boxes("heatmap") if box.colour == page.colour("heat")]
    assert len(lit) == 400 and len({round(box.opacity, 3) for box in lit}) == 1
    assert min(box.x for box in lit) == pytest.approx(0.6 * width, abs=1)


def test_waiter_beside_its_holder(page, html):
    page.open(html, "event=lock")
    assert page.text("#case") == (
        "Case 1 of 4 50.0% · 5.00 s futex 0x120b3540 Holder inferred: it ended the wait")
    assert page.text("#waiter") == ("Waiter client-1 tid=11 and 1 more 3 kernel frames syscall "
                                    "base::SpinLock::SlowLock Log::Append log.cc:42 main")
    assert page.text("#meanwhile") == ("Holder, meanwhile uninterruptible flusher tid=14 "
                                       "1 kernel frame fdatasync Log::Sync log.cc:90 main")
    assert page.text("#release").endswith("pthread_mutex_unlock Log::Flush log.cc:95 main")
    page.click("#next-case")
    assert page.text("#case").endswith("3.00 s app.Cache 0x7f00 Holder read from the lock")
    page.do("reload")
    page.wait_for("#app")
    assert page.text("#case").startswith("Case 2 of 4"), "the URL has the case"
    page.click("#previous-case")
    page.click("#waiter >> text=and 1 more")
    assert page.text("#waiter").startswith("Waiter client-1 tid=11 and 1 more client-2 tid=12")
    page.zoom("Log::Roll")
    assert page.text("#case") == "Case 1 of 1 100% · 1.00 s futex 0x120b3540 Holder unknown"
    assert page.text("#meanwhile").endswith("The holder is unknown.")
    page.press("Escape")
    page.do("selectOption", "#lock", "app.Cache 0x7f00")
    assert page.graph()[1] == [("app.Cache.get", 100)]


def test_groupings_are_in_words(page, html):
    page.open(html, "event=lock")
    assert page.options("#group") == [
        "No grouping", "By pool", "By thread", "By evidence for the holder", "By holder",
        "By holder's state", "By kind of lock", "By lock", "By lock class"]
    page.do("selectOption", "#group", {"label": "By lock"})
    assert page.graph()[1][:2] == [("[lock: futex 0x120b3540]", 60),
                                   ("[lock: app.Cache 0x7f00]", 30)]
    assert page.visit("event=lock&group=by:holder_state").graph()[1] == [
        ("[holder's state: none]", 50), ("[holder's state: uninterruptible]", 50)]


def test_each_lock_is_one_choice(page, partly_known, tmp_path):
    page.open(partly_known.write(tmp_path / "locks.html"), "view=")
    options = page.evaluate("[...document.querySelectorAll('#lock option')].map((o) => o.value)")
    assert options[1:] == [
        "Lock$FairSync 0x10", "Lock$Sync at app.Store.open", "Lock$Sync at app.Store.close",
        "app.Cache 0x30", "app.Session 0x30", "Lock$FairSync 0x50", "Lock$FairSync 0x60",
        "Lock$Sync at app.Store.stripe"]
    page.do("selectOption", "#lock", "Lock$FairSync 0x10")
    assert page.graph()[1] == [("app.Store.put", 86), ("app.Store.get", 14)]


def test_many_threads_and_hostile_names(page, tmp_path):
    scene = Scene(seconds=10)
    wall, lock = scene.event("wall", "nanoseconds"), scene.event("lock", "nanoseconds")
    evil, stack = scene.thread(1, EVIL), scene.stack(EVIL)
    scene.add(stack, [0], wall, evil, 10_000 * MS, 10, state="runnable", waker=evil)
    for tid in range(100, 400):
        scene.add(stack, [0], wall, scene.thread(tid, "w"), 10_000 * MS, 10, state="sleeping")
    scene.add(stack, [0], lock, evil, MS, 0.001, lock_kind=EVIL, lock_class=EVIL, holder=evil,
              holder_source="__proto__", holder_state=EVIL, holder_stack=stack)
    page.open(scene.write(tmp_path / "many.html"), "view=timeline")
    lanes = Lanes(page, (0, 10))
    assert lanes.names()[-1] == "▸ 292 more threads"
    lanes.click("<img", 5)
    assert page.text("#columns").count(EVIL) == 3
    lanes.click("292 more")
    page.ask("#lane-scroller", "scrollTop = 1e6")
    page.until("lanes.boxes.some((box) => box.texts[0] === 'w tid=399')")
    page.visit("event=lock")
    assert page.text("#contention").count(EVIL) == 7 and not page.evaluate("document.images.length")
