# SPDX-License-Identifier: GPL-2.0-only
# build/workloads/ARCH/NAME from NAME.c or NAME.cpp, and build/workloads/java from *.java.

# Like a distribution's programs, they have CFI and no frame pointers.
WORKLOAD_FLAGS = -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread \
	-fomit-frame-pointer -fno-optimize-sibling-calls
WORKLOAD_HEADERS := $(wildcard tests/workloads/*.h) tests/workloads/workloads.mk

# A guest's clock lags, so there a program that is brand new would seem to change while it runs.
backdate = touch -r $$(ls -t $^ | head -1) $@

# $(1): architecture, $(2): the name's suffix, $(3): the source's, $(4): compiler, $(5): flags
define workload_rule
build/workloads/$(1)/%$(2): tests/workloads/%.$(3) $(WORKLOAD_HEADERS)
	@mkdir -p $$(@D)
	$(1)-linux-gnu-$(4) $$(WORKLOAD_FLAGS) $(5) -o $$@ $$<
	@$$(backdate)
endef

NO_CFI := -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer

$(foreach arch,$(TEST_ARCHES), \
	$(eval $(call workload_rule,$(arch),,c,gcc)) \
	$(eval $(call workload_rule,$(arch),,cpp,g++)) \
	$(eval $(call workload_rule,$(arch),-no-cfi,c,gcc,$(NO_CFI))) \
	$(eval $(call workload_rule,$(arch),-fp,c,gcc,-fno-omit-frame-pointer)) \
	$(eval $(call workload_rule,$(arch),-fp,cpp,g++,-fno-omit-frame-pointer)) \
	$(eval $(call workload_rule,$(arch),-fp-no-dwarf,cpp,g++,-g0 -fno-omit-frame-pointer)) \
	$(eval $(call workload_rule,$(arch),-stripped,c,gcc,-s)))

build/workloads/%/libblind.so: tests/workloads/blind.c
	@mkdir -p $(@D)
	$*-linux-gnu-gcc $(WORKLOAD_FLAGS) $(NO_CFI) -fomit-frame-pointer -shared -fPIC -o $@ $<
	@$(backdate)

build/workloads/x86_64/libembedded.so build/workloads/x86_64/libsync_timer.so: \
build/workloads/x86_64/lib%.so: tests/workloads/%.c
	@mkdir -p $(@D)
	x86_64-linux-gnu-gcc $(WORKLOAD_FLAGS) -shared -fPIC -o $@ $<
	@$(backdate)

# Java 8's class files run on every JDK of the tests.
build/workloads/java/.stamp: $(wildcard tests/workloads/*.java)
	@mkdir -p $(@D)
	javac -g --release 8 -Xlint:all,-options -Werror -d $(@D) $^
	@touch $@

build/workloads/%/calls: WORKLOAD_FLAGS += -foptimize-sibling-calls
