// SPDX-License-Identifier: GPL-2.0-only
#include "format/bpf/bpf.h"
#include "profile_reader.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz_reader(&kc_format_bpftrace, data, size);
	return 0;
}
