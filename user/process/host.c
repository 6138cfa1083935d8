// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cache of loaded ELF files. They are reference-counted, and shared by all
 * the worker threads that unwind samples.
 */
#include "process/host.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "elf/debug.h"
#include "process/bundle.h"

struct loaded {
	struct kc_found found;
	u64 bytes;
	u64 uses;
	u64 unused_since;
	/* Where the binary was found. Valid only if @home.path is set. */
	struct kc_binary_home home;
};

void kc_host_init(struct kc_host *host, struct kc_replay_writer *replay_writer,
		  const struct kc_replay_log *replay_log)
{
	*host = (struct kc_host){ .replay_writer = replay_writer,
				  .replay_log = replay_log,
				  .lock = PTHREAD_MUTEX_INITIALIZER };
}

static void free_loaded(void *value)
{
	struct loaded *loaded = value;

	kc_binary_free(loaded->found.binary);
	if (loaded->home.has_root)
		kc_access_close(&loaded->home.root);
	free(loaded->home.path);
	free(loaded);
}

void kc_host_free(struct kc_host *host)
{
	kc_map_free(&host->binaries, free_loaded);
}

static struct kc_found count_use(struct kc_host *host, u64 identity, int change)
{
	struct kc_found found = { .identity = identity };
	struct loaded *loaded;

	pthread_mutex_lock(&host->lock);
	loaded = kc_map_get(&host->binaries, identity);
	if (loaded) {
		loaded->uses += change;
		if (change && !loaded->uses)
			loaded->unused_since = kc_now();
		found = loaded->found;
	}
	pthread_mutex_unlock(&host->lock);
	return found;
}

void kc_host_hold(struct kc_host *host, u64 identity)
{
	if (identity)
		count_use(host, identity, 1);
}

void kc_host_drop(struct kc_host *host, u64 identity)
{
	if (identity)
		count_use(host, identity, -1);
}

struct kc_binary *kc_host_binary(struct kc_host *host, u64 identity)
{
	return count_use(host, identity, 0).binary;
}

/*
 * Remembers the binary's path and the root directory of the process that mapped
 * it. The search for .dwo files needs both during symbolization, when the
 * process may have exited.
 */
static void keep_home(struct kc_binary_home *home,
		      const struct kc_bundle *bundle)
{
	if (!bundle->path || !kc_binary_may_be_split(bundle->binary))
		return;
	home->path = kc_strdup(bundle->path);
	home->has_root = bundle->access;
	if (!home->has_root)
		return;
	kc_access_init(&home->root, bundle->access->pid, NULL);
	kc_access_inherit(&home->root, bundle->access);
	home->root.opened = true;
}

struct kc_binary_home *kc_host_home(struct kc_host *host,
				    const struct kc_binary *binary)
{
	struct loaded *loaded;

	pthread_mutex_lock(&host->lock);
	kc_map_for_each(loaded, &host->binaries)
		if (loaded->found.binary == binary)
			break;
	pthread_mutex_unlock(&host->lock);
	return loaded && loaded->home.path ? &loaded->home : NULL;
}

/*
 * Adds a newly loaded binary to the cache. Loading is done without the lock, so
 * that a slow file stalls only one worker. If another worker has loaded the
 * same file meanwhile, that worker's copy is used and ours is freed.
 */
static struct kc_found share(struct kc_bundle *bundle, u64 identity)
{
	struct kc_found found = { bundle->binary, identity, bundle->error,
				  bundle->debug_error, bundle->refusals };
	struct kc_host *host = bundle->host;
	struct loaded *loaded;

	if (!found.binary)
		return found;
	pthread_mutex_lock(&host->lock);
	loaded = kc_map_get(&host->binaries, identity);
	if (loaded) {
		kc_binary_free(bundle->binary);
		host->binary_bytes -= bundle->bytes;
	} else {
		loaded = kc_new(struct loaded);
		*loaded = (struct loaded){ .found = found,
					   .bytes = bundle->bytes };
		keep_home(&loaded->home, bundle);
		kc_map_put(&host->binaries, identity, loaded);
	}
	loaded->uses++;
	found = loaded->found;
	pthread_mutex_unlock(&host->lock);
	return found;
}

