# SPDX-License-Identifier: GPL-2.0-only
"""A guest that boots through UEFI with Secure Boot on, and a key that it trusts.

Debian's OVMF comes with a store of variables in which a published test key is enrolled. A stock
kernel locks itself down there, as on real firmware, and so no kernel has to be built.
"""

import shutil
from pathlib import Path

from deps.cache import cached, call
from deps.debian import bookworm
from vm.guest import Guest

_KEY = "usr/share/ovmf/PkKek-1-snakeoil"


def ovmf() -> Path:
    """The firmware, with the test key in the forms that DKMS takes: mok.key and mok.pub."""
    def fill(folder: Path) -> None:
        bookworm("amd64").unpack(["ovmf"], folder)
        call("openssl", "pkey", "-in", f"{_KEY}.key", "-passin", "pass:snakeoil",
             "-out", "mok.key", cwd=folder)
        call("openssl", "x509", "-in", f"{_KEY}.pem", "-outform", "DER", "-out", "mok.pub",
             cwd=folder)

    return cached("ovmf", _KEY, fill)


class SecureGuest(Guest):
    """For x86-64 alone."""

    def _firmware(self) -> list[str]:
        images = ovmf() / "usr/share/OVMF"
        variables = shutil.copy(images / "OVMF_VARS_4M.snakeoil.fd", self.scratch)
        flash = "if=pflash,format=raw"
        return ["-machine", "smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on",
                "-drive", f"{flash},readonly=on,file={images}/OVMF_CODE_4M.secboot.fd",
                "-drive", f"{flash},file={variables}"]
