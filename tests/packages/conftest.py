# SPDX-License-Identifier: GPL-2.0-only
import pytest

from deps.cache import BUILD, CHECKOUT, call


@pytest.fixture(scope="session")
def debs():
    """The files of `make deb`, by package."""
    call("make", "deb", cwd=CHECKOUT)
    return {path.name.split("_")[0]: path for path in (BUILD / "deb").glob("*.deb")}
