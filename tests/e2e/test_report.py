# SPDX-License-Identifier: GPL-2.0-only
"""The views, the filters and diff, on profiles whose every answer is known."""

import gzip
import json
import re

import pytest

from harness import kcr
from harness.collapsed import Profile


@pytest.fixture
def broker(host):
    return kcr.broker(lost=0).save(host.work / "broker.kcr")


def report(host, *args):
    return json.loads(host.kcollect("report", "--json", *args).stdout)


def samples(rows, key="function", column="total"):
    return {row[key]: row[column]["samples"] for row in rows}


def test_top_sums_over_callers_and_tiers_and_counts_recursion_once(host, broker):
    answer = report(host, broker)
    assert (answer["event"], answer["samples"], answer["weight"]) == ("cpu", 1000, 10**10)
    assert answer["functions"][0]["function"] == "tcp_sendmsg"
    row = next(row for row in answer["functions"] if row["function"] == "app.Codec.parse")
    assert (row["self"]["samples"], row["total"]["samples"]) == (240, 340)
    assert row["total"]["share"] == 0.34
    assert row["total"]["margin"] == pytest.approx(1.96 * (0.34 * 0.66 / 1000)**0.5, rel=0.01)


def test_text_has_shares_margins_and_what_was_left_out(host, broker):
    job = host.kcollect("report", broker, "-n", 1)
    assert job.stdout.splitlines()[3].split() == [
        "30.0%", "±2.8", "3.00", "s", "35.0%", "±3.0", "tcp_sendmsg_[k]"]
    assert job.stdout.endswith("(17 more)\n")
    assert "only the event 'cpu'" in job.stderr


def test_tree_keeps_the_heaviest_calls(host, broker):
    answer = report(host, broker, "--view", "tree", "-n", 3)
    assert [(row["depth"], row["function"], row["total"]["samples"]) for row in answer["calls"]] \
        == [(1, "java.lang.Thread.run", 600), (2, "app.Net.poll", 600),
            (3, "sun.nio.ch.IOUtil.write", 350)]
    assert answer["calls_omitted"] == len(report(host, broker, "--view", "tree")["calls"]) - 3


def test_candidates_with_long_names_are_truncated_between_characters(host):
    (host.work / "long.collapsed").write_text(f"main;{'€' * 40}a 1\nmain;{'€' * 40}b 1\n", "utf-8")
    said = host.kcollect("report", "long.collapsed", "--view", "lines", "€", status=1).stderr
    assert f"such as '{'€' * 26}'," in said


def test_callers_and_callees(host, broker):
    answer = report(host, broker, "--view", "callers", "Codec.parse")
    assert samples(answer["callers"]) == {
        "app.Net.poll": 250, "app.Codec.parse": 150, "app.Log.append": 90}
    assert samples(answer["callees"]) == {"app.Codec.parse": 150, "deflate": 100}
    assert report(host, "--view", "callers", "Codec.parse", broker) == answer


def test_callers_sums_a_family_and_counts_a_sample_once(host, broker):
    answer = report(host, broker, "--view", "callers", r"^app\.(Codec|Log)")
    [family] = answer["sum"]
    assert (family["functions"], family["total"]["samples"], family["self"]["samples"]) == (
        2, 350, 240)
    assert samples(answer["functions"]) == {"app.Codec.parse": 340, "app.Log.append": 100}
    assert samples(answer["callers"]) == {"app.Net.poll": 250, "main": 90, "[truncated]": 10}
    assert samples(answer["callees"]) == {"deflate": 100, "asm_exc_page_fault": 10}
    text = host.kcollect("report", broker, "--view", "callers", r"_\[k\]$").stdout.splitlines()
    assert text[4].split() == ["36.0%", "±3.0", "3.60", "s", "36.0%", "±3.0", "5"]


def test_callers_takes_a_name_then_a_part_and_only_then_a_regex(host):
    (host.work / "text").write_text("m;f 1\nm;f2 2\nm;a[1] 4\nm;a1 8\nm;b::g() 16\nm;c::g() 32\n")
    assert [report(host, "text", "--view", "callers", wanted)["sum"][0]["total"]["samples"]
            for wanted in ("f", "^f", "a[1]", "g()")] == [1, 3, 4, 48]


