/* SPDX-License-Identifier: GPL-2.0-only */
/* The origin (process/origin.h) of a perf.data file. */
#ifndef KC_PIPELINE_IMPORT_ORIGIN_H
#define KC_PIPELINE_IMPORT_ORIGIN_H

#include "pipeline/import/kernel.h"
#include "process/origin.h"
#include "symbolize/symbolizer.h"

struct kc_import_options {
	const struct kc_symbolize_options *symbolize;
	/* The file's mtime in ns since 1970, or UINT64_MAX if it has none. */
	u64 written_by;
};

static inline u64 kc_file_time(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

struct kc_perf_origin {
	struct kc_origin origin;
	const struct kc_perf_data *data;
	struct kc_host *host;
	/* The recording had ended by this time since 1970. */
	u64 ended_by;
	struct kc_recorded_kernel kernel;
	/* A struct kc_found for each mapped file that was sought, by number. */
	struct kc_map binaries;
	/* The names of the files that were not found. */
	KC_VEC(const char *) missing;
	/* Their build ids, or "", by a hash of the path that their frames have.
	 */
	struct kc_map missing_ids;
	bool has_kernel_frames;
};

void kc_perf_origin_init(struct kc_perf_origin *origin,
			 const struct kc_perf_data *data, struct kc_host *host,
			 u64 written_by);
/* Adds notes on the files that were needed, but not found. */
void kc_perf_origin_note(const struct kc_perf_origin *origin,
			 struct kc_profile *profile);
void kc_perf_origin_free(struct kc_perf_origin *origin);

#endif
