// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a profiled process's binaries, memory and JIT files (perf maps and
 * jitdumps). Normally each read goes to the live process, and under --save-raw
 * its result is also saved in the replay log (process/replay_log.h). When the
 * saved file is replayed, the result comes from that log instead.
 */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "process/origin.h"

#define SAVED_PAGE_BYTES 4096
#define MAX_VDSO_BYTES BIT(16)
#define PERF_MAP_STEP BIT(20)
#define ASSUMED_LAG_NS (10 * NSEC_PER_MSEC)

static struct kc_replay_key key_of(const struct kc_process *process,
				   enum kc_replay_kind kind, u64 id)
{
	return (struct kc_replay_key){ kind, process->pid, id };
}

static struct kc_found read_vdso(struct kc_process *process,
				 const struct kc_mapping *mapping)
{
	size_t size = min(mapping->end - mapping->start, MAX_VDSO_BYTES);
	u8 *image __autofree = kc_calloc(size, 1);

	if (kc_access_read(&process->access, mapping->start, image, size))
		return (struct kc_found){};
	return kc_host_binary_in_bytes(process->host, image, size);
}

static struct kc_found find_live(struct kc_process *process,
				 const struct kc_mapping *mapping)
{
	int fd __autoclose = -1;

	/*
	 * A 32-bit process has a different vdso from ours, so read the vdso
	 * from its memory.
	 */
	if (!mapping->inode)
		return mapping->start > UINT32_MAX ?
			       kc_host_vdso(process->host) :
			       read_vdso(process, mapping);
	fd = kc_access_mapped_file(&process->access, mapping);
	if (fd < 0)
		return (struct kc_found){ .error = fd };
	return kc_host_binary_in_file(process->host, fd, mapping->path,
				      &process->access);
}

static struct kc_found find_saved(struct kc_process *process,
				  struct kc_replay_key key)
{
	const struct kc_replay_entry *entry = kc_replay_log_find(
		process->host->replay_log, key, process->time);
	struct kc_found found = { .error = entry ? entry->error : 0 };

	if (entry && entry->length == sizeof(found.identity)) {
		memcpy(&found.identity, entry->bytes, sizeof(found.identity));
		found.binary =
			kc_host_saved_binary(process->host, found.identity);
	}
	return found;
}

struct kc_binary *kc_process_binary(struct kc_process *process,
				    struct kc_mapping *mapping)
{
	/*
	 * The key in the replay log has the pid that created the mapping, and
	 * not that of @process. Several processes may inherit the mapping, and
	 * which of them needs the binary first depends on the number of worker
	 * threads, which may differ in a replay.
	 */
	struct kc_replay_key key = { KC_REPLAY_MAPPED, mapping->mapped_by,
				     mapping->start + mapping->was_replaced };
	const struct kc_host *host = process->host;
	struct kc_found found;

	if (mapping->binary_sought ||
	    (!mapping->inode && strcmp(mapping->path, KC_VDSO_PATH) != 0))
		return mapping->binary;
	if (host->origin)
		found = host->origin->binary(host->origin, mapping);
	else
		found = host->replay_log ? find_saved(process, key) :
					   find_live(process, mapping);
	kc_replay_writer_add(host->replay_writer, key, process->time,
			     found.binary ? 0 : found.error, &found.identity,
			     sizeof(found.identity));
	mapping->binary = found.binary;
	mapping->identity = found.binary ? found.identity : 0;
	mapping->error = found.error;
	mapping->debug_error = found.debug_error;
	mapping->refusals = found.refusals;
	mapping->binary_sought = true;
	return mapping->binary;
}

u64 kc_process_symbol(struct kc_process *process, struct kc_mapping *mapping,
		      const char *name)
{
	const struct kc_binary *binary = kc_process_binary(process, mapping);
	u64 address, bias;

	if (!binary || !kc_binary_lookup(binary, name, &address) ||
	    !kc_binary_bias(binary, mapping->start, mapping->offset, &bias))
		return 0;
	return address + bias;
}

/*
 * Entire pages are saved, so that a replay by a later version of kcollect,
 * which may read slightly different bytes, still finds them.
 */