@pytest.mark.parametrize("options, whole, kept, parse", [
    (("--thread", "net-2"), 1000, 350, 250),
    (("--include", "deflate", "-e", "cpu"), 1000, 100, 100),
    (("--from", "3s"), 1000, 100, 90),
])
def test_filtered_report_has_shares_of_the_whole(host, broker, options, whole, kept, parse):
    answer = report(host, broker, *options)
    row = next(row for row in answer["functions"] if row["function"] == "app.Codec.parse")
    assert answer["unfiltered_weight"] == whole * kcr.PERIOD
    assert row["total"]["share"] == pytest.approx(parse / kept, 1e-5)
    assert row["total"]["share_of_all"] == parse / whole


def test_the_whole_is_that_of_the_reported_event(host, broker):
    assert report(host, broker, "-e", "wall", "--thread", "main")["unfiltered_weight"] == (
        50 * kcr.PERIOD)
    assert "unfiltered" not in json.dumps(report(host, broker, "-e", "cpu"))
    text = host.kcollect("report", broker, "--thread", "net-2", "-n", 1).stdout.splitlines()
    assert text[1] == "That is 35.0% of all 10.00 s before the filters"
    assert text[3].split() == "SELF OF ALL TIME TOTAL OF ALL FUNCTION".split()
    assert re.findall(r"\S+%", text[4]) == ["42.9%", "15.0%", "71.4%", "25.0%"]


def test_lines(host, broker):
    answer = report(host, broker, "--view", "lines", "app.Net.poll")
    assert answer["file"] == "Net.java"
    assert samples(answer["lines"]) == {
        "app.Net.poll:10": 250, "app.Net.poll:20": 100, "app.Net.poll:30": 250}


def test_threads_are_pooled_and_split(host, broker):
    pools = {row["pool"]: [row["threads"], *(row[work]["samples"] for work in
                                             ("java", "native", "kernel", "gc", "jit"))]
             for row in report(host, broker, "--view", "threads")["pools"]}
    assert pools == {"net-*": [2, 150, 100, 350, 0, 0], "main": [1, 90, 0, 10, 0, 0],
                     "GC Thread#*": [1, 0, 0, 0, 180, 0], "java": [1, 0, 0, 0, 0, 120]}


def test_kernel_time_goes_to_the_applications_line_without_interrupts(host, broker):
    answer = report(host, broker, "--view", "kernel")
    assert samples(answer["contexts"], "context") == {"user": 640, "kernel": 310, "softirq": 50}
    assert samples(answer["syscalls"], "syscall") == {"write": 300, "[page fault]": 10}
    assert samples(answer["sites"], "caller") == {
        "app.Net.poll:10": 200, "app.Net.poll:20": 100, "app.Log.append:3": 10}


def test_an_interrupt_is_not_the_work_of_the_call_that_it_interrupts(host):
    recording = kcr.broker(lost=0)
    recording.add(1, "main;do_syscall_64_[k];__x64_sys_write_[k]", event="syscall", syscall="write")
    answer = report(host, recording.save(host.work / "run.kcr"), "--view", "syscalls")
    assert samples(answer["work"]) == {"tcp_sendmsg": 300}


def test_system_calls_are_named_after_tail_calls_too(host):
    entry = "main;entry_SYSCALL_64_after_hwframe_[k];do_syscall_64_[k]"
    arm = "main;el0t_64_sync_[k];el0_svc_[k];do_el0_svc_[k];invoke_syscall_[k]"
    (host.work / "text").write_text(f"""
        {entry} 1
        {entry};syscall_exit_to_user_mode_[k];schedule_[k] 2
        {entry};ksys_write_[k];vfs_write_[k] 4
        {entry};x64_sys_call_[k];__x64_sys_write_[k] 8
        {entry};vm_mmap_pgoff_[k];do_mmap_[k] 16
        {arm};__arm64_sys_sendto_[k];__sys_sendto_[k] 32
        {arm};__arm64_sys_sendto_[k];do_softirq_[k];__do_softirq_[k] 64
        """)
    assert samples(report(host, "text", "--view", "kernel")["syscalls"], "syscall") == {
        "[entry and exit]": 3, "write": 12, "vm_mmap_pgoff": 16, "sendto": 32}


def test_a_real_system_call_goes_to_its_caller(host):
    host.record("-F", 997, "-o", "run.kcr", "--",
                "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=20000").wait()
    answer = report(host, "run.kcr", "--view", "kernel")
    site = answer["sites"][0]
    assert site["syscall"] == "read" and site["caller"].startswith("dd+0x"), answer
    assert site["total"]["share"] > 0.5


