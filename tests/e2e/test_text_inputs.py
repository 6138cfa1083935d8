# SPDX-License-Identifier: GPL-2.0-only
"""The text of bpftrace and bcc, differential text, and the formats that are only named."""

import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile

import pytest

from harness.jfr_print import quality

BPFTRACE = """Attaching 2 probes...
^C

@[
    vfs_read+142
    do_syscall_64+91
    entry_SYSCALL_64_after_hwframe+118
, 
    read+18
    db::Log::append(std::string const&) const+52
    0x55d0c0de
, db]: 7
@[, 
    main+9
, db]: 4
@[
    too_deep+1
, , kworker/0:1]: 2
@[, , idle]: 1

@start[4711]: 99887766554433
"""  # noqa: W291
BCC = """Sampling at 50 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.
^C
    vfs_read
    entry_SYSCALL_64_after_hwframe
    read
    main
    -                my db (25036)
        4

    [unknown]
    [Missed User Stack]
    -                cp (9036)
        1

"""
DIFFERENCE = "main;old 30 0\nmain;new 0 50\nmain;same 10 10\n"
SYSCALL = "entry_SYSCALL_64_after_hwframe_[k]"

# Each layout follows the code that prints it.
READ_AS = {
    "bpftrace": (BPFTRACE, f"db;[unknown]+0x55d0c0de;db::Log::append;read;{SYSCALL};"
                 "do_syscall_64_[k];vfs_read_[k] 7\ndb;main 4\nidle 1\n"
                 "kworker/0:1;too_deep_[k] 2\n"),
    "bpftrace-user-first": ("@x[db,\n  read+1\n,\n  asm_exc_page_fault+2\n]: 3\n",
                            "db;read;asm_exc_page_fault_[k] 3\n"),
    "bpftrace-perf": ("@[\n\tffffffffb4019501 do_mmap+1\n,\n\t7f220f1fd2c0 mmap+0 (/lib/libc.so.6)"
                      "\n\t4005d6 0x4005d6 ([unknown])\n]: 3\n",
                      "[unknown]+0x4005d6;mmap;do_mmap_[k] 3\n"),
    "bpftrace-source": ("@[\n  [inlined] add@/src/a.c:3\n  operator+(A, A)+12@/src/a.c:9\n]: 3\n",
                        "operator+:9;add:3_[i] 3\n"),
    "profile": (BCC, "[cp tid=0];[broken];[unknown] 1\n"
                f"[my db tid=0];main;read;{SYSCALL};vfs_read_[k] 4\n"),
    "profile-modules": ("    0xffffffff8a2f10d1 vfs_read+0x91 [kernel]\n"
                        "    0x00007f0c00001000 [unknown] [libz.so.1]\n"
                        "    0x0000000000401000 main.(*T).run+0x1c [app]\n        5\n",
                        "main.(*T).run;[libz.so.1];vfs_read_[k] 5\n"),
    "profile-python-bytes": ("    b'deep'\n    --\n    b'main'\n        5\n", "main;deep_[k] 5\n"),
    "offcputime": ("Tracing off-CPU time (us) of all threads by kernel stack for 5 secs.\n\n"
                   "    #0  0xffffffff8a2f10d1 schedule+0x5d\n    kthread\n"
                   "    -                kswapd0 (88)\n        1200\n",
                   "[kswapd0 tid=88];kthread_[k];schedule_[k] 1200\n"),
    "stackcount": ('Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.\n\n'
                   "  submit_bio\n  ret_from_fork\n    jbd2/sda1-8 [301]\n    2\n\nDetaching...\n",
                   "[jbd2/sda1-8 tid=0];ret_from_fork_[k];submit_bio_[k] 2\n"),
    "offwaketime": ("    waker:           db 7\n    write\n    do_syscall_64\n    try_to_wake_up\n"
                    "    --               --\n    schedule\n    do_syscall_64\n    read\n"
                    "    target:          cat 9\n        30\n",
                    "[target: cat 9];read;do_syscall_64_[k];schedule_[k];--;try_to_wake_up_[k];"
                    "do_syscall_64_[k];write;[waker: db 7] 30\n"),
    "bcc-folded": ("Sampling at 49 Hertz of all threads by user stack\ndd;main 4\n", "dd;main 4\n"),
    "difference": (DIFFERENCE, "main;new 50\nmain;same 10\n"),
    "names-with-numbers": ("a;worker 12 3\na;b 4\n", "a;b 4\na;worker_12 3\n"),
    "names-like-other-formats": ("{main};@f[0] 3\n<module>;ustar 4\n",
                                 "<module>;ustar 4\n{main};@f[0] 3\n"),
}


def write(host, content):
    (host.work / "input").write_bytes(content if isinstance(content, bytes) else content.encode())
    return "input"


def as_text(host, content, *options):
    return host.kcollect("convert", write(host, content), "-o", "-", "--format", "collapsed",
                         "--threads", "--lines", *options)


@pytest.mark.parametrize("kind", READ_AS)
def test_layouts(host, kind):
    assert as_text(host, READ_AS[kind][0]).stdout == READ_AS[kind][1]


@pytest.mark.parametrize("kind", ["bpftrace", "profile", "difference"])
def test_as_people_save_them(host, kind):
    text, expected = READ_AS[kind]
    for content in (text.replace("\n", "\r\n").encode("utf-16"), text.replace("\n", " \n\n"),
                    text.replace("    ", "\t").rstrip().encode("utf-8-sig")):
        assert as_text(host, content).stdout == expected


