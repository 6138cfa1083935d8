# SPDX-License-Identifier: GPL-2.0-only
pytest_plugins = ["harness.machines", "harness.parallel", "harness.sessions", "harness.tap",
                  "harness.verdict", "browser.fixtures"]
