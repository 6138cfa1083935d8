/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Profiles for tests: made from text or at random, and turned back into text.
 */
#ifndef KC_UNIT_PROFILES_H
#define KC_UNIT_PROFILES_H

#include "format/load.h"

/* Frames are spelled as in collapsed text. */
u32 stack_of(struct kc_profile *profile, const char *frames);
/* Adds to a profile of three events, with every kind of frame and attribute. */
void add_random_samples(struct kc_profile *profile, size_t count);

/* The text lasts until the next call. */
const char *written_as(const struct kc_format *format,
		       const struct kc_profile *profile,
		       struct kc_write_options options);

struct kc_buffer bytes_of(const struct kc_format *format,
			  const struct kc_profile *profile);
/* Gives NULL, and fills @error, if the bytes are refused. */
struct kc_profile *load_from(const void *bytes, size_t size,
			     struct kc_error *error);
struct kc_profile *profile_of(const char *collapsed);

/* Fails unless both say the same, whatever their ids. */
void check_same_samples(const struct kc_profile *a, const struct kc_profile *b);

#endif
