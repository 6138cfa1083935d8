// SPDX-License-Identifier: GPL-2.0-only
#include "format/perfscript/perfscript.h"
#include "profile_reader.h"
#include "symbolize/demangle.h"

static int read_script(struct kc_profile *profile, const struct kc_input *input,
		       struct kc_error *error)
{
	return kc_perf_script_read(profile, input, kc_demangle, error);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct kc_format reader = { .sniff = kc_perf_script_sniff,
						 .read = read_script };

	fuzz_reader(&reader, data, size);
	return 0;
}
