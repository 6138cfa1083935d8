// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is a list of changes to a sound JVM's memory, tables and stack
 * included, and of samples to take between them.
 */
#include "../unit/fake_jvm.h"
#include "base/clock.h"
#include "base/reader.h"
#include "fuzz.h"

#define MAX_SAMPLES 4

enum action {
	SAMPLE,
	SET_BYTES,
	SET_POINTER,
	ACTIONS
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_reader input = kc_reader_over(data, size);
	struct fake_jvm *jvm = fake_jvm_create(
		kc_read_u8(&input) & 1 ? KC_REGS_ARM64 : KC_REGS_X86_64);
	const size_t reach = offsetof(struct fake_memory, strings);
	u8 *memory = (u8 *)&jvm->memory;
	u64 samples = 0;

	while (!input.failed && samples < MAX_SAMPLES) {
		u8 choice = kc_read_u8(&input);
		size_t at = kc_read_u16(&input) % reach,
		       length = choice / 32 + 1;
		u64 value;

		if (choice % ACTIONS == SAMPLE) {
			require(*fake_jvm_sample(jvm, at % jvm->state_count,
						 ++samples * NSEC_PER_SEC) ==
				'[');
		} else if (choice % ACTIONS == SET_BYTES) {
			value = kc_read_uint(&input, length);
			memcpy(memory + at, &value, length);
		} else {
			value = FAKE_BASE + kc_read_u16(&input) % reach;
			memcpy(memory + at / 8 * 8, &value, sizeof(value));
		}
	}
	fake_jvm_destroy(jvm);
	return 0;
}
