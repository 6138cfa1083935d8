// SPDX-License-Identifier: GPL-2.0-only
/*
 * Searches for debug files: in --debug-dir, on the system, and by debuginfod.
 */
#include "process/debug_files.h"

#include <errno.h>

#include "base/file.h"
#include "base/text.h"

#define SYSTEM_DIR "/usr/lib/debug"
#define MAX_MODULE_LIST_BYTES BIT(26)

void kc_paths_free(struct kc_paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		free(paths->items[i]);
	kc_vec_free(paths);
}

#define add_path(paths, ...) (*kc_vec_add(paths) = kc_asprintf(__VA_ARGS__))

/* The length of the folder part of @path, including its last slash. */
static int folder_length(const char *path)
{
	return kc_base_name(path) - path;
}

void kc_paths_add_linked(struct kc_paths *paths, const char *binary,
			 const char *link)
{
	int length = folder_length(binary);

	if (binary[0] != '/')
		return;
	add_path(paths, "%.*s%s", length, binary, link);
	add_path(paths, "%.*s.debug/%s", length, binary, link);
	add_path(paths, SYSTEM_DIR "%.*s%s", length, binary, link);
}

void kc_paths_add_relative(struct kc_paths *paths, const char *from,
			   const char *link)
{
	if (link[0] == '/' || from[0] == '/')
		add_path(paths, "%.*s%s",
			 link[0] == '/' ? 0 : folder_length(from), from, link);
}

/* A kernel module's name has "_" where its file's name may have "-". */
static bool is_file_of_module(const char *path, const char *module)
{
	const char *name = kc_base_name(path);

	for (; *module; name++, module++)
		if (*name != *module && (*name != '-' || *module != '_'))
			return false;
	return kc_starts_with(name, ".ko");
}

/*
 * The module's path in modules.dep without ".ko", such as
 * "kernel/fs/ext4/ext4"; or just its name if it is not listed. The caller frees
 * the result.
 */
static char *module_stem(const char *release, const char *module)
{
	char *rest, *line;
	KC_BUFFER(text);

	kc_read_path(&text, MAX_MODULE_LIST_BYTES,
		     "/lib/modules/%s/modules.dep", release);
	rest = kc_buffer_text(&text);
	while ((line = strsep(&rest, "\n"))) {
		const char *path = strsep(&line, ":");

		if (is_file_of_module(path, module))
			return kc_strndup(path,
					  folder_length(path) + strlen(module));
	}
	return kc_strdup(module);
}

void kc_paths_add_kernel(struct kc_paths *paths, const char *release,
			 const char *module)
{
	char *stem __autofree = module[0] ? module_stem(release, module) : NULL;

	if (stem) {
		add_path(paths, SYSTEM_DIR "/lib/modules/%s/%s.ko", release,
			 stem);
		add_path(paths, SYSTEM_DIR "/lib/modules/%s/%s.ko.debug",
			 release, stem);
		add_path(paths, "/lib/modules/%s/%s.ko", release, stem);
	} else {
		add_path(paths, SYSTEM_DIR "/boot/vmlinux-%s", release);
		add_path(paths, SYSTEM_DIR "/lib/modules/%s/vmlinux", release);
		add_path(paths, "/lib/modules/%s/build/vmlinux", release);
	}
}

/*
 * Asks the callback @search->offer whether @fd is the wanted debug file, and
 * closes @fd. Returns false if @fd is the negative errno of a failed open.
 */
static bool offer(struct kc_debug_search *search, int fd)
{
	int owned __autoclose = fd;

	search->met_irregular |= fd == -EINVAL;
	return owned >= 0 && search->offer(search, owned);
}

/*
 * Whether @path may be opened under our own root directory. The debug links in
 * a profiled process's binaries are untrusted, so outside that process's root
 * they may lead only into the system's debug folder.
 */
static bool may_open_here(const struct kc_debug_search *search,
			  const char *path)
{
	return !search->access ||
	       (kc_starts_with(path, SYSTEM_DIR "/") && !strstr(path, "/../"));
}

/*
 * Whether the build id is plain hex. It may come from an untrusted recording,
 * and becomes part of a path.
 */
static bool has_build_id(const struct kc_debug_search *search)
{
	size_t digits = strspn(search->build_id, "0123456789abcdef");

	return digits > 2 && !search->build_id[digits];
}

static void add_by_build_id(struct kc_paths *paths, const char *dir,
			    const struct kc_debug_search *search)
{
	if (has_build_id(search))
		add_path(paths, "%s/.build-id/%.2s/%s.debug", dir,
			 search->build_id, search->build_id + 2);
}

static bool search_system(struct kc_debug_search *search)
{
	struct kc_paths paths __cleanup(kc_paths_free) = {};

	add_by_build_id(&paths, SYSTEM_DIR, search);
	for (size_t i = 0; i < search->paths.count; i++)
		add_path(&paths, "%s", search->paths.items[i]);
	for (size_t i = 0; search->access && i < paths.count; i++)
		if (offer(search,
			  kc_access_file(search->access, paths.items[i])))
			return true;
	for (size_t i = 0; i < paths.count; i++)
		if (may_open_here(search, paths.items[i]) &&
		    offer(search, kc_access_own_file(paths.items[i])))
			return true;
	return false;
}

/*
 * Searches one --debug-dir. @dir may be laid out like /usr/lib/debug, or like a
 * root file system, or may hold the files directly.
 */
static bool search_dir(struct kc_debug_search *search, const char *dir)
{
	struct kc_paths paths __cleanup(kc_paths_free) = {};
	char *system __autofree = kc_asprintf("%s" SYSTEM_DIR, dir);

	add_by_build_id(&paths, dir, search);
	add_by_build_id(&paths, system, search);
	for (size_t i = 0; i < search->paths.count; i++) {
		const char *path = search->paths.items[i];
		const char *name = kc_base_name(path);

		if (!strstr(path, "/../"))
			add_path(&paths, "%s%s", dir, path);
		if (kc_starts_with(path, SYSTEM_DIR "/") &&
		    !strstr(path, "/../"))
			add_path(&paths, "%s%s", dir,
				 path + strlen(SYSTEM_DIR));
		if (!i ||
		    strcmp(name, kc_base_name(search->paths.items[i - 1])) != 0)
			add_path(&paths, "%s/%s", dir, name);
	}
	for (size_t i = 0; i < paths.count; i++)
		if (offer(search, kc_access_own_file(paths.items[i])))
			return true;
	/*
	 * The caller warns the user if @met_irregular is set. In a --debug-dir,
	 * a candidate that is not a regular file needs no warning: a build tree
	 * may well have a folder with the binary's name.
	 */
	search->met_irregular = false;
	return false;
}

static int download(struct kc_debug_search *search)
{
	int fd = -ENOENT;

	if (search->may_download && has_build_id(search))
		fd = kc_debuginfod_find(&search->options->debuginfod,
					search->build_id);
	if (fd < 0)
		return fd;
	return offer(search, fd) ? 0 : -EBADMSG;
}

int kc_debug_search_run(struct kc_debug_search *search)
{
	bool found = false;

	for (size_t i = 0; !found && i < search->options->dir_count; i++)
		found = search_dir(search, search->options->dirs[i]);
	found = found || search_system(search);
	kc_paths_free(&search->paths);
	return found ? 0 : download(search);
}
