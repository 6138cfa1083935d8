# SPDX-License-Identifier: GPL-2.0-only
# The collector on synthetic rings, as users build it and under ThreadSanitizer.

THREAD_SANITIZE := -O1 -fsanitize=thread
$(eval $(call flavour,build/tsan,$$(THREAD_SANITIZE)))

build/tsan/rings: LDFLAGS += $(THREAD_SANITIZE)
build/rings build/tsan/rings: %/rings: %/tests/bench/rings.o %/libkcollect.a
	$(call say,LD,$@)
	$(Q)$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

-include build/tests/bench/rings.d build/tsan/tests/bench/rings.d
