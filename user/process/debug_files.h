/* SPDX-License-Identifier: GPL-2.0-only */
/* Where debug files may be. kcollect-symbols(7) lists the places. */
#ifndef KC_PROCESS_DEBUG_FILES_H
#define KC_PROCESS_DEBUG_FILES_H

#include "process/access.h"
#include "process/debuginfod.h"

#define KC_MAX_DEBUG_DIRS 64

/* What the user has asked for. A zeroed one has the system's places alone. */
struct kc_debug_options {
	const char *dirs[KC_MAX_DEBUG_DIRS];
	size_t dir_count;
	struct kc_debuginfod debuginfod;
	bool lines; /* the DWARF of separate files is wanted */
};

/* Works with the macros of base/vec.h, and owns the paths. */
struct kc_paths {
	char **items;
	size_t count, capacity;
};

void kc_paths_free(struct kc_paths *paths);
/* Those at which a binary's debug file of the name @link is customary. */
void kc_paths_add_linked(struct kc_paths *paths, const char *binary,
			 const char *link);
/* @link as seen from the file at @from. */
void kc_paths_add_relative(struct kc_paths *paths, const char *from,
			   const char *link);
/* Where distributions keep a kernel's debug file, or that of its @module. */
void kc_paths_add_kernel(struct kc_paths *paths, const char *release,
			 const char *module);

struct kc_debug_search {
	const struct kc_debug_options *options;
	struct kc_access *access; /* or NULL; its root comes before ours */
	const char *build_id;	  /* may be empty */
	struct kc_paths paths;	  /* further ones, all absolute */
	bool may_download;
	bool met_irregular; /* a result: a FIFO or the like was in a place */
	/* Sees each candidate until it gives true. It must check the file. */
	bool (*offer)(struct kc_debug_search *search, int fd);
};

/* 0, -ENOENT, or the error of a download. It frees @search->paths. */
int kc_debug_search_run(struct kc_debug_search *search);

#endif
