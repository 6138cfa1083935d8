# SPDX-License-Identifier: GPL-2.0-only
"""The page's timeline in Chromium, natively: an hour of 200 threads"""

import random
import statistics
import time

from bench.case_viewer import OPENED, TIMED
from browser.page import chromium
from browser.scene import Scene
from deps.cache import call
from harness.lab import built

NEEDS_GUEST = False
THREADS, POOLS, SECONDS, HANDLERS = 200, 10, 3600, 200
REQUEST_SECONDS = 0.6
PERIOD = 10**7
REPEATS = 3
FUTEX = "libc.so.6!pthread_cond_wait", "futex_wait_[k]", "schedule_[k]"

# Turns the wheel once in each frame, and gives the milliseconds that each frame took.
FRAMES = """(async () => {
    const { right, top } = lanes.getBoundingClientRect(), times = [];
    for (let i = 0, last; i <= 60; i++) {
        lanes.dispatchEvent(new WheelEvent("wheel", { clientX: right - 500, clientY: top, %s }));
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - last);
        last = performance.now();
    }
    return times.slice(1);
})()"""
GESTURES = {
    "zoom from the hour to a second": ("", "ctrlKey: true, deltaY: -40"),
    "pan 30 minutes": ("0-1800", "deltaX: 16"),
    "pan 10 seconds": ("1800-1810", "deltaX: 16"),
}
ACTIONS = {
    "follow the longest wait": 'document.querySelector(".picks button").click()',
    "search": '$("search").value = "Handler17"; $("search").oninput()',
    "show the flame graph": '$("views").querySelector("[value=\'\']").click()',
}


def hour():
    """Each thread takes a request, runs, and waits for the disk or for another thread's lock."""
    chance = random.Random(1)
    scene = Scene("benchmark", SECONDS)
    wall = scene.event("wall", "nanoseconds")
    threads = [scene.thread(tid, f"pool-{chr(97 + tid % POOLS)}-{tid}")
               for tid in range(1, THREADS + 1)]
    loop = scene.stack(*(f"org.example.Layer{depth}.call_[j]" for depth in range(20)))
    idle = scene.stack("java.util.concurrent.ThreadPoolExecutor.getTask_[j]", *FUTEX)
    handlers = [scene.stack(f"org.example.Handler{i}.run_[j]", parent=loop)
                for i in range(HANDLERS)]
    locks = [scene.stack(*FUTEX, parent=handler) for handler in handlers[:5]]
    sync = scene.stack("libc.so.6!fdatasync", "vfs_fsync_[k]", "io_schedule_[k]", parent=loop)
    running = scene.attributes(state="running")
    on_disk = scene.attributes(state="uninterruptible", object="/data/log", waker_context="hardirq")
    woken = scene.attributes(state="sleeping", waker=threads[0])
    behind = [scene.attributes(state="sleeping", on_lock="org.example.Log 0x7f00", waker=thread)
              for thread in threads]

    for at, thread in enumerate(threads):
        now = 0
        while now < (SECONDS - 2 * REQUEST_SECONDS) * 1e9:
            rest = PERIOD + int(chance.random() * 2 * (REQUEST_SECONDS * 1e9 - 7 * PERIOD))
            wait = PERIOD + int(chance.random() * 8 * PERIOD)
            stack, attributes = (sync, on_disk) if chance.random() < 0.3 else (
                chance.choice(locks), behind[at - POOLS * chance.randint(1, 9)])
            scene.say("sample", wall, thread, idle, now, rest, woken, rest)
            now += rest + PERIOD
            scene.say("sample", wall, thread, chance.choice(handlers), now, PERIOD, running, 0)
            scene.say("sample", wall, thread, stack, now, wait, attributes, wait)
            now += wait
    return scene


def measure(page, path):
    """Yield each step's name, its elapsed time, that of its slowest frame, and its CPU time."""
    elapsed = page.open(path, watch=False, shows="html").evaluate(OPENED)
    assert page.shows("#lanes"), "the page did not open on the timeline"
    yield "open", elapsed, elapsed, page.do("cpuTime")
    for name, (window, wheel) in GESTURES.items():
        before = page.visit(f"view=timeline&window={window}").do("cpuTime")
        frames = page.evaluate(FRAMES % wheel)
        yield (f"{name}, each frame", statistics.mean(frames), max(frames),
               (page.do("cpuTime") - before) / len(frames))
        page.until(f"location.hash !== '#view=timeline&window={window}'")
    for name, action in ACTIONS.items():
        before = page.visit("view=timeline").do("cpuTime")
        elapsed = page.evaluate(TIMED % action)
        yield name, elapsed, elapsed, page.do("cpuTime") - before
        assert page.state() != {"view": "timeline"}, f"{name} did nothing"


def run(lab):
    yield f"median of {REPEATS}", "elapsed ms", "slowest frame", "CPU ms of the tab"
    scene, path = hour(), lab.work / "hour.html"
    samples = sum(line.startswith("sample") for line in scene.lines)
    recording, program = scene.write(lab.work / "hour.kcr", "build"), built("build/kcollect")
    start = time.monotonic()
    call(program, "convert", recording, "-o", path)
    yield (f"write {samples:,} samples as {path.stat().st_size / 1e6:.0f} MB, once",
           f"{1000 * (time.monotonic() - start):,.0f}", "", "")
    with chromium() as page:
        runs = [list(measure(page, path)) for _ in range(REPEATS)]
    for step in zip(*runs):
        names, *columns = zip(*step)
        yield names[0], *(f"{statistics.median(column):,.0f}" for column in columns)
