// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input chooses a sound JVM. The rest is a list of changes to its memory,
 * tables and stack included, and of samples to take between them.
 */
#include "../unit/fake_jvm.h"
#include "base/clock.h"
#include "base/reader.h"
#include "fuzz.h"

#define MAX_SAMPLES 4
#define REACH offsetof(struct fake_memory, strings)

enum action {
	SAMPLE,
	SET_BYTES,
	SET_POINTER,
	ACTIONS
};

/* Above the bits of enum fake_extra. */
enum {
	IS_LATE = BIT(6),
	HAS_EXITED = BIT(7),
};

static void ask_for_class(struct fake_jvm *jvm, size_t index)
{
	u64 class = FAKE_ADDRESS(classes) + index * sizeof(struct fake_class);
	KC_BUFFER(name);

	require(kc_runtimes_class_name(&jvm->runtimes, class, &name) ||
		!name.size);
}

static void sample(struct fake_jvm *jvm, size_t point, u8 kind, u64 time)
{
	jvm->extras = kind;
	jvm->lag = kind & IS_LATE ? NSEC_PER_SEC : 0;
	jvm->has_exited = kind & HAS_EXITED;
	require(*fake_jvm_sample(jvm, point % jvm->state_count, time) == '[');
	require(!jvm->lock.holder_tid || jvm->lock.holder_time <= time);
	require(!jvm->lock.class || *jvm->lock.class);
	ask_for_class(jvm, point / jvm->state_count % FAKE_CLASSES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_reader input = kc_reader_over(data, size);
	u16 kind = kc_read_u16(&input);
	struct fake_jvm *jvm =
		fake_jvm_create_with(kind & 1 ? KC_REGS_ARM64 : KC_REGS_X86_64,
				     kind >> 1 & ~FAKE_VIRTUAL);
	u8 *memory = (u8 *)&jvm->memory;
	u64 samples = 0;

	while (input.left && samples < MAX_SAMPLES - 1) {
		u8 choice = kc_read_u8(&input);
		size_t at = kc_read_u16(&input) % REACH,
		       length = choice / 32 + 1;
		u64 value;

		if (choice % ACTIONS == SAMPLE) {
			sample(jvm, at, kc_read_u8(&input),
			       ++samples * NSEC_PER_SEC);
		} else if (choice % ACTIONS == SET_BYTES) {
			value = kc_read_uint(&input, length);
			memcpy(memory + at, &value, length);
		} else {
			value = FAKE_BASE + kc_read_u16(&input) % REACH;
			memcpy(memory + at / 8 * 8, &value, sizeof(value));
		}
	}
	/* So that no change goes unread. */
	sample(jvm, FAKE_AT_CALL, FAKE_WAIT | FAKE_ONGOING | FAKE_SIDE_READS,
	       ++samples * NSEC_PER_SEC);
	fake_jvm_destroy(jvm);
	return 0;
}
