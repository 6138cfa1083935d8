/* SPDX-License-Identifier: GPL-2.0-only */
/* The search for debug files. symbolize/README.md lists the locations. */
#ifndef KC_PROCESS_DEBUG_FILES_H
#define KC_PROCESS_DEBUG_FILES_H

#include "process/access.h"
#include "process/debuginfod.h"

#define KC_MAX_DEBUG_DIRS 64

/* The user's options. If zeroed, only the system's locations are searched. */
struct kc_debug_options {
	const char *dirs[KC_MAX_DEBUG_DIRS];
	size_t dir_count;
	struct kc_debuginfod debuginfod;
	/*
	 * Source lines are wanted, so a debug file is worth downloading even
	 * for a binary that has symbols.
	 */
	bool lines;
};

/* A vector for the macros of base/vec.h. It owns the paths. */
KC_NAMED_VEC(kc_paths, char *);

void kc_paths_free(struct kc_paths *paths);
/*
 * Adds the standard locations of a binary's debug file. @binary is the binary's
 * path, and @link is the file name in its .gnu_debuglink section.
 */
void kc_paths_add_linked(struct kc_paths *paths, const char *binary,
			 const char *link);
/* Adds @link, resolved relative to the folder of the file @from. */
void kc_paths_add_relative(struct kc_paths *paths, const char *from,
			   const char *link);
/*
 * Adds the paths at which distributions keep the debug file of @module in the
 * kernel @release, or that of the kernel itself if @module is empty.
 */
void kc_paths_add_kernel(struct kc_paths *paths, const char *release,
			 const char *module);

struct kc_debug_search {
	const struct kc_debug_options *options;
	/*
	 * The process that maps the binary, or NULL. Its root directory is
	 * searched before ours.
	 */
	struct kc_access *access;
	/* The build id to search for, in hex; or empty. */
	const char *build_id;
	/* Absolute paths to try, besides those made from @build_id. */
	struct kc_paths paths;
	bool may_download;
	/*
	 * Output: a candidate was not a regular file, but a FIFO or the like.
	 */
	bool met_irregular;
	/*
	 * Called with each candidate file until it returns true. The callback
	 * must check that the file is the right one.
	 */
	bool (*offer)(struct kc_debug_search *search, int fd);
};

/*
 * Returns 0 if @search->offer accepted a file, and otherwise -ENOENT or the
 * error of a download. Frees @search->paths.
 */
int kc_debug_search_run(struct kc_debug_search *search);

#endif
