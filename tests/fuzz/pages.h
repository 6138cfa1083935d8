/* SPDX-License-Identifier: GPL-2.0-only */
/* Serves the memory of a made-up process, as a replay would. */
#ifndef KC_FUZZ_PAGES_H
#define KC_FUZZ_PAGES_H

#include <string.h>

#include "process/replay_log.h"

#define PAGE_BYTES 4096

/* Call this again, with the same range, after each change to @memory. */
static inline void serve_pages(struct kc_replay_log *log, u64 address,
			       const u8 *memory, size_t size)
{
	for (u64 i = 0; i < size / PAGE_BYTES; i++) {
		struct kc_replay_entry *entry;

		if (i == log->sorted.count)
			*kc_vec_add(&log->sorted) =
				kc_calloc(1, sizeof(*entry) + PAGE_BYTES);
		entry = (struct kc_replay_entry *)log->sorted.items[i];
		entry->key = (struct kc_replay_key){ KC_REPLAY_PAGE, 0,
						     address + i * PAGE_BYTES };
		entry->length = PAGE_BYTES;
		memcpy(entry->bytes, memory + i * PAGE_BYTES, PAGE_BYTES);
	}
}

static inline void free_pages(struct kc_replay_log *log)
{
	kc_vec_for_each(entry, &log->sorted)
		free((struct kc_replay_entry *)*entry);
	kc_replay_log_free(log);
}

#endif
