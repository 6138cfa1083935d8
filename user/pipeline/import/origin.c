// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the files that a perf.data file refers to. The file at a recorded path
 * may have been replaced since, or be that of another host or container. So a
 * binary must have the recorded build id or, if there is none, be the recorded
 * inode and unchanged.
 */
#include "pipeline/import/origin.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "pipeline/import/cache.h"

/* How far perf's own clock may be from CLOCK_MONOTONIC, besides its drift. */
#define CLOCK_SLACK_NS (60 * NSEC_PER_SEC)
#define DRIFT_DIVISOR 1000
#define FILES_NAMED 3
#define USE_ARCHIVE \
	"on the recording host, run perf archive, and unpack that in ~/.debug or a --debug-dir; or run perf script there, and give its output"

static struct kc_perf_origin *origin_of(struct kc_origin *origin)
{
	return container_of(origin, struct kc_perf_origin, origin);
}

/* Returns @found if it has the recorded @build_id, and else releases it. */
static struct kc_found if_recorded(struct kc_host *host, struct kc_found found,
				   const char *build_id)
{
	if (!found.binary ||
	    kc_is_recorded_id(kc_binary_build_id(found.binary), build_id))
		return found;
	kc_host_drop(host, found.identity);
	return (struct kc_found){};
}

/*
 * The debug file that has this id will not do, since it has neither code nor
 * .eh_frame. Once the binary is loaded, the host finds that file itself.
 */
static struct kc_found find_by_id(struct kc_host *host, const char *path,
				  const char *build_id)
{
	struct kc_paths paths __cleanup(kc_paths_free) = {};
	bool is_vdso = !strcmp(path, KC_VDSO_PATH);
	struct kc_found found = {};

	if (!is_vdso)
		*kc_vec_add(&paths) = kc_strdup(path);
	kc_paths_add_cached(&paths, &host->debug, build_id,
			    is_vdso ? "vdso" : "elf");
	for (size_t i = 0; i < host->debug.dir_count; i++) {
		const char *dir = host->debug.dirs[i];

		*kc_vec_add(&paths) = kc_asprintf("%s%s", dir, path);
		*kc_vec_add(&paths) =
			kc_asprintf("%s/%s", dir, kc_base_name(path));
	}
	for (size_t i = 0; i < paths.count && !found.binary; i++) {
		int fd __autoclose = kc_access_own_file(paths.items[i]);

		if (fd >= 0)
			found = if_recorded(host,
					    kc_host_binary_in_file(host, fd,
								   path, NULL),
					    build_id);
	}
	return found;
}

static bool is_unchanged(const struct kc_perf_origin *origin,
			 const struct kc_perf_mapped_file *file, int fd)
{
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) || status.st_ino != file->inode ||
	    kc_file_time(status.st_mtim) > origin->ended_by)
		return false;
	/*
	 * Only the ctime shows a copy that has kept its mtime. But the ctime
	 * also changes when perf links the file into its cache.
	 */
	if (status.st_nlink == 1 &&
	    kc_file_time(status.st_ctim) > origin->ended_by)
		return false;
	return !file->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (u32)generation == (u32)file->generation;
}

static struct kc_found find_file(struct kc_perf_origin *origin,
				 const struct kc_perf_mapped_file *file)
{
	int fd __autoclose = -1;

	if (*file->build_id.hex)
		return find_by_id(origin->host, file->path, file->build_id.hex);
	fd = kc_access_own_file(file->path);
	if (fd < 0 || !is_unchanged(origin, file, fd))
		return (struct kc_found){};
	return kc_host_binary_in_file(origin->host, fd, file->path, NULL);
}

static struct kc_found find_vdso(struct kc_perf_origin *origin)
{
	const char *id = kc_perf_data_build_id(origin->data, KC_VDSO_PATH);
	struct kc_host *host = origin->host;
	struct kc_found found;

	if (!id)
		return kc_recorded_kernel_runs_here(&origin->kernel) ?
			       kc_host_vdso(host) :
			       (struct kc_found){};
	found = if_recorded(host, kc_host_vdso(host), id);
	return found.binary ? found : find_by_id(host, KC_VDSO_PATH, id);
}

/*
 * Frames know a missing file only by its path, without any " (deleted)". If
 * different files share that path, none may lend the frames its build id.
 */
static void add_missing(struct kc_perf_origin *origin,
			const struct kc_perf_mapped_file *file)
{
	u64 key = kc_hash_bytes(file->path, kc_path_length(file->path));
	const char *known = kc_map_get(&origin->missing_ids, key);
	const char *id = file->build_id.hex;

	if (!known)
		*kc_vec_add(&origin->missing) = file->path;
	kc_map_put(&origin->missing_ids, key,
		   (char *)(known && strcmp(known, id) != 0 ? "" : id));
}

static struct kc_found find_binary(struct kc_origin *base,
				   const struct kc_mapping *mapping)
{
	struct kc_perf_origin *origin = origin_of(base);
	struct kc_found *found = kc_map_get(&origin->binaries, mapping->inode);
	const struct kc_perf_mapped_file *file =
		mapping->inode ?
			&origin->data->files.items[mapping->inode - 1] :
			NULL;

	/* A 32-bit process on a 64-bit kernel has another vdso. */
	if (!file && mapping->start <= UINT32_MAX)
		return (struct kc_found){};
	if (!found) {
		found = kc_new(struct kc_found);
		*found = file ? find_file(origin, file) : find_vdso(origin);
		kc_map_put(&origin->binaries, mapping->inode, found);
		if (file && !found->binary && !found->error)
			add_missing(origin, file);
	}
	if (found->binary)
		kc_host_hold(origin->host, found->identity);
	return *found;
}

