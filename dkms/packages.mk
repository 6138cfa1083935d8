# SPDX-License-Identifier: GPL-2.0-only
#
#   make deb   kcollect and kcollect-dkms, in build/deb
#   make rpm   the same and their source package, in build/rpm
#
# Both build afresh from a copy of the sources. Set MAINTAINER to publish them: no mail reaches
# the address below.

MAINTAINER ?= The kcollect project <kcollect@example.org>
PACKAGE := kcollect-$(RELEASE)
PACKAGE_FILES = Makefile COPYING README.md kmod/README.md $(MODULE_FILES) \
	$(shell find user dkms -type f)
PACKAGE_TIME = $(or $(SOURCE_DATE_EPOCH),$(shell git log -1 --format=%ct 2>/dev/null || date +%s))
PACKAGE_DATE = $(shell LC_ALL=C date -u -d @$(PACKAGE_TIME) $(1))
FILL_IN = sed -e 's|@VERSION@|$(RELEASE)|g' -e 's|@MAINTAINER@|$(MAINTAINER)|' \
	-e 's|@DATE@|$(call PACKAGE_DATE,-R)|' -e 's|@DAY@|$(call PACKAGE_DATE,'+%a %b %d %Y')|'
# Our own variables, such as PREFIX, must not reach the package's make.
AFRESH := env -u MAKEFLAGS -u MAKELEVEL -u DESTDIR -u PREFIX

.PHONY: deb rpm build/$(PACKAGE).tar.gz

build/$(PACKAGE).tar.gz:
	@mkdir -p $(@D)
	$(Q)tar -czf $@ --owner=0 --group=0 --mode=u+w,go=u-w --mtime=@$(PACKAGE_TIME) \
		--transform='s|^|$(PACKAGE)/|S' $(sort $(PACKAGE_FILES))

deb: build/$(PACKAGE).tar.gz
	rm -rf build/deb && mkdir build/deb
	tar -xzf $< -C build/deb
	cp -R dkms/debian build/deb/$(PACKAGE)
	$(FILL_IN) -i $(addprefix build/deb/$(PACKAGE)/debian/,changelog control)
	cd build/deb/$(PACKAGE) && $(AFRESH) dpkg-buildpackage --no-sign

# Where rpm does not manage the system, it cannot tell what is installed.
rpm: build/$(PACKAGE).tar.gz
	rm -rf build/rpm && mkdir -p build/rpm/SOURCES
	cp $< build/rpm/SOURCES
	$(FILL_IN) dkms/kcollect.spec >build/rpm/kcollect.spec
	$(AFRESH) rpmbuild -ba --define '_topdir $(CURDIR)/build/rpm' \
		$$([ ! -e /etc/debian_version ] || echo --nodeps) build/rpm/kcollect.spec
