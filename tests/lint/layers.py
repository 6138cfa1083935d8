# SPDX-License-Identifier: GPL-2.0-only
"""Check that each folder includes only the folders beneath it, and only its own libraries."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself, include/uapi, and the folders before it in its half.
ORDER = {
    "kmod": "compat ring target capture source session control".split(),
    "user": ("base habits record source elf process unwind runtime profile symbolize format "
             "report analysis pipeline daemon broker doctor cli").split(),
}
# These are stricter: profiles must stay readable without the means of recording them.
ONLY = {
    "user/profile": {"base"},
    "user/format": {"base", "profile"},
    "user/report": {"base", "profile"},
}
# Each subfolder of these is a plug-in, which knows nothing of the others.
PLUG_INS = {"user/runtime", "user/format", "user/analysis"}
# The one folder that may use each library.
LIBRARIES = {
    r"netlink/.*": "user/source",
    r"elfutils/.*|libelf\.h|gelf\.h": "user/elf",
}


def included_folder(source: Path, header: str) -> Path | None:
    """The folder of a header, or None if it lies in neither half."""
    for base in (source.parent, Path(source.parts[0]), Path()):
        path = Path(os.path.normpath(base / header))
        if path.is_file() and path.parts[0] in ORDER:
            return path.parent
    return None


def are_other_plug_ins(one: Path, other: Path) -> bool:
    return str(one.parent) in PLUG_INS and one.parent == other.parent and one != other


def allowed_folders(folder: Path) -> set[Path]:
    half = folder.parts[0]
    order = ORDER[half]
    # A file at the top of its half, such as the module's entry point, ties all folders together.
    beneath = order[:order.index(folder.name)] if folder.parent.name else order
    return {folder, *(Path(half, name) for name in ONLY.get(str(folder), beneath))}


def violations(source: Path) -> Iterator[str]:
    folder = Path(*source.parent.parts[:2])
    if folder.parent.name and folder.name not in ORDER[folder.parts[0]]:
        yield f"{source}: {folder} has no place in the order of tests/lint/layers.py"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if not (match := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line)):
            continue
        other = included_folder(source, match[1])
        if other and (Path(*other.parts[:2]) not in allowed_folders(folder) or
                      are_other_plug_ins(source.parent, other)):
            yield f"{source}:{number}: {source.parent} may not include {other}"
        for pattern, owner in LIBRARIES.items():
            if not other and re.fullmatch(pattern, match[1]) and str(folder) != owner:
                yield f"{source}:{number}: only {owner} may include {match[1]}"


if __name__ == "__main__":
    found = [text for name in sys.argv[1:] for text in violations(Path(name))]
    sys.exit("\n".join(found) or 0)