def events(host, content):
    return [(event["event"], event["samples"], event["weight"], event["unit"])
            for event in quality(host, write(host, content))["events"]]


def test_the_banner_of_bcc_says_what_is_counted(host):
    assert events(host, BCC) == [("cpu", 5, 100_000_000, "nanoseconds")]
    assert events(host, READ_AS["offcputime"][0]) == [("offcpu", None, 1_200_000, "nanoseconds")]


def test_each_map_with_stacks_is_an_event(host):
    assert events(host, BPFTRACE + "@bytes[\n  f+1\n]: 5000000\n") == [
        ("samples", 14, 14, "count"), ("bytes", None, 5_000_000, "count")]


@pytest.mark.parametrize("text, skipped", [
    ("@[\n f+1\n]: 3\n@[\n g+1\n@[\n h+1\n]:\n[0, 1) 5 |@@|\n@[\n i", ["4", "6", "10"]),
    ("    f\n        3\n\n    g\n    h\n", ["4"]),
    ("f 1 3\n" + "f 1 0\n" * 3 + "g 5", ["5"]),
], ids=["bpftrace", "bcc", "difference"])
def test_what_is_cut_short_is_named(host, text, skipped):
    job = as_text(host, text)
    assert (job.stdout, re.findall(r"skipped line (\d+)", job.stderr)) == ("f 3\n", skipped)


def test_differential_text_is_a_diff(host):
    assert events(host, DIFFERENCE) == [("after", 60, 60, "count"), ("before", 40, 40, "count")]
    (host.work / "before").write_text(as_text(host, DIFFERENCE, "-e", "before").stdout)
    (host.work / "after").write_text(READ_AS["difference"][1])
    one, two = (json.loads(host.kcollect("diff", *files, "--json").stdout)
                for files in (["input"], ["before", "after"]))
    assert one["self"] == two["self"] and one["self"][0]["share"]["significant"]

    # Scaled counts are no numbers of samples, so they prove no change.
    host.kcollect("diff", "before", "after", "-o", "scaled.folded")
    scaled = json.loads(host.kcollect("diff", "scaled.folded", "--json").stdout)["self"][0]["share"]
    assert (scaled["change"], scaled["noise"]) == (one["self"][0]["share"]["change"], None)


STACKS = b"main;f 2\nmain;g 1\n"


def archived(kind):
    out = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(out, "w") as archive:
            archive.writestr("stacks", STACKS)
    else:
        with tarfile.open(fileobj=out, mode="w:gz") as archive:
            member = tarfile.TarInfo("stacks")
            member.size = len(STACKS)
            archive.addfile(member, io.BytesIO(STACKS))
    return out.getvalue()


CONVERTED = {
    "zip": archived("zip"), "tar": archived("tar"), "xz": lzma.compress(STACKS),
    "bzip2": bz2.compress(STACKS), "gzip": gzip.compress(gzip.compress(STACKS)),
    # One block, which is stored as it is.
    "zstd": b"\x28\xb5\x2f\xfd\x20" + bytes([len(STACKS), len(STACKS) << 3 | 1, 0, 0]) + STACKS,
    "speedscope": json.dumps({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": name} for name in ("main", "f", "g")]},
        "profiles": [{"type": "sampled", "samples": [[0, 1], [0, 2]], "weights": [2, 1]}]},
        indent=2),
    "V8": json.dumps({"nodes": [
        {"id": 1, "callFrame": {"functionName": "main"}, "children": [2, 3]},
        {"id": 2, "callFrame": {"functionName": "f"}},
        {"id": 3, "callFrame": {"functionName": "g"}}], "samples": [2, 3, 2]}),
}


@pytest.mark.parametrize("kind", CONVERTED)
def test_the_command_in_a_refusal_converts_the_file(host, kind):
    said = host.kcollect("report", write(host, CONVERTED[kind]), status=1).stderr
    command = re.fullmatch(rf"kcollect: input is an? {kind} .*run: (.*) \| kcollect report -\n",
                           said)[1]
    assert host.sh(f"{command.replace('FILE', 'input')} | {host.collector} convert - -o - "
                   "--format folded").stdout.encode() == STACKS


NAMED = {
    "heap dump.*Eclipse MAT": b"JAVA PROFILE 1.0.2\0\0\0\0\x08",
    "callgrind.*callgrind_annotate": "version: 1\ncreator: callgrind-3.19.0\nfn=main\n16 20\n",
    "Firefox.*profiler.firefox.com": '{"meta":{"version":24},"threads":[{"stackTable":1}]}',
    "Chrome trace.*stackcollapse-chrome": '[\n {"name": "f", "ph": "X"}]'.encode("utf-16"),
    "async-profiler.*jfrconv": "<!DOCTYPE html>\n<a href='x/async-profiler'>",
    "picture.*recording that": '\ufeff<svg width="1200">\n</svg>',
    "thread dump.*stackcollapse-jstack": "4711:\nFull thread dump OpenJDK\n",
    "jfr print.*file itself": "jdk.ExecutionSample {\n  startTime = 11:27\n  id = 5\n}\n",
    "bpftrace.*count by stack": "@[bash]: 3\n",
}


@pytest.mark.parametrize("said", NAMED)
def test_other_formats_are_named(host, said):
    assert re.search(said, host.kcollect("report", write(host, NAMED[said]), status=1).stderr)


def test_our_own_page_is_not_taken_for_another_tools(host):
    host.kcollect("convert", write(host, STACKS), "-o", "out.html")
    assert "give the recording" in host.kcollect("report", "out.html", status=1).stderr
