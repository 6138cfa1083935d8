# SPDX-License-Identifier: GPL-2.0-only
"""The viewer in Chromium, natively: a million samples in 100,000 distinct stacks"""

import random
import statistics

from browser.page import chromium
from browser.scene import Scene

SAMPLES, STACKS, FUNCTIONS, THREADS, SECONDS = 1_000_000, 100_000, 20_000, 32, 600
REPEATS = 5
NEEDS_GUEST = False

# Milliseconds from the start of navigation to the frame after the first drawing.
OPENED = """new Promise((done) => {
    const check = () => document.getElementById("app")?.hidden === false
        ? setTimeout(() => done(performance.now())) : requestAnimationFrame(check);
    check();
})"""
# The same, from an action.
TIMED = """new Promise((done) => {
    const start = performance.now(), $ = (id) => document.getElementById(id);
    %s;
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
})"""
CLICK_FRAME = """const { left, bottom } = $("flame").getBoundingClientRect();
    const point = { clientX: left + 5, clientY: bottom - 220 };
    $("flame").dispatchEvent(new MouseEvent("click", point))"""
ACTIONS = {
    "zoom": CLICK_FRAME,
    "search": '$("search").value = "method1.*7"; $("search").oninput()',
    "select a time range": 'location.hash = "range=100-400"',
    "reverse": '$("reverse").click()',
    "list the functions": '$("views").querySelector("[value=functions]").click()',
    "show the call tree": '$("views").querySelector("[value=tree]").click()',
}


def large_scene():
    """Each stack leaves an older one at some depth, and they are about 30 frames deep."""
    chance = random.Random(1)
    scene = Scene("benchmark", SECONDS)
    event = scene.event("cpu", "nanoseconds")
    threads = [scene.thread(tid, f"pool-{tid % 4}-{tid}") for tid in range(1, THREADS + 1)]
    paths = [[0]]
    while len(paths) <= STACKS:
        path = chance.choice(paths)
        path = path[:max(len(path) - chance.randint(1, 16), 1)]
        for _ in range(max(chance.randint(25, 40) - len(path), 1)):
            name = f"org.example.server.Class{chance.randrange(FUNCTIONS // 40)}"
            path.append(scene.stack(f"{name}.method{chance.randrange(40)}_[j]", parent=path[-1]))
        paths.append(path)
    picks = [*range(1, STACKS + 1)]
    picks += (int(STACKS ** chance.random()) for _ in range(SAMPLES - STACKS))
    chance.shuffle(picks)
    for i, pick in enumerate(picks):
        scene.add(paths[pick][-1], [i * SECONDS / SAMPLES], event, chance.choice(threads),
                  chance.randint(9_000_000, 11_000_000))
    return scene


def measure(page, path):
    """Yield each step's name, its elapsed time and its CPU time."""
    elapsed = page.open(path, watch=False, shows="html").evaluate(OPENED)
    yield "open", elapsed, page.do("cpuTime")
    for name, action in ACTIONS.items():
        before = page.do("cpuTime")
        elapsed = page.evaluate(TIMED % action)
        yield name, elapsed, page.do("cpuTime") - before
        assert page.do("url").partition("#")[2], f"{name} did nothing"
        page.evaluate(TIMED % 'location.hash = ""')


def run(lab):
    yield f"median of {REPEATS}", "elapsed ms", "CPU ms of the tab"
    path = large_scene().write(lab.work / "large.html", "build")
    with chromium() as page:
        runs = [list(measure(page, path)) for _ in range(REPEATS)]
    for step in zip(*runs):
        names, *columns = zip(*step)
        yield names[0], *(f"{statistics.median(column):,.0f}" for column in columns)
