# SPDX-License-Identifier: GPL-2.0-only
#
#   make dkms-source      put the module's source where DKMS looks for it; takes DESTDIR
#   make dkms-install     do that, and have DKMS build and install it for the kernel KVER
#   make dkms-uninstall   take it from every kernel, and remove the source

RELEASE := $(shell sed -n 's/^.define KC_VERSION "\(.*\)"/\1/p' include/version.h)
DKMS_SOURCE = $(DESTDIR)/usr/src/kcollect-$(RELEASE)
# Without what kbuild leaves among them.
MODULE_FILES = $(shell find Kbuild kmod include -type f ! -name answers.h \
	\( -name '*.[ch]' -o -name Kbuild \))

.PHONY: dkms-source dkms-install dkms-uninstall

# A release that is unpacked in /usr/src has that very name.
define remove_dkms_source
	@[ ! . -ef '$(DKMS_SOURCE)' ] || { \
		echo "DKMS needs $(DKMS_SOURCE) for its own copy: move this folder elsewhere." >&2; exit 1; }
	rm -rf '$(DKMS_SOURCE)'
endef

dkms-source:
	$(remove_dkms_source)
	$(Q)for file in $(MODULE_FILES); do \
		install -D -m 644 $$file '$(DKMS_SOURCE)'/$$file || exit; done
	sed 's/#MODULE_VERSION#/$(RELEASE)/' dkms/dkms.conf | \
		install -m 644 /dev/stdin '$(DKMS_SOURCE)/dkms.conf'

dkms-install: dkms-source
	dkms install kcollect/$(RELEASE) -k $(KVER)

dkms-uninstall:
	[ -z "$$(dkms status kcollect/$(RELEASE))" ] || dkms remove kcollect/$(RELEASE) --all
	$(remove_dkms_source)

include dkms/install.mk
include dkms/packages.mk
