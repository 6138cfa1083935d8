/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's ring buffer, which carries records to a reader in user space. The
 * caller sees to it that there is one writer at a time.
 *
 * The data is mapped twice in a row, in the kernel as in the reader, so no
 * write has to be split. The tail is the only value that user space can change,
 * and all that a wrong one can do is make the ring look full or overwrite
 * unread records.
 */
#ifndef KC_RING_H
#define KC_RING_H

#include <linux/mm_types.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <uapi/kcollect.h>

#include "ring/waker.h"

#define KC_MIN_RING_BYTES PAGE_SIZE
#define KC_MAX_RING_BYTES SZ_256M

struct kc_ring {
	u8 *data;
	u64 head;
	u64 overflow_head; /* the head when a record last did not fit */
	u32 size;
	u32 wakeup_bytes;
	struct kc_ring_head *shared_head;
	const struct kc_ring_tail *shared_tail;
	struct kc_waker *waker;
	/*
	 * In order: the page of @shared_head, the pages of @data, the pages of
	 * @data again, and the page of @shared_tail.
	 */
	struct page **pages;
};

/* The free part of a ring, which a writer fills from the front. */
struct kc_writer {
	u8 *next;
	u8 *end;
	bool overflow; /* something did not fit, so nothing may be committed */
};

/*
 * Allocates the ring's pages on the NUMA node @node. @waker is what wakes the
 * ring's reader. May sleep. -ERANGE: the ring would exceed kc_quota_limit().
 */
int kc_ring_init(struct kc_ring *ring, const struct kc_config *config, int node,
		 struct kc_waker *waker);
void kc_ring_destroy(struct kc_ring *ring);

int kc_ring_map_data(struct kc_ring *ring, struct vm_area_struct *vma);
int kc_ring_map_tail(struct kc_ring *ring, struct vm_area_struct *vma);

/* The rest is safe in any context, NMI included. */

/*
 * Whether to wake the reader: the ring holds wakeup_bytes, or a record did not
 * fit and the reader has yet to consume what was in the ring then.
 */
bool kc_ring_wants_reader(const struct kc_ring *ring);
/*
 * Whether the ring is half full, and holds wakeup_bytes too. The reader is then
 * behind, and code that takes samples should wait or slow down if it can.
 */
bool kc_ring_is_half_full(const struct kc_ring *ring);

/*
 * Points @writer at the free part of @ring. The reader sees nothing until
 * kc_ring_commit(), so the caller may abandon @writer.
 */
void kc_ring_begin(struct kc_ring *ring, struct kc_writer *writer);
/*
 * Publishes what the writer has written. Returns false, and publishes nothing,
 * if it has overflowed.
 */
bool kc_ring_commit(struct kc_ring *ring, const struct kc_writer *writer);

/* Makes the writer leave @size bytes of the ring free. */
static inline void kc_writer_reserve(struct kc_writer *writer, size_t size)
{
	writer->end -= min_t(size_t, size, writer->end - writer->next);
}

/* Whether @size more bytes fit. If not, marks the writer as overflowed. */
static inline bool kc_writer_fits(struct kc_writer *writer, size_t size)
{
	if (unlikely(size > (size_t)(writer->end - writer->next)))
		writer->overflow = true;
	return !writer->overflow;
}

/*
 * Takes the next @size bytes, all of which the caller must set. Returns NULL if
 * they do not fit.
 */
static inline void *kc_writer_take(struct kc_writer *writer, size_t size)
{
	if (!kc_writer_fits(writer, size))
		return NULL;
	writer->next += size;
	return writer->next - size;
}

/* Appends a copy of @size bytes, if they fit. */
static inline void kc_writer_copy(struct kc_writer *writer, const void *from,
				  size_t size)
{
	void *to = kc_writer_take(writer, size);

	if (to)
		memcpy(to, from, size);
}

/*
 * Takes @size bytes for a section of a sample (struct kc_section), and sets
 * only its header. Returns NULL if it does not fit.
 */
static inline void *kc_writer_section(struct kc_writer *writer, u16 kind,
				      size_t size)
{
	struct kc_section *section = kc_writer_take(writer, size);

	if (section)
		*section = (struct kc_section){ size, kind };
	return section;
}

/* How many bytes the writer has taken from @start onwards. */
static inline u32 kc_writer_since(const struct kc_writer *writer,
				  const void *start)
{
	return writer->next - (const u8 *)start;
}

#endif
