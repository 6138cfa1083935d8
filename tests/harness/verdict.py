# SPDX-License-Identifier: GPL-2.0-only
"""Make a skip a failure, and end the run with the line `N passed, N failed`."""

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = (f"unexpected skip: {report.longrepr}\n"
                           "Mark the test with `arch` or `only` to say where it applies.")
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"unexpected skip of a whole file: {report.longrepr}"


def pytest_unconfigure(config):
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if not terminal or not terminal.stats or config.option.collectonly:
        return

    def tests(*outcomes):
        return {report.nodeid for outcome in outcomes for report in terminal.stats.get(outcome, [])}

    failed = tests("failed", "error")
    terminal.write_line(f"{len(tests('passed') - failed)} passed, {len(failed)} failed")
