// SPDX-License-Identifier: GPL-2.0-only
#include "process/host.h"

#include <elf.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/file.h"

#define VDSO_IDENTITY 1
#define MAX_SAVED_BINARY_BYTES BIT(31)
#define MAX_KALLSYMS_BYTES BIT(30)

void kc_host_init(struct kc_host *host, struct kc_journal *journal,
		  const struct kc_facts *facts)
{
	*host = (struct kc_host){ .journal = journal,
				  .facts = facts,
				  .lock = PTHREAD_MUTEX_INITIALIZER };
}

static void free_binary(void *binary)
{
	kc_binary_free(binary);
}

void kc_host_free(struct kc_host *host)
{
	kc_map_free(&host->binaries, free_binary);
}

static struct kc_binary *find(struct kc_host *host, u64 identity)
{
	struct kc_binary *binary;

	pthread_mutex_lock(&host->lock);
	binary = kc_map_get(&host->binaries, identity);
	pthread_mutex_unlock(&host->lock);
	return binary;
}

/* Loading holds no lock, so that a slow file stops one worker only. */
static struct kc_binary *share(struct kc_host *host, u64 identity,
			       struct kc_binary *loaded)
{
	struct kc_binary *first;

	pthread_mutex_lock(&host->lock);
	first = kc_map_get(&host->binaries, identity);
	if (first)
		kc_binary_free(loaded);
	else if (loaded)
		kc_map_put(&host->binaries, identity, loaded);
	pthread_mutex_unlock(&host->lock);
	return first ?: loaded;
}

static struct kc_fact_key binary_key(u64 identity)
{
	return (struct kc_fact_key){ .kind = KC_FACT_BINARY, .id = identity };
}

static struct kc_fact_key debug_key(u64 identity)
{
	return (struct kc_fact_key){ .kind = KC_FACT_DEBUG_FILE,
				     .id = identity };
}

/* Inodes are reused and files rewritten, so the time and size count too. */
static u64 identity_of(const struct stat *status)
{
	u64 parts[] = { status->st_dev, status->st_ino, status->st_size,
			status->st_mtim.tv_sec, status->st_mtim.tv_nsec };

	return kc_hash_bytes(parts, sizeof(parts));
}

static int load(struct kc_host *host, struct kc_fact_key key, int fd,
		struct kc_binary **binary)
{
	u64 left = KC_MAX_TOTAL_BINARY_BYTES -
		   min((u64)host->binary_bytes, KC_MAX_TOTAL_BINARY_BYTES);
	u64 allowed = min(left, KC_MAX_BINARY_BYTES), budget = allowed;
	KC_BUFFER(image);

	if (kc_binary_from_fd(binary, fd, &budget))
		return -EFBIG;
	host->binary_bytes += allowed - budget;
	if (*binary && host->journal) {
		int err = kc_read_all(fd, MAX_SAVED_BINARY_BYTES, &image);

		kc_journal_add(host->journal, key, 0, err, image.bytes,
			       image.size);
	}
	return 0;
}

static struct kc_binary *load_saved(struct kc_host *host,
				    struct kc_fact_key key)
{
	const struct kc_fact *fact = kc_facts_find(host->facts, key, 0);

	return fact ? kc_binary_from_bytes(fact->bytes, fact->length) : NULL;
}

static void add_debug_file(struct kc_host *host, struct kc_found *found,
			   struct kc_access *access)
{
	int fd __autoclose =
		kc_access_debug_file(access, kc_binary_build_id(found->binary));
	struct kc_binary *debug = NULL;

	if (fd >= 0)
		found->error =
			load(host, debug_key(found->identity), fd, &debug);
	kc_binary_add_debug_file(found->binary, debug);
}

struct kc_found kc_host_binary_in_file(struct kc_host *host, int fd,
				       struct kc_access *access)
{
	struct kc_found found = {};
	struct stat status;

	if (fstat(fd, &status))
		return (struct kc_found){ .error = -errno };
	found.identity = identity_of(&status);
	found.binary = find(host, found.identity);
	if (found.binary)
		return found;
	found.error = load(host, binary_key(found.identity), fd, &found.binary);
	if (found.binary && kc_binary_wants_debug_file(found.binary))
		add_debug_file(host, &found, access);
	found.binary = share(host, found.identity, found.binary);
	return found;
}

/* Every 64-bit process has the same vdso, and ours is readable for certain. */
struct kc_found kc_host_vdso(struct kc_host *host)
{
	const Elf64_Ehdr *image =
		(const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct kc_found found = { find(host, VDSO_IDENTITY), VDSO_IDENTITY, 0 };
	size_t size;

	if (found.binary || !image)
		return found;
	size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
	if (host->journal)
		kc_journal_add(host->journal, binary_key(VDSO_IDENTITY), 0, 0,
			       image, size);
	found.binary =
		share(host, VDSO_IDENTITY, kc_binary_from_bytes(image, size));
	return found;
}

struct kc_binary *kc_host_saved_binary(struct kc_host *host, u64 identity)
{
	struct kc_binary *binary = find(host, identity);

	if (binary)
		return binary;
	binary = load_saved(host, binary_key(identity));
	if (binary)
		kc_binary_add_debug_file(binary,
					 load_saved(host, debug_key(identity)));
	return share(host, identity, binary);
}

int kc_host_kernel_symbols(struct kc_host *host, u64 reading,
			   struct kc_buffer *out)
{
	struct kc_fact_key key = { .kind = KC_FACT_KERNEL_SYMBOLS,
				   .id = reading };
	int err;

	if (host->facts)
		return kc_facts_read(host->facts, key, 0, out);
	err = kc_read_file("/proc/kallsyms", MAX_KALLSYMS_BYTES, out);
	if (host->journal)
		kc_journal_add(host->journal, key, 0, err, out->bytes,
			       out->size);
	return err;
}
