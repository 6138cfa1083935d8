// SPDX-License-Identifier: GPL-2.0-only
#include "format/html_text.h"

#include <string.h>

void kc_html_add_string(struct kc_buffer *out, const char *text)
{
	kc_buffer_add_byte(out, '"');
	for (; *text; text++) {
		u8 byte = *text;

		if (byte < ' ' || strchr("\"\\<>&", byte))
			kc_buffer_printf(out, "\\u%04x", byte);
		else
			kc_buffer_add_byte(out, byte);
	}
	kc_buffer_add_byte(out, '"');
}

void kc_html_add_base64(struct kc_buffer *out, const u8 *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t count = min(size - at, (size_t)3);
		char *quartet = kc_buffer_extend(out, 4);
		u32 bits = 0;

		for (size_t i = 0; i < count; i++)
			bits |= bytes[at + i] << (16 - 8 * i);
		memset(quartet, '=', 4);
		for (size_t i = 0; i <= count; i++)
			quartet[i] = digits[bits >> (18 - 6 * i) & 63];
	}
}
