# SPDX-License-Identifier: GPL-2.0-only
#
#   make dkms-source    put the module's source where DKMS looks for it; takes DESTDIR
#   make dkms-install   do that, and have DKMS build and install it for the kernel KVER

DKMS_VERSION := $(shell sed -n 's/^.define KC_VERSION "\(.*\)"/\1/p' include/version.h)
DKMS_SOURCE = $(DESTDIR)/usr/src/kcollect-$(DKMS_VERSION)

.PHONY: dkms-source dkms-install

dkms-source:
	rm -rf '$(DKMS_SOURCE)'
	find Kbuild COPYING kmod include -type f ! -name answers.h \
		\( -name '*.[ch]' -o -name '[A-Z]*' \) -exec install -D -m 644 {} '$(DKMS_SOURCE)/{}' \;
	sed 's/#MODULE_VERSION#/$(DKMS_VERSION)/' dkms/dkms.conf >'$(DKMS_SOURCE)/dkms.conf'

dkms-install: dkms-source
	dkms install kcollect/$(DKMS_VERSION) -k $(KVER)
