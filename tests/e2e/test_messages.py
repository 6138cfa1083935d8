# SPDX-License-Identifier: GPL-2.0-only
"""Standard error has what changes the reading of a profile, with advice that works here."""

import os
import re

from deps.cache import CHECKOUT


def test_each_ranked_phrase_is_in_some_message():
    table = CHECKOUT / "user/profile/notes.c"
    sources = "".join(path.read_text() for path in (CHECKOUT / "user").rglob("*.c")
                      if path != table)
    phrases = re.findall(r'(?<=")[^"\n]+(?=",\s+KC_NOTE_)|KC_PHRASE_\w+', table.read_text())
    assert len(phrases) > 10
    assert [phrase for phrase in phrases if phrase not in sources] == []


def test_a_format_says_nothing_of_what_changes_no_figure(host):
    job = host.record("-o", "out.collapsed", "-o", "out.pprof", "--", "true").wait()
    assert "wrote out.pprof" in job.stderr and "leaves out" not in job.stderr


def test_the_module_is_advised_only_where_it_can_be_loaded(host):
    takes_modules = os.path.exists("/proc/modules")
    said = host.record("-e", "wall", "--", "true").wait(1).stderr
    assert ("load it, and" in said) == takes_modules
    assert ("cannot load it" in said) != takes_modules
