/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Enforces --max-disk for a background session ("kcollect start"), by removing
 * its oldest output files. They are found by the patterns that the session
 * makes file names from, in which %t stands for a time (see pattern.h). Since
 * the wall clock can jump, files are ordered by when this session wrote them or
 * first saw them on disk. Matching files of sessions that have ended count too,
 * but those of other running sessions do not.
 */
#ifndef KC_DAEMON_DISK_CAP_H
#define KC_DAEMON_DISK_CAP_H

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"
#include "daemon/pattern.h"

/*
 * A pattern of file names, and the range of times that this session has
 * substituted for the pattern's %t when creating files.
 */
struct kc_used_times {
	struct kc_pattern pattern;
	u64 first_ms, last_ms;
	/*
	 * A descriptor of the files' folder, or negative. It holds a lock that
	 * shows other sessions that this range of times is in use.
	 */
	int folder;
};

/* A limit on the total size of files. Zero it, and set @max_bytes. */
struct kc_disk_cap {
	u64 max_bytes; /* 0 for no cap */

	KC_VEC(struct kc_used_times) patterns;
	/*
	 * For each known file, the value of @serial when it was added or first
	 * seen, which gives its age. The key is the hash of its path.
	 */
	struct kc_map files;
	u64 serial;	 /* counts the calls of kc_disk_cap_add_file() */
	u64 enforced_at; /* @serial when the cap was last enforced */
};

/*
 * Adds a pattern of file names. Patterns are numbered from 0, in the order in
 * which they are added.
 */
void kc_disk_cap_add_pattern(struct kc_disk_cap *cap,
			     const struct kc_pattern *pattern);
/*
 * Keeps other sessions from removing a file. The file's name comes from pattern
 * number @pattern and the time @epoch, in ns since 1970. Call it before
 * creating the file.
 */
void kc_disk_cap_protect(struct kc_disk_cap *cap, size_t pattern, u64 epoch);
/*
 * Records @path as the newest file. @is_growing means that the file is still
 * being appended to; such a file is not removed until it is added again with
 * @is_growing false.
 */
void kc_disk_cap_add_file(struct kc_disk_cap *cap, const char *path,
			  bool is_growing);
/*
 * Removes the oldest files until the rest fit. Files that were added since the
 * last call stay, whatever their size.
 */
int kc_disk_cap_enforce(struct kc_disk_cap *cap, struct kc_error *error);
void kc_disk_cap_free(struct kc_disk_cap *cap);

#endif
