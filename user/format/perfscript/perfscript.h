/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the text that "perf script" prints. */
#ifndef KC_FORMAT_PERFSCRIPT_PERFSCRIPT_H
#define KC_FORMAT_PERFSCRIPT_PERFSCRIPT_H

#include "format/format.h"

/* Appends @symbol to @out, as kc_demangle() in symbolize/demangle.h does. */
typedef void kc_demangler(struct kc_buffer *out, const char *symbol);

/* These two are as the callbacks of struct kc_format. */
bool kc_perf_script_sniff(const struct kc_input *input);
int kc_perf_script_read(struct kc_profile *profile,
			const struct kc_input *input, kc_demangler *demangle,
			struct kc_error *error);

#endif
