/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a profile of a perf.data file. */
#ifndef KC_PIPELINE_IMPORT_PERF_DATA_H
#define KC_PIPELINE_IMPORT_PERF_DATA_H

#include "format/format.h"
#include "pipeline/import/origin.h"

/* Fills an empty @profile. @input must have passed kc_is_perf_data(). */
int kc_import_perf_data(struct kc_profile *profile,
			const struct kc_input *input,
			const struct kc_import_options *options,
			struct kc_error *error);

#endif
