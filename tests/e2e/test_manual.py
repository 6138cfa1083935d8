# SPDX-License-Identifier: GPL-2.0-only
"""--help, the man pages and the completion agree, for whichever commands the program has."""

import functools
import re

from deps.cache import CHECKOUT, call
from harness.lab import built
from harness.manual import MANUAL, examples, plain

PAGES = sorted(page.name for page in MANUAL.glob("*.[0-9]"))
OPTION = r"(?<![\w-])(--[a-z][a-z-]*|-[a-zA-Z])(?![\w-])"


def kcollect():
    return built("build/kcollect")


@functools.cache
def helps():
    """Each command's options: the long name, and the letter or None."""
    listed = call(kcollect(), "--help").split("\nCommands,")[1].split("\n\n")[0]
    return {command: {name: letter or None for letter, name in re.findall(
                r"^  (?:(-\w),|   ) (--\S+)", call(kcollect(), command, "--help"), re.M)}
            for command in re.findall(r"^  (\w+) ", listed, re.M)}


def option_names(command):
    return {*helps()[command], *helps()[command].values()} - {None, "-h", "--help"}


def names_of(page):
    return re.search(r"\.SH NAME\n(.*?) - ", plain(page))[1].split(", ")


def page_of(command):
    """The one that has kcollect-COMMAND in its NAME, or else the main page."""
    return next((page for page in PAGES
                 if page.endswith(".1") and f"kcollect-{command}" in names_of(page)), "kcollect.1")


def test_manual_is_no_longer_than_that_of_the_first_release():
    assert 0 < len(PAGES) <= 20
    assert sum(len((MANUAL / page).read_text().split()) for page in PAGES) <= 19_387


def test_each_page_begins_with_a_command_and_its_output():
    for page in PAGES:
        first = re.findall(r"^\.SH (.*)", plain(page), re.M)[1]
        assert any("kcollect" in command and output
                   for command, output in examples(page).get(first, [])), page


def test_each_name_of_a_page_leads_to_it():
    aliases = {path.name: path.read_text() for path in (MANUAL / "aliases").iterdir()}
    # The first release had a page for the device.
    assert aliases == {"kcollect.4": ".so man7/kcollect-install.7\n"} | {
        f"{name}.{page[-1]}": f".so man{page[-1]}/{page}\n"
        for page in PAGES for name in names_of(page)[1:]}


def test_each_command_is_in_the_main_page():
    assert {"record", "doctor"} <= helps().keys() and "--pid" in helps()["record"]
    synopsis = plain("kcollect.1").split(".SH SYNOPSIS")[1].split(".SH")[0]
    assert [command for command in helps() if not re.search(rf"\b{command}\b", synopsis)] == []


def test_each_option_is_in_its_commands_page():
    missing = {}
    for command in helps():
        known = set(re.findall(OPTION, plain(page_of(command))))
        if "--cgroup" in helps()[command]:  # What it shares with record stands there once.
            known |= option_names("record") & set(re.findall(OPTION, plain(page_of("record"))))
        missing[command] = option_names(command) - known
    assert {command: options for command, options in missing.items() if options} == {}


def test_pages_describe_no_option_that_their_commands_lack():
    for page in {page_of(command) for command in helps()}:
        commands = [command for command in helps() if page_of(command) == page]
        real = {"--version", "--help", "-h"}.union(*map(option_names, commands))
        tags = re.findall(r"^\.TP\n(-.*)", plain(page), re.M)
        assert tags, page
        for tag in tags:
            assert set(re.findall(OPTION, tag)) <= real, f"{page}: {tag}"
            for letter, name in re.findall(r"(?<![\w-])(-\w), (--[a-z-]+)", tag):
                assert letter in [helps()[command].get(name) for command in commands], tag


def test_pages_refer_only_to_pages_that_exist():
    readmes = [CHECKOUT / "README.md", *CHECKOUT.glob("user/**/README.md")]
    for text in *map(plain, PAGES), *(readme.read_text() for readme in readmes):
        for name, section in re.findall(r"(kcollect[a-z-]*)\((\d)\)", text):
            assert f"{name}.{section}" in PAGES
        for path in re.findall(r"\b(?:user|kmod)/[\w/]*README\.md", text):
            assert (CHECKOUT / path).exists()


def test_protocol_of_the_device_has_each_request_and_command():
    headers = "".join(path.read_text() for path in (CHECKOUT / "include/uapi").glob("*.h"))
    names = r"\bKC_(?:IOC|CMD|RECORD|SECTION|TARGET)_[A-Z_]+"
    assert (set(re.findall(names, (CHECKOUT / "kmod/README.md").read_text())) ==
            set(re.findall(names, headers)) - {"KC_IOC_MAGIC"})


def complete(line):
    """What bash offers at the end of `kcollect LINE`."""
    return call("bash", "-c", '. "$0"; COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=" =:"; '
                '$(complete -p kcollect | cut -d" " -f3); echo "${COMPREPLY[@]}"',
                CHECKOUT / "dkms/kcollect.bash", f"{kcollect()} {line}").split()


def test_completion_offers_each_command_and_its_options():
    assert complete("") == list(helps())
    for command, options in helps().items():
        assert complete(f"{command} -") == list(options)
    assert complete("-") == [*helps()["record"], "--version"]


def test_completion_offers_the_values_that_the_program_takes(host):
    for command, option in ("record", "--source"), ("convert", "--format"):
        remedy = host.kcollect(command, option, "none", status=2).stderr.split("; choose")[1]
        assert set(complete(f"{command} {option} ")) == set(re.findall(r"\w+", remedy)) - {"or"}
    remedy = host.kcollect("ask", "-e", "none", status=2).stderr.split("choose among")[1]
    assert set(complete("ask -e ")) == set(re.findall(r"\w+", remedy)) - {"and"}
    views = complete("report --view ")
    assert {"threads", "locks"} <= set(views)
    for view in views:
        assert "needs a file" in host.kcollect("report", "--view", view, status=2).stderr


def test_completion_knows_where_it_is():
    assert complete("doc") == ["doctor"]
    assert complete("--pid 1 --jvm") == ["--jvm-precise"]
    assert complete("--pid 1 -e offc") == complete("top --event=offc") == ["offcpu"]
    assert "1" in complete("doctor -p ")
    assert complete("--threads --sou") == ["--source"]
    assert complete("-d ") == complete("nonsense -") == complete("-- ls --p") == []
    assert "readelf" in complete("-F 99 -- readel")
