# SPDX-License-Identifier: GPL-2.0-only
# Static programs that test a loaded module, as root. KSELFTEST_DIR is the folder of
# kselftest_harness.h, such as tools/testing/selftests in the kernel's source.

O ?= ../../build/selftests/$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
KSELFTEST_DIR ?= $(shell ../rig fetch kselftest)
WERROR ?= -Werror

TEST_GEN_PROGS := $(patsubst %.c,$(O)/%,$(wildcard *_test.c))
TORTURE := $(patsubst %.c,$(O)/%.o,$(wildcard torture/*.c))
LIBRARY := $(patsubst %,$(O)/%.o,$(basename $(wildcard lib/*.c lib/*.S)))

FLAGS = -std=gnu11 -D_GNU_SOURCE -O2 -g -Wall -Wextra -Wno-unused-parameter $(WERROR) -pthread \
	-I../../include -isystem $(KSELFTEST_DIR) -MMD -MP

all: selftests $(O)/cost $(O)/torture/torture

selftests: $(TEST_GEN_PROGS)

$(TEST_GEN_PROGS) $(O)/cost: %: %.o $(LIBRARY)
	$(CC) -static -pthread -o $@ $^

$(O)/function_test $(O)/memory_test $(O)/return_test: $(O)/allocator.o

$(O)/torture/torture: $(TORTURE) $(LIBRARY)
	$(CC) -static -pthread -o $@ $^

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -c -o $@ $<

$(O)/%.o: %.S Makefile
	@mkdir -p $(@D)
	$(CC) -c -o $@ $<

clean:
	rm -rf $(O)

-include $(wildcard $(O)/*.d $(O)/*/*.d)

.PHONY: all selftests clean
