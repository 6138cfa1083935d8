/* SPDX-License-Identifier: GPL-2.0-only */
/* Symbolizes the kernel's addresses in a perf.data file. */
#ifndef KC_PIPELINE_IMPORT_KERNEL_H
#define KC_PIPELINE_IMPORT_KERNEL_H

#include "process/debug_files.h"
#include "source/perfdata/data.h"
#include "symbolize/kallsyms.h"

/* Zero it, and set the first two members. */
struct kc_recorded_kernel {
	const struct kc_perf_data *data;
	const struct kc_debug_options *options;

	bool was_sought;
	/* Of the recorded kernel, but perhaps of another boot; or empty. */
	struct kc_kallsyms symbols;
	/* How much higher KASLR had put the kernel than in @symbols. */
	u64 slide;
	bool is_running; /* @symbols are from /proc/kallsyms */
	bool lacks_module;
};

/* As kernel_symbol() and kernel_build_id() of struct kc_origin. */
void kc_recorded_kernel_symbol(struct kc_recorded_kernel *kernel, u64 time,
			       struct kc_symbol_spec *spec);
const char *kc_recorded_kernel_build_id(const struct kc_recorded_kernel *kernel,
					const char *module);

/* Whether the file was recorded on the same build as this machine runs. */
bool kc_recorded_kernel_runs_here(struct kc_recorded_kernel *kernel);

#endif
