# SPDX-License-Identifier: GPL-2.0-only
"""Each finding of `kcollect doctor`: on made-up hosts, and on real processes and devices.

tests/packages has it on a real installation under Secure Boot.
"""

import os
import re
import shutil
from pathlib import Path

import pytest

from deps.cache import CHECKOUT, call
from harness import jvms, summary
from harness.binaries import compile_to, started
from harness.doctor import as_root, findings, troubles

VERSION = re.search(r'"(.*)"', (CHECKOUT / "include/version.h").read_text())[1]
RELEASE, OLDER = "6.1.0-9-amd64", "6.1.0-8-amd64"
KO = f"lib/modules/{RELEASE}/updates/dkms/kcollect.ko"
HEADERS = f"lib/modules/{RELEASE}/build/Makefile"
SOURCE = f"usr/src/kcollect-{VERSION}/dkms.conf"
SYSCTL = "proc/sys/kernel/"
PMUS = "sys/bus/event_source/devices/"
LOCKDOWN = "sys/kernel/security/lockdown"
EFI = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
CERTIFICATE = "var/lib/dkms/mok.pub"
ID = "5e" * 32
KEY_ID = "0123456789abcdef0123456789abcdef01234567"
CAP_SYS_PTRACE, CAP_SYSLOG, CAP_PERFMON = 19, 34, 38


def module(version=VERSION, kernel=RELEASE, signed=False, xz=False):
    """A file that modinfo reads as it would a module."""
    def write(path, keys):
        info = f"version={version}\\0vermagic={kernel} SMP mod_unload "
        call("as", "-o", path, stdin=f'.section .modinfo,"a"\n.asciz "{info}"\n')
        if signed:
            signature = path.with_name("signature")
            call("openssl", "cms", "-sign", "-binary", "-noattr", "-nocerts", "-in", path,
                 "-signer", keys / "key.pem", "-outform", "DER", "-out", signature)
            trailer = bytes([0, 0, 2, 0, 0, 0, 0, 0]) + signature.stat().st_size.to_bytes(4, "big")
            path.write_bytes(path.read_bytes() + signature.read_bytes() + trailer +
                             b"~Module signature appended~\n")
        if xz:
            call("xz", path)
    return write


def certificate(path, keys):
    call("openssl", "x509", "-in", keys / "key.pem", "-outform", "DER", "-out", path)


def keyring(key_id):
    return {"proc/keys": "1 I-- 1 perm 1f0b0000 0 0 keyring   .builtin_trusted_keys: 1\n"
                         f"2 I-- 1 perm 1f010000 0 0 asymmetri Test key: {key_id}: X509.rsa []\n"}


def caps(*numbers):
    return {"proc/self/status": f"Name:\tkcollect\nCapEff:\t{sum(1 << n for n in numbers):016x}\n"}


# A text is a file, a Path a link, a function makes the file, and None is no file.
HEALTHY = {
    "etc/os-release": 'NAME="Debian"\nID=debian\n', "proc/modules": "", "dev/kcollect": "",
    "proc/self/exe": Path("/usr/bin/kcollect"), "proc/self/ns/pid": Path("pid:[4026531836]"),
    "proc/self/ns/user": Path("user:[4026531837]"), **caps(*range(41)),
    SYSCTL + "osrelease": RELEASE + "\n", SYSCTL + "perf_event_paranoid": "3\n",
    SYSCTL + "kptr_restrict": "1\n", "sys/module/kcollect/version": VERSION + "\n",
    "sys/class/misc/kcollect/dev": "10:122\n", PMUS + "cpu/type": "4\n",
    LOCKDOWN: "[none] integrity confidentiality\n", HEADERS: "", SOURCE: "", KO: module(),
}
UNLOADED = {"sys/module/kcollect/version": None, "dev/kcollect": None}
BARE = UNLOADED | {KO: None, SOURCE: None}
BUILT = BARE | {"proc/self/exe": Path("/my kc/build/kcollect"), "my kc/Kbuild": ""}
ROCKY = {"etc/os-release": 'ID="rocky"\nID_LIKE="rhel centos fedora"\n'}
ALMA = {"etc/os-release": 'ID="almalinux"\nID_LIKE="rhel"\nPLATFORM_ID="platform:el9"\n'}
SUSE = {"etc/os-release": 'ID="sles"\nID_LIKE="suse"\n'}
ENFORCING = UNLOADED | {"sys/module/module/parameters/sig_enforce": "Y\n"}
SECURE = UNLOADED | {LOCKDOWN: "none [integrity] confidentiality\n", EFI: "\6\0\0\0\1",
                     CERTIFICATE: certificate}
