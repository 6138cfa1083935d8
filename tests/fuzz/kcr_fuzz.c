// SPDX-License-Identifier: GPL-2.0-only
#include "format/kcr.h"
#include "profile_reader.h"

/*
 * No fuzzer guesses a checksum, so the input also serves as a chunk's sections.
 */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	KC_BUFFER(sections);
	KC_BUFFER(file);

	fuzz_reader(&kc_format_kcr, data, size);
	kc_buffer_add(&sections, data, size);
	kc_kcr_add_header(&file);
	kc_kcr_add_chunk(&file, KCR_CHUNK_LAST, &sections);
	fuzz_reader(&kc_format_kcr, file.bytes, file.size);
	return 0;
}
