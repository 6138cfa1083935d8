# SPDX-License-Identifier: GPL-2.0-only
"""Kernels, and QEMU guests that run them."""