SIGNED = SECURE | {KO: module(signed=True)}
CONTAINED = {"proc/self/ns/pid": Path("pid:[4026532201]")}
CONFIDENTIAL = {LOCKDOWN: "none integrity [confidentiality]\n"}

AGAIN = "sudo kcollect doctor"
MODPROBE = "sudo modprobe kcollect"
INSMOD = "sudo insmod '/my kc/kcollect.ko'"
WHICH = f"kcollect/{VERSION} -k {RELEASE}"
REBUILD = f"sudo dkms build --force {WHICH} && sudo dkms install --force {WHICH}"
SIGN = f"sudo /lib/modules/{RELEASE}/build/scripts/sign-file sha256"
KERNEL_KEY = f"/lib/modules/{RELEASE}/build/certs/signing_key"
DOCKER = ("docker run --device /dev/kcollect --cap-add PERFMON --cap-add SYS_PTRACE "
          "--cap-add SYSLOG IMAGE")

# What differs from a healthy host; then the finding, its verdict and its command.
HOSTS = [
    (CONTAINED, "container", "note", "sudo kcollect --all --frames container"),
    (CONTAINED | {"proc/self/cgroup": f"0::/system.slice/docker-{ID}.scope\n"},
     "container", "note", f"sudo kcollect --container {ID}"),
    ({".dockerenv": "", KO: None, HEADERS: None,
      "proc/self/mountinfo": f"9 8 8:1 /var/lib/docker/containers/{ID}/hosts /etc/hosts rw\n"},
     "container", "note", f"sudo kcollect --container {ID}"),
    ({"proc/self/ns/user": Path("user:[4026532200]")},
     "user-namespace", "problem", "sudo kcollect --all --frames container"),

    ({HEADERS: None}, "headers-missing", "note", f"sudo apt install linux-headers-{RELEASE}"),
    (BARE | ROCKY | {HEADERS: None}, "headers-missing", "problem",
     f"sudo dnf install 'kernel-devel-uname-r = '{RELEASE}"),
    (SUSE | {SYSCTL + "osrelease": "6.4.0-150600.23-default"}, "headers-missing", "note",
     "sudo zypper install kernel-default-devel"),

    (UNLOADED, "module-not-loaded", "problem", MODPROBE),
    (UNLOADED | {KO: module(xz=True)}, "module-not-loaded", "problem", MODPROBE),
    (BARE | {f"lib/modules/{RELEASE}/weak-updates/kcollect.ko": module(kernel=OLDER)},
     "module-not-loaded", "problem", MODPROBE),
    (BUILT | {"my kc/kcollect.ko": module()}, "module-not-loaded", "problem", INSMOD),
    (BUILT, "module-missing", "problem", f"make -C '/my kc' module && {INSMOD}"),
    (UNLOADED | {KO: None}, "module-missing", "problem",
     f"sudo dkms install {WHICH} && {MODPROBE}"),
    (BARE, "module-missing", "problem",
     f"sudo apt install ./kcollect-dkms_{VERSION}_all.deb && {MODPROBE}"),
    (BARE | ROCKY, "module-missing", "problem",
     f"sudo dnf install ./kcollect-dkms-{VERSION}-*.noarch.rpm && {MODPROBE}"),
    (BARE | ALMA, "module-missing", "problem", "sudo dnf install epel-release && "
     f"sudo dnf install ./kcollect-dkms-{VERSION}-*.noarch.rpm && {MODPROBE}"),
    (BARE | ALMA | {"etc/yum.repos.d/epel.repo": ""}, "module-missing", "problem",
     f"sudo dnf install ./kcollect-dkms-{VERSION}-*.noarch.rpm && {MODPROBE}"),
    (UNLOADED | SUSE | {"lib/modprobe.d/10-unsupported-modules.conf": ""}, "module-not-loaded",
     "problem", "sudo modprobe --allow-unsupported-modules kcollect"),
    (BARE | SUSE | {"usr/sbin/dkms": ""}, "module-missing", "problem",
     f"sudo make dkms-install && {MODPROBE}"),
    ({"sys/module/kcollect/version": "0.0.1\n"}, "module-other-version", "problem",
     f"sudo rmmod kcollect && {MODPROBE}"),
    (UNLOADED | {KO: module("0.0.1", xz=True)}, "module-other-version", "problem",
     f"{REBUILD} && {MODPROBE}"),
    (UNLOADED | {KO: module(kernel=OLDER)}, "module-other-kernel", "problem",
     f"{REBUILD} && {MODPROBE}"),
    (UNLOADED | {KO: None, KO.replace(RELEASE, OLDER): module(kernel=OLDER)},
     "module-other-kernel", "problem", f"sudo dkms install {WHICH} && {MODPROBE}"),
    (BUILT | {"my kc/kcollect.ko": module(kernel=OLDER)}, "module-other-kernel", "problem",
     f"make -C '/my kc' module && {INSMOD}"),
    (UNLOADED | CONTAINED, "module-not-on-host", "problem", MODPROBE),
    (UNLOADED | {SYSCTL + "modules_disabled": "1\n"}, "modules-disabled", "problem",
     "echo kcollect | sudo tee /etc/modules-load.d/kcollect.conf"),
    (UNLOADED | {"proc/modules": None}, "modules-unsupported", "problem", None),
    (UNLOADED | {SYSCTL + "osrelease": "5.4.0-200\n"}, "kernel-too-old", "problem", None),
    (UNLOADED | {SYSCTL + "osrelease": "4.18.0-513.5.1.el8_9.x86_64\n"}, "kernel-too-old",
     "problem", None),
    (ROCKY | BARE | {SYSCTL + "osrelease": "4.18.0-553.66.1.el8_10.x86_64\n"}, "headers-missing",
     "problem", "sudo dnf install 'kernel-devel-uname-r = '4.18.0-553.66.1.el8_10.x86_64"),

    (SECURE, "module-unsigned", "problem", f"{SIGN} /var/lib/dkms/mok.key /{CERTIFICATE} /{KO}"),
    (SECURE | {KO: module(xz=True)}, "module-unsigned", "problem", REBUILD),
    (SECURE | {"var/lib/shim-signed/mok/MOK.der": ""}, "module-unsigned", "problem",
     f"{SIGN} /var/lib/shim-signed/mok/MOK.priv /var/lib/shim-signed/mok/MOK.der /{KO}"),
    (SECURE | BUILT | {"my kc/kcollect.ko": module(), CERTIFICATE: None}, "module-unsigned",
     "problem", "sudo apt install dkms && sudo make -C '/my kc' dkms-install"),
    (ENFORCING | {EFI: "\6\0\0\0\0"}, "module-unsigned", "problem",
     f"{SIGN} {KERNEL_KEY}.pem {KERNEL_KEY}.x509 /{KO}"),
    (ENFORCING | {f"lib/modules/{RELEASE}/build/.config": 'CONFIG_MODULE_SIG_HASH="sha512"\n'},
     "module-unsigned", "problem",
     f"{SIGN.replace('256', '512')} {KERNEL_KEY}.pem {KERNEL_KEY}.x509 /{KO}"),
    (SIGNED | keyring(KEY_ID), "key-enrolled", "ok", None),
    (SIGNED | keyring(KEY_ID[::-1]), "key-not-enrolled", "problem",
     f"sudo mokutil --import /{CERTIFICATE}"),
    (SIGNED | {"proc/keys": ".builtin_trusted_keys", CERTIFICATE: "another"}, "key-unknown",
     "problem", f"{SIGN} /var/lib/dkms/mok.key /{CERTIFICATE} /{KO}"),
    (SIGNED, "keys-hidden", "note", AGAIN),
    (SECURE | {KO: None}, "signature-needed", "note", AGAIN),
    (SECURE | {"sys/module/kcollect/version": VERSION}, "signature-accepted", "ok", None),

    (SECURE, "lockdown-integrity", "ok", None),
    ({LOCKDOWN: "[none] integrity\n"}, "no-lockdown", "ok", None),
    ({LOCKDOWN: "none [integrity]\n"}, "lockdown-only-level", "problem", None),
    (CONFIDENTIAL, "lockdown-confidentiality", "problem",
     "sudo sed -i s/lockdown=confidentiality/lockdown=integrity/ /etc/default/grub && "
     "sudo update-grub"),
    (CONFIDENTIAL | ROCKY, "lockdown-confidentiality", "problem",
     "sudo grubby --update-kernel=ALL --args=lockdown=integrity"),

    (caps(CAP_PERFMON), "not-permitted", "problem", AGAIN),
    (caps() | CONTAINED, "not-permitted", "problem", DOCKER),
    (caps(CAP_PERFMON, CAP_SYS_PTRACE), "permitted", "ok", None),
    ({"dev/kcollect": None}, "device-missing", "problem",
     "sudo rm -f /dev/kcollect && sudo mknod -m 600 /dev/kcollect c 10 122"),
    (CONTAINED | {"dev/kcollect": None}, "device-missing", "problem", DOCKER),

    (caps(), "perf-forbidden", "warning", "sudo sysctl kernel.perf_event_paranoid=2"),
    (caps() | {SYSCTL + "perf_event_paranoid": "2\n"}, "perf-user-only", "warning",
     "sudo sysctl kernel.perf_event_paranoid=1"),
    (caps() | {SYSCTL + "perf_event_paranoid": "-1\n"}, "perf-allowed", "ok", None),
    ({SYSCTL + "perf_event_paranoid": None}, "perf-unsupported", "problem", None),

    ({SYSCTL + "kptr_restrict": "2\n"}, "pointers-hidden", "warning",
     "sudo sysctl kernel.kptr_restrict=1"),
    (caps(CAP_PERFMON, CAP_SYS_PTRACE), "pointers-privileged", "warning", AGAIN),
    (caps(CAP_SYSLOG), "pointers-shown", "ok", None),
    (caps() | {SYSCTL + "kptr_restrict": "0", SYSCTL + "perf_event_paranoid": "1"},
     "pointers-shown", "ok", None),

    ({PMUS + "cpu/type": None, PMUS + "software/type": "1"}, "pmu-missing", "note",
     "kcollect events"),
    ({PMUS + "cpu/type": None, PMUS + "armv8_pmuv3_0/cpus": "0-1"}, "pmu-present", "ok", None),
    ({SYSCTL + "nmi_watchdog": "1\n"}, "pmu-shared", "note", "sudo sysctl kernel.nmi_watchdog=0"),
]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    call("openssl", "req", "-new", "-x509", "-nodes", "-newkey", "rsa:2048",
         "-subj", "/CN=Test key", "-addext", f"subjectKeyIdentifier={KEY_ID}",
         "-addext", "authorityKeyIdentifier=none", "-keyout", "key.pem", "-out", "key.pem",
         cwd=folder)
    return folder


