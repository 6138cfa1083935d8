// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is a list of changes to the objects and classes of a JVM's virtual
 * threads. A sample and a poll then read them.
 */
#include "../unit/fake_jvm.h"
#include "base/clock.h"
#include "base/reader.h"
#include "fuzz.h"

#define REACH sizeof(struct fake_virtual)
#define OBJECTS offsetof(struct fake_virtual, classes)

enum {
	IS_POINTER = BIT(0),
	IN_CLASSES = BIT(1) | BIT(2),
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_reader input = kc_reader_over(data, size);
	u8 kind = kc_read_u8(&input);
	struct fake_jvm *jvm =
		fake_jvm_create_with(kind & 1 ? KC_REGS_ARM64 : KC_REGS_X86_64,
				     FAKE_VIRTUAL | (kind & FAKE_NARROW_OOPS));

	while (input.left) {
		u8 choice = kc_read_u8(&input);
		size_t reach = (choice & IN_CLASSES) == IN_CLASSES ? REACH :
								     OBJECTS;
		size_t at = kc_read_u16(&input) % (reach / 8) * 8;
		u64 value =
			choice & IS_POINTER ?
				FAKE_ADDRESS(virtual) +
					kc_read_u16(&input) % (reach / 8) * 8 :
				kc_read_uint(&input, choice / 32 + 1);

		memcpy((u8 *)&jvm->memory.virtual + at, &value, sizeof(value));
	}
	jvm->extras = FAKE_SIDE_READS | FAKE_WAIT;
	require(*fake_jvm_sample(jvm, FAKE_AT_CALL, NSEC_PER_SEC) == '[');
	fake_jvm_poll(jvm);
	fake_jvm_destroy(jvm);
	return 0;
}
