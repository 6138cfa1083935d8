// SPDX-License-Identifier: GPL-2.0-only
/* A table of interned, printable strings. */
#include "profile/strings.h"

#include "base/text.h"

#define ELLIPSIS "..."

static void shorten(struct kc_buffer *text)
{
	text->size = KC_MAX_STRING - strlen(ELLIPSIS);
	while ((text->bytes[text->size] & 0xc0) == 0x80)
		text->size--;
	kc_buffer_add_text(text, ELLIPSIS);
}

static u32 find(const struct kc_strings *strings, const char *text,
		size_t length)
{
	kc_index_for_each(match, &strings->index, kc_hash_bytes(text, length)) {
		const char *known = kc_strings_get(strings, match.id);

		if (strlen(known) == length && !memcmp(known, text, length))
			return match.id;
	}
	return 0;
}

u32 kc_strings_intern(struct kc_strings *strings, const char *text,
		      size_t length)
{
	struct kc_buffer *printable = &strings->scratch;
	u32 id;

	if (!length)
		return 0;
	/*
	 * The table holds only printable strings, so if @text is found as it
	 * is, it needs no escaping.
	 */
	length = min(length, (size_t)KC_MAX_STRING + 1);
	id = find(strings, text, length);
	if (id)
		return id;
	printable->size = 0;
	kc_text_add_printable(printable, text, length);
	if (printable->size > KC_MAX_STRING)
		shorten(printable);
	text = kc_buffer_text(printable);
	id = find(strings, text, printable->size);
	if (id)
		return id;
	*kc_vec_add(&strings->texts) = kc_strdup(text);
	kc_index_add(&strings->index, kc_hash_bytes(text, printable->size),
		     strings->texts.count);
	return strings->texts.count;
}

void kc_strings_free(struct kc_strings *strings)
{
	kc_vec_for_each(text, &strings->texts)
		free(*text);
	kc_vec_free(&strings->texts);
	kc_index_free(&strings->index);
	kc_buffer_free(&strings->scratch);
}