def test_quality(host):
    answer = report(host, kcr.broker().save(host.work / "in.kcr"), "--view", "quality")
    assert [answer[key] for key in ("samples", "complete", "truncated", "lost", "host", "start")] \
        == [1050, 1040, 10, 3, "example", "2023-11-14T22:13:20Z"]
    assert [(row["event"], row["samples"]) for row in answer["events"]] == [
        ("cpu", 1000), ("wall", 50)]


@pytest.mark.parametrize("options, expected", [
    ("--include Codec", 340),
    ("--include Codec --include ^G1", 520),
    ("--include Codec --exclude deflate", 240),
    (r"--include _\[k\]$", 360),
    ("--thread net-*", 600),
    ("--thread 101 --thread main", 350),
    ("--where context=softirq", 50),
    ("--where context=", 950),
    ("--where context=softirq --where context=", 1000),
    ("--where context=softirq --where process=server", 50),
    ("--where context=softirq --where pid=100 --where pid=7", 50),
    ("--from 1s --to 3s", 350),
    ("--from 3", 100),
    ("-e wall", 50),
])
def test_filters_work_alike_in_every_command(host, broker, options, expected):
    options = options.split()
    assert report(host, broker, *options)["samples"] == expected
    host.kcollect("convert", broker, "-o", "part.kcr", *options)
    assert report(host, "part.kcr")["samples"] == expected
    changes = json.loads(host.kcollect("diff", broker, broker, "--json", *options).stdout)
    assert changes["before"]["samples"] == changes["after"]["samples"] == expected


def test_filters_apply_while_recording(host):
    target = host.start_workload("split")
    profile = host.profile("--pid", target.pid, "-F", 997, "-d", "1s", "--include", "^sixty$")
    assert profile.share("sixty") == 100, profile


def test_threads_and_times_are_filtered_while_recording(host):
    target = host.start_workload("split")
    record = "--pid", target.pid, "-F", 997, "-d", "1s"
    host.profile(*record, "--thread", target.pid, "--from", "0.3s", "--to", "0.8s", "-o", "run.kcr")
    kept, inside, before, after = (
        report(host, "run.kcr", "--view", "quality", *bounds.split())["samples"]
        for bounds in ("", "--from 0.3s --to 0.8s", "--to 0.3s", "--from 0.8s"))
    assert (kept, before, after) == (inside, 0, 0) and kept > 0
    assert host.profile(*record, "--thread", "no-such-*").total == 0


def test_filters_apply_in_top(host):
    target = host.start_workload("split")
    job = host.kcollect("top", "--source", "perf", "--pid", target.pid, "-F", 997, "-d", "1s",
                        "--exclude", "^sixty$", "--from", "0.1s")
    assert "thirty" in job.stdout and "sixty" not in job.stdout


@pytest.mark.parametrize("view, row", [
    ("tree", r"60.0% ±3.0 .*app.Net.poll"),
    ("callers Codec.parse", r"9.0% ±1.8 .*app.Log.append"),
    ("lines app.Net.poll", r"10.0% ±1.9 .*app.Net.poll:20"),
    ("threads", r"60.0% ±3.0 .*net-\*"),
    ("kernel", r"20.0% ±2.5 .*write .*app.Net.poll:10"),
    ("quality", r"1050 samples in 4.00 s, 0 lost"),
])
def test_each_view_as_text(host, broker, view, row):
    assert re.search(row, host.kcollect("report", broker, "--view", *view.split()).stdout)


def test_names_stay_text(host):
    (host.work / "odd").write_bytes(b'"quoted\\";\x1b[31m\xff 1\n')
    assert set(samples(report(host, "odd")["functions"])) == {'"quoted\\"', r"\x1b[31m\xff"}


def test_diff_is_by_share_and_knows_noise(host):
    (host.work / "a").write_text("m;same 500\nm;wobbles 300\nm;removed 200\n")
    (host.work / "b").write_text("m;same 5000\nm;wobbles 3100\nm;added 1900\n")
    rows = json.loads(host.kcollect("diff", "a", "b", "--json").stdout)["self"]
    assert [(row["function"], row["share"]["change"], row["share"]["significant"])
            for row in rows] == [("removed", -0.2, True), ("added", 0.19, True),
                                 ("wobbles", 0.01, False), ("same", 0, False)]
    assert host.kcollect("diff", "a", "b", "-o", "-", "--format", "collapsed").stdout == (
        "m;added 0 1900\nm;removed 2000 0\nm;same 5000 5000\nm;wobbles 3000 3100\n")


