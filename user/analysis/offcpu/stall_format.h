/* SPDX-License-Identifier: GPL-2.0-only */
/* What the text and the JSON form of a stall (see stall.h) have in common. */
#ifndef KC_ANALYSIS_OFFCPU_STALL_FORMAT_H
#define KC_ANALYSIS_OFFCPU_STALL_FORMAT_H

#include "analysis/offcpu/stall.h"

struct kc_stall_format {
	struct kc_buffer *out;
	/* The profile that a stall's thread, stack and string ids refer to. */
	const struct kc_profile *profile;
	const struct kc_meta *meta;
	bool lines;
};

const char *kc_stall_kind_name(enum kc_stall_kind kind);
/*
 * The file or socket that @stall waited on, or a JVM pause's GC cause or VM
 * operation; "" if there is none.
 */
const char *kc_stall_object(const struct kc_profile *profile,
			    const struct kc_stall *stall);

#endif
