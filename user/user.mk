# SPDX-License-Identifier: GPL-2.0-only
# The collector, in each of its flavours.

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

Q := $(if $(filter 1,$(V)),,@)
say = $(if $(Q),@printf '  %-7s %s\n' '$(1)' '$(2)')

USER_SOURCES := $(sort $(wildcard user/*/*.c user/*/*/*.c))
LIBRARY_SOURCES := $(filter-out user/cli/main.c,$(USER_SOURCES))

NL_INCLUDE := $(or $(shell $(PKG_CONFIG) --variable=includedir libnl-3.0 \
	2>/dev/null),/usr/include)/libnl3
USER_CPPFLAGS = -D_GNU_SOURCE -Iuser -Iinclude -isystem $(NL_INCLUDE) $(CPPFLAGS)
# Warnings are errors in test builds only: a newer compiler must not stop a user.
USER_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes -Wvla -Wno-missing-field-initializers \
	-fno-strict-aliasing -fstack-protector-strong $(CFLAGS)
# clang warns of GNU C, of the variables of nested macros and cleanups, and of -falign-jumps.
ifneq ($(findstring clang,$(shell $(CC) --version)),)
USER_CFLAGS += -Wno-gnu -Wno-shadow -Wno-unused-variable
endif
USER_LIBS := -ldw -lelf -lnl-genl-3 -lnl-3 -liberty -llzma -lmd -lzstd -lz -lm -ldl
SANITIZE := -Werror -O1 -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

# $(call list_syscalls,COMPILER FLAGS) is the recipe of a syscall_names.h.
list_syscalls = $(Q)mkdir -p $(@D) && \
	$(CC) $(USER_CPPFLAGS) $(1) -dM -E -include asm/unistd.h -x c /dev/null | \
	sed -nE '/_(syscalls|arch_specific_syscall) /d; s/.* __NR_([a-z0-9_]+) [0-9_].*/case __NR_\1: return "\1";/p' | \
	sort >$@

# $(call probe_libiberty,COMPILER FLAGS): that of RHEL 8's binutils 2.30 cannot demangle Rust.
probe_libiberty = $(shell echo 'int rust_demangle_callback(void); \
	int main(void) { return rust_demangle_callback(); }' | \
	$(CC) $(1) $(LDFLAGS) -x c - -o /dev/null -liberty 2>/dev/null || echo -DKC_NO_RUST_DEMANGLER)

# Each module of the viewer comes after those that it imports.
VIEWER_MODULES := $(patsubst %,user/format/html/viewer/%.js, \
	dom format state canvas data model regex folds shape cost samples tree search \
	waits groups zoom blocks analysis layout paint tooltip flame actions captions \
	ranges heat heatmap functions cells table calltree details stacks contention \
	lanes slices rows chain bands inspector timeline findings toolbar finder app \
	keys main)
VIEWER_STYLES := user/format/html/viewer/theme.css user/format/html/viewer/page.css
VIEWER_PAGE := user/format/html/viewer/page.html
VIEWER_FILES := $(VIEWER_MODULES) $(VIEWER_STYLES) $(VIEWER_PAGE)
# The scripts without the lines that are only comments, the styles, and the page, parted by NULs.
pack_viewer = $(Q)mkdir -p $(@D) && { \
	sed -E '\,^\s*(//.*|/?\*([^*]|\*+[^*/])*(\*+/?)?)$$,d' $(VIEWER_MODULES) && printf '\0' && \
	cat $(VIEWER_STYLES) && printf '\0' && cat $(VIEWER_PAGE); } | gzip -9n >$@

# $(call flavour,FOLDER,COMPILER FLAGS) gives FOLDER/kcollect.
define flavour
$(1)/%.o: %.c
	$$(call say,CC,$$@)
	@mkdir -p $$(@D)
	$$(Q)$$(CC) $$(USER_CPPFLAGS) $$(USER_CFLAGS) $(2) -MMD -MP -c -o $$@ $$<

# The names of system calls come from the headers of the architecture that is built for.
$(1)/user/source/module/syscalls.o: $(1)/syscall_names.h
$(1)/user/source/module/syscalls.o: USER_CPPFLAGS += -I$(1)
$(1)/syscall_names.h: user/user.mk
	$$(call list_syscalls,$(2))

$(1)/user/symbolize/demangle.o: USER_CPPFLAGS += $$(call probe_libiberty,$(2))

# The assembler reads these, so the compiler does not list them.
$(1)/user/format/html/assets.o: $(1)/viewer.gz $$(wildcard user/format/html/viewer/*)
$(1)/user/format/html/assets.o: USER_CPPFLAGS += -I$(1)
# With link-time optimization, symbols that assembly defines are missing from an archive's index.
$(1)/user/format/html/assets.o: USER_CFLAGS += -fno-lto
$(1)/viewer.gz: $$(VIEWER_FILES) user/user.mk
	$$(pack_viewer)

$(1)/libkcollect.a: $$(LIBRARY_SOURCES:%.c=$(1)/%.o)
	$$(Q)rm -f $$@ && $$(AR) rcsTP $$@ $$^

$(1)/kcollect: $(1)/user/cli/main.o $(1)/libkcollect.a
	$$(call say,LD,$$@)
	$$(Q)$$(CC) $$(USER_CFLAGS) $(2) $$(LDFLAGS) -o $$@ $$^ $$(USER_LIBS)

-include $$(USER_SOURCES:%.c=$(1)/%.d)
endef

STATIC_ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
STATIC := build/static-$(STATIC_ARCH)
# Another architecture's libraries, unpacked from Debian's packages.
SYSROOT_FLAGS = $(if $(SYSROOT),-idirafter $(SYSROOT)/usr/include \
	$(addprefix -L$(SYSROOT),/usr/lib/$(STATIC_ARCH)-linux-gnu \
	/lib/$(STATIC_ARCH)-linux-gnu))
STATIC_FLAGS = -static -DKC_STATIC -ffunction-sections -Wl,--gc-sections $(SYSROOT_FLAGS)

$(eval $(call flavour,build))
$(eval $(call flavour,build/asan,$$(SANITIZE)))
$(eval $(call flavour,$(STATIC),$$(STATIC_FLAGS)))
# Once more after elfutils, for user/elf/eu_search.c.
$(STATIC)/kcollect: USER_LIBS += $(STATIC)/libkcollect.a

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_PROGRAMS := $(patsubst %.c,build/asan/%,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_SUPPORT := $(patsubst %.c,build/asan/%.o,$(filter-out %_test.c,$(UNIT_SOURCES)))

build/asan/tests/unit/support.a: $(UNIT_SUPPORT)
	$(Q)rm -f $@ && $(AR) rcsTP $@ $^

$(UNIT_PROGRAMS): %: %.o build/asan/tests/unit/support.a build/asan/libkcollect.a
	$(call say,LD,$@)
	$(Q)$(CC) $(USER_CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

-include $(UNIT_SOURCES:%.c=build/asan/%.d)

.PHONY: user static unit-programs
user: build/kcollect
static: $(STATIC)/kcollect
unit-programs: $(UNIT_PROGRAMS)
