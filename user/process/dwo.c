// SPDX-License-Identifier: GPL-2.0-only
/*
 * Searches for the .dwo files of split DWARF: on disk or, in a replay of a
 * --save-raw file, among the files that were saved (process/replay_log.h).
 */
#include "process/dwo.h"

#include "base/file.h"
#include "base/text.h"
#include "elf/debug.h"

struct file_search {
	struct kc_debug_search files;
	struct kc_dwo_search *unit;
	struct kc_replay_writer *replay_writer;
	struct kc_replay_key key;
};

/*
 * Reads the file only if it is split DWARF. The path comes from the profiled
 * binary, which is untrusted. Without this check, the binary could make
 * kcollect copy any file into the --save-raw file, or to the helper process
 * that parses DWARF (elf/lines.h).
 */
static bool read_dwo(int fd, struct kc_buffer *out)
{
	u64 budget = KC_MAX_BINARY_BYTES, size;
	struct kc_binary *file;
	bool has_read;

	kc_binary_from_fd(&file, fd, &budget);
	if (!file)
		return false;
	size = kc_binary_size(file);
	has_read = kc_binary_is_split_dwarf(file) && size <= KC_MAX_DWO_BYTES &&
		   !kc_is_mostly_holes(fd, size) &&
		   kc_binary_read(file, 0, kc_buffer_extend(out, size), size);
	kc_binary_free(file);
	return has_read;
}

static bool offer_file(struct kc_debug_search *files, int fd)
{
	struct file_search *search =
		container_of(files, struct file_search, files);
	KC_BUFFER(dwo);

	if (!read_dwo(fd, &dwo) || !search->unit->offer(search->unit, &dwo))
		return false;
	kc_replay_writer_add(search->replay_writer, search->key, 0, 0,
			     dwo.bytes, dwo.size);
	return true;
}

/*
 * Adds the path to which the compiler wrote the .dwo file, and then the paths
 * that it would have if it had been moved along with the binary.
 */
static void add_candidates(struct kc_paths *paths,
			   const struct kc_dwo_link *link, const char *binary)
{
	char *in_folder __autofree = kc_asprintf("%s/", link->folder);

	if (link->folder[0] || link->name[0] == '/')
		kc_paths_add_relative(paths, in_folder, link->name);
	if (link->name[0] != '/' && strchr(link->name, '/'))
		kc_paths_add_relative(paths, binary, link->name);
	kc_paths_add_relative(paths, binary, kc_base_name(link->name));
}

bool kc_dwo_search_run(struct kc_dwo_search *unit, struct kc_host *host)
{
	struct kc_binary_home *home = kc_host_home(host, unit->binary);
	struct file_search search = {
		.files = { .options = &host->debug,
			   .build_id = "",
			   .offer = offer_file },
		.unit = unit,
		.replay_writer = host->replay_writer,
		.key = { .kind = KC_REPLAY_DWO_FILE, .id = unit->link.id },
	};
	KC_BUFFER(saved);

	if (host->replay_log &&
	    !kc_replay_log_read(host->replay_log, search.key, 0, &saved) &&
	    saved.size)
		return unit->offer(unit, &saved);
	if (!home)
		return false;
	search.files.access = home->has_root ? &home->root : NULL;
	add_candidates(&search.files.paths, &unit->link, home->path);
	return !kc_debug_search_run(&search.files);
}
