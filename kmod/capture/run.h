/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies a run, which is a range of user memory whose pages are all present,
 * into a sample. These functions need interrupts off, and are safe in any
 * context, NMI included. The range must lie below KC_USER_LIMIT.
 */
#ifndef KC_RUN_H
#define KC_RUN_H

#include <linux/mm.h>
#include <linux/nospec.h>

#include "capture/copy.h"

/*
 * Returns @address, which the caller has checked to be below KC_USER_LIMIT, or
 * 0 if the CPU is speculating past that check. The profiled process chooses the
 * addresses that are read, and could otherwise cause a speculative read of
 * kernel memory.
 */
static inline unsigned long kc_user_address_nospec(unsigned long address)
{
	unsigned long limit = KC_USER_LIMIT;

	/* Older x86 kernels' assembly cannot take a 64-bit constant here. */
	OPTIMIZER_HIDE_VAR(limit);
	return array_index_nospec(address, limit);
}

/*
 * Copies up to @size bytes from the user address @from, and stops at the first
 * absent page. Returns the number of bytes copied.
 */
static inline size_t kc_copy_run(u8 *to, unsigned long from, size_t size)
{
	size_t done = 0;
	size_t copied;

	/*
	 * A short copy can stop before the byte that faults. So try again,
	 * unless the copy has stopped at the start of a page.
	 */
	do {
		copied = kc_copy_user(to + done, from + done, size - done);
		done += copied;
	} while (copied && done < size && offset_in_page(from + done));
	return done;
}

/*
 * Appends a KC_SECTION_USER_MEMORY to the sample in @writer, with up to @size
 * bytes from @from, ending at the first absent page. Returns that section.
 * Returns NULL, and writes nothing, if no byte is readable or if @size bytes do
 * not fit in @writer. @flags are KC_MEMORY_*.
 */
static inline struct kc_user_memory *kc_write_run(struct kc_writer *writer,
						  unsigned long from,
						  size_t size, u16 flags)
{
	struct kc_user_memory *run = (struct kc_user_memory *)writer->next;
	size_t length;

	if (!kc_writer_fits(writer, sizeof(*run) + ALIGN(size, 8)))
		return NULL;
	from = kc_user_address_nospec(from);
	length = kc_copy_run(run->bytes, from, size);
	if (!length)
		return NULL;

	if (!IS_ALIGNED(length, 8))
		memset(run->bytes + length, 0, ALIGN(length, 8) - length);
	kc_writer_section(writer, KC_SECTION_USER_MEMORY,
			  sizeof(*run) + ALIGN(length, 8));
	run->header.flags = flags;
	run->address = from;
	run->length = length;
	return run;
}

#endif
