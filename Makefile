# SPDX-License-Identifier: GPL-2.0-only
#
#   make            the collector, and the module where kernel headers exist
#   make user       the collector alone
#   make module     the module alone, for the kernel at KDIR
#   make static     a static collector; takes CROSS_COMPILE
#   make install, dkms-install, deb, rpm: see user/man/kcollect-install.7
#   make demo, check, test, test-kernels, test-here, lint, bench: see tests/README.md

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build

.PHONY: all module clean
.DELETE_ON_ERROR:
.SECONDARY:
# Trying the built-in rules on thousands of files would take a second in each run.
.SUFFIXES:

all: user
ifneq ($(wildcard $(KDIR)/Makefile),)
all: module
else
all:
	@echo "The module was not built: $(KDIR) has no kernel headers." \
		"Install linux-headers-$(KVER), or set KDIR." >&2
endif

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	rm -rf build
ifneq ($(wildcard $(KDIR)/Makefile),)
	$(MAKE) -C $(KDIR) M=$(CURDIR) clean
endif

-include tests/deps/cross.mk
include dkms/dkms.mk
include user/user.mk
-include tests/tests.mk
