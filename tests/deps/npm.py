# SPDX-License-Identifier: GPL-2.0-only
"""The npm packages that check and test the viewer and the formats. The product needs none."""

from pathlib import Path

from deps.cache import cached, call, install

# All of these run on Debian's Node.js 18.
PACKAGES = ("typescript@5.9.3", "eslint@9.39.1", "@eslint/js@9.39.1", "globals@16.5.0",
            "playwright-core@1.56.1", "speedscope@1.25.0")
# The Firefox Profiler's own reader, which needs Node.js 24.
FIREFOX_PROFILER = ("@firefox-devtools/profiler-cli@0.10.0",)


def node_modules(packages: tuple[str, ...] = PACKAGES) -> Path:
    """The folder for NODE_PATH. The commands are in its .bin."""
    def fill(folder: Path) -> None:
        install("node")
        call("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund",
             "--save-exact", *packages)

    return cached("npm", packages, fill) / "node_modules"
