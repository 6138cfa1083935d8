# SPDX-License-Identifier: GPL-2.0-only
"""What differs between the guests' architectures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    name: str  # as in `uname -m`
    debian: str
    kbuild: str
    machine: str
    cpu: str
    counting_cpu: str  # the CPU whose instructions are counted
    console: str

    @property
    def cross_compile(self) -> str:
        return f"{self.name}-linux-gnu-"


# With ERMS, a bulk copy would count as one instruction for each byte.
X86_64 = Arch("x86_64", "amd64", "x86", "q35", "max", "max,-erms,-fsrm", "ttyS0")

# Pointer authentication is on, with the algorithm that is quick to emulate.
_ARM_CPU = "max,pauth-impdef=on,sve=off"
AARCH64 = Arch("aarch64", "arm64", "arm64", "virt,gic-version=3", _ARM_CPU, _ARM_CPU, "ttyAMA0")