@pytest.fixture
def make_host(host, keys):
    def make(changes):
        root = host.work / "[a] host"
        for name, content in (HEALTHY | changes).items():
            if content is None:
                continue
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if callable(content):
                content(root / name, keys)
            elif isinstance(content, Path):
                (root / name).symlink_to(content)
            else:
                (root / name).write_text(content)
        return root
    return make


def doctor(machine, *options, through=()):
    return findings(machine.run(*through, machine.collector, "doctor", "--json", *options,
                                status=None))


def test_healthy_host_has_nothing_to_fix(host, make_host):
    found = doctor(host, "--root", make_host({}))
    assert list(found) == ["no-container", "headers-present", "module-loaded", "signature-optional",
                           "no-lockdown", "permitted", "perf-allowed", "pointers-shown",
                           "pmu-present"]
    assert {(finding.verdict, finding.command) for finding in found.values()} == {("ok", None)}


@pytest.mark.parametrize("changes, name, verdict, command", HOSTS, ids=[row[1] for row in HOSTS])
def test_finding(host, make_host, changes, name, verdict, command):
    finding = doctor(host, "--root", make_host(changes))[name]
    assert (finding.verdict, finding.command) == (verdict, command)


def test_text_has_the_command_below_its_finding_and_nothing_is_changed(host, make_host):
    root = make_host(UNLOADED)
    listing = ("find", root, "-printf", "%p %s %T@ %m\n")
    before = call(*listing)
    assert (f"\nproblem  module       /{KO} is not loaded\n{' ' * 22}$ {MODPROBE}\n"
            in host.kcollect("doctor", "--root", root, status=1).stdout)
    assert call(*listing) == before


