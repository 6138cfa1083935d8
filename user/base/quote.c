// SPDX-License-Identifier: GPL-2.0-only
/* Escapes untrusted text for JSON and XML. */
#include "base/quote.h"

#include "base/text.h"

#define REPLACEMENT_CHARACTER 0xfffd

void kc_quote_json(struct kc_buffer *out, const char *text)
{
	KC_BUFFER(printable);

	kc_text_add_printable(&printable, text, strlen(text));
	kc_buffer_add_byte(out, '"');
	for (const char *at = kc_buffer_text(&printable); *at; at++) {
		if (*at == '"' || *at == '\\')
			kc_buffer_add_byte(out, '\\');
		kc_buffer_add_byte(out, *at);
	}
	kc_buffer_add_byte(out, '"');
}

/* U+FFFE and U+FFFF are valid UTF-8, but XML allows them in no form. */
static bool is_forbidden_in_xml(const char *text)
{
	return kc_starts_with(text, "\xef\xbf\xbe") ||
	       kc_starts_with(text, "\xef\xbf\xbf");
}

void kc_quote_xml(struct kc_buffer *out, const char *text)
{
	KC_BUFFER(printable);

	kc_text_add_printable(&printable, text, strlen(text));
	for (const char *at = kc_buffer_text(&printable); *at; at++) {
		if (strchr("<>&", *at)) {
			kc_buffer_printf(out, "&#%d;", *at);
		} else if (is_forbidden_in_xml(at)) {
			kc_text_encode(out, REPLACEMENT_CHARACTER);
			at += 2;
		} else {
			kc_buffer_add_byte(out, *at);
		}
	}
}
