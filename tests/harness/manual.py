# SPDX-License-Identifier: GPL-2.0-only
"""Read the man pages."""

import re

from deps.cache import CHECKOUT

MANUAL = CHECKOUT / "user/man"
ESCAPES = {"-": "-", "e": "\\", "&": "", "(aq": "'", "(+-": "±"}


def plain(name):
    """A page's source, without changes of font and with the characters that escapes stand for."""
    return re.sub(r"\\(f[BIRP]|\(..|.)", lambda escape: ESCAPES.get(escape[1], ""),
                  (MANUAL / name).read_text())


def examples(name):
    """For each section that has any: the commands after a `$ `, each with its output."""
    found = {}
    for section in plain(name).split("\n.SH ")[1:]:
        shown = "".join(re.findall(r"^\.EX\n(.*?)^\.EE$", section, re.M | re.S))
        if steps := re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", shown, re.M):
            found[section.split("\n")[0]] = steps
    return found
