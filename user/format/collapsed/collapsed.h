/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares the reader of collapsed (folded) stacks, which collapsed.c puts in
 * kc_format_collapsed.
 */
#ifndef KC_FORMAT_COLLAPSED_COLLAPSED_H
#define KC_FORMAT_COLLAPSED_COLLAPSED_H

#include "format/format.h"

/* The events of a differential file, whose lines have two counts. */
#define KC_BEFORE "before"
#define KC_AFTER "after"

bool kc_collapsed_sniff(const struct kc_input *input);
int kc_collapsed_read(struct kc_profile *profile, const struct kc_input *input,
		      struct kc_error *error);

#endif
