/* SPDX-License-Identifier: GPL-2.0-only */
/* Growable arrays of any type. A zeroed array is empty. */
#ifndef KC_BASE_VEC_H
#define KC_BASE_VEC_H

#include "base/memory.h"

/* Defines "struct @tag", for an array that functions pass to each other. */
#define KC_NAMED_VEC(tag, type)         \
	struct tag {                    \
		type *items;            \
		size_t count, capacity; \
	}
#define KC_VEC(type) KC_NAMED_VEC(, type)

void *kc_vec_grow(void *items, size_t *capacity, size_t needed, size_t size);

/*
 * Binary search: the number of items whose key is at most @key. Each item must
 * begin with its u64 key, and the array must be sorted by it.
 */
size_t kc_count_up_to(const void *items, size_t count, size_t size, u64 key);
#define kc_vec_count_up_to(vec, key) \
	kc_count_up_to((vec)->items, (vec)->count, sizeof(*(vec)->items), key)

/* For qsort(): orders items that begin with a u64 key by that key. */
int kc_compare_keys(const void *left, const void *right);

#define kc_vec_reserve(vec, needed)                                           \
	do {                                                                  \
		__auto_type _grown = (vec);                                   \
		size_t _needed = (needed);                                    \
                                                                              \
		if (unlikely(_needed > _grown->capacity || !_grown->items))   \
			_grown->items =                                       \
				kc_vec_grow(_grown->items, &_grown->capacity, \
					    _needed, sizeof(*_grown->items)); \
	} while (0)

/* Gives a pointer to a new last item, which the caller must fill. */
#define kc_vec_add(vec)                                \
	({                                             \
		__auto_type _vec = (vec);              \
                                                       \
		kc_vec_reserve(_vec, _vec->count + 1); \
		&_vec->items[_vec->count++];           \
	})

/* Appends zeroed items until @vec has at least @wanted. */
#define kc_vec_pad(vec, wanted)                                          \
	do {                                                             \
		while ((vec)->count < (wanted))                          \
			*kc_vec_add(vec) = (typeof(*(vec)->items)){ 0 }; \
	} while (0)

#define kc_vec_free(vec)                  \
	do {                              \
		__auto_type _vec = (vec); \
                                          \
		free(_vec->items);        \
		_vec->items = NULL;       \
		_vec->count = 0;          \
		_vec->capacity = 0;       \
	} while (0)

#define kc_vec_sort(vec, compare)                                             \
	do {                                                                  \
		__auto_type _vec = (vec);                                     \
                                                                              \
		if (_vec->count)                                              \
			qsort(_vec->items, _vec->count, sizeof(*_vec->items), \
			      compare);                                       \
	} while (0)

/*
 * Declares @item, and points it at each item in turn. The array must not grow
 * meanwhile. This uses typeof() because with __auto_type, gcc 10 would make
 * @item const whenever @vec is const.
 */
#define kc_vec_for_each(item, vec)                         \
	for (typeof(*(vec)->items) *(item) = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#endif
