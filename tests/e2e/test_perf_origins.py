# SPDX-License-Identifier: GPL-2.0-only
"""perf's files as other kernels and machines give them, which are made up here."""

import struct

import pytest

from e2e.test_perf_files import Folder
from harness.perf_data import (DEFERRED, GUEST_KERNEL, IN_GUEST_KERNEL, IN_KERNEL, IN_USER, KERNEL,
                               PERIOD_NS, PerfData, record)

TEXT, MODULE, BPF = 0xffffffff81000000, 0xffffffffc0100000, 0xffffffffc0900000
BUILD_ID = "ab" * 20
KALLSYMS = (f"{TEXT:x} T _text\n{TEXT + 0x100:x} T first\n{TEXT + 0x200:x} T second\n"
            f"{TEXT + 0x300:x} T _etext\n{MODULE:x} t nf_in\t[nf_nat]\n"
            f"{MODULE + 0x80:x} t nf_out\t[nf_nat]\n{MODULE + 0x1080:x} t nf_end\t[nf_nat]\n")


@pytest.fixture
def folder(host):
    return Folder(host)


def save(folder, data):
    (folder.work / "in").write_bytes(data.encode() if isinstance(data, str) else bytes(data))
    return "in"


def stacks(folder, data, *options):
    profile = folder.profile(save(folder, data), *options)
    return {";".join(stack): count for stack, count in profile.stacks.items()}, profile.stderr


def kernel(slide=0, module=MODULE):
    data = PerfData().build_id("[kernel.kallsyms]", BUILD_ID, KERNEL)
    data.kernel_code("[kernel.kallsyms]_text", TEXT + slide, 0x300)
    data.kernel_code("/lib/modules/1.0/nf-nat.ko.xz", module, 0x1000)
    return data.sample(IN_KERNEL, module + 0x90, TEXT + slide + 0x210, TEXT + slide + 0x200, pid=0)


@pytest.mark.parametrize("slide, module, leaf", [
    (0, MODULE, "nf_out"), (0x2000000, MODULE, "nf_nat+0x90"),
    (0, MODULE + 0x1000, "nf_nat+0x90")])
def test_cached_kernel_symbols_follow_kaslr_and_modules_do_not(folder, slide, module, leaf):
    entry = folder.work / ".debug/.build-id" / BUILD_ID[:2] / BUILD_ID[2:]
    entry.mkdir(parents=True)
    (entry / "kallsyms").write_text(KALLSYMS)
    found, notes = stacks(folder, kernel(slide, module), "--threads")
    assert found == {f"[swapper tid=0];[no user stack];first_[k];second_[k];{leaf}_[k]": 1}
    assert ("modules have no names" in notes) == (leaf != "nf_out")


@pytest.mark.parametrize("has_id", [True, False])
def test_the_running_kernel_names_no_other_kernels_frames(folder, has_id):
    with open("/proc/kallsyms") as symbols:
        text = next(int(line.split()[0], 16) for line in symbols if line.endswith(" _stext\n"))
    text = text or TEXT
    data = PerfData().kernel_code("[kernel.kallsyms]_stext", text, 0x400000)
    if has_id:
        data.build_id("[kernel.kallsyms]", BUILD_ID, KERNEL)
    found, notes = stacks(folder, data.sample(IN_KERNEL, text + 0x123456))
    assert found == {"[no user stack];kernel+0x123456_[k]": 1} and "another kernel" in notes


def test_bpf_programs_are_named_by_time_and_guests_not_at_all(folder):
    old, new = (f"bpf_prog_{digit * 16}_filter" for digit in "12")
    data = PerfData().program(old, BPF, 0x40, 10).program(new, BPF, 0x40, 2 * 10**9)
    data.sample(IN_KERNEL, BPF + 8, time=10**9).sample(IN_KERNEL, BPF + 8, time=3 * 10**9)
    data.sample(IN_GUEST_KERNEL, BPF + 8, time=4 * 10**9, misc=GUEST_KERNEL)
    assert stacks(folder, data)[0] == {
        f"[no user stack];{old}_[k]": 1, f"[no user stack];{new}_[k]": 1, "[no user stack]": 1}


