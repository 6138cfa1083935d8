/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's build-id cache, ~/.debug, where perf record keeps the binaries and the
 * kernel symbols that a recording needs. "perf archive" packs them up.
 */
#ifndef KC_PIPELINE_IMPORT_CACHE_H
#define KC_PIPELINE_IMPORT_CACHE_H

#include "process/debug_files.h"

/*
 * Adds the paths at which a cache may have the file with @build_id. @kind is
 * "elf", "vdso" or "kallsyms". Each --debug-dir may be a cache too.
 */
void kc_paths_add_cached(struct kc_paths *paths,
			 const struct kc_debug_options *options,
			 const char *build_id, const char *kind);

/* Whether @actual is the build id that perf has @recorded. Both are in hex. */
bool kc_is_recorded_id(const char *actual, const char *recorded);

#endif
