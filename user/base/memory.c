// SPDX-License-Identifier: GPL-2.0-only
/* Wrappers of the C allocator that end the process when memory runs out. */
#include "base/memory.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

void kc_out_of_memory(void)
{
	kc_log_line(
		KC_LOG_PREFIX
		"out of memory; record for less time, or at a lower rate\n");
	_exit(EXIT_FAILURE);
}

static void *checked(void *allocation)
{
	if (!allocation)
		kc_out_of_memory();
	return allocation;
}

void *kc_calloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size ?: 1));
}

void *kc_realloc(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ?: 1, size ?: 1));
}

void *kc_memdup(const void *bytes, size_t size)
{
	void *copy = checked(malloc(size ?: 1));

	return size ? memcpy(copy, bytes, size) : copy;
}

char *kc_strdup(const char *text)
{
	return checked(strdup(text));
}

char *kc_strndup(const char *text, size_t max_length)
{
	return checked(strndup(text, max_length));
}

char *kc_asprintf(const char *format, ...)
{
	return kc_format_arguments(format);
}
