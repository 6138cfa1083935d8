# SPDX-License-Identifier: GPL-2.0-only
"""The headers of the records in a file of --save-raw."""

import struct
from collections import namedtuple

MAGIC_BYTES, SAMPLE = 16, 1
Header = namedtuple("Header", "size kind flags time")


def sample_headers(path):
    raw, at = path.read_bytes(), MAGIC_BYTES
    while at < len(raw):
        header = Header(*struct.unpack_from("=IHHQ", raw, at))
        if header.kind == SAMPLE:
            yield header
        at += header.size
