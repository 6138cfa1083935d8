/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers with units, as people type them. Each returns false on nonsense. */
#ifndef KC_BASE_QUANTITY_H
#define KC_BASE_QUANTITY_H

#include "base/types.h"

/* Digits alone. */
bool kc_parse_number(const char *text, u64 *value);
/* "1000000", "250k", "1.5M": powers of 1000. */
bool kc_parse_count(const char *text, u64 *count);
/* "4096", "64k", "8M", "1GiB": powers of 1024. */
bool kc_parse_size(const char *text, u64 *bytes);
/* "30s", "1.5m", "10ms", "2h". A bare number counts in @bare_ns. */
bool kc_parse_duration(const char *text, u64 bare_ns, u64 *ns);

#endif
