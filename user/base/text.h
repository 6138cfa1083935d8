/* SPDX-License-Identifier: GPL-2.0-only */
/* Text that comes from outside. */
#ifndef KC_BASE_TEXT_H
#define KC_BASE_TEXT_H

#include <string.h>

#include "base/buffer.h"

/* Gives the length of the printable character at @bytes, or 0 if none is. */
size_t kc_text_decode(const u8 *bytes, size_t left, u32 *code);
/*
 * Appends @text as valid UTF-8 that is safe on a terminal: each control code,
 * and each byte that is not UTF-8, is spelled \xNN.
 */
void kc_text_add_printable(struct kc_buffer *out, const char *text,
			   size_t length);

/* The length of the most whole characters of @text that fit in @room bytes. */
int kc_text_fit(const char *text, int room);

static inline bool kc_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool kc_ends_with(const char *text, const char *suffix);

/* What follows the last slash. */
const char *kc_base_name(const char *path);

#endif
