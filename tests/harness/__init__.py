# SPDX-License-Identifier: GPL-2.0-only
"""The pytest plugins and helpers that all tests share."""