static const char *build_id(struct kc_origin *base, const char *path)
{
	return kc_map_get(&origin_of(base)->missing_ids, kc_hash_text(path));
}

/* Anyone can put a link in /tmp, and root may be reading the recording. */
static int open_unless_link(const char *folder, int length, const char *name)
{
	char *path __autofree = kc_asprintf("%.*s/%s", length, folder, name);
	struct stat status;

	if (lstat(path, &status))
		return -errno;
	return S_ISREG(status.st_mode) ? kc_access_own_file(path) : -EINVAL;
}

/* Tries the folder of the recording, and then that of the @recorded path. */
static int open_beside(const struct kc_perf_data *data, const char *recorded)
{
	const char *name = kc_base_name(recorded);
	int length = kc_base_name(data->name) - data->name;
	int fd = length ? open_unless_link(data->name, length, name) :
			  open_unless_link(".", 1, name);

	return fd >= 0 ? fd : open_unless_link(recorded, name - recorded, name);
}

/*
 * A JIT's file has no build id, and a JVM writes its perf map only afterwards.
 * But with ASLR, the file of another process has none of the sampled addresses.
 */
static int open_jit_file(struct kc_origin *base, u32 pid,
			 const struct kc_mapping *dump)
{
	struct kc_perf_origin *origin = origin_of(base);
	const struct perf_event_attr *attr =
		&origin->data->sampled.items[0]->attr;
	char path[sizeof("/tmp/perf-4294967295.map")];

	if (!dump) {
		snprintf(path, sizeof(path), "/tmp/perf-%u.map", pid);
		return open_beside(origin->data, path);
	}
	if (attr->use_clockid && attr->clockid == CLOCK_MONOTONIC)
		return open_beside(origin->data, dump->path);
	return -ETIME;
}

static void kernel_symbol(struct kc_origin *base, u64 time,
			  struct kc_symbol_spec *spec)
{
	origin_of(base)->has_kernel_frames = true;
	kc_recorded_kernel_symbol(&origin_of(base)->kernel, time, spec);
}

static const char *kernel_build_id(struct kc_origin *base, const char *module)
{
	return kc_recorded_kernel_build_id(&origin_of(base)->kernel, module);
}

/*
 * The file's mtime may be that of a later copy. If the file has no time of day,
 * its last sample is taken to be from this boot, as any earlier boot has ended
 * before that.
 */
static u64 find_end(const struct kc_perf_data *data, u64 written_by)
{
	u64 booted = kc_clock_ns(CLOCK_REALTIME) - kc_now();
	u64 last = data->last_time;

	if (!last)
		return written_by;
	if (data->epoch_shift)
		return min(written_by, last + data->epoch_shift);
	return min(written_by,
		   booted + last + last / DRIFT_DIVISOR + CLOCK_SLACK_NS);
}

void kc_perf_origin_init(struct kc_perf_origin *origin,
			 const struct kc_perf_data *data, struct kc_host *host,
			 u64 written_by)
{
	*origin = (struct kc_perf_origin){
		.origin = { find_binary, build_id, open_jit_file, kernel_symbol,
			    kernel_build_id },
		.data = data,
		.host = host,
		.ended_by = find_end(data, written_by),
		.kernel = { data, &host->debug },
	};
}

static void note_missing(const struct kc_perf_origin *origin,
			 struct kc_profile *profile)
{
	size_t count = origin->missing.count;
	KC_BUFFER(names);

	for (size_t i = 0; i < count && i < FILES_NAMED; i++)
		kc_buffer_printf(&names, "%s%s", i ? ", " : "",
				 origin->missing.items[i]);
	if (count > FILES_NAMED)
		kc_buffer_printf(&names, " and %zu more", count - FILES_NAMED);
	if (count)
		kc_profile_note(
			profile, USE_ARCHIVE,
			"binaries of %s are missing here, or may have changed since, so they are not read: %s",
			origin->data->name, kc_buffer_text(&names));
}

static void note_kernel(const struct kc_perf_origin *origin,
			struct kc_profile *profile)
{
	const struct kc_recorded_kernel *kernel = &origin->kernel;
	const struct kc_perf_data *data = origin->data;

	if (!data->kernel_anchor)
		kc_profile_note(
			profile, "run perf record as root",
			"kernel frames have no names, since %s does not say where the kernel was",
			data->name);
	else if (!kernel->symbols.symbols.count)
		kc_profile_note(
			profile, USE_ARCHIVE,
			"kernel frames have no names, since %s is from another kernel, or /proc/kallsyms hides its addresses",
			data->name);
	else if (kernel->lacks_module)
		kc_profile_note(
			profile,
			"run perf script right after recording, and give its output",
			"some kernel modules have no names, since they were loaded anew after %s was recorded",
			data->name);
}

void kc_perf_origin_note(const struct kc_perf_origin *origin,
			 struct kc_profile *profile)
{
	note_missing(origin, profile);
	if (origin->has_kernel_frames)
		note_kernel(origin, profile);
}

void kc_perf_origin_free(struct kc_perf_origin *origin)
{
	kc_kallsyms_free(&origin->kernel.symbols);
	kc_map_free(&origin->binaries, free);
	kc_vec_free(&origin->missing);
	kc_map_free(&origin->missing_ids, NULL);
}
