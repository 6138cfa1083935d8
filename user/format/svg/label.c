// SPDX-License-Identifier: GPL-2.0-only
/* Shortens text and functions' names to a number of columns. */
#include "format/svg/label.h"

#include <ctype.h>

#include "base/text.h"

#define ELLIPSIS "…"
/* The end of a class's name is shown only if this much of it fits. */
#define MIN_CLASS_COLUMNS 6

/*
 * The columns of the character that starts with @byte; 0 inside a character.
 * From U+3000 on, most characters are twice as wide as a letter.
 */
static size_t columns_of(u8 byte)
{
	return (byte & 0xc0) == 0x80 ? 0 : byte >= 0xe3 ? 2 : 1;
}

size_t kc_svg_columns(const char *text)
{
	size_t columns = 0;

	for (; *text; text++)
		columns += columns_of(*text);
	return columns;
}

void kc_svg_fit_text(struct kc_buffer *out, const char *text, size_t columns)
{
	size_t used = 0, length = 0;

	if (kc_svg_columns(text) <= columns) {
		kc_buffer_add_text(out, text);
		return;
	}
	while (used + columns_of(text[length]) < columns)
		used += columns_of(text[length++]);
	if (length)
		kc_buffer_printf(out, "%.*s" ELLIPSIS, (int)length, text);
}

static void fit_end(struct kc_buffer *out, const char *text, size_t columns)
{
	size_t left = kc_svg_columns(text);

	while (left >= columns || !columns_of(*text))
		left -= columns_of(*text++);
	kc_buffer_printf(out, ELLIPSIS "%s", text);
}

/* Appends a C++ or Rust name without template arguments and parameters. */
static void add_bare(struct kc_buffer *out, const char *name)
{
	size_t depth = 0;

	for (const char *at = name; *at; at++) {
		bool follows_word =
			at > name &&
			(isalnum((u8)at[-1]) || at[-1] == '_' || at[-1] == '>');

		if ((*at == '<' || *at == '(') && (depth || follows_word))
			depth++;
		else if ((*at == '>' || *at == ')') && depth)
			depth--;
		else if (!depth)
			kc_buffer_add_byte(out, *at);
	}
	/* The brackets of a name such as "operator<" do not pair up. */
	if (depth) {
		out->size = 0;
		kc_buffer_add_text(out, name);
	}
}

/* What stands between the package, class and method in @name, or NULL. */
static const char *separator_of(const char *name, enum kc_frame_kind kind)
{
	if (kind == KC_FRAME_MARKER)
		return NULL;
	if (strstr(name, "::"))
		return "::";
	if (strchr(name, ' '))
		return NULL;
	/* Of native names, only Go's are qualified by dots: not "f.part.0". */
	return kind == KC_FRAME_JIT || strpbrk(name, "/*") ? "." : NULL;
}

/* Finds where the last two parts of a qualified @name begin. */
static void split(const char *name, const char *separator, const char **class,
		  const char **method)
{
	*class = name;
	*method = name;
	for (const char *at = name; *at; at++) {
		if (kc_starts_with(at, separator) && at[strlen(separator)]) {
			*class = *method;
			*method = at + strlen(separator);
		} else if (*at == '/' && isalpha((u8)at[1])) {
			*class = at + 1;
			*method = at + 1;
		}
	}
}

void kc_svg_fit_name(struct kc_buffer *out, const char *name,
		     enum kc_frame_kind kind, size_t columns)
{
	const char *separator = separator_of(name, kind), *class, *method;
	KC_BUFFER(bare);

	if (!separator || kc_svg_columns(name) <= columns) {
		kc_svg_fit_text(out, name, columns);
		return;
	}
	if (*separator == ':') {
		add_bare(&bare, name);
		name = kc_buffer_text(&bare);
	}
	split(name, separator, &class, &method);
	if (kc_svg_columns(class) <= columns)
		kc_buffer_add_text(out, class);
	else if (kc_svg_columns(method) + MIN_CLASS_COLUMNS <= columns)
		fit_end(out, class, columns);
	else
		kc_svg_fit_text(out, method, columns);
}
