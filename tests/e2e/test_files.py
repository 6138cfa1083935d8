# SPDX-License-Identifier: GPL-2.0-only
"""Files as they really come and go: odd text, damage, kills, links, pipes and full disks."""

import gzip
import json
import os
import re
import resource
import signal
import time
from pathlib import Path

import pytest

from harness import kcr, summary
from harness.collapsed import Profile

CLEAN = "main;handle request;café 𝔘_[j] 1200\nmain;read;vfs_read_[k] 35\n"
FIXTURE = Path(__file__).with_name("version-1.0.kcr")


def as_text(host, path, *options):
    return host.kcollect("convert", path, "-o", "-", "--format", "collapsed", *options)


def quality(host, path):
    return json.loads(host.kcollect("report", path, "--view", "quality", "--json").stdout)


def write(host, content):
    (host.work / "input").write_bytes(content)
    return "input"


SAVED_AS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "mixed-line-ends": CLEAN.replace("\n", "\r", 1).encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "joined-gzip": b"".join(gzip.compress(line.encode()) for line in CLEAN.splitlines(True)),
    "comments": f"# total 1235\n#taken twice\n// by perf 6\n\n{CLEAN}  \n".encode(),
    "tabs": re.sub(r" (\d+)\n", r"\t\1 \n  ", CLEAN).encode(),
    "decimals": CLEAN.replace("\n", ".00\n").encode(),
    "no-last-newline": CLEAN.rstrip().encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_as_people_save_it(host, form):
    job = as_text(host, write(host, SAVED_AS[form]))
    assert job.stdout == CLEAN
    assert len(job.stderr.splitlines()) == 1, job


def test_skipped_lines_are_named(host):
    job = as_text(host, write(host, f"a title\n{CLEAN}x 1,200\ny -3\n".encode()))
    assert job.stdout == CLEAN
    assert re.findall(r"skipped line (\d+) of input", job.stderr) == ["1", "4", "5"]


