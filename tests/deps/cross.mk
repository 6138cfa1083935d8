# SPDX-License-Identifier: GPL-2.0-only
# Unless SYSROOT is given, a cross build for arm64 gets Debian's compiler and libraries.

ifeq ($(CROSS_COMPILE) $(filter static,$(MAKECMDGOALS)) $(origin SYSROOT),aarch64-linux-gnu- static undefined)
SYSROOT := $(shell tests/deps/install cross && tests/rig fetch sysroot-arm64)
ifneq ($(.SHELLSTATUS),0)
$(error no arm64 libraries to build against: unpack them in a folder and set SYSROOT)
endif
endif
