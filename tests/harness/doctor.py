# SPDX-License-Identifier: GPL-2.0-only
"""Read the findings of `kcollect doctor --json`."""

import json
from types import SimpleNamespace


def findings(job):
    """By their ids. The exit status must agree with them."""
    assert job.status in (0, 1) and not job.stderr, job
    answer = json.loads(job.stdout)
    assert answer["version"] == 1
    assert job.status == any(found["verdict"] == "problem" for found in answer["findings"])
    return {found["id"]: SimpleNamespace(**{"command": None} | found)
            for found in answer["findings"]}


def troubles(found):
    return {name for name, finding in found.items() if finding.verdict in ("warning", "problem")}


def as_root(command):
    """A command of the doctor's or the README's, for where we are root and there is no sudo."""
    return command.replace("sudo ", "")