static int read_in_page(struct kc_process *process, u64 address, u8 *out,
			size_t size)
{
	size_t skip = address % SAVED_PAGE_BYTES;
	struct kc_replay_key key =
		key_of(process, KC_REPLAY_PAGE, address - skip);
	const struct kc_host *host = process->host;
	const struct kc_replay_entry *entry;
	u8 page[SAVED_PAGE_BYTES];
	int err;

	if (host->replay_log) {
		entry = kc_replay_log_find(host->replay_log, key,
					   process->time);
		if (!entry || entry->length != sizeof(page))
			return entry && entry->error ? entry->error : -EFAULT;
		memcpy(out, entry->bytes + skip, size);
		return 0;
	}
	err = kc_access_read(&process->access, key.id, page, sizeof(page));
	kc_replay_writer_add(host->replay_writer, key, process->time, err, page,
			     sizeof(page));
	if (!err)
		memcpy(out, page + skip, size);
	return err;
}

int kc_process_read(struct kc_process *process, u64 address, void *buffer,
		    size_t size)
{
	u8 *out = buffer;
	int err = 0;

	if (!process->host->replay_log && !process->host->replay_writer)
		return kc_access_read(&process->access, address, buffer, size);
	while (size && !err) {
		size_t part = min(size, SAVED_PAGE_BYTES -
						address % SAVED_PAGE_BYTES);

		err = read_in_page(process, address, out, part);
		address += part;
		out += part;
		size -= part;
	}
	return err;
}

int kc_process_fault_in(struct kc_process *process, u64 address)
{
	u8 byte;
	int err = kc_process_read(process, address, &byte, sizeof(byte));

	if (!err && !process->host->replay_log)
		kc_access_take_numa_fault(&process->access, address);
	return err;
}

/* The timestamp that was saved as the data of @key's entry, or 0. */
static u64 saved_time(const struct kc_process *process,
		      struct kc_replay_key key)
{
	const struct kc_replay_entry *entry = kc_replay_log_find(
		process->host->replay_log, key, process->time);
	u64 time = 0;

	if (entry && entry->length == sizeof(time))
		memcpy(&time, entry->bytes, sizeof(time));
	return time;
}

u64 kc_process_now(struct kc_process *process)
{
	struct kc_replay_key key = key_of(process, KC_REPLAY_CLOCK, 0);
	const struct kc_host *host = process->host;
	u64 now;

	if (!host->replay_log) {
		now = kc_now();
		kc_replay_writer_add(host->replay_writer, key, process->time, 0,
				     &now, sizeof(now));
		return now;
	}
	/* An imported recording is long over, and its files are complete. */
	if (host->origin)
		return INT64_MAX;
	now = saved_time(process, key);
	return now > process->time ? now : process->time + ASSUMED_LAG_NS;
}

int kc_process_write(struct kc_process *process, u64 address, const void *bytes,
		     size_t size)
{
	if (process->host->replay_log)
		return 0;
	return kc_access_write(&process->access, address, bytes, size);
}

int kc_process_read_jit_file(struct kc_process *process,
			     const struct kc_mapping *dump, u64 offset,
			     struct kc_buffer *out)
{
	struct kc_replay_key key = key_of(
		process, dump ? KC_REPLAY_JITDUMP : KC_REPLAY_PERF_MAP, offset);
	const struct kc_host *host = process->host;
	KC_BUFFER(part);
	int err;

	if (host->origin) {
		int fd __autoclose = host->origin->open_jit_file(
			host->origin, process->pid, dump);

		return kc_read_jit_part(fd, offset, PERF_MAP_STEP, out);
	}
	if (host->replay_log)
		return kc_replay_log_read(host->replay_log, key, process->time,
					  out);
	err = dump ? kc_access_jitdump(&process->access, dump, offset,
				       PERF_MAP_STEP, &part) :
		     kc_access_perf_map(&process->access, offset, PERF_MAP_STEP,
					&part);
	kc_replay_writer_add(host->replay_writer, key, process->time, err,
			     part.bytes, part.size);
	kc_buffer_add(out, part.bytes, part.size);
	return err;
}

u64 kc_process_start_time(struct kc_process *process)
{
	struct kc_replay_key key = key_of(process, KC_REPLAY_BIRTH, 0);
	const struct kc_host *host = process->host;
	u64 age, now = kc_now(), birth;

	if (host->replay_log)
		return saved_time(process, key);
	age = kc_clock_ns(CLOCK_REALTIME) -
	      process->access.started * NSEC_PER_SEC;
	birth = now - min(age, now);
	kc_replay_writer_add(host->replay_writer, key, process->time, 0, &birth,
			     sizeof(birth));
	return birth;
}
