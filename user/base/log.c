// SPDX-License-Identifier: GPL-2.0-only
/* Writes messages for the user to standard error, or to a callback. */
#include "base/log.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

static void (*callback)(void *context, const char *line);
static void *callback_context;

void kc_log_set_callback(void (*write_line)(void *context, const char *line),
			 void *context)
{
	callback = write_line;
	callback_context = context;
}

void kc_log_line(const char *line)
{
	if (callback)
		callback(callback_context, line);
	else
		fputs(line, stderr);
}

void kc_log(const char *format, ...)
{
	char *text __autofree = kc_format_arguments(format);
	KC_BUFFER(line);

	kc_buffer_add_text(&line, KC_LOG_PREFIX);
	kc_text_add_printable(&line, text, strlen(text));
	kc_buffer_add_byte(&line, '\n');
	kc_log_line(kc_buffer_text(&line));
}

void kc_log_error(const struct kc_error *error)
{
	kc_log("%s%s%s", error->cause, error->remedy[0] ? "; " : "",
	       error->remedy);
}