def test_convert_merges_formats(host):
    (host.work / "a").write_text("m;f_[j] 2\nm;g_[k] 1\n")
    host.kcollect("convert", "a", "-o", "a.kcr", "-o", "a.pb.gz")
    host.kcollect("convert", "a", "a.kcr", "a.pb.gz", "-o", "sum.folded")
    assert Profile.read(host.work / "sum.folded").stacks == {("m", "f_[j]"): 6, ("m", "g_[k]"): 3}
    for other in ("a.kcr", "a.pb.gz"):
        assert host.kcollect("diff", "a", other, "-o", "-", "--format", "folded").stdout == (
            "m;f_[j] 2 2\nm;g_[k] 1 1\n")


def test_text_formats_are_compressed_if_their_names_end_in_gz(host):
    (host.work / "in").write_text("".join(f"main;{'f' * 40}{i} {i}\n" for i in range(1, 3000)))
    suffixes = "collapsed", "svg", "json", "txt"
    host.kcollect("convert", "in", *(f"-oa.{suffix}{end}" for suffix in suffixes
                                     for end in ("", ".gz")))
    host.kcollect("diff", "in", "a.collapsed.gz", "-o", "a.folded", "-o", "a.folded.gz")
    for suffix in *suffixes, "folded":
        assert gzip.decompress((host.work / f"a.{suffix}.gz").read_bytes()) == (
            host.work / f"a.{suffix}").read_bytes()

    assert "Firefox Profiler" in host.kcollect("report", "a.json.gz", status=1).stderr
    (host.work / "full.folded.gz").symlink_to("/dev/full")
    assert "No space" in host.kcollect("convert", "in", "-o", "full.folded.gz", status=1).stderr


def test_compressed_file_without_samples_adds_nothing(host):
    """--rotate writes one for an idle period."""
    (host.work / "in").write_text("a 1\n")
    host.kcollect("convert", "in", "--include", "b", "-o", "none.collapsed.gz")
    assert report(host, "none.collapsed.gz", "in")["samples"] == 1


def test_format_option_decides_for_json_and_gz_as_for_unknown_suffixes(host):
    (host.work / "in").write_text("a 1\n")
    host.kcollect("convert", "in", "--format", "collapsed", "-o", "a.json", "-o", "a.html",
                  "-o", "a.json.gz")
    assert (host.work / "a.json").read_text() == "a 1\n"
    assert gzip.decompress((host.work / "a.json.gz").read_bytes()) == b"a 1\n"
    assert (host.work / "a.html").read_text().startswith("<!")


@pytest.mark.parametrize("words, status, said", [
    ("report", 2, "needs a file"),
    ("report broker.kcr --view nope", 2, "no view 'nope'"),
    ("report broker.kcr --view callers", 2, "needs a function"),
    ("report broker.kcr --view callers nope", 1, "no sample is in a function called 'nope'"),
    ("report broker.kcr --view callers (nope", 1, "that is not a regular expression"),
    ("report broker.kcr --view lines app.", 1, "3 functions have 'app.'"),
    ("report broker.kcr --view lines deflate", 1, "no lines for deflate"),
    ("report broker.kcr --include (", 2, "not a regular expression"),
    ("report broker.kcr --from 2s --to 1s", 2, "range of time is empty"),
    ("report broker.kcr -e alloc", 1, "choose from cpu, wall"),
    ("report text --from 1s", 1, "have no times"),
    ("report missing", 1, "cannot read missing"),
    ("convert text", 2, "needs a file to write"),
    ("convert text -o out.png", 2, "cannot tell the format"),
    ("convert text -o no/out.kcr", 1, "cannot write no/out.kcr"),
    ("diff text", 2, "needs two files"),
    ("diff text text -o out.jfr", 2, "cannot hold a difference"),
    ("diff text text -o out.json", 2, "print JSON with --json"),
    ("convert text -o out.kcr.gz", 2, "cannot tell the format"),
    ("diff text text --include nope", 1, "no samples to compare"),
])
def test_a_mistake_is_named(host, broker, words, status, said):
    (host.work / "text").write_text("a 1\n")
    job = host.kcollect(*words.split(), status=status)
    assert said in job.stderr.splitlines()[-1] and not job.stdout
    assert sorted(path.name for path in host.work.iterdir()) == ["broker.kcr", "text"]
