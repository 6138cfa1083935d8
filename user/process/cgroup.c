// SPDX-License-Identifier: GPL-2.0-only
/* Finds cgroups and their members, and recognizes containers by cgroup name. */
#include "process/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/file.h"
#include "base/text.h"
#include "process/debug_files.h"
#include "record/record.h"

#define CGROUPS "/sys/fs/cgroup"
#define FILEID_KERNFS 0xfe
#define CONTAINER_ID_DIGITS 64
#define HEX_DIGITS "0123456789abcdef"

int kc_cgroup_version(const char *folder)
{
	struct statfs status;

	if (statfs(folder, &status))
		return 0;
	return status.f_type == CGROUP2_SUPER_MAGIC ?
		       2 :
		       status.f_type == CGROUP_SUPER_MAGIC;
}

/* The mount point of cgroup v2, if this machine has cgroup v2. */
static const char *unified_root(void)
{
	return kc_cgroup_version(CGROUPS) == 2 ? CGROUPS : CGROUPS "/unified";
}

const char *kc_cgroup_root(void)
{
	return kc_cgroup_version(CGROUPS "/memory") == 1 ? CGROUPS "/memory" :
							   CGROUPS;
}

static bool is_cgroup(const char *folder)
{
	char *list __autofree = kc_asprintf("%s/cgroup.procs", folder);

	return kc_cgroup_version(folder) && !access(list, F_OK);
}

char *kc_cgroup_folder(const char *path)
{
	const char *const roots[] = { unified_root(), kc_cgroup_root() };

	if (is_cgroup(path))
		return kc_strdup(path);
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		char *folder =
			kc_asprintf("%s/%s", roots[i], path + (*path == '/'));

		if (is_cgroup(folder))
			return folder;
		free(folder);
	}
	return NULL;
}

/* Lists the folder @top and all folders below it, parents before children. */
static struct kc_paths list_tree(const char *top)
{
	struct kc_paths all = {};

	*kc_vec_add(&all) = kc_strdup(top);
	for (size_t i = 0; i < all.count; i++) {
		const char *parent = all.items[i];
		DIR *folder = opendir(parent);
		const struct dirent *entry;

		if (!folder)
			continue;
		while ((entry = readdir(folder)))
			if (entry->d_type == DT_DIR &&
			    entry->d_name[strspn(entry->d_name, ".")])
				*kc_vec_add(&all) = kc_asprintf("%s/%s", parent,
								entry->d_name);
		closedir(folder);
	}
	return all;
}

void kc_cgroup_members(const char *folder, struct kc_ids *pids)
{
	struct kc_paths all __cleanup(kc_paths_free) = list_tree(folder);

	kc_vec_for_each(each, &all) {
		KC_BUFFER(text);

		kc_read_path(&text, BIT(28), "%s/cgroup.procs", *each);
		for (char *rest = kc_buffer_text(&text); rest;) {
			u32 pid = strtoul(strsep(&rest, "\n"), NULL, 10);

			/*
			 * A process outside our pid namespace is listed as 0.
			 */
			if (pid)
				*kc_vec_add(pids) = pid;
		}
	}
}

bool kc_cgroup_is_populated(const char *folder)
{
	struct kc_ids members __cleanup(kc_ids_free) = {};

	kc_cgroup_members(folder, &members);
	return members.count;
}

bool kc_cgroup_has_id(const char *path, u64 id)
{
	char *folder __autofree = kc_asprintf("%s%s", unified_root(), path);
	struct stat status;

	return !stat(folder, &status) && status.st_ino == id;
}

/*
 * The path of the cgroup v2 with @id. Unlike /proc/PID/cgroup, this is still
 * right after a sampled thread has moved to another cgroup, or has exited.
 */
static char *path_by_id(u64 id)
{
	const char *root = unified_root();
	struct file_handle *handle __autofree =
		kc_calloc(1, sizeof(*handle) + sizeof(id));
	int mount __autoclose = open(root, O_RDONLY | O_CLOEXEC);
	int folder __autoclose = -1;
	char *link __autofree = NULL;
	char path[PATH_MAX] = "";

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	folder = open_by_handle_at(mount, handle, O_PATH | O_CLOEXEC);
	link = kc_asprintf("/proc/self/fd/%d", folder);
	if (readlink(link, path, sizeof(path) - 1) < 0 ||
	    !kc_starts_with(path, root))
		return NULL;
	return kc_strdup(path[strlen(root)] ? path + strlen(root) : "/");
}

/*
 * The longest path in /proc/TID/cgroup, whose lines are like "4:memory:/a/b". A
 * thread has one path in each hierarchy, and the longest is taken as the most
 * specific. The line for cgroup v2 counts only if @with_version_2 is set.
 */
static char *path_by_thread(u32 tid, bool with_version_2)
{
	const char *best = "/";
	KC_BUFFER(text);

	if (kc_read_path(&text, BIT(20), "/proc/%u/cgroup", tid))
		return NULL;
	for (char *rest = kc_buffer_text(&text); rest;) {
		char *line = strsep(&rest, "\n");
		bool is_version_2 = !strcmp(strsep(&line, ":"), "0");

		strsep(&line, ":");
		if (line && strlen(line) > strlen(best) &&
		    (with_version_2 || !is_version_2))
			best = line;
	}
	return kc_strdup(best);
}

