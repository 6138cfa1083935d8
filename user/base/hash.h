/* SPDX-License-Identifier: GPL-2.0-only */
/* Fast hashes for tables in memory. They are not stable across releases. */
#ifndef KC_BASE_HASH_H
#define KC_BASE_HASH_H

#include <string.h>

#include "base/types.h"

static inline u64 kc_hash_u64(u64 value)
{
	unsigned __int128 product =
		(unsigned __int128)value * 0x9e3779b97f4a7c15ULL;

	return (u64)product ^ (u64)(product >> 64);
}

/*
 * Adds @value to @hash. At least one of the two must be a hash already: pairs
 * of small numbers with the same XOR would collide.
 */
static inline u64 kc_hash_mix(u64 hash, u64 value)
{
	return kc_hash_u64((hash ^ value) + 0x2545f4914f6cdd1dULL);
}

u64 kc_hash_bytes(const void *bytes, size_t size);

static inline u64 kc_hash_text(const char *text)
{
	return kc_hash_bytes(text, strlen(text));
}

#endif
