// SPDX-License-Identifier: GPL-2.0-only
/* The table of formats, and their lookup by name or suffix. */
#include "format/format.h"

#include <strings.h>

#define GZIP_SUFFIX ".gz"

#define FORMAT_ROW(name) &kc_format_##name,
const struct kc_format *const kc_formats[] = { KC_FORMATS(FORMAT_ROW) NULL };

bool kc_format_has_name(const struct kc_format *format, const char *name)
{
	for (const char *const *suffix = format->suffixes; *suffix; suffix++)
		if (!strcasecmp(name, *suffix + 1))
			return true;
	return !strcasecmp(name, format->name);
}

static bool has_suffix(const char *path, size_t length, const char *suffix)
{
	size_t size = strlen(suffix);

	return length >= size &&
	       !strncasecmp(path + length - size, suffix, size);
}

bool kc_format_needs_gzip(const struct kc_format *format, const char *path)
{
	return !(format->flags & KC_BINARY) &&
	       has_suffix(path, strlen(path), GZIP_SUFFIX);
}

bool kc_format_suits_path(const struct kc_format *format, const char *path)
{
	size_t length = strlen(path);

	if (kc_format_needs_gzip(format, path))
		length -= strlen(GZIP_SUFFIX);
	for (const char *const *suffix = format->suffixes; *suffix; suffix++)
		if (has_suffix(path, length, *suffix))
			return true;
	return false;
}
