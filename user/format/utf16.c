// SPDX-License-Identifier: GPL-2.0-only
/* Detects UTF-16 text, and converts it to UTF-8. */
#include "format/utf16.h"

#include "base/text.h"

#define BYTE_ORDER_MARK 0xfeff
#define PROBED_UNITS 3

static u32 unit_at(const struct kc_input *input, size_t index, bool big_endian)
{
	const u8 *pair = &input->bytes[2 * index];

	return pair[!big_endian] << 8 | pair[big_endian];
}

static bool has_order(const struct kc_input *input, bool big_endian)
{
	if (input->size < 2 * PROBED_UNITS)
		return false;
	if (unit_at(input, 0, big_endian) == BYTE_ORDER_MARK)
		return true;
	for (size_t i = 0; i < PROBED_UNITS; i++)
		if (!unit_at(input, i, big_endian) ||
		    unit_at(input, i, big_endian) > 0xff)
			return false;
	return true;
}

bool kc_is_utf16(const struct kc_input *input)
{
	return has_order(input, false) || has_order(input, true);
}

void kc_utf16_to_utf8(const struct kc_input *input, struct kc_buffer *out)
{
	bool big_endian = has_order(input, true);
	size_t units = input->size / 2;

	for (size_t i = 0; i < units; i++) {
		u32 code = unit_at(input, i, big_endian);
		u32 next = i + 1 < units ? unit_at(input, i + 1, big_endian) :
					   0;

		if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
			code = 0x10000 +
			       ((code & 0x3ff) << 10 | (next & 0x3ff));
			i++;
		}
		kc_text_encode(out, code);
	}
}
