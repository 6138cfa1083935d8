# SPDX-License-Identifier: GPL-2.0-only
"""Write the perf.data files that no perf on this machine can: of other kernels and machines."""

import struct

IP, TID, TIME, READ, CALLCHAIN, PERIOD, IDENTIFIER = 1, 2, 4, 16, 32, 256, 1 << 16
KERNEL, USER, GUEST_KERNEL = 1, 2, 4
IN_KERNEL, IN_USER, IN_GUEST_KERNEL, DEFERRED = (2**64 - n for n in (128, 512, 2176, 640))
SAMPLE_ID_ALL = 1 << 18
PERIOD_NS = 10**6


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def counted(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class PerfData:
    """Has the layout of perf's output to a pipe. An event's id is its position plus 1."""

    def __init__(self, events=("cpu-clock",), arch="x86_64", release="1.0-elsewhere"):
        self.parts = [b"PERFILE2", struct.pack("<Q", 16)]
        for number, name in enumerate(events, 1):
            attr = struct.pack("<IIQQQQQ80x", 4, 128, number, PERIOD_NS,
                               IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN, 0, SAMPLE_ID_ALL)
            self.add(64, attr + struct.pack("<Q", number))
            self.add(78, struct.pack("<QQ", 2, number) + padded(name))
        self.add(80, struct.pack("<Q", 4) + counted(release))
        self.add(80, struct.pack("<Q", 6) + counted(arch))

    def add(self, kind, body=b"", misc=0):
        self.parts.append(record(kind, body, misc))
        return self

    def side_band(self, kind, body, misc=0, time=0):
        return self.add(kind, body + struct.pack("<8xQQ", time, 0), misc)

    def build_id(self, path, digits, misc=USER):
        return self.add(67, struct.pack("<i24s", -1, bytes.fromhex(digits)) + padded(path), misc)

    def kernel_code(self, path, start, size):
        return self.side_band(1, struct.pack("<iIQQQ", -1, 0, start, size, start) + padded(path),
                              KERNEL)

    def program(self, name, start, size, time):
        return self.side_band(17, struct.pack("<QIHH", start, size, 1, 0) + padded(name), 0, time)

    def mapping(self, pid, path, start, size, offset=0, inode=1, time=0):
        return self.side_band(10, struct.pack("<IIQQQ8xQ16x", pid, pid, start, size, offset, inode)
                              + padded(path), USER, time)

    def name(self, pid, tid, name, time=0):
        return self.side_band(3, struct.pack("<II", pid, tid) + padded(name), 0, time)

    def task(self, kind, pid, tid, parent, time):
        return self.side_band({"fork": 7, "exit": 4}[kind],
                              struct.pack("<IIIIQ", pid, parent, tid, parent, time), 0, time)

    def sample(self, *chain, pid=7, tid=None, time=1000, event=1, misc=None):
        """The chain has its contexts, such as IN_USER, and is innermost first."""
        return self.add(9, struct.pack(f"<QQIIQQQ{len(chain)}Q", event, chain[1], pid, tid or pid,
                                       time, PERIOD_NS, len(chain), *chain),
                        misc or (KERNEL if chain[0] == IN_KERNEL else USER))

    def end_round(self):
        return self.add(68)

    def __bytes__(self):
        return b"".join(self.parts)
