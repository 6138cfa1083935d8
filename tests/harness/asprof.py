# SPDX-License-Identifier: GPL-2.0-only
"""Write JFR as async-profiler does, which no distribution packages.

Like it, this puts the metadata first and the pools last, pads the sizes of records, counts ticks of
the CPU, has its settings in the first chunk only, and gives a native frame its library as a class.
"""

import struct

EPOCH = 1_700_000_000 * 10**9
TICKS_PER_SECOND = 2_500_000_000
START_TICKS = 2**57  # This takes all nine bytes of a number.
FRAME_TYPES = ("Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel", "C1 compiled")
SUFFIXES = {"_[0]": 0, "_[j]": 1, "_[i]": 2, "_[k]": 5, "_[1]": 6}
STATES = ("STATE_DEFAULT", "STATE_RUNNABLE", "STATE_SLEEPING")
DEFAULT, RUNNABLE, SLEEPING = range(3)

# A field is NAME:TYPE, where * marks a key in a pool, [] an array and @ an annotation.
START, SPAN = "startTime:long@Timestamp", "duration:long@Timespan"
SAMPLED = f"{START} sampledThread:Thread* stackTrace:StackTrace* state:ThreadState*"
TRACED = "eventThread:Thread* stackTrace:StackTrace*"
OBJECT = f"{START} {TRACED} objectClass:Class* allocationSize:long"
TYPES = {
    "boolean": "", "int": "", "long": "", "float": "", "java.lang.String": "",
    "jdk.jfr.Timestamp": "value:String", "jdk.jfr.Timespan": "value:String",
    "java.lang.Thread": "osName:String osThreadId:long javaName:String javaThreadId:long",
    "java.lang.Class": "classLoader:ClassLoader* name:Symbol* package:Package* modifiers:int",
    "jdk.types.ClassLoader": "type:Class* name:Symbol*",
    "jdk.types.Package": "name:Symbol*",
    "jdk.types.Symbol": "string:String",
    "jdk.types.FrameType": "description:String",
    "jdk.types.ThreadState": "name:String",
    "jdk.types.Method": "type:Class* name:Symbol* descriptor:Symbol* modifiers:int hidden:boolean",
    "jdk.types.StackFrame": "method:Method* lineNumber:int bytecodeIndex:int type:FrameType*",
    "jdk.types.StackTrace": "truncated:boolean frames:StackFrame[]",
    "jdk.ActiveSetting": f"{START} id:long name:String value:String",
    "jdk.ExecutionSample": SAMPLED,
    "profiler.WallClockSample": f"{SAMPLED} samples:int timeSpan:long@Timespan",
    "jdk.ObjectAllocationInNewTLAB": f"{OBJECT} tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": OBJECT,
    "profiler.LiveObject": f"{OBJECT} allocationTime:long@Timestamp",
    "jdk.JavaMonitorEnter":
        f"{START} {SPAN} {TRACED} monitorClass:Class* previousOwner:Thread* address:long",
    "jdk.ThreadPark":
        f"{START} {SPAN} {TRACED} parkedClass:Class* timeout:long until:long address:long",
    "profiler.NativeLock": f"{START} {SPAN} {TRACED} address:long",
    "profiler.Malloc": f"{START} {TRACED} address:long size:long",
}
IDS = {name.split(".")[-1]: number for number, name in enumerate(TYPES, 4)}


def encode(*values):
    out = bytearray()
    for value in values:
        if isinstance(value, bytes):
            out += value
        elif isinstance(value, str):
            out += encode(3, len(value.encode()), value.encode())
        else:
            for _ in range(8):
                if value < 0x80:
                    break
                out.append(value & 0x7f | 0x80)
                value >>= 7
            out.append(value)
    return bytes(out)


def record(*values):
    body = encode(*values)
    size = len(body) + 5
    return bytes(size >> 7 * i & 0x7f | 0x80 * (i < 4) for i in range(5)) + body


