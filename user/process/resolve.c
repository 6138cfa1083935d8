// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks a path one name at a time, and never lets the kernel follow a link or
 * "..". The folders on the way stay open, and ".." goes back to the previous
 * one, so a rename during the walk cannot lead it out of its root.
 */
#include "process/resolve.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/file.h"
#include "base/memory.h"

#define MAX_DEPTH 128
#define MAX_LINKS 40 /* as in the kernel */
/*
 * The most path components that one walk looks up. A profiled process could
 * otherwise make symbolic links that expand to 80,000 components.
 */
#define MAX_NAMES 512
#define LOOK_ONLY (O_PATH | O_NOFOLLOW | O_CLOEXEC)
#define PROTECTED_SYMLINKS "/proc/sys/fs/protected_symlinks"
#define SHARED_FOLDER 01002 /* sticky, and writable by all */

#ifndef ST_NOSYMFOLLOW
#define ST_NOSYMFOLLOW 0x2000 /* Linux 5.10 */
#endif

struct path_walk {
	enum kc_links links;
	int links_followed, names_taken;
	/* The root, which is borrowed, and then the folders entered from it. */
	int folders[MAX_DEPTH];
	int depth;
	char *path;
	/* The part of @path left to walk; NULL once the last name is taken. */
	char *rest;
	int found;
};

static void go_back_to(struct path_walk *walk, int depth)
{
	while (walk->depth > max(depth, 0))
		close(walk->folders[walk->depth--]);
}

static int enter(struct path_walk *walk, int folder)
{
	if (walk->depth == MAX_DEPTH - 1) {
		close(folder);
		return -ENAMETOOLONG;
	}
	walk->folders[++walk->depth] = folder;
	return 0;
}

/*
 * The kernel's rule for fs.protected_symlinks: in a folder such as /tmp, a path
 * may not end in another user's link.
 */
static bool is_protected(const struct path_walk *walk, uid_t owner)
{
	struct stat folder;

	if (walk->rest && walk->rest[strspn(walk->rest, "/")])
		return false;
	if (fstat(walk->folders[walk->depth], &folder))
		return true;
	return (folder.st_mode & SHARED_FOLDER) == SHARED_FOLDER &&
	       owner != geteuid() && owner != folder.st_uid &&
	       kc_read_number(PROTECTED_SYMLINKS, 1);
}

/* Puts the text of @link in front of the rest of the path. */
static int follow(struct path_walk *walk, int link, uid_t owner)
{
	char text[PATH_MAX], *path;
	struct statfs system;
	ssize_t size;

	if (walk->links == KC_LINKS_REFUSE ||
	    ++walk->links_followed > MAX_LINKS || fstatfs(link, &system) ||
	    system.f_type == PROC_SUPER_MAGIC ||
	    system.f_flags & ST_NOSYMFOLLOW)
		return -ELOOP;
	if (is_protected(walk, owner))
		return -EACCES;
	size = readlinkat(link, "", text, sizeof(text));
	if (size <= 0)
		return size ? -errno : -ENOENT;
	if (text[0] == '/')
		go_back_to(walk, 0);
	path = kc_asprintf("%.*s%s%s", (int)size, text, walk->rest ? "/" : "",
			   walk->rest ?: "");
	free(walk->path);
	walk->path = path;
	walk->rest = path;
	return 0;
}

/* Looks up a @name that ends the path, or that is not a folder. */
static int take_file(struct path_walk *walk, const char *name)
{
	int fd __autoclose =
		openat(walk->folders[walk->depth], name, LOOK_ONLY);
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		return -errno;
	if (S_ISLNK(file.st_mode) &&
	    (walk->rest || walk->links != KC_LINKS_KEEP_LAST))
		return follow(walk, fd, file.st_uid);
	if (walk->rest)
		return -ENOTDIR;
	walk->found = fd;
	fd = -1;
	return 0;
}

static int take_name(struct path_walk *walk)
{
	const char *name = strsep(&walk->rest, "/");
	bool goes_up = !strcmp(name, "..");
	int folder;

	if (goes_up)
		go_back_to(walk, walk->depth - 1);
	if (goes_up || !*name || !strcmp(name, "."))
		return walk->rest ? 0 : take_file(walk, ".");
	if (++walk->names_taken > MAX_NAMES)
		return -ELOOP;
	if (!walk->rest)
		return take_file(walk, name);
	/* Without O_DIRECTORY, an automount would not be triggered. */
	folder = openat(walk->folders[walk->depth], name,
			LOOK_ONLY | O_DIRECTORY);
	if (folder >= 0)
		return enter(walk, folder);
	return errno == ENOTDIR ? take_file(walk, name) : -errno;
}

static int resolve_in(int root, const char *path, enum kc_links links)
{
	struct path_walk walk = { .links = links,
				  .folders = { root },
				  .path = kc_strdup(path) };
	int err = *path ? 0 : -ENOENT;

	for (walk.rest = walk.path; !err && walk.rest;)
		err = take_name(&walk);
	go_back_to(&walk, 0);
	free(walk.path);
	return err ?: walk.found;
}

static int resolve_here(const char *path, enum kc_links links)
{
	bool is_relative = *path && *path != '/';
	char *start __autofree = is_relative ? getcwd(NULL, 0) : NULL;
	char *whole __autofree = NULL;
	int root __autoclose = -1;

	if (is_relative && !start)
		return -errno;
	root = open("/", LOOK_ONLY);
	if (root < 0)
		return -errno;
	if (start)
		whole = kc_asprintf("%s/%s", start, path);
	return resolve_in(root, whole ?: path, links);
}

int kc_resolve_path(int root, const char *path, enum kc_links links)
{
	if (strlen(path) >= PATH_MAX)
		return -ENAMETOOLONG;
	return root == AT_FDCWD ? resolve_here(path, links) :
				  resolve_in(root, path, links);
}
