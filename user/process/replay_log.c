// SPDX-License-Identifier: GPL-2.0-only
/*
 * The replay log holds what kcollect read from the machine under --save-raw, so
 * that a replay gets the same results (see replay_log.h). This file writes the
 * log, and looks up its entries by key and time.
 */
#include "process/replay_log.h"

#include <errno.h>

#define MAX_ENTRY_BYTES BIT(31)

static int compare_keys(struct kc_replay_key a, struct kc_replay_key b)
{
	return kc_compare(a.id, b.id)		?:
		       kc_compare(a.pid, b.pid) ?:
						  kc_compare(a.kind, b.kind);
}

void kc_replay_writer_init(struct kc_replay_writer *replay_writer,
			   struct kc_raw_writer *writer)
{
	*replay_writer =
		(struct kc_replay_writer){ .writer = writer,
					   .lock = PTHREAD_MUTEX_INITIALIZER };
}

/*
 * Stores @content_hash for @key. Returns false if that hash was already the one
 * stored for @key.
 */
static bool has_changed(struct kc_replay_writer *replay_writer,
			struct kc_replay_key key, u64 content_hash)
{
	struct kc_replay_content other = { key, ~content_hash };
	u32 id = kc_intern_row_by(&replay_writer->entries, other, sizeof(key));
	u64 *last = &replay_writer->entries.items[id].content_hash;

	if (*last == content_hash)
		return false;
	*last = content_hash;
	return true;
}

void kc_replay_writer_add(struct kc_replay_writer *replay_writer,
			  struct kc_replay_key key, u64 time, int error,
			  const void *bytes, size_t length)
{
	struct kc_replay_entry entry = {
		.header = { .type = KC_RECORD_REPLAY_ENTRY, .time = time },
		.key = key,
		.error = length > MAX_ENTRY_BYTES ? -EFBIG : error,
	};
	u64 content_hash;
	KC_BUFFER(record);

	if (!replay_writer)
		return;
	entry.length = entry.error ? 0 : length;
	content_hash =
		kc_hash_mix(kc_hash_bytes(bytes, entry.length), entry.error);
	pthread_mutex_lock(&replay_writer->lock);
	if (has_changed(replay_writer, key, content_hash)) {
		kc_buffer_add(&record, &entry, sizeof(entry));
		kc_buffer_add(&record, bytes, entry.length);
		kc_raw_write(replay_writer->writer, kc_record_seal(&record));
	}
	pthread_mutex_unlock(&replay_writer->lock);
}

void kc_replay_writer_free(struct kc_replay_writer *replay_writer)
{
	kc_rows_free(&replay_writer->entries);
}

static int compare_entries(const void *left, const void *right)
{
	const struct kc_replay_entry *a =
		*(const struct kc_replay_entry *const *)left;
	const struct kc_replay_entry *b =
		*(const struct kc_replay_entry *const *)right;

	return compare_keys(a->key, b->key)			  ?:
		       kc_compare(a->header.time, b->header.time) ?:
		       (a > b) - (a < b);
}

void kc_replay_log_load(struct kc_replay_log *replay_log,
			const struct kc_raw_file *file)
{
	const struct kc_record *record;
	size_t position = 0;

	while ((record = kc_raw_next(file, &position))) {
		const struct kc_replay_entry *entry =
			kc_record_as(record, struct kc_replay_entry);

		if (record->type == KC_RECORD_REPLAY_ENTRY &&
		    record->size >= sizeof(*entry) &&
		    entry->length <= record->size - sizeof(*entry) &&
		    entry->error <= 0 && entry->error > -4096)
			*kc_vec_add(&replay_log->sorted) = entry;
	}
	kc_vec_sort(&replay_log->sorted, compare_entries);
}

const struct kc_replay_entry *
kc_replay_log_find(const struct kc_replay_log *replay_log,
		   struct kc_replay_key key, u64 time)
{
	const struct kc_replay_entry **all = replay_log->sorted.items;
	size_t low = 0, high = replay_log->sorted.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if ((compare_keys(all[middle]->key, key) ?:
			     kc_compare(all[middle]->header.time, time)) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low && !compare_keys(all[low - 1]->key, key))
		return all[low - 1];
	if (low < replay_log->sorted.count && !compare_keys(all[low]->key, key))
		return all[low];
	return NULL;
}

int kc_replay_log_read(const struct kc_replay_log *replay_log,
		       struct kc_replay_key key, u64 time,
		       struct kc_buffer *out)
{
	const struct kc_replay_entry *entry =
		kc_replay_log_find(replay_log, key, time);

	if (!entry)
		return -ENOENT;
	kc_buffer_add(out, entry->bytes, entry->length);
	return entry->error;
}

void kc_replay_log_free(struct kc_replay_log *replay_log)
{
	kc_vec_free(&replay_log->sorted);
}
