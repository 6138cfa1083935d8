# SPDX-License-Identifier: GPL-2.0-only
"""The collector's resident memory on ActiveMQ, with no timeline, natively"""

import time

from bench.native import Metered, Native, status_field
from demo.subjects import activemq

NEEDS_GUEST = False
HZ = 999
MINUTES = (1, 2, 5, 10)


def run(host):
    yield "minutes", "samples", "MB of its own", "MB with rings and mapped files"
    lab = Native(host.machine)
    metered = Metered(lab, [activemq(lab).pid], HZ)
    start = time.monotonic()
    for minutes in MINUTES:
        time.sleep(start + 60 * minutes - time.monotonic())
        sizes = (status_field(f"/proc/{metered.pid}/status", name) for name in ("RssAnon", "VmRSS"))
        yield (f"{minutes}", f"{metered.reach(1)[0]:,}",
               *(f"{kib * 1024 / 1e6:.1f}" for kib in sizes))
    metered.finish()
