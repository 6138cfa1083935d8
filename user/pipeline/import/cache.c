// SPDX-License-Identifier: GPL-2.0-only
/* Looks up files in perf's build-id cache. */
#include "pipeline/import/cache.h"

#include "source/perfdata/data.h"

static void add_entry(struct kc_paths *paths, const char *cache,
		      const char *build_id, const char *kind)
{
	char *entry = kc_asprintf("%s/.build-id/%.2s/%s", cache, build_id,
				  build_id + 2);

	*kc_vec_add(paths) = kc_asprintf("%s/%s", entry, kind);
	/* Before version 4.8, an entry was the file, and not a folder. */
	*kc_vec_add(paths) = entry;
}

void kc_paths_add_cached(struct kc_paths *paths,
			 const struct kc_debug_options *options,
			 const char *build_id, const char *kind)
{
	char *own __autofree = kc_asprintf("%s/.debug", getenv("HOME") ?: ".");

	for (size_t i = 0; i < options->dir_count; i++)
		add_entry(paths, options->dirs[i], build_id, kind);
	add_entry(paths, own, build_id, kind);
}

/* perf keeps at most 20 bytes, and older versions pad to that with zeros. */
bool kc_is_recorded_id(const char *actual, const char *recorded)
{
	size_t length = strnlen(actual, 2 * KC_PERF_BUILD_ID_BYTES);

	return length && !strncmp(actual, recorded, length) &&
	       !recorded[length + strspn(recorded + length, "0")];
}
