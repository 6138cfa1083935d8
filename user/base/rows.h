/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tables of distinct rows: arrays (base/vec.h) with a hash index. A row's id is
 * its position. A zeroed table is empty.
 */
#ifndef KC_BASE_ROWS_H
#define KC_BASE_ROWS_H

#include <string.h>

#include "base/index.h"
#include "base/vec.h"

#define KC_TABLE(type)                  \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
		struct kc_index index;  \
	}

/*
 * Returns the position of the row that starts with @key, among the @count
 * @rows. If there is no such row, adds @key to the hash @index with the
 * position @count, and returns @count. The caller must then append the row.
 */
static inline u32 kc_find_or_index(struct kc_index *index, const void *rows,
				   size_t count, size_t row_size,
				   const void *key, size_t key_size)
{
	u32 hash = kc_hash_bytes(key, key_size);

	kc_index_for_each(match, index, hash)
		if (!memcmp((const u8 *)rows + match.id * row_size, key,
			    key_size))
			return match.id;
	kc_index_add(index, hash, count);
	return count;
}

/*
 * Gives the id of the row in @table that has the same first @key_size bytes as
 * @row. If there is none, appends @row and gives its id. The first @key_size
 * bytes must include no padding.
 */
#define kc_intern_row_by(table, row, key_size)                                 \
	({                                                                     \
		__auto_type _table = (table);                                  \
		typeof(*_table->items) _row = (row);                           \
		u32 _id = kc_find_or_index(&_table->index, _table->items,      \
					   _table->count, sizeof(_row), &_row, \
					   key_size);                          \
                                                                               \
		if (_id == _table->count)                                      \
			*kc_vec_add(_table) = _row;                            \
		_id;                                                           \
	})

#define kc_intern_row(table, row) kc_intern_row_by(table, row, sizeof(_row))

#define kc_rows_free(table)                    \
	do {                                   \
		__auto_type _table = (table);  \
                                               \
		kc_index_free(&_table->index); \
		kc_vec_free(_table);           \
	} while (0)

#endif
