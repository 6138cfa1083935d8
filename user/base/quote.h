/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Escapes untrusted text for JSON and XML. In both, bytes that are not
 * printable UTF-8 become the text \xNN.
 */
#ifndef KC_BASE_QUOTE_H
#define KC_BASE_QUOTE_H

#include "base/buffer.h"

/* Appends a JSON string, with its quotation marks. */
void kc_quote_json(struct kc_buffer *out, const char *text);
/* Appends @text as the content of an XML element. */
void kc_quote_xml(struct kc_buffer *out, const char *text);

#endif
