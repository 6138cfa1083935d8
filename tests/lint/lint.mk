# SPDX-License-Identifier: GPL-2.0-only
# `make lint`, or one check of it such as `make lint-format`. FILES= narrows it to
# some files or folders. A stamp in build/lint records each check that a file passed.

LINT := build/lint
LINT_CHECKS := format layers headers checkpatch compile oldest shell python js module tidy

FILES ?= $(wildcard .ci dkms include kmod tests user)
LINT_FILES := $(shell find $(FILES) -name __pycache__ -prune -o -type f ! -name '*.mod.c' -print)
scripts_of = $(sort $(filter %.$(1),$(LINT_FILES)) $(shell find $(FILES) -type f -perm -u+x \
	-exec awk 'FNR == 1 && /^.!.*$(2)/ { print FILENAME } { nextfile }' {} +))

LINT_C := $(filter %.c %.h,$(LINT_FILES))
LINT_USER_C := $(filter-out tests/selftests/holder/%,$(filter user/%.c tests/%.c,$(LINT_C)))
LINT_JS := $(filter %.js %.mjs %.cjs,$(LINT_FILES))
LINT_SHELL := $(call scripts_of,sh,sh) $(filter %.bash,$(LINT_FILES))
LINT_PYTHON := $(call scripts_of,py,python)

stamps = $(patsubst %,$(LINT)/%.$(1),$(2))
# The recipe of a stamp: $(1) must succeed, and is heard only if it does not.
check = @mkdir -p $(@D); output=$$({ $(1); } 2>&1) && touch $@ || { echo "$$output"; exit 1; }
# A stamp that stands for many files is not earned by a run on some of them.
check_all = $(call check,$(1))$(if $(filter file,$(origin FILES)),,; rm $@)

LINT_MAKE = $(MAKE) --silent --no-print-directory --keep-going --output-sync $(ALL_CPUS)

.PHONY: lint format $(LINT_CHECKS:%=lint-%) $(LINT_CHECKS:%=linted-%)

lint:
	@$(INSTALL_GROUPS) lint
	+@$(LINT_MAKE) $(LINT_CHECKS:%=linted-%)
	@echo "lint: clean"

$(LINT_CHECKS:%=lint-%): lint-%:
	@$(INSTALL_GROUPS) lint
	+@$(LINT_MAKE) linted-$*

LINT_FORMATTED := $(LINT_C) $(filter %.cpp,$(LINT_FILES))

format:
	clang-format -i $(LINT_FORMATTED)

linted-format: $(call stamps,format,$(LINT_FORMATTED))
$(LINT)/%.format: % .clang-format
	$(call check,clang-format --dry-run --Werror $<)

linted-layers:
	@/usr/bin/python3 tests/lint/layers.py $(filter kmod/% user/%,$(LINT_C))

# Layout is for clang-format to decide, where the two disagree.
CHECKPATCH_IGNORE = PARENTHESIS_ALIGNMENT OPEN_ENDED_LINE SPACING CODE_INDENT LEADING_SPACE
# No iterator or X-macro table can be written without these.
CHECKPATCH_IGNORE += MACRO_ARG_REUSE MACRO_ARG_UNUSED TRAILING_SEMICOLON COMPLEX_MACRO
# These ask for what only the kernel has, or misread libc's names and cleanup attributes.
$(foreach folder,include tests user,$(LINT)/$(folder)/%.checkpatch): CHECKPATCH_IGNORE += \
	PREFER_KERNEL_TYPES PREFER_DEFINED_ATTRIBUTE_MACRO BIT_MACRO ARRAY_SIZE STRCPY STRNCPY \
	MINMAX VOLATILE CAMELCASE LINE_SPACING ENOSYS
# The labels of their assembly have no header.
$(foreach name,frameless system_stack,$(LINT)/tests/workloads/$(name).c.checkpatch): \
	CHECKPATCH_IGNORE += AVOID_EXTERNS
# These are declared for elfutils, which has no header for them.
$(LINT)/user/elf/eu_search.c.checkpatch: CHECKPATCH_IGNORE += AVOID_EXTERNS
# Its one string is a table.
$(LINT)/user/base/errno_name.c.checkpatch: CHECKPATCH_IGNORE += SPLIT_STRING

# checkpatch leaves a cache in its current directory.
linted-checkpatch: $(call stamps,checkpatch,$(LINT_C))
$(LINT)/%.checkpatch: % tests/lint/lint.mk | build/deps/checkpatch
	$(call check,cd $(LINT) && ../deps/checkpatch --no-tree --strict --quiet --show-types \
		--no-summary --emacs $(CHECKPATCH_IGNORE:%=--ignore %) --file $(abspath $<))

