# SPDX-License-Identifier: GPL-2.0-only
#
#   make install, uninstall   the collector, its manual and its files for the system
#   make modules_install      the module as it was built here, for the kernel KVER alone
#
# All take DESTDIR, and the first two PREFIX. Nothing is enabled, started or loaded.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man

# Each is SOURCE:DESTINATION.
INSTALL_DATA := \
	dkms/kcollect.bash:$(PREFIX)/share/bash-completion/completions/kcollect \
	dkms/kcollect.rules:$(PREFIX)/lib/udev/rules.d/60-kcollect.rules \
	dkms/kcollect.sysusers:$(PREFIX)/lib/sysusers.d/kcollect.conf \
	dkms/kcollect.modprobe:$(PREFIX)/lib/modprobe.d/kcollect.conf \
	$(foreach file,$(wildcard include/uapi/*.h),$(file):$(PREFIX)/include/$(notdir $(file))) \
	$(foreach page,$(wildcard user/man/*.[1-8] user/man/aliases/*), \
		$(page):$(MANDIR)/man$(subst .,,$(suffix $(page)))/$(notdir $(page)))
INSTALLED_UNIT := $(PREFIX)/lib/systemd/system/kcollect.service

.PHONY: install uninstall modules_install

install: build/kcollect
	install -D -m 755 $< '$(DESTDIR)$(BINDIR)/kcollect'
	$(Q)for pair in $(INSTALL_DATA); do \
		install -D -m 644 $${pair%%:*} '$(DESTDIR)'$${pair#*:} || exit; done
	sed 's|@BINDIR@|$(BINDIR)|' dkms/kcollect.service | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(INSTALLED_UNIT)'

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/kcollect' '$(DESTDIR)$(INSTALLED_UNIT)'
	$(Q)for pair in $(INSTALL_DATA); do rm -f '$(DESTDIR)'$${pair#*:} || exit; done

# It does not build the module again, which would lose a signature.
modules_install:
	@[ -e kcollect.ko ] || { echo "There is no kcollect.ko: run 'make module' first." >&2; exit 1; }
	install -D -m 644 kcollect.ko '$(DESTDIR)/lib/modules/$(KVER)/extra/kcollect.ko'
	$(if $(DESTDIR),,depmod $(KVER))
