# SPDX-License-Identifier: GPL-2.0-only
"""Run the commands of kcollect-walkthroughs(7), on real servers that have the page's problems."""

import re

import pytest

from harness import faults, manual, real_servers
from harness.doctor import as_root

pytestmark = pytest.mark.only("host", "6.1")

# For each section: what each of its commands prints, both on the page and when it is run.
SIGHTS = {
    "HIGH CPU": [
        [r"[1-9][\d,]* samples", r"wrote cpu\.html"],
        [r"^ *(?:[5-9]\d|100)\.\d% .* keysCommand\n.* stringmatchlen$"],
        [r"Called by:\n.*\n.* keysCommand\n"]],
    "LOW THROUGHPUT WITH IDLE CPUS": [
        [r"^1\. disk: ", r"fdatasync\s+on\s+\S+/pg_wal/", r"called\s+from\s+XLogFlush",
         r"behind\s+it", r"^Taken as idle"],
        [r"OBJECT\n.* fdatasync +file .*/pg_wal/"]],
    "LATENCY SPIKES": [
        [r"the session 'default' samples redis-server"],
        [r"wrote slow\.kcr"],
        [r"^ *\d.* cpu +stringmatchlen < keysCommand", r"^ *\d.* network .* on 127\.0\.0\.1:\d+$",
         r"^The slowest:\n[\d.]+ ms in \[redis-server tid=\d+\], from 2\d\d\d-"],
        [r"wrote slow\.html"]],
    "A LEAK": [
        [r"wrote leaks\.kcr"],
        [r"MEAN_AGE.*SITE\n *\S+% +\S+ MiB +\d+ +1\d\.\d+ s .* lpInsert$",
         r"ADDED +BYTES\n(?: +[\d.]+ s +[1-9]\d* +\d+\n){10}"],
        [r"^ *(?:9\d|100)\.\d% .* pushGenericCommand$"]],
}


def walk(lab, server, section, after_first=lambda: None):
    """Run the section's commands as they are, but for the process, and check what they print."""
    steps = manual.examples("kcollect-walkthroughs.7")[section]
    assert len(steps) == len(SIGHTS[section])
    for number, ((command, shown), patterns) in enumerate(zip(steps, SIGHTS[section])):
        if number == 1:
            after_first()
        script = re.sub(r"(?<=--pid )\d+", str(server.pid), as_root(command))
        printed = lab.sh(f"PATH='{lab.collector.parent}':$PATH; exec 2>&1; {script}").stdout
        print(f"$ {script}\n{printed}")
        for pattern in patterns:
            assert re.search(pattern, shown, re.M), f"the page does not show {pattern}"
            assert re.search(pattern, printed, re.M), f"{script} does not print {pattern}"


def test_each_walkthrough_has_a_test():
    assert list(manual.examples("kcollect-walkthroughs.7")) == list(SIGHTS)


def test_high_cpu(host):
    with real_servers.Redis(host) as server:
        faults.fill_with_long_keys(server, 1000)
        server.clients(1, "KEYS *absent*").await_rounds(2)
        walk(host, server, "HIGH CPU")
    assert (host.work / "cpu.html").read_text().startswith("<!")


@pytest.mark.thorough
def test_low_throughput_with_idle_cpus(counting_guest):
    with faults.PostgresSlowDisk.on(counting_guest) as fault:
        walk(counting_guest, fault.server, "LOW THROUGHPUT WITH IDLE CPUS")


@pytest.mark.thorough
def test_latency_spikes(counting_guest):
    with real_servers.Redis(counting_guest) as server:
        faults.fill_with_long_keys(server, 1000)
        migrate, _ = faults.slow_migration(server)
        server.callback(counting_guest.kcollect, "stop", status=None)

        def spikes():
            job = server.clients(1, "INCR visits", "--rare", "KEYS *absent*", migrate,
                                 pause=0.005).job
            job.until(lambda: all(job.stdout.count(f" {rare}\n") >= 3 for rare in (0, 1)), "spikes")
        walk(counting_guest, server, "LATENCY SPIKES", after_first=spikes)


@pytest.mark.thorough
def test_leak(counting_guest):
    """The client fills a queue that nothing reads."""
    with real_servers.Redis(counting_guest) as server:
        server.clients(1, f"RPUSH jobs {'x' * 4000}", "SET greeting hello",
                       pause=0.02).await_rounds(10)
        walk(counting_guest, server, "A LEAK")