def metadata():
    strings = {}

    def element(tag, attributes, *children):
        pairs = [str(text) for pair in attributes.items() if pair[1] for text in pair]
        tag, *pairs = (strings.setdefault(text, len(strings)) for text in (tag, *pairs))
        return encode(tag, len(pairs) // 2, *pairs, len(children), *children)

    def field(text):
        text, _, note = text.partition("@")
        name, kind = text.split(":")
        notes = [element("annotation", {"class": IDS[note], "value": "TICKS"})] if note else []
        return element("field", {"name": name, "class": IDS[kind.rstrip("*[]")],
                                 "constantPool": "*" in kind and "true",
                                 "dimension": "[" in kind and 1}, *notes)

    def declare(name, fields):
        short = name.split(".")[-1]
        parent = ("jdk.jfr.Event" if fields.startswith(START) else
                  name.startswith("jdk.jfr.") and "java.lang.annotation.Annotation")
        simple = short in ("Symbol", "FrameType", "ThreadState") and "true"
        return element("class", {"name": name, "id": IDS[short], "superType": parent,
                                 "simpleType": simple}, *map(field, fields.split()))

    tree = element("root", {}, element("metadata", {}, *(declare(*row) for row in TYPES.items())),
                   element("region", {"locale": "en_US", "gmtOffset": "0"}))
    return record(0, START_TICKS, 0, 0x7fffffff, len(strings), *strings, tree)


def ticks(seconds):
    return round(seconds * TICKS_PER_SECOND)


class Chunk:
    """Lasts ten seconds. A frame is [LIBRARY!]NAME or CLASS.METHOD[:LINE], and a suffix."""

    def __init__(self, number=0, **settings):
        self.number, self.events = number, []
        self.pools = {"FrameType": {encode(name): key for key, name in enumerate(FRAME_TYPES)},
                      "ThreadState": {encode(name): key for key, name in enumerate(STATES)}}
        for name, value in {"version": "4.5", **settings}.items() if settings else ():
            self.events.append(record(IDS["ActiveSetting"], START_TICKS, IDS["ExecutionSample"],
                                      name, str(value)))

    def constant(self, pool, *values):
        """`jfr print` takes a key of the last chunk for the same constant, so those differ."""
        rows = self.pools.setdefault(pool, {})
        return rows.setdefault(encode(*values), len(rows) + 1 + (self.number << 24))

    def java_class(self, name):
        return self.constant("Class", 0, self.constant("Symbol", name), 0, 0)

    def frame(self, text):
        kind = SUFFIXES.get(text[-4:], 3)
        text, line = text[:-4] if kind != 3 else text, 0
        if kind in (3, 5):
            holder, _, name = text.rpartition("!")
            descriptor = "()L;" if kind == 3 else "(Lk;)L;"
        else:
            text, _, line = text.partition(":")
            holder, _, name = text.rpartition(".")
            descriptor = "()V"
        method = self.constant("Method", self.java_class(holder), self.constant("Symbol", name),
                               self.constant("Symbol", descriptor), 0, 0)
        return encode(method, int(line or 0), 0, kind)

    def add(self, event, second, stack, *rest, thread=("main", 101), lasts=None, count=1):
        frames = [self.frame(text) for text in reversed(stack.split(";"))]
        rest = [self.java_class(value) if isinstance(value, str) else value for value in rest]
        self.events += [record(IDS[event], START_TICKS + ticks(10 * self.number + second),
                               *([ticks(lasts)] if lasts else []),
                               self.constant("Thread", *thread, b"\0", 0),
                               self.constant("StackTrace", 0, len(frames), *frames), *rest)] * count
        return self

    def to_bytes(self, finished=True):
        """If the JVM was killed, there are no pools, and the header has a size of 1 GiB."""
        body = metadata() + b"".join(self.events)
        pools = record(1, START_TICKS, 0, 0, 1, len(self.pools), *(
            encode(IDS[name], len(rows), *(encode(key, row) for row, key in rows.items()))
            for name, rows in self.pools.items()))
        places = (68 + len(body) + len(pools), 68 + len(body), 68) if finished else (2**30, 0, 0)
        return struct.pack(">4sHH7QI", b"FLR", 2, 0, *places, EPOCH + self.number * 10**10,
                           10**10 * finished, START_TICKS + ticks(10 * self.number),
                           TICKS_PER_SECOND, 1) + body + pools * finished


RUN = "java/lang/Thread.run:833_[0];app/Net$$Lambda$7.0x800c01234.run_[i];app/Net.poll:10_[j]"
WORKER = ("net-1", 102)


def server():
    """Two chunks with every event, of `-e cpu -i 2ms --wall 20ms --alloc --lock` and more."""
    first, second = Chunk(event="cpu", interval=2_000_000, wall=20_000_000), Chunk(1)
    for chunk in first, second:
        chunk.add("ExecutionSample", 1, f"{RUN};libc.so.6!write;vfs_write_[k]", DEFAULT, count=3)
        chunk.add("ExecutionSample", 2, f"{RUN};itable stub", DEFAULT, thread=WORKER)
        chunk.add("WallClockSample", 3, f"{RUN};libc.so.6!poll", SLEEPING, 100, ticks(1.98))
        chunk.add("WallClockSample", 6, RUN, RUNNABLE, 1, 0)
    first.add("ObjectAllocationInNewTLAB", 4, RUN, "[[J", 32, 524288)
    first.add("ObjectAllocationOutsideTLAB", 4, RUN, "[Lapp/Row;", 1 << 20, thread=WORKER)
    first.add("LiveObject", 4, RUN, "app/Row", 24, START_TICKS)
    second.add("JavaMonitorEnter", 5, RUN, "app/Log", 0, 0x7f00, lasts=0.25)
    second.add("ThreadPark", 6, RUN, "java/util/concurrent/locks/ReentrantLock$NonfairSync", 0,
               2**63, 0x7f40, lasts=0.5, thread=WORKER)
    second.add("NativeLock", 7, f"{RUN};libc.so.6!pthread_mutex_lock", 0x7f80, lasts=0.125)
    second.add("Malloc", 8, f"{RUN};libc.so.6!malloc", 0x5000, 4096)
    return first, second
