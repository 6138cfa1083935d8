// SPDX-License-Identifier: GPL-2.0-only
/*
 * inlined [MILLISECONDS]: use CPU time two inlined calls below outer(), for
 * ever by default. The tests find lines by their comments.
 */
#include <stdlib.h>

#include "workload.h"

static __always_inline void inner(void)
{
	/* A symbol without a size, just before the hot loop. */
	__asm__ __volatile__("label_in_outer:");
	burn(5 * MS); /* in inner */
}

static __always_inline void middle(void)
{
	inner(); /* in middle */
}

static FRAME void outer(void)
{
	middle(); /* in outer */
}

int main(int argc, char **argv)
{
	int64_t limit = argc > 1 ? strtol(argv[1], NULL, 10) * MS : INT64_MAX;

	announce_ready();
	for (int64_t used = 0; used < limit; used += 5 * MS)
		outer(); /* in main */
	return 0;
}
