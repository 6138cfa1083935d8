# SPDX-License-Identifier: GPL-2.0-only
"""What the host checks on every JDK through perf, once more with the module.

Of the guests, only those of x86-64 have the later JDKs.
"""

import pytest

from e2e import test_java, test_java_life

pytestmark = pytest.mark.only("6.1")


def test_class_unloading(guest):
    test_java.test_names_stay_right_while_classes_and_code_are_unloaded(guest, 17, "")


@pytest.mark.thorough
def test_stripped_libjvm(guest):
    test_java_life.test_stripped_libjvm(guest)


@pytest.mark.thorough
@pytest.mark.parametrize("release, flags", [
    (17, ""),
    (25, "-XX:+UseZGC -XX:+UseCompactObjectHeaders"),
    (11, "-XX:+UseParallelGC -XX:-UseCompressedOops"),
    (21, "-XX:+UseSerialGC -XX:-UseCompressedClassPointers -XX:+PreserveFramePointer"),
    (17, "-XX:+UseShenandoahGC"),
    (27, "-XX:+UseG1GC"),
])
def test_collectors_and_layouts(guest, release, flags):
    test_java.test_awkward_code_has_the_right_callers(guest, release, flags)


@pytest.mark.thorough
def test_jvm_precise(guest):
    test_java_life.test_jvm_precise_sets_the_flag_and_restores_it(guest, 8, 1)
