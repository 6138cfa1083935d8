// SPDX-License-Identifier: GPL-2.0-only
/*
 * Enforces --max-disk for a background session ("kcollect start"), by removing
 * its oldest output files. These are found by their patterns: file names in
 * which %t stands for a time (pattern.h). Several sessions may share a folder
 * and a pattern, so each marks its own files with a lock; see lock_for().
 */
#include "daemon/disk_cap.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/*
 * The file offset that lock_for() locks has a hash of the pattern in its high
 * bits, and a time in ms since 1970 in its low bits.
 */
#define TIME_BITS 43
#define HASH_BITS 19

struct file_age {
	u64 serial;
	bool is_ours, is_growing;
};

struct file {
	struct file_age file_age;
	u64 changed, bytes;
	char *path;
};

KC_NAMED_VEC(files, struct file);

/*
 * Returns the byte-range lock that stands for the files of @pattern whose names
 * have times from @first_ms to @last_ms. A session marks its files by holding
 * that range as a read lock on their folder. Such a lock leaves no file behind,
 * and ends when the session dies.
 */
static struct flock lock_for(const struct kc_pattern *pattern, short type,
			     u64 first_ms, u64 last_ms)
{
	char *wildcard __autofree = kc_pattern_path(pattern, KC_ANY_TIME);
	u64 hash = kc_hash_text(kc_base_name(wildcard)) % BIT(HASH_BITS);

	return (struct flock){
		.l_type = type,
		.l_start = hash << TIME_BITS | first_ms % BIT(TIME_BITS),
		.l_len = last_ms - first_ms + 1,
	};
}

void kc_disk_cap_add_pattern(struct kc_disk_cap *cap,
			     const struct kc_pattern *pattern)
{
	*kc_vec_add(&cap->patterns) =
		(struct kc_used_times){ *pattern, UINT64_MAX, 0, -1 };
}

void kc_disk_cap_protect(struct kc_disk_cap *cap, size_t pattern, u64 epoch)
{
	struct kc_used_times *used = &cap->patterns.items[pattern];
	char *path __autofree = kc_pattern_path(&used->pattern, epoch);
	char *folder __autofree =
		kc_asprintf("%.*s.", (int)(kc_base_name(path) - path), path);
	int previous __autoclose = used->folder;
	struct flock lock;

	used->first_ms = min(used->first_ms, epoch / NSEC_PER_MSEC);
	used->last_ms = max(used->last_ms, epoch / NSEC_PER_MSEC);
	lock = lock_for(&used->pattern, F_RDLCK, used->first_ms, used->last_ms);
	/* Open the folder anew each time, since it may have been replaced. */
	used->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (used->folder >= 0)
		fcntl(used->folder, F_OFD_SETLK, &lock);
}

static bool is_of_running_session(const struct kc_used_times *used,
				  const char *path)
{
	u64 ms = kc_pattern_time(&used->pattern, path) / NSEC_PER_MSEC;
	struct flock lock = lock_for(&used->pattern, F_WRLCK, ms, ms);

	return used->folder < 0 || (!fcntl(used->folder, F_OFD_GETLK, &lock) &&
				    lock.l_type != F_UNLCK);
}

static void remember(struct kc_map *map, const char *path,
		     struct file_age file_age)
{
	free(kc_map_put(map, kc_hash_text(path),
			kc_memdup(&file_age, sizeof(file_age))));
}

void kc_disk_cap_add_file(struct kc_disk_cap *cap, const char *path,
			  bool is_growing)
{
	if (cap->max_bytes)
		remember(&cap->files, path,
			 (struct file_age){ ++cap->serial, true, is_growing });
}

/*
 * Lists our user's regular files that match the pattern of @used. Each is added
 * to @seen, and also to @files unless another running session has marked it.
 */
static void find_files(const struct kc_disk_cap *cap,
		       const struct kc_used_times *used, struct kc_map *seen,
		       struct files *files)
{
	char *wildcard __autofree =
		kc_pattern_path(&used->pattern, KC_ANY_TIME);
	glob_t found __cleanup(globfree) = {};

	glob(wildcard, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		const struct file_age *known =
			kc_map_get(&cap->files, kc_hash_text(path));
		struct file_age file_age =
			known ? *known :
				(struct file_age){ .serial = cap->enforced_at };
		struct stat status;

		if (kc_map_get(seen, kc_hash_text(path)) ||
		    lstat(path, &status) || !S_ISREG(status.st_mode) ||
		    status.st_uid != geteuid())
			continue;
		remember(seen, path, file_age);
		if (file_age.is_ours || !is_of_running_session(used, path))
			*kc_vec_add(files) = (struct file){
				file_age,
				status.st_mtim.tv_sec * NSEC_PER_SEC +
					status.st_mtim.tv_nsec,
				status.st_size,
				kc_strdup(path),
			};
	}
}

static int newest_first(const void *a, const void *b)
{
	const struct file *left = a, *right = b;

	return kc_compare(right->file_age.is_growing, left->file_age.is_growing) ?:
		       kc_compare(right->file_age.serial, left->file_age.serial) ?:
		       kc_compare(right->changed, left->changed) ?:
		       strcmp(right->path, left->path);
}

static int remove_file(const struct kc_disk_cap *cap, const struct file *file,
		       struct kc_error *error)
{
	if (file->file_age.is_growing ||
	    file->file_age.serial > cap->enforced_at)
		return kc_fail(
			error, -EFBIG,
			"raise --max-disk, or lower --rotate or --keep",
			"the newest files alone are over the cap on disk");
	if (unlink(file->path) && errno != ENOENT)
		return kc_fail(error, -errno, "check the folder's permissions",
			       "cannot remove %s to keep to the cap: %m",
			       file->path);
	return 0;
}

int kc_disk_cap_enforce(struct kc_disk_cap *cap, struct kc_error *error)
{
	struct kc_map seen = {};
	struct files files = {};
	u64 bytes = 0;
	int err = 0;

	if (!cap->max_bytes)
		return 0;
	kc_vec_for_each(used, &cap->patterns)
		find_files(cap, used, &seen, &files);
	kc_vec_sort(&files, newest_first);
	kc_vec_for_each(file, &files) {
		bytes += file->bytes;
		if (bytes > cap->max_bytes)
			err = remove_file(cap, file, error) ?: err;
		free(file->path);
	}
	kc_vec_free(&files);
	kc_map_free(&cap->files, free);
	cap->files = seen;
	cap->enforced_at = cap->serial;
	return err;
}

void kc_disk_cap_free(struct kc_disk_cap *cap)
{
	kc_vec_for_each(used, &cap->patterns)
		kc_close(&used->folder);
	kc_vec_free(&cap->patterns);
	kc_map_free(&cap->files, free);
}