size_t kc_host_evict(struct kc_host *host, u64 named_until)
{
	bool is_short = host->binary_bytes > KC_MAX_TOTAL_BINARY_BYTES / 2;
	u64 grace = is_short ? 0 : KC_UNUSED_BINARY_NS;
	KC_VEC(struct loaded *) unused = {};
	size_t count;
	struct loaded *loaded;

	pthread_mutex_lock(&host->lock);
	kc_map_for_each(loaded, &host->binaries)
		if (!loaded->uses && loaded->unused_since + grace < named_until)
			*kc_vec_add(&unused) = loaded;
	for (size_t i = 0; i < unused.count; i++)
		kc_map_remove(&host->binaries, unused.items[i]->found.identity);
	pthread_mutex_unlock(&host->lock);

	for (count = 0; count < unused.count; count++) {
		host->binary_bytes -= unused.items[count]->bytes;
		free_loaded(unused.items[count]);
	}
	kc_vec_free(&unused);
	return count;
}

/*
 * A file's key in the cache. Inodes are reused and files are rewritten, so the
 * key covers the mtime and the size too.
 */
static u64 identity_of(const struct stat *status)
{
	u64 parts[] = { status->st_dev, status->st_ino, status->st_size,
			status->st_mtim.tv_sec, status->st_mtim.tv_nsec };

	return kc_hash_bytes(parts, sizeof(parts));
}

struct kc_found kc_host_binary_in_file(struct kc_host *host, int fd,
				       const char *path,
				       struct kc_access *access)
{
	struct kc_bundle bundle = { .host = host,
				    .access = access,
				    .path = path };
	struct kc_found found;
	struct stat status;

	if (fstat(fd, &status))
		return (struct kc_found){ .error = -errno };
	bundle.identity = identity_of(&status);
	found = count_use(host, bundle.identity, 1);
	if (found.binary)
		return found;
	kc_bundle_load_file(&bundle, fd);
	return share(&bundle, bundle.identity);
}

struct kc_found kc_host_binary_in_bytes(struct kc_host *host, const void *image,
					size_t size)
{
	u64 identity = kc_hash_bytes(image, size);
	struct kc_replay_key key = { .kind = KC_REPLAY_BINARY, .id = identity };
	struct kc_found found = count_use(host, identity, 1);
	struct kc_bundle bundle = { .host = host };

	if (found.binary)
		return found;
	kc_replay_writer_add(host->replay_writer, key, 0, 0, image, size);
	bundle.binary = kc_binary_from_bytes(image, size);
	return share(&bundle, identity);
}

/*
 * Loads our own vdso in place of a profiled process's: every 64-bit process has
 * the same vdso, and ours is always readable.
 */
struct kc_found kc_host_vdso(struct kc_host *host)
{
	const Elf64_Ehdr *image =
		(const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!image)
		return (struct kc_found){};
	return kc_host_binary_in_bytes(
		host, image,
		image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
}

struct kc_binary *kc_host_saved_binary(struct kc_host *host, u64 identity)
{
	struct kc_bundle bundle = { .host = host, .identity = identity };
	struct kc_binary *binary = count_use(host, identity, 1).binary;

	if (binary)
		return binary;
	kc_bundle_load_saved(&bundle);
	return share(&bundle, identity).binary;
}

struct kc_found kc_host_binary_by_id(struct kc_host *host, const char *build_id,
				     const char *path, struct kc_paths *paths)
{
	u64 identity = kc_hash_text(build_id);
	struct kc_bundle bundle = { .host = host, .path = path };
	struct kc_found found = count_use(host, identity, 1);

	if (found.binary) {
		kc_paths_free(paths);
		return found;
	}
	if (path[0] == '/') {
		*kc_vec_add(paths) = kc_strdup(path);
		*kc_vec_add(paths) = kc_asprintf("%s.debug", path);
	}
	kc_bundle_load_by_id(&bundle, build_id, paths);
	return share(&bundle, identity);
}
