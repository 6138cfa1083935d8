// SPDX-License-Identifier: GPL-2.0-only
/* Formats the cause and the remedy of an error. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void kc_error_set(struct kc_error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->cause, sizeof(error->cause), format, args);
	va_end(args);
	error->remedy[0] = '\0';
	error->usage = false;
}

void kc_error_remedy(struct kc_error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->remedy, sizeof(error->remedy), format, args);
	va_end(args);
}

int kc_fail_usage(struct kc_error *error, const char *remedy,
		  const char *format, ...)
{
	char *cause __autofree = kc_format_arguments(format);

	kc_fail(error, 0, remedy, "%s", cause);
	error->usage = true;
	return -EINVAL;
}
