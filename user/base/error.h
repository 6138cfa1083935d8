/* SPDX-License-Identifier: GPL-2.0-only */
/* An error as the user will read it: what went wrong, and what to do. */
#ifndef KC_BASE_ERROR_H
#define KC_BASE_ERROR_H

#include "base/types.h"

struct kc_error {
	char cause[768];
	char remedy[512];
	bool usage; /* the fault is in the user's input, not in the machine */
};

void kc_error_set(struct kc_error *error, const char *format, ...)
	__printf(2, 3);
void kc_error_remedy(struct kc_error *error, const char *format, ...)
	__printf(2, 3);

/*
 * Fills in @error, and evaluates to @code, a negative errno for the caller to
 * return. The arguments after @remedy are the printf() format of the cause and
 * its values. Cause and remedy are lower-case clauses with no full stop.
 */
#define kc_fail(error, code, remedy, ...)                \
	({                                               \
		struct kc_error *_error = (error);       \
		int _code = (code);                      \
		kc_error_set(_error, __VA_ARGS__);       \
		kc_error_remedy(_error, "%s", (remedy)); \
		_code;                                   \
	})

/* As kc_fail(), for a fault in the user's input. Returns -EINVAL. */
int kc_fail_usage(struct kc_error *error, const char *remedy,
		  const char *format, ...) __printf(3, 4);

#endif