# A copy of its own: lint runs beside the tests, and must not outdate what they have built.
$(LINT)/user/source/module/syscalls.c.compile: $(LINT)/syscall_names.h
$(LINT)/syscall_names.h: user/user.mk
	$(call list_syscalls)
$(LINT)/user/format/html/assets.c.compile: $(LINT)/viewer.gz
$(LINT)/viewer.gz: $(VIEWER_FILES)
	$(pack_viewer)
LINT_CFLAGS = $(USER_CPPFLAGS) -I$(LINT) -isystem build/deps/kselftest

linted-compile: $(call stamps,compile,$(LINT_USER_C))
$(LINT)/%.compile: % tests/lint/lint.mk | build/deps/kselftest
	$(call check,$(CC) $(LINT_CFLAGS) $(USER_CFLAGS) -O2 -Werror -MMD -MP -MT $@ -MF $@.d \
		-Wmissing-field-initializers -S -o /dev/null $<)
-include $(wildcard $(call stamps,compile.d,$(LINT_USER_C)))

# The collector, built with the oldest compiler, glibc and kernel headers that it supports: RHEL 8's.
# Only the link shows what that glibc keeps in libraries of their own. The other libraries are
# this machine's, and so refer to a newer glibc.
OLDEST := $(LINT)/oldest
OLDEST_FLAGS = -O0 -g0 -Werror -isystem build/deps/gcc-8/include -Lbuild/deps/gcc-8/lib \
	-Wl,--allow-shlib-undefined
$(eval $(call flavour,$(OLDEST),$$(OLDEST_FLAGS)))
$(OLDEST)/%: override CC = build/deps/gcc-8/env/bin/x86_64-conda-linux-gnu-gcc
$(USER_SOURCES:%.c=$(OLDEST)/%.o) $(OLDEST)/syscall_names.h: | build/deps/gcc-8

linted-oldest: $(patsubst %.c,$(OLDEST)/%.o,$(filter user/%.c,$(LINT_C))) \
	$(if $(filter file,$(origin FILES)),$(OLDEST)/kcollect)
linted-oldest: say =

# Any two headers must compile together, in either order: no name may have two definitions.
compile_headers = $(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -Werror -fsyntax-only -x c /dev/null \
	$$(find include/uapi user -name '*.h' | sort $(1) | sed 's/^/-include /')

linted-headers:
	@$(call compile_headers)
	@$(call compile_headers,--reverse)

# How far clang's analyzer explores a function. Its default, 225000, takes three times as long.
ANALYZER_NODES ?= 75000

# The other stamp stands for the file and its headers.
linted-tidy: $(call stamps,tidy,$(LINT_USER_C))
$(LINT)/%.tidy: $(LINT)/%.compile .clang-tidy $(wildcard tests/.clang-tidy)
	$(call check,clang-tidy --quiet $* -- -std=gnu11 $(LINT_CFLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES))

linted-module: | $(if $(filter kmod/%,$(LINT_C)),$(LINT)/module.stamp)
$(LINT)/module.stamp: $(wildcard Kbuild) $(filter kmod/% include/%,$(LINT_FILES))
	$(call check_all,$(RIG) module --folder $(LINT)/module W=1 C=1 CF=-Wsparse-error)

linted-shell: $(call stamps,shell,$(LINT_SHELL))
$(LINT)/%.shell: %
	$(call check,shellcheck $<)

linted-python: $(if $(LINT_PYTHON),$(LINT)/python.stamp)
$(LINT)/python.stamp: $(LINT_PYTHON)
	$(call check_all,/usr/bin/python3 -m flake8 --max-line-length 100 $^ && \
		cd tests && /usr/bin/python3 -m mypy --strict --cache-dir ../$(LINT)/mypy \
		--follow-imports silent deps vm lint)

NODE_TOOL := NODE_PATH=$(CURDIR)/build/deps/node-modules build/deps/node-modules/.bin

linted-js: $(if $(LINT_JS),$(LINT)/eslint.stamp) $(if $(filter user/%,$(LINT_JS)),$(LINT)/tsc.stamp)
$(LINT)/eslint.stamp: $(LINT_JS) tests/lint/eslint.config.js | build/deps/node-modules
	$(call check_all,$(NODE_TOOL)/eslint --config tests/lint/eslint.config.js --max-warnings 0 \
		$(LINT_JS))
$(LINT)/tsc.stamp: $(filter user/%.js user/%.ts,$(LINT_FILES)) tests/lint/tsconfig.json \
		| build/deps/node-modules
	$(call check_all,$(NODE_TOOL)/tsc --project tests/lint)
