/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for strings, including untrusted ones such as symbol names. */
#ifndef KC_BASE_TEXT_H
#define KC_BASE_TEXT_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"

/*
 * For a function like printf(), whose last named parameter is @format: gives
 * the formatted text, which the caller must free.
 */
#define kc_format_arguments(format)                       \
	({                                                \
		va_list _args;                            \
		char *_text;                              \
                                                          \
		va_start(_args, format);                  \
		if (vasprintf(&_text, format, _args) < 0) \
			kc_out_of_memory();               \
		va_end(_args);                            \
		_text;                                    \
	})

/*
 * Decodes the UTF-8 character at @bytes into @code. Returns its length in
 * bytes, or 0 if it is invalid or unprintable.
 */
size_t kc_text_decode(const u8 *bytes, size_t left, u32 *code);
/* Appends the character @code as UTF-8. */
void kc_text_encode(struct kc_buffer *out, u32 code);
/*
 * Appends @text as valid UTF-8 that is safe on a terminal: each control code,
 * and each byte that is not UTF-8, is escaped as \xNN.
 */
void kc_text_add_printable(struct kc_buffer *out, const char *text,
			   size_t length);

/*
 * The length of the longest prefix of @text that fits in @room bytes without
 * splitting a UTF-8 character.
 */
int kc_text_fit(const char *text, int room);

static inline bool kc_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/*
 * If @text starts with one of @prefixes, returns the text after the first such
 * prefix; else NULL. @prefixes ends with NULL.
 */
static inline const char *kc_after_prefix(const char *text,
					  const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (kc_starts_with(text, *prefixes))
			return text + strlen(*prefixes);
	return NULL;
}

/*
 * Whether the @length bytes at @word are one of @words, which has a space
 * before and after each word.
 */
bool kc_is_among(const char *word, size_t length, const char *words);

bool kc_ends_with(const char *text, const char *suffix);

/* The part of @path after its last slash, or all of @path if it has none. */
const char *kc_base_name(const char *path);

/*
 * Appends the time @epoch, in nanoseconds since 1970, as UTC: first in the
 * strftime() @format, and then its milliseconds, as in ".123Z".
 */
void kc_sprint_utc(struct kc_buffer *out, const char *format, u64 epoch);

#endif
