# SPDX-License-Identifier: GPL-2.0-only
"""Write recordings by user/format/README.md alone, so that tests know every answer."""

import struct
import zlib

(STRINGS, BINARIES, FUNCTIONS, FRAMES, THREADS, STACKS, ATTRIBUTES, NOTES, EVENTS, SAMPLE_KEYS,
 META, LOSSES, SAMPLES, TOTALS) = range(1, 15)
DATA = 1
HEADER_BYTES = 48
STARTS_CHUNK, ENDS_RECORDING = 1, 2
# The column of a section that holds differences.
STARRED = {FUNCTIONS: 0, FRAMES: 1, STACKS: 1, SAMPLE_KEYS: 2, SAMPLES: 1}
KINDS = {"_[k]": 1, "_[j]": 2, "_[1]": 3, "_[0]": 4, "_[i]": 5}
MARKER = 8
SECOND = 10**9
PERIOD = 10**7
EPOCH, CLOCK = 1_700_000_000 * SECOND, 5000 * SECOND
PID = 100


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def zigzag(difference):
    return 2 * difference if difference >= 0 else -2 * difference - 1


def counted(body):
    return varint(len(body)) + body


def section(number, rows):
    cells = list(zip(*rows))
    if number in STARRED:
        values = cells[STARRED[number]]
        cells[STARRED[number]] = [zigzag(b - a) for a, b in zip((0, *values), values)]
    columns = [b"".join(cell if isinstance(cell, bytes) else varint(cell) for cell in column)
               for column in cells]
    return varint(number) + counted(varint(len(rows)) + b"".join(map(counted, columns)))


def part(sections, flags=STARTS_CHUNK | ENDS_RECORDING, number=0, samples_before=0, kind=DATA,
         version=(1, 0)):
    body = zlib.compress(sections)
    header = b"\x89KCR\r\n\x1a\n" + struct.pack(
        "<HHIIIQIII", *version, kind, flags, number, samples_before, len(body), len(sections),
        zlib.crc32(body))
    return header + struct.pack("<I", zlib.crc32(header)) + body


def bodies(data):
    """The sections of all the parts of a recording, without compression."""
    plain = b""
    while data:
        unpacker = zlib.decompressobj()
        plain += unpacker.decompress(data[HEADER_BYTES:])
        data = unpacker.unused_data
    return plain


class Recording:
    """Has the events cpu, at 100 Hz, and wall. A frame is [BINARY!]NAME[:LINE][SUFFIX]."""

    def __init__(self, command="kcollect --pid 100", target="server", lost=3, lost_weight=None):
        self.command, self.target = command, target
        self.losses = [(0, lost, lost_weight or lost * PERIOD)]
        self.tables = {number: {} for number in range(STRINGS, SAMPLE_KEYS + 1)}
        self.samples = []
        self.event("cpu")

    def row(self, table, *cells):
        rows = self.tables[table]
        return rows.setdefault(cells, len(rows) + (table < EVENTS))

    def string(self, text):
        return self.row(STRINGS, len(text.encode()), text.encode()) if text else 0

    def event(self, name):
        return self.row(EVENTS, self.string(name), 1, int(name != "cpu"), PERIOD)

    def frame(self, text):
        kind = KINDS.get(text[-4:], 0)
        path, _, text = (text[:-4] if kind else text).rpartition("!")
        name, _, line = text.rpartition(":") if text.split(":")[-1].isdigit() else (text, "", 0)
        file = name.split(".")[-2] + ".java" if "." in name else ""
        binary = self.row(BINARIES, self.string(path), self.string("c0ffee")) if path else 0
        return self.row(FRAMES, MARKER if name[0] == "[" else kind,
                        self.row(FUNCTIONS, self.string(name), self.string(file)), int(line),
                        binary, 0)

    def add(self, count, frames, thread=("main", PID), second=0, event="cpu", **texts):
        stack = 0
        for text in frames.split(";"):
            stack = self.row(STACKS, stack, self.frame(text))
        attributes = 0
        for key, text in texts.items():
            attributes = self.row(ATTRIBUTES, attributes, self.string(key), 1, self.string(text))
        sample_key = self.row(SAMPLE_KEYS, self.event(event),
                              self.row(THREADS, PID, thread[1], self.string(thread[0]),
                                       self.string("server")), stack, attributes)
        self.samples += [(sample_key, CLOCK + second * SECOND + i * 1000) for i in range(count)]

    def sections(self, more_cells=()):
        meta = [*map(self.string, ("example", "6.1.0", self.command, self.target, "module")),
                EPOCH, CLOCK, 4 * SECOND, 0]
        tables = {number: list(rows) for number, rows in self.tables.items()}
        tables[STACKS] = [(number - parent, frame)
                          for number, (parent, frame) in enumerate(tables[STACKS], 1)]
        tables[META], tables[LOSSES] = [meta], self.losses
        tables[SAMPLES] = [(sample_key, time, 0, 0, 1) for sample_key, time in self.samples]
        return b"".join(section(number, [(*row, *more_cells) for row in rows])
                        for number, rows in tables.items() if rows)

    def save(self, path):
        path.write_bytes(part(self.sections()))
        return path


def broker(lost=3):
    """1000 cpu samples of a made-up Java server, and 50 of wall."""
    run = "java.lang.Thread.run:833_[0];app.Net.poll:"
    write = (";sun.nio.ch.IOUtil.write:67_[j];/lib/libc.so.6!write;do_syscall_64_[k];"
             "__x64_sys_write_[k];tcp_sendmsg_[k]")
    first, second = ("net-1", 101), ("net-2", 102)
    recording = Recording(lost=lost)
    recording.add(200, run + "10_[j]" + write, first)
    recording.add(100, run + "20_[j]" + write, second, second=1)
    recording.add(50, run + "10_[j]" + write + ";net_rx_action_[k]", first, context="softirq")
    recording.add(150, run + "30_[j];app.Codec.parse:5_[i];app.Codec.parse:7_[j]", second, second=2)
    recording.add(100, run + "30_[1];app.Codec.parse:7_[0];deflate", second, second=2)
    recording.add(90, "main;app.Log.append:3_[j];app.Codec.parse:7_[j]", second=3)
    recording.add(10, "[truncated];app.Log.append:3_[j];asm_exc_page_fault_[k]", second=3)
    recording.add(180, "start_thread;G1ParTask::work", ("GC Thread#0", 103))
    recording.add(120, "start_thread;CompileBroker::compiler_thread_loop;Compile", ("java", 104))
    recording.add(50, "main;nanosleep", event="wall")
    return recording
