# SPDX-License-Identifier: GPL-2.0-only
# The program that writes profiles for the viewer's tests and its benchmark.

build/asan/tests/browser/scene: SCENE_FLAGS = $(SANITIZE)
build/tests/browser/scene build/asan/tests/browser/scene: %/tests/browser/scene: \
		%/tests/browser/scene.o %/libkcollect.a
	$(call say,LD,$@)
	$(Q)$(CC) $(USER_CFLAGS) $(SCENE_FLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

-include $(wildcard build/tests/browser/*.d build/asan/tests/browser/*.d)
