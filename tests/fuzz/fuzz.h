/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KC_FUZZ_FUZZ_H
#define KC_FUZZ_FUZZ_H

#include <stdlib.h>

#include "base/types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer reports a crash, with the input. */
static inline void require(bool holds)
{
	if (!holds)
		abort();
}

#endif
