// SPDX-License-Identifier: GPL-2.0-only
#include "format/foreign.h"
#include "profile_reader.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct kc_error error;

	kc_refuse_foreign(&(struct kc_input){ "input", data, size }, &error);
	fuzz_reader(&kc_format_collapsed, data, size);
	return 0;
}
