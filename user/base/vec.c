// SPDX-License-Identifier: GPL-2.0-only
#include "base/vec.h"

void *kc_vec_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
	*capacity = max(needed, *capacity + *capacity / 2 + 8);
	return kc_realloc(items, *capacity, size);
}
