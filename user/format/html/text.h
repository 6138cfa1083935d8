/* SPDX-License-Identifier: GPL-2.0-only */
/* Escapes text for an HTML page, and encodes base64. */
#ifndef KC_FORMAT_HTML_TEXT_H
#define KC_FORMAT_HTML_TEXT_H

#include "base/buffer.h"

/*
 * Appends a JSON string, in quotes. @text may be any bytes, and is escaped so
 * that it cannot close the HTML element that contains it.
 */
void kc_html_add_string(struct kc_buffer *out, const char *text);
/*
 * The next two functions append @text with non-ASCII characters escaped: the
 * first for HTML markup, the second for a script or JSON. If even one such
 * character were left unescaped, the browser might store the entire page with
 * 16 bits per character.
 */
void kc_html_add_markup(struct kc_buffer *out, const char *text, size_t size);
void kc_html_add_script(struct kc_buffer *out, const char *text, size_t size);
void kc_html_add_base64(struct kc_buffer *out, const u8 *bytes, size_t size);

#endif