def test_records_are_sorted_across_rounds_and_followed_through_forks(folder):
    data = PerfData().name(7, 7, "parent").mapping(7, "/none/a", 0x1000, 0x1000, time=10)
    data.sample(IN_USER, 0x1010, pid=8, tid=9, time=60).sample(IN_USER, 0x1020, time=30).end_round()
    data.task("fork", 8, 8, 7, 15).mapping(7, "/none/b", 0x1000, 0x1000, inode=2, time=20)
    data.task("fork", 8, 9, 8, 40).task("exit", 8, 8, 7, 50).end_round()
    data.sample(IN_USER, 0x1030, 2**63 + 0x1031, 5, 0x1041, time=70)
    assert stacks(folder, data, "--threads")[0] == {
        "[parent tid=9];a+0x10": 1, "[parent tid=7];b+0x20": 1,
        "[parent tid=7];b+0x40;[unknown frames];b+0x30": 1}


def test_a_path_that_two_files_had_gets_neithers_build_id(host, folder):
    program = host.workload("split")
    build_id = host.sh(f"readelf -n {program} | sed -n 's/.*Build ID: //p'").stdout.strip()
    sixty = int(host.sh(f"nm {program} | grep ' sixty$'").stdout.split()[0], 16)
    data = PerfData().build_id(str(program), build_id).mapping(7, str(program), 2**32, 2**16)
    data.sample(IN_USER, 2**32 + sixty)
    assert stacks(folder, data)[0] == {"sixty": 1}
    data.mapping(9, f"{program} (deleted)", 2**32, 2**16, inode=3)
    data.sample(IN_USER, 2**32 + sixty, pid=9)
    assert stacks(folder, data)[0] == {"sixty": 1, f"split+{sixty:#x}": 1}
    data.mapping(8, str(program), 2**32, 2**16, inode=2)
    assert stacks(folder, data)[0] == {f"split+{sixty:#x}": 2}


def test_a_perf_map_beside_the_file_and_a_callchain_at_the_limit(folder):
    (folder.work / "perf-7.map").write_text("0x1000 0x100 void A.b(int)\n")
    data = PerfData().mapping(7, "//anon", 0x1000, 0x1000, inode=0).sample(IN_USER, 0x1800, 0x1100)
    found, notes = stacks(folder, data.sample(IN_USER, *[0x1010] * 127))
    assert found == {"void A.b(int)_[j];[anon]+0x1800": 1,
                     "[truncated]" + ";void A.b(int)_[j]" * 127: 1}
    assert "perf_event_max_stack" in notes


def test_more_events_than_a_run_can_have(folder):
    names = ["cycles", "cycles:pp", "instructions:uppp", *(f"sys:call{n}" for n in range(37))]
    data = PerfData(names, arch="aarch64")
    for number in range(1, len(names) + 1):
        for _ in range(number):
            data.sample(IN_USER, 1, event=number)
    events = folder.report(save(folder, data), "--view", "quality")["events"]
    assert [(event["event"], event["samples"]) for event in events] == list(
        zip([*names[:2], "instructions:u", *names[3:]], range(1, 41)))


def test_losses_count_once(folder):
    data = PerfData().sample(IN_USER, 1).side_band(2, struct.pack("<QQ", 1, 5), time=2000)
    answer = folder.report(save(folder, data.side_band(13, struct.pack("<Q", 7))))
    assert (answer["samples"], answer["lost"], answer["lost_weight"]) == (1, 7, 7 * PERIOD_NS)


def zstd_frame(plain):
    """One block, which is not compressed."""
    return b"\x28\xb5\x2f\xfd\x00\x50" + (len(plain) << 3 | 1).to_bytes(3, "little") + plain


def test_a_record_may_span_compressed_records_of_both_kinds(folder):
    data = PerfData().mapping(7, "/none/a", 0x1000, 0x1000)
    packed = zstd_frame(data.sample(IN_USER, 0x1010).parts.pop() * 3)
    data.add(81, packed[:77]).add(83, struct.pack("<Q", len(packed) - 77) + packed[77:] + bytes(5))
    assert stacks(folder, data)[0] == {"a+0x10": 3}