char *kc_cgroup_path(u64 id, u32 tid)
{
	char *path = id > KC_ROOT_CGROUP ? path_by_id(id) : NULL;

	return path ?: path_by_thread(tid, id != KC_ROOT_CGROUP);
}

char *kc_cpu_cgroup(u32 pid, const char **root)
{
	const char *path = NULL;
	KC_BUFFER(text);

	kc_read_path(&text, BIT(20), "/proc/%u/cgroup", pid);
	/*
	 * The line for cgroup v2 names no controller. It comes last, so it is
	 * used only if no v1 hierarchy has the CPU controller.
	 */
	for (char *rest = kc_buffer_text(&text); rest && !path;) {
		char *line = strsep(&rest, "\n"), *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		while (line && controllers && !path) {
			const char *name = strsep(&controllers, ",");

			if (*name && strcmp(name, "cpu") != 0)
				continue;
			*root = *name ? CGROUPS "/cpu" : unified_root();
			path = line;
		}
	}
	/* A path that starts with "/.." is outside our cgroup namespace. */
	return path && *path == '/' && !kc_starts_with(path, "/..") ?
		       kc_strdup(path) :
		       NULL;
}

/*
 * Extracts a container's id from the name of its cgroup, by the conventions of
 * Docker, containerd, CRI-O, Podman, LXC and systemd-nspawn.
 */
static char *container_named(const char *name)
{
	/*
	 * systemd may give each mount of a container an empty cgroup, which is
	 * not the container's own.
	 */
	if (kc_ends_with(name, ".mount"))
		return NULL;
	if (kc_starts_with(name, "lxc.payload."))
		return kc_strdup(name + strlen("lxc.payload."));
	if (kc_starts_with(name, "machine-") && kc_ends_with(name, ".scope"))
		return kc_strndup(name + strlen("machine-"),
				  strlen(name) - strlen("machine-.scope"));
	/*
	 * A cgroup with "-conmon-" in its name holds conmon, the container
	 * monitor of Podman and CRI-O, and not the container itself.
	 */
	if (strstr(name, "-conmon-"))
		return NULL;
	while (*name) {
		size_t digits = strspn(name, HEX_DIGITS);

		if (digits == CONTAINER_ID_DIGITS)
			return kc_strndup(name, digits);
		name += digits ?: 1;
	}
	return NULL;
}

char *kc_container_id(const char *path)
{
	char *copy __autofree = kc_strdup(path);
	char *slash, *id = NULL;

	while (!id && (slash = strrchr(copy, '/'))) {
		id = container_named(slash + 1);
		*slash = '\0';
	}
	return id;
}

/*
 * Whether @folder is delegated, that is, is below the cgroup of a container or
 * a systemd service. The processes in that container or service can give such a
 * folder any name, even that of another container.
 */
static bool is_delegated(const char *folder)
{
	char *parent __autofree =
		kc_strndup(folder, kc_base_name(folder) - folder);
	char *outer __autofree = kc_container_id(parent);

	return outer || strstr(parent, ".service/");
}

/*
 * Searches @all for the folder of the container whose id starts with @prefix.
 * Only folders for which is_delegated() equals @delegated count. Among folders
 * with the same id, one that has members is taken.
 */
static int find_container(const struct kc_paths *all, const char *prefix,
			  bool delegated, char **folder)
{
	char *shortest __autofree = NULL;
	const char *found = NULL;
	bool is_ambiguous = false;

	kc_vec_for_each(each, all) {
		char *id __autofree = container_named(kc_base_name(*each));

		if (!id || !*prefix || !kc_starts_with(id, prefix) ||
		    is_delegated(*each) != delegated)
			continue;
		if (shortest && !strcmp(id, shortest)) {
			if (!kc_cgroup_is_populated(found) &&
			    kc_cgroup_is_populated(*each))
				found = *each;
			continue;
		}
		is_ambiguous = shortest;
		if (shortest && strlen(id) >= strlen(shortest))
			continue;
		free(shortest);
		shortest = kc_strdup(id);
		found = *each;
	}
	if (!found)
		return -ENOENT;
	/*
	 * An exact match is not ambiguous. LXC's ids are names, and one name
	 * may be the start of another.
	 */
	if (is_ambiguous && strcmp(shortest, prefix) != 0)
		return -ENOTUNIQ;
	*folder = kc_strdup(found);
	return 0;
}

int kc_container_folder(const char *root, const char *wanted, char **folder)
{
	struct kc_paths all __cleanup(kc_paths_free) = list_tree(root);
	const char *scheme = strstr(wanted, "://");
	const char *prefix = scheme ? scheme + strlen("://") : wanted;
	int err = find_container(&all, prefix, false, folder);

	return err == -ENOENT ? find_container(&all, prefix, true, folder) :
				err;
}
