# SPDX-License-Identifier: GPL-2.0-only
"""After all that a guest has been through, the module must leave without a trace."""

import pytest

KMEMLEAK = "/sys/kernel/debug/kmemleak"


@pytest.mark.last
def test_module_unloads_cleanly(guest):
    guest.run("rmmod", "kcollect")
    guest.run("test", "!", "-e", "/dev/kcollect")
    if guest.name == "debug":
        # An object counts as leaked once it is five seconds old and two scans have missed it.
        guest.sh(f"echo scan >{KMEMLEAK}; sleep 6; echo scan >{KMEMLEAK}")
        assert guest.read(KMEMLEAK) == ""
