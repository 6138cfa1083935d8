/* SPDX-License-Identifier: GPL-2.0-only */
/* What a profile loses when it is written in a format. */
#ifndef KC_FORMAT_OMISSIONS_H
#define KC_FORMAT_OMISSIONS_H

#include "format/format.h"

/*
 * Appends to @out a phrase for the user that lists the information in @profile
 * that @format would drop, such as "times, CPUs and build ids". Appends nothing
 * if none would be dropped.
 */
void kc_sprint_omissions(struct kc_buffer *out,
			 const struct kc_profile *profile,
			 const struct kc_format *format,
			 const struct kc_write_options *options);
/* Whether @format would drop losses or exact counts that @profile has. */
bool kc_omissions_mislead(const struct kc_profile *profile,
			  const struct kc_format *format);

#endif
