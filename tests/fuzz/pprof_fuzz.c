// SPDX-License-Identifier: GPL-2.0-only
#include "profile_reader.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	fuzz_reader(&kc_format_pprof, bytes, size);
	return 0;
}