def test_names_stay_text_in_commands_and_on_the_terminal(host, make_host):
    name = "/it's $(echo) `a` \"b\""
    root = make_host(BARE | {"proc/self/exe": Path(f"{name}/build/kcollect"),
                             f"{name[1:]}/Kbuild": "", SYSCTL + "osrelease": "6.1\033[2J"})
    command = doctor(host, "--root", root)["module-missing"].command
    assert call("sh", "-c", f'make() {{ echo "$2"; }}; sudo() {{ :; }}; {command}') == name + "\n"
    assert "\033" not in host.kcollect("doctor", "--root", root, status=1).stdout


@pytest.mark.parametrize("options, status, message", [
    (("--pid", "x"), 2, "not the id of a single process"),
    (("--pid", 1, "--pid", 2), 2, "not the id of a single process"),
    (("--pid", 2**22 + 1), 1, "no process 4194305 is running"),
    (("--root", "nowhere"), 2, "there is no nowhere/proc"),
])
def test_bad_request_is_refused(host, options, status, message):
    job = host.kcollect("doctor", *options, status=status)
    assert message in job.stderr and not job.stdout


def without_capabilities():
    return ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()


def test_stripped_program_gets_its_names_by_the_command(host):
    (host.work / "bin").mkdir()
    whole = compile_to(host.work / "split", "split.c", "-static")
    found = doctor(host, "--pid", (target := started(host, whole)).pid)
    assert {"process-readable", "symbols-present"} <= found.keys()
    assert not [name for name in found if name.startswith("jvm")]
    target.stop()

    call("strip", "-o", host.work / "bin/split", whole)
    finding = doctor(host, "--pid", started(host, "bin/split").pid)["symbols-stripped"]
    assert "names in split;" in finding.text
    command = f"exec {as_root(finding.command)} --source perf -F 999 -o out.collapsed"
    job = host.start("sh", "-c", command, terminal=True)
    summary.await_samples(job, 100)
    job.send("\x03")
    job.wait()
    assert "main;sixty" in host.read("out.collapsed")


