/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that a session writes again and again, and the cap on them. */
#ifndef KC_SERVICE_ARCHIVE_H
#define KC_SERVICE_ARCHIVE_H

#include "format/output.h"
#include "service/slice.h"

/* Files whose names differ only in their time. */
struct kc_series {
	const char *pattern; /* with %t, and maybe %n, %h and %% */
	const struct kc_format *format;
	bool rotates;
	struct kc_profile *pending; /* what no file has yet; or NULL */
};

/* Zero it, and set the first group of fields, which it borrows. */
struct kc_archive {
	const char *session;
	const struct kc_write_options *options;
	const struct kc_framing *framing;
	u64 max_disk_bytes; /* 0 for no cap */
	u64 max_pending_rows;

	KC_VEC(struct kc_series) series;
	u64 files; /* written so far */
};

/* Checks the pattern, and that such a file can be written. */
int kc_archive_add_series(struct kc_archive *archive, struct kc_series series,
			  struct kc_error *error);

/* Keeps a slice for the next file of each series that rotates. */
void kc_archive_add_slice(struct kc_archive *archive,
			  const struct kc_buffer *slice);
/*
 * Writes those files. What cannot be written waits for the next call, within
 * the limit. If @is_last, it is saved elsewhere instead.
 */
int kc_archive_rotate(struct kc_archive *archive, bool is_last,
		      struct kc_error *error);
/* Writes the series that does not rotate. Sets @path, to free, in any case. */
int kc_archive_dump(struct kc_archive *archive, struct kc_profile *profile,
		    char **path, struct kc_error *error);

void kc_archive_free(struct kc_archive *archive);

#endif