def test_what_is_not_read_in_a_file_is_named(folder):
    data = PerfData().sample(IN_KERNEL, TEXT, DEFERRED, 0x1234).side_band(22, bytes(16))
    found, notes = stacks(folder, bytes(data) + record(9, bytes(8)) + bytes(100))
    assert [stack.count(";") for stack in found] == [1]
    assert "deferred user stacks in in are not read; convert it with 'perf script" in notes
    assert f"read up to byte {len(bytes(data)) + 16} " in notes and "were skipped: 1" in notes


def zeros_that_shrink():
    """Each block stands for 128 KiB of the byte 8, which make records of 2,056 bytes."""
    blocks = ((2**17 << 3 | 2).to_bytes(3, "little") + b"\x08") * 2000
    return PerfData().add(81, b"\x28\xb5\x2f\xfd\x00\x50" + blocks)


@pytest.mark.parametrize("data, cause, remedy", [
    (b"2ELIFREP" + bytes(96), "big-endian", "perf script -i"),
    (b"PERFFILE" + bytes(96), "before Linux 3.4", "perf script -i"),
    (PerfData(arch="ppc64le").sample(IN_USER, 1), "from ppc64le", "perf script -i"),
    (PerfData().add(71, bytes(40)), "hardware trace", "--itrace"),
    (PerfData(), "without samples", "perf record"),
    (b"PERFILE2h", "cut short or damaged", "copy it again"),
    (PerfData(["e"] * 4097), "limit of 4,096 events", "record less"),
    (zeros_that_shrink(), "10,000 times its size", "record less"),
], ids=range(8))
def test_what_is_refused_is_named(folder, data, cause, remedy):
    message = folder.kcollect("report", save(folder, data), status=1).stderr
    assert cause in message and remedy in message


SCRIPT = """\
kworker/0:1 12 [000] 5.000001: sched:sched_switch: prev_comm=a b prev_pid=12 ==> next_pid=0
\tffffffffc0100090 nf_out+0x10 (/lib/modules/1.0/nf-nat.ko.xz)
\t           414b3b vfs_read (/lib/modules/4.1.0/build/vmlinux)

GC Thread#0  3244/3250  [001] 5.000002: sched:sched_switch: ffff888100000000 x
\t    7f1e214c24d9 void A.b(int[], B)+0x19 (/tmp/perf-3244.map)
\t    7f1e2162ad6f Task::run(Manager*, unsigned int) const (/opt/my app/libjvm.so (deleted))
\t             613 _Z5alphav (/bin/x)
\t             620 memcpy@plt+0x4 (/bin/x+0x620)
\t             630 Less::operator() (/bin/x)
\t             640 [unknown] (/bin/x)
\t             650 __libc_start_main_impl+0x84 (inlined)
\t 6ce258d4c544155 [unknown] ([unknown])
\t               0 [unknown] ([unknown])

"""
STACKS = {
    "[kworker/0:1 tid=12];[no user stack];vfs_read_[k];nf_out_[k]": 1,
    "[GC Thread#0 tid=3250];[unknown frames];__libc_start_main_impl;x+0x640;Less::operator();"
    "memcpy@plt;alpha;Task::run;void A.b(int[], B)_[j]": 1}


@pytest.mark.parametrize("text", [
    SCRIPT, SCRIPT.replace("\n", "\r\n").encode("utf-16"), SCRIPT.replace("\n", "\n\n"),
    SCRIPT.expandtabs(), "\n".join(" ".join(line.split()) for line in SCRIPT.split("\n")),
], ids=["plain", "utf-16", "double-spaced", "without tabs", "squeezed"])
def test_frames_of_other_versions_get_our_spelling(folder, text):
    found, notes = stacks(folder, text, "--threads")
    assert found == STACKS and "skipped" not in notes


def test_text_that_is_cut_or_mixed_with_warnings(folder):
    text = "Failed to open /x, continuing without symbols\n" + SCRIPT[:SCRIPT.index("Task::") + 6]
    found, notes = stacks(folder, text)
    assert found["[truncated];void A.b(int[], B)_[j]"] == 1 and len(found) == 2
    assert "skipped line 1 of in" in notes and "in the middle of a sample" in notes


@pytest.mark.parametrize("text", ["job 7 1.5: f;a 3\njob 7 1.5: f;b 2\n", "\tadd 3\n\tface 2\n"])
def test_collapsed_text_is_not_taken_for_perfs(folder, text):
    assert folder.profile(save(folder, text)).total == 5
