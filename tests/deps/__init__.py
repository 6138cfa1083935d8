# SPDX-License-Identifier: GPL-2.0-only
"""Everything that the tests need from outside the checkout."""
