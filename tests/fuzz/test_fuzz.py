# SPDX-License-Identifier: GPL-2.0-only
"""Run each NAME_fuzz.c: briefly and from a fixed seed, or for KC_FUZZ_MINUTES (`make fuzz`).

Files in seeds/NAME/ start its corpus. An input that fails is left in build/fuzz/.
"""

import os
from pathlib import Path

import pytest

from harness.lab import built

HERE = Path(__file__).parent
MINUTES = float(os.environ.get("KC_FUZZ_MINUTES", 0))


@pytest.mark.parametrize("name", sorted(p.name[:-len("_fuzz.c")] for p in HERE.glob("*_fuzz.c")))
def test_fuzz(name, host):
    program = built(f"build/fuzz/{name}")
    length = [f"-max_total_time={MINUTES * 60:.0f}"] if MINUTES else ["-seed=1", "-runs=20000"]
    job = host.run(program, *length, "-timeout=60", f"-artifact_prefix={program}-", host.work,
                   *HERE.glob(f"seeds/{name}"), timeout=MINUTES * 60 + 600)
    assert "DONE" in job.stderr, job