def test_stripped_package_is_left_to_debuginfod(host):
    target = started(host, "/bin/dash", "-c", "echo ready; read line")
    finding = doctor(host, "--pid", target.pid)["symbols-downloadable"]
    assert "names in dash" in finding.text
    assert re.fullmatch(rf"(sudo )?DEBUGINFOD_URLS=\S+ \S+ --pid {target.pid} --debuginfod",
                        finding.command)


def test_library_that_was_replaced_takes_root(host):
    library = shutil.copy(call("gcc", "-print-file-name=libm.so.6").strip(), host.work)
    target = started(host, *without_capabilities(), "env", f"LD_PRELOAD={library}",
                     "dash", "-c", "echo ready; read line")
    os.unlink(library)
    finding = doctor(host, "--pid", target.pid, through=without_capabilities())["binary-unreadable"]
    assert library in finding.text
    assert finding.command == f"sudo {host.collector} doctor --pid {target.pid}"


def test_process_that_may_not_be_read(host):
    undumpable = "import ctypes; ctypes.CDLL(None).prctl(4, 0); input('ready\\n')"
    target = started(host, "/usr/bin/python3", "-uc", undumpable)
    found = doctor(host, "--pid", target.pid, through=without_capabilities())
    assert found["process-refused"].verdict == "problem" and "symbols-present" not in found


def test_jvm_is_checked_by_its_tables(host):
    target = jvms.start(host, 17, "Known", "reader")
    found = doctor(host, "--pid", target.pid)
    assert "HotSpot 17," in found["jvm-understood"].text and "jvm-partly-understood" not in found
    assert found["jvm-coarse"].command.endswith(f" --pid {target.pid} --jvm-precise")

    tables = jvms.Tables(host, target)
    for field, name in (("JavaThread::_threadObj", "jvm-partly-understood"),
                        ("ConstMethod::_name_index", "jvm-not-understood")):
        tables.write(field, column=1, change=1)
        assert f"lack {field};" in doctor(host, "--pid", target.pid)[name].text


