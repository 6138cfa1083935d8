// SPDX-License-Identifier: GPL-2.0-only
#include "base/reader.h"

u64 kc_read_varint(struct kc_reader *reader)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		u8 byte = kc_read_u8(reader);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	reader->failed = true;
	reader->left = 0;
	return 0;
}
