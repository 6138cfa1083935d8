# SPDX-License-Identifier: GPL-2.0-only
"""Divide the cases of a test between `make test` and `make test-all`."""

import pytest


def cases(names, usual, thorough):
    """As pytest's parametrize. A case that is in both lists counts as usual."""
    def param(case, *marks):
        return pytest.param(*(case if isinstance(case, tuple) else (case,)), marks=marks)

    return pytest.mark.parametrize(names, [
        *map(param, usual),
        *(param(case, pytest.mark.thorough) for case in thorough if case not in usual)])