REFUSED = {
    "empty": (b"", "is empty"),
    "prose": (b"Dear reader,\nthis is no profile.\n", "is not a profile"),
    "program": (b"\x7fELF" + bytes(100), "is not a profile"),
    "jfr": (b"FLR\0" + bytes(64), "is a JFR file of version 0.0"),
    "cut-gzip": (gzip.compress(CLEAN.encode())[:-9], "damaged or incomplete gzip"),
    "overflow": (b"a 9223372036854775807\n" * 3, "add up to more than"),
    "newer": (kcr.part(b"", version=(2, 0)), "version 2.0"),
    "no-chunk": (kcr.part(b"")[:30], "damaged recording"),
    "bad-reference": (kcr.part(kcr.section(kcr.STACKS, [(1, 9)])), "damaged recording"),
    "pprof": (b"\x0a\x02\x08\x09\x32\x00", "missing string"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_refusals(host, kind):
    content, said = REFUSED[kind]
    (host.work / "kept.kcr").write_text("precious")
    job = host.kcollect("convert", write(host, content), "-o", "kept.kcr", status=1)
    assert re.fullmatch(rf"kcollect: .*{said}.*; .+\n", job.stderr)
    assert (host.work / "kept.kcr").read_text() == "precious"


def test_an_oversized_file_is_refused_unread(host):
    host.run("truncate", "-s", "1T", "huge")
    assert "limit of 1 GiB" in host.kcollect("report", "huge", status=1).stderr


def test_the_first_releases_recording_still_opens(host):
    """The fixture is kcr.broker() as version 1.0 appended it, in two chunks. Never make it anew."""
    figures = quality(host, FIXTURE)
    assert [figures[key] for key in ("samples", "truncated", "lost", "notes")] == [1050, 10, 3, []]
    assert as_text(host, FIXTURE, "--threads", "--lines", "--from", "3s").stdout == (
        "[main tid=100];[truncated];app.Log.append:3_[j];asm_exc_page_fault_[k] 10\n"
        "[main tid=100];main;app.Log.append:3_[j];app.Codec.parse:7_[j] 90\n")
    assert as_text(host, FIXTURE, "-e", "wall").stdout == "main;nanosleep 500000\n"
    assert Profile.parse(as_text(host, FIXTURE, "--where", "context=softirq").stdout).total == 50


def test_what_a_later_release_adds_is_skipped(host):
    sections = kcr.section(99, [(1, 2)]) + kcr.broker().sections(more_cells=range(20))
    later = (kcr.part(b"anything", kcr.STARTS_CHUNK, kind=42, version=(1, 7)) +
             kcr.part(sections, kcr.ENDS_RECORDING | 64, number=1, version=(1, 7)))
    job = as_text(host, write(host, later))
    expected = as_text(host, kcr.broker().save(host.work / "now.kcr"))
    assert (job.stdout, job.stderr) == (expected.stdout, expected.stderr)


def test_damage_is_reported_and_costs_one_chunk(host):
    sections = kcr.broker().sections()
    chunks = [kcr.part(sections, kcr.STARTS_CHUNK | kcr.ENDS_RECORDING * (i == 50), i, 1050 * i)
              for i in range(51)]
    size = len(chunks[0])
    chunks[:50:2] = [bytes(size)] * 25
    job = as_text(host, write(host, b"".join(chunks)))
    assert Profile.parse(job.stdout).total == 26 * 1000
    assert f"input is damaged from byte 0 to {size}, which cost 1050 samples" in job.stderr
    assert "input has 5 more gaps, which cost 5250 samples" in job.stderr


def start_recording(host):
    """Return the job once run.kcr has samples."""
    target = host.start_workload("split")
    job = host.start("env", f"TMPDIR={host.work}", host.collector, "--source", "perf", "--pid",
                     target.pid, "-F", 499, "-o", "run.kcr")
    deadline = time.monotonic() + 120
    while not ((host.work / "run.kcr").exists() and quality(host, "run.kcr")["samples"]):
        assert job.status is None and time.monotonic() < deadline, job
        time.sleep(0.2)
    return job


def test_an_append_that_fails_in_the_middle_of_a_run(host):
    job = start_recording(host)
    finished = quality(host, "run.kcr")["samples"]
    limit = (host.work / "run.kcr").stat().st_size + 100
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (limit, usual[1]))
    job.expect("cannot write run.kcr: File too large; recording goes on")
    resource.prlimit(job.pid, resource.RLIMIT_FSIZE, usual)
    job.signal(signal.SIGINT)
    saved = re.search(r"File too large; the profile was saved as (\S+)", job.wait(1).stderr)[1]
    kept = quality(host, "run.kcr")
    assert f"cut short or damaged at byte {limit - 100} of {limit}" in kept["notes"][-1]["text"]
    assert finished <= kept["samples"] < summary.samples(job.stderr)
    assert quality(host, saved)["samples"] == summary.samples(job.stderr)


def test_a_recording_survives_sigkill(host):
    job = start_recording(host)
    job.signal(signal.SIGKILL)
    job.wait(-signal.SIGKILL)
    read = as_text(host, "run.kcr")
    assert Profile.parse(read.stdout).share("main", "sixty") > 30
    assert "run.kcr is unfinished" in read.stderr


def test_a_recording_holds_all_that_the_run_wrote(host):
    target = host.start_workload("split")
    direct = host.profile("--pid", target.pid, "-F", 997, "-d", "1s", "--threads", "-o", "run.kcr")
    assert Profile.parse(as_text(host, "run.kcr", "--threads").stdout).stacks == direct.stacks
    assert quality(host, "run.kcr")["samples"] == summary.samples(direct.stderr) > 0


def test_a_failed_write_loses_no_sample(host):
    target = host.start_workload("split")
    job = host.run("env", f"TMPDIR={host.work}", host.collector, "--source", "perf", "--pid",
                   target.pid, "-d", "1s", "-o", "/dev/full", "--format", "kcr", status=1)
    saved = re.search(r"No space left on device; the profile was saved as (\S+)", job.stderr)[1]
    assert quality(host, saved)["samples"] == summary.samples(job.stderr) > 0


def test_a_failed_write_leaves_the_old_file(host):
    (host.work / "out.jfr").write_text("old")
    job = host.run("prlimit", "--fsize=1000", host.collector, "convert", FIXTURE, "-o", "out.jfr",
                   status=1)
    assert "cannot write out.jfr: File too large" in job.stderr
    assert [(path.name, path.read_text()) for path in host.work.iterdir()] == [("out.jfr", "old")]


def test_links_pipes_and_modes_are_respected(host):
    link, dangling, real, fifo = (host.work / f"{name}.folded"
                                  for name in ("link", "dangling", "real", "fifo"))
    real.touch(0o600)
    link.symlink_to(real.name)
    dangling.symlink_to("new.folded")
    os.mkfifo(fifo)
    reader = host.start("cat", fifo)
    host.kcollect("convert", write(host, CLEAN.encode()), "-o", link, "-o", dangling, "-o", fifo,
                  "-o", "/dev/null")
    assert link.is_symlink() and dangling.is_symlink() and fifo.is_fifo()
    assert real.read_text() == dangling.read_text() == reader.wait().stdout == CLEAN
    assert real.stat().st_mode & 0o777 == 0o600


def test_standard_input_and_output(host):
    write(host, CLEAN.encode())
    host.sh(f"echo first > log; {host.collector} convert - -o - --format kcr < input | "
            f"{host.collector} convert - -o /dev/stdout --format folded >> log")
    assert (host.work / "log").read_text() == "first\n" + CLEAN


@pytest.mark.parametrize("words", ["report -", "convert - -o - --format folded",
                                   "diff - /dev/fd/4"])
def test_files_are_read_without_root(host, words):
    """All comes by descriptor, since that user may not reach the checkout."""
    user = "setpriv --reuid=65534 --regid=65534 --clear-groups" if os.geteuid() == 0 else ""
    (host.work / write(host, b"main;other 1000\n")).chmod(0o644)
    job = host.sh(f"{user} /dev/fd/3 {words} 3<{host.collector} <{FIXTURE} 4<input")
    assert "tcp_sendmsg" in job.stdout


def test_a_stack_of_100000_frames_passes_through_every_format(host):
    deep = ";".join(f"f{i % 7}" for i in range(100000)) + " 1\n"
    host.kcollect("convert", write(host, deep.encode()),
                  *(f"-odeep.{suffix}" for suffix in ("kcr", "pprof", "jfr", "txt")))
    assert as_text(host, "deep.kcr").stdout == as_text(host, "deep.pprof").stdout == deep


def test_stacks_that_look_like_comments(host):
    job = as_text(host, write(host, b"#priv 50\n//pkg:bin;main 30\n;#own 9\nkworker/0:1;w 5\n"))
    assert job.stdout == ";#own 9\n;//pkg:bin;main 30\nkworker/0:1;w 5\n"
    assert "skipped line 1 of input, which looks like a comment" in job.stderr


def test_filters_match_lines_and_thread_names_with_colons(host):
    path = write(host, b"a;f:12_[j] 5\na;f:13_[j] 6\nkworker/0:1;w 7\nkworker/0:2;w 8\n")
    assert as_text(host, path, "--include", "f:12|0:1").stdout == "a;f:12_[j] 5\nkworker/0:1;w 7\n"


@pytest.mark.parametrize("options, omitted", [
    (["-oout.kcr"], []),
    (["-oout.pprof"], ["times, CPUs and the host and command"]),
    (["-oout.jfr"], ["CPUs, processes, source files and build ids"]),
    (["-oout.folded", "--lines"], ["times, CPUs, threads (without --threads), processes, attributes"
                                   ", source files, build ids, losses and the host and command"]),
], ids=["kcr", "pprof", "jfr", "collapsed"])
def test_what_a_format_cannot_hold_is_named(host, options, omitted):
    job = host.kcollect("convert", FIXTURE, *options)
    assert re.findall("format leaves out (.*); a .kcr file", job.stderr) == omitted


def test_pprof_keeps_periods_losses_and_threads(host):
    host.kcollect("convert", FIXTURE, "--threads", "-o", "out.pprof")
    assert quality(host, "out.pprof")["lost"] == 3
    for event in ("cpu", "wall"):
        assert (as_text(host, "out.pprof", "-e", event, "--threads").stdout ==
                as_text(host, FIXTURE, "-e", event, "--threads").stdout)


def test_pprof_that_expands_without_bound_is_refused(host):
    def field(number, body):
        return bytes([number << 3 | 2]) + kcr.varint(len(body)) + body
    content = (field(1, b"\x08\x01") + field(5, b"\x08\x01\x10\x01") +
               field(4, b"\x08\x01" + field(4, b"\x08\x01") * 5000) +
               field(2, b"\x08\x01\x10\x01") * 5000 + field(6, b"") + field(6, b"f"))
    assert "expands to over" in host.kcollect("report", write(host, content), status=1).stderr


def test_diff_compares_the_event_that_both_have(host):
    host.kcollect("convert", FIXTURE, "-e", "wall", "-o", "wall.kcr")
    for files in ((FIXTURE, "wall.kcr"), ("wall.kcr", FIXTURE)):
        assert "comparing only the event 'wall'" in host.kcollect("diff", *files).stderr


def test_a_recording_may_be_larger_than_other_inputs(host):
    write(host, FIXTURE.read_bytes())
    host.run("truncate", "-s", "2G", "input")
    assert quality(host, "input")["samples"] == 1050


def test_shares_of_huge_counts(host):
    job = as_text(host, write(host, b"a;b;c;d;x+0x1 4000000000000000000\n"))
    assert "frames 80.0% named" in job.stderr
