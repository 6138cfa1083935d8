# SPDX-License-Identifier: GPL-2.0-only
# Each NAME_fuzz.c of this folder becomes build/fuzz/NAME, with libFuzzer.

FUZZERS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_FLAGS := -O1 -Wno-gnu -Wno-missing-prototypes -Wno-missing-field-initializers -Wno-unused-variable \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# They may use what the unit tests share, but for its main().
FUZZ_SUPPORT := $(patsubst build/asan/%,build/fuzz/%,$(filter-out %/test.o,$(UNIT_SUPPORT)))

build/fuzz/%: CC := clang
$(eval $(call flavour,build/fuzz,$$(FUZZ_FLAGS)))

build/fuzz/support.a: $(FUZZ_SUPPORT)
	$(Q)rm -f $@ && $(AR) rcsTP $@ $^

$(FUZZERS:%=build/fuzz/%): build/fuzz/%: build/fuzz/tests/fuzz/%_fuzz.o build/fuzz/support.a \
		build/fuzz/libkcollect.a
	$(call say,LD,$@)
	$(Q)$(CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(USER_LIBS)

-include $(wildcard build/fuzz/tests/*/*.d)

.PHONY: fuzz
fuzz:
	@$(INSTALL_GROUPS) test
	@KC_FUZZ_MINUTES=$(or $(MINUTES),10) $(MAKE) test T=tests/fuzz V=1
