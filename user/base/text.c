// SPDX-License-Identifier: GPL-2.0-only
/* Validates UTF-8, escapes unprintable text, and takes strings apart. */
#include "base/text.h"

#include "base/clock.h"

static bool is_printable(u32 code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool surrogate = code >= 0xd800 && code < 0xe000;
	/* Line separators and bidirectional controls disturb a terminal. */
	bool layout = (code >= 0x2028 && code <= 0x202e) ||
		      (code >= 0x2066 && code <= 0x2069);

	return !control && !surrogate && !layout && code <= 0x10ffff;
}

size_t kc_text_decode(const u8 *bytes, size_t left, u32 *code)
{
	static const u32 smallest[] = {
		[2] = 0x80, [3] = 0x800, [4] = 0x10000
	};
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return is_printable(bytes[0]);
	if (bytes[0] < 0xc0 || bytes[0] > 0xf7 || length > left)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	return *code >= smallest[length] && is_printable(*code) ? length : 0;
}

void kc_text_encode(struct kc_buffer *out, u32 code)
{
	static const u8 lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	kc_buffer_add_byte(out, lead[more] | code >> 6 * more);
	while (more--)
		kc_buffer_add_byte(out, 0x80 | (code >> 6 * more & 0x3f));
}

void kc_text_add_printable(struct kc_buffer *out, const char *text,
			   size_t length)
{
	const u8 *bytes = (const u8 *)text;
	size_t start = 0, at = 0;

	while (at < length) {
		size_t step = 1;
		u32 code;

		if (unlikely(bytes[at] < ' ' || bytes[at] > '~'))
			step = kc_text_decode(bytes + at, length - at, &code);
		at += step;
		if (step)
			continue;
		kc_buffer_add(out, bytes + start, at - start);
		kc_buffer_printf(out, "\\x%02x", bytes[at]);
		start = ++at;
	}
	kc_buffer_add(out, bytes + start, at - start);
}

int kc_text_fit(const char *text, int room)
{
	int length = strnlen(text, room);

	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	return length;
}

bool kc_is_among(const char *word, size_t length, const char *words)
{
	for (; (words = strchr(words, ' ')); words++)
		if (!strncmp(words + 1, word, length) &&
		    words[length + 1] == ' ')
			return true;
	return false;
}

bool kc_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && !strcmp(text + length - wanted, suffix);
}

const char *kc_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void kc_sprint_utc(struct kc_buffer *out, const char *format, u64 epoch)
{
	time_t seconds = epoch / NSEC_PER_SEC;
	char text[32] = "";
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(text, sizeof(text), format, &parts);
	kc_buffer_printf(out, "%s.%03lluZ", text,
			 epoch % NSEC_PER_SEC / NSEC_PER_MSEC);
}
