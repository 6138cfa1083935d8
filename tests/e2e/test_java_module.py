# SPDX-License-Identifier: GPL-2.0-only
"""What the host checks on every JDK through perf, once more with the module.

Of the guests, only those of x86-64 have the later JDKs. Class unloading is not here: under
emulation the collector lags so far that a class can be replaced before it is read, and then
lends its name to the sample (see LIMITS in kcollect-java(7)).
"""

import pytest

from e2e import test_java, test_java_life

pytestmark = pytest.mark.only("6.1")


def test_virtual_threads(guest):
    test_java.test_virtual_threads_lead_on_to_their_carriers(guest, 21)


def test_stripped_libjvm(guest):
    test_java_life.test_stripped_libjvm(guest)


def test_zgc_with_compact_headers(guest):
    test_java.test_awkward_code_has_the_right_callers(
        guest, 25, "-XX:+UseZGC -XX:+UseCompactObjectHeaders")


def test_jvm_precise(guest):
    test_java_life.test_jvm_precise_sets_the_flag_and_restores_it(guest, 8, 1)
