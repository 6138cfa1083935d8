# SPDX-License-Identifier: GPL-2.0-only
"""One Chromium for all tests of the page, since it takes seconds to start."""

import pytest

from browser.page import chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as page:
        yield page


@pytest.fixture
def page(browser):
    """An exception, a refusal by the security policy or a request fails the test."""
    yield browser
    assert browser.do("complaints") == []
