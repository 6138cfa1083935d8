/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses numbers with units. Each function returns false for invalid text. */
#ifndef KC_BASE_QUANTITY_H
#define KC_BASE_QUANTITY_H

#include "base/types.h"

/* A decimal integer, with no sign, fraction or unit. */
bool kc_parse_number(const char *text, u64 *value);
/* Such as "1000000", "250k" or "1.5M". The suffixes are powers of 1000. */
bool kc_parse_count(const char *text, u64 *count);
/* Such as "4096", "64k", "8M" or "1GiB". The suffixes are powers of 1024. */
bool kc_parse_size(const char *text, u64 *bytes);
/* Such as "99", "99Hz" or "1kHz". */
bool kc_parse_rate(const char *text, u64 *hz);
/* Such as "80" or "80%". */
bool kc_parse_percent(const char *text, u64 *percent);
/*
 * Such as "30s", "1.5m", "10ms" or "1h30m", where the larger units come first.
 * A number without a suffix is in units of @bare_ns nanoseconds.
 */
bool kc_parse_duration(const char *text, u64 bare_ns, u64 *ns);

#endif
