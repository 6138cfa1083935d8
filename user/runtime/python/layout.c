// SPDX-License-Identifier: GPL-2.0-only
/* The table of CPython's releases, and how to tell which one a process has. */
#include "runtime/python/layout.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define DEBUG_COOKIE "xdebugpy"
/* Fields of _Py_DebugOffsets, as indexes of 64-bit words. */
#define DEBUG_FREE_THREADED 2
#define DEBUG_INTERPRETERS 5
#define DEBUG_THREADS 9
#define DEBUG_WORDS 16
/*
 * The level of a release candidate in PY_VERSION_HEX. The ABI is frozen from
 * that level on.
 */
#define LEVEL_CANDIDATE 0xc

static const struct kc_py_layout layouts[] = {
	{ 9, .runtime = { 32, 352 }, .interpreter = { 8 }, .state = { 176, 24 },
	  .frame = { 32, 24, 104, 0, 360, 0, 24, 108, 1 },
	  .code = { 40, 104, 112, 112, 120 }, .ascii_data = 32, .wide_data = 56,
	  .string_kind = 2, .attributes = KC_PY_AT_DICT_OFFSET },
	{ 10, .runtime = { 32, 352 }, .interpreter = { 8 },
	  .state = { 176, 24 }, .frame = { 32, 24, 96, 0, 352, 0, 24, 100, 2 },
	  .code = { 40, 104, 112, 112, 120 }, .ascii_data = 32, .wide_data = 56,
	  .string_kind = 2, .attributes = KC_PY_AT_DICT_OFFSET },
	{ 11, .runtime = { 40, 360 }, .interpreter = { 16 },
	  .state = { 152, 56 }, .cframe = { 8, 16 },
	  .frame = { 32, 48, 56, 0, 72, 0, 32, 64 },
	  .code = { 72, 112, 120, 128, 136, 184 }, .ascii_data = 32,
	  .wide_data = 56, .string_kind = 2, .shared_keys = 856,
	  .attributes = KC_PY_VALUES_BESIDE },
	{ 12, .runtime = { 40 }, .interpreter = { 72, 384 },
	  .state = { 136, 56 }, .cframe = { 0, 8 },
	  .frame = { 0, 8, 56, 70, 72, 0, 0, 72 },
	  .code = { 68, 112, 120, 128, 136, 192, 0, 92 }, .ascii_data = 24,
	  .wide_data = 40, .string_kind = 2, .shared_keys = 864,
	  .attributes = KC_PY_VALUES_TAGGED },
	{ 13, .state = { 152, 72 }, .frame = { 0, 8, 56, 70, 72, 0, 0, 72 },
	  .code = { 68, 112, 120, 128, 136, 200, 0, 92 }, .ascii_data = 24,
	  .wide_data = 40, .string_kind = 2, .shared_keys = 864,
	  .attributes = KC_PY_VALUES_INLINE, .debug_gil = 14 },
	{ 13, true, .state = { 152, 72 },
	  .frame = { 0, 8, 56, 70, 72, 0, 0, 72 },
	  .code = { 84, 128, 136, 144, 152, 216, 0, 108 }, .ascii_data = 24,
	  .wide_data = 40, .string_kind = 2, .shared_keys = 864,
	  .attributes = KC_PY_VALUES_INLINE, .debug_gil = 14 },
	{ 14, .state = { 152, 72 }, .frame = { 0, 8, 56, 74, 80, 0, 0, 80 },
	  .code = { 68, 112, 120, 128, 136, 208, 0, 92 },
	  .tags_references = true, .ascii_data = 24, .wide_data = 40,
	  .string_kind = 2, .shared_keys = 864,
	  .attributes = KC_PY_VALUES_INLINE, .debug_gil = 15 },
	{ 14, true, .state = { 152, 72 },
	  .frame = { 0, 8, 56, 78, 80, 72, 0, 80 },
	  .code = { 84, 128, 136, 144, 152, 232, 224, 108 },
	  .tags_references = true, .ascii_data = 24, .wide_data = 40,
	  .string_kind = 8, .shared_keys = 864,
	  .attributes = KC_PY_VALUES_INLINE, .debug_gil = 15 },
};

static int choose(struct kc_py_vm *vm, u8 minor, bool free_threaded)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (layouts[i].minor != minor ||
		    layouts[i].free_threaded != free_threaded)
			continue;
		vm->layout = layouts[i];
		vm->header = free_threaded ? 32 : 16;
		return vm->runtime ? 0 : -ENOTSUP;
	}
	return -ENOTSUP;
}

/*
 * Identifies a release before 3.11, which lacks the symbol Py_Version, by the
 * functions that were new in 3.10 and in 3.9.
 */
static int identify_by_functions(struct kc_py_vm *vm,
				 struct kc_mapping *mapping)
{
	u8 minor = 0;

	if (kc_process_symbol(vm->process, mapping, "PyIter_Send"))
		minor = 10;
	else if (kc_process_symbol(vm->process, mapping, "PyFrame_GetCode"))
		minor = 9;
	snprintf(vm->release, sizeof(vm->release), "3.%u%s", minor ?: 8,
		 minor ? "" : " or older");
	return choose(vm, minor, false);
}

/*
 * Chooses the layout for a release that has _Py_DebugOffsets. @words is a copy
 * of the start of that struct. A bugfix release may change the private structs
 * _PyRuntimeState and PyInterpreterState, so the offsets of their fields are
 * taken from @words, and not from layouts[].
 */
static int choose_by_debug_offsets(struct kc_py_vm *vm, u8 minor,
				   const u64 *words)
{
	struct kc_py_layout *layout = &vm->layout;
	int err = choose(vm, minor, words[DEBUG_FREE_THREADED]);

	layout->runtime.interpreters = words[DEBUG_INTERPRETERS];
	layout->interpreter.threads = words[DEBUG_THREADS];
	layout->interpreter.gil = words[layout->debug_gil];
	return layout->debug_gil ? err : -ENOTSUP;
}

int kc_py_identify(struct kc_py_vm *vm, struct kc_mapping *mapping)
{
	u64 address = kc_process_symbol(vm->process, mapping, "Py_Version");
	u64 words[DEBUG_WORDS];
	bool has_offsets;
	u8 hex[4]; /* the release level, micro, minor and major */
	int err;

	vm->runtime = kc_process_symbol(vm->process, mapping, "_PyRuntime");
	if (!address)
		return identify_by_functions(vm, mapping);
	strcpy(vm->release, "3");
	err = kc_process_read(vm->process, address, hex, sizeof(hex)) ?:
		      kc_process_read(vm->process, vm->runtime, words,
				      sizeof(words));
	if (err)
		return err;
	has_offsets = !memcmp(words, DEBUG_COOKIE, strlen(DEBUG_COOKIE));
	snprintf(vm->release, sizeof(vm->release), "%u.%u.%u%s%s", hex[3],
		 hex[2], hex[1],
		 has_offsets && words[DEBUG_FREE_THREADED] ? "t" : "",
		 hex[0] >> 4 < LEVEL_CANDIDATE ? " (a preview)" : "");
	if (hex[3] != 3 || hex[0] >> 4 < LEVEL_CANDIDATE)
		return -ENOTSUP;
	if (has_offsets)
		return choose_by_debug_offsets(vm, hex[2], words);
	err = choose(vm, hex[2], false);
	return vm->layout.debug_gil ? -ENOTSUP : err;
}
