/* SPDX-License-Identifier: GPL-2.0-only */
/* Spellings that cannot end the HTML element that they stand in. */
#ifndef KC_FORMAT_HTML_TEXT_H
#define KC_FORMAT_HTML_TEXT_H

#include "base/buffer.h"

/* Appends a JSON string, in quotes. @text may be any bytes. */
void kc_html_add_string(struct kc_buffer *out, const char *text);
void kc_html_add_base64(struct kc_buffer *out, const u8 *bytes, size_t size);

#endif
