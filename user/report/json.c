// SPDX-License-Identifier: GPL-2.0-only
/* Writes JSON for the reports. */
#include "report/json.h"

#include <math.h>
#include <string.h>

#include "base/quote.h"

static void begin_value(struct kc_buffer *out, const char *key)
{
	if (out->size && !strchr("{[\n", out->bytes[out->size - 1]))
		kc_buffer_add_byte(out, ',');
	if (key)
		kc_buffer_printf(out, "\"%s\":", key);
}

void kc_json_open(struct kc_buffer *out, const char *key, char bracket)
{
	begin_value(out, key);
	kc_buffer_add_byte(out, bracket);
}

void kc_json_close(struct kc_buffer *out, char bracket)
{
	kc_buffer_add_byte(out, bracket);
}

void kc_json_text(struct kc_buffer *out, const char *key, const char *text)
{
	begin_value(out, key);
	kc_quote_json(out, text);
}

void kc_json_number(struct kc_buffer *out, const char *key, u64 value)
{
	begin_value(out, key);
	kc_buffer_printf(out, "%llu", value);
}

void kc_json_count(struct kc_buffer *out, const char *key, u64 value,
		   bool is_unknown)
{
	if (is_unknown)
		kc_json_null(out, key);
	else
		kc_json_number(out, key, value);
}

void kc_json_real(struct kc_buffer *out, const char *key, double value)
{
	begin_value(out, key);
	if (isnan(value))
		kc_buffer_add_text(out, "null");
	else
		kc_buffer_printf(out, "%.6g", value);
}

void kc_json_bool(struct kc_buffer *out, const char *key, bool value)
{
	begin_value(out, key);
	kc_buffer_add_text(out, value ? "true" : "false");
}

void kc_json_null(struct kc_buffer *out, const char *key)
{
	begin_value(out, key);
	kc_buffer_add_text(out, "null");
}