@pytest.mark.parametrize("collector, is_limited", [("G1", False), ("Z", True)])
def test_collector_that_hides_virtual_threads(host, collector, is_limited):
    target = jvms.start(host, 25, f"-XX:+Use{collector}GC", "-Xmx100m", "Known", "reader")
    assert ("jvm-virtual-threads" in doctor(host, "--pid", target.pid)) == is_limited


def test_precise_jvm_has_nothing_to_fix(host):
    target = jvms.start(host, 8, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints",
                        "Known", "reader")
    found = doctor(host, "--pid", target.pid)
    assert [name for name in found if name.startswith("jvm")] == ["jvm-understood"]
    assert "HotSpot 8," in found["jvm-understood"].text


@pytest.mark.only("host", "6.1")
def test_python_needs_the_module(machine):
    target = machine.start("/usr/bin/python3", "-ISuc", "input('ready\\n')")
    target.expect("^ready$")
    name = "runtime-partly-understood" if machine.is_host else "runtime-understood"
    assert "it is CPython 3.11." in doctor(machine, "--pid", target.pid)[name].text


def test_python_of_the_future_is_not_understood(host):
    """A stand-in, which exports the same symbols."""
    (host.work / "main.c").write_text(
        "#include <unistd.h>\nlong Py_Version = 0x036300f0, _PyRuntime[99];\n"
        "void _PyEval_EvalFrameDefault(void) { write(1, \"ready\\n\", 6); pause(); }\n"
        "int main(void) { _PyEval_EvalFrameDefault(); }")
    call("gcc", "-rdynamic", "-o", "future", "main.c", cwd=host.work)
    found = doctor(host, "--pid", started(host, "./future").pid)
    assert "CPython 3.99.0, and gets only native" in found["runtime-not-understood"].text


def test_openj9_needs_a_perf_map(host):
    """A stand-in, which has a library of that name."""
    library = shutil.copy(call("gcc", "-print-file-name=libm.so.6").strip(),
                          host.work / "libj9vm29.so")
    target = started(host, "env", f"LD_PRELOAD={library}", "dash", "-c", "echo ready; read line")
    assert "-Xjit:perfTool" in doctor(host, "--pid", target.pid)["jvm-without-map"].command
    perf_map = Path(f"/tmp/perf-{target.pid}.map")
    try:
        perf_map.write_text("1000 10 method\n")
        assert "jvm-with-map" in doctor(host, "--pid", target.pid)
    finally:
        perf_map.unlink()


@pytest.mark.only("6.1")
def test_real_device(guest):
    found = doctor(guest, "--pid", 2)
    assert {"module-loaded", "permitted", "kernel-thread"} <= found.keys() and not troubles(found)

    both = "-all,+perfmon,+sys_ptrace"
    capable = ("setpriv", "--reuid=65534", f"--inh-caps={both}", f"--ambient-caps={both}")
    guest.run("cp", guest.collector, "/tmp/doctor")  # The checkout may be closed to that user.
    job = guest.run(*capable, "/tmp/doctor", "doctor", "--json", status=1)
    assert "Permission denied" in findings(job)["device-refused"].text

    crowd = ("bash", "-c", 'for i in {1..32}; do exec {fd}</dev/kcollect; done; exec "$@"', "bash")
    assert doctor(guest, through=crowd)["sessions-exhausted"].command.endswith("kcollect status")


def test_each_finding_has_a_test_and_is_in_the_manual():
    source = "".join(path.read_text() for path in (CHECKOUT / "user/doctor").glob("*.c"))
    names = set(re.findall(r'(?:KC_VERDICT_\w+|report_stripped\(\s*ctx,\s*\w+),\s*"([a-z-]+)"',
                           source))
    manual = (CHECKOUT / "user/man/kcollect-doctor.1").read_text().replace("\\-", "-")
    tags = " ".join(re.findall(r"^\.T[PQ]\n(.*)", manual.split("\n.SH FINDINGS")[1], re.M))
    assert names == set(re.findall(r"[a-z][a-z-]+", tags))
    assert [name for name in names if f'"{name}"' not in Path(__file__).read_text()] == []
