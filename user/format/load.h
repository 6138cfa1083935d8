/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a profile of any format, which is detected from its content. */
#ifndef KC_FORMAT_LOAD_H
#define KC_FORMAT_LOAD_H

#include "format/format.h"

struct kc_loaded;

/* A reader that needs more than this layer has, such as an unwinder. */
struct kc_importer {
	bool (*sniff)(const struct kc_input *input);
	/* Takes the place of kc_load_bytes(). */
	int (*load)(struct kc_loaded *loaded, const struct kc_input *input,
		    size_t timeline_limit, struct kc_error *error);
};

struct kc_loaded {
	/* Optional, and set by the caller: kc_load() tries it first. */
	const struct kc_importer *importer;
	/* The caller destroys the profile, even if loading failed. */
	struct kc_profile *profile;
	const struct kc_format *format; /* NULL if @importer read the file */
};

/*
 * Loads the file at @path, or standard input for "-". At most @timeline_limit
 * samples are kept individually, with their timestamps. The profile's totals
 * include every sample regardless.
 */
int kc_load(struct kc_loaded *loaded, const char *path, size_t timeline_limit,
	    struct kc_error *error);
int kc_load_bytes(struct kc_loaded *loaded, const struct kc_input *input,
		  size_t timeline_limit, struct kc_error *error);

/*
 * Fails if the profile's samples or weights add up to more than 2^62, so that
 * later sums cannot overflow. @name is the file's name, for the message.
 */
int kc_check_sums(const struct kc_profile *profile, const char *name,
		  struct kc_error *error);

#endif
