// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tracks the executable mappings of one process. Some programs replace a file
 * mapping of their code by a copy on huge pages. The replaced mapping is
 * remembered as the new one's "original", so that the copy can be symbolized.
 */
#include "process/process.h"

#include <string.h>

#include "base/text.h"

/*
 * How many comparisons of code bytes must fail before a mapping is taken not to
 * be a copy of its original. One failure proves nothing, since a uprobe or a
 * debugger may have patched the code.
 */
#define MAX_MISMATCHES 8

void kc_process_init(struct kc_process *process, struct kc_host *host, u32 pid)
{
	*process = (struct kc_process){ .host = host, .pid = pid };
	kc_access_init(&process->access, pid, host->reader);
}

static void release(struct kc_process *process, struct kc_mapping *mapping)
{
	kc_host_drop(process->host, mapping->identity);
	free(mapping->path);
	if (mapping->original)
		release(process, mapping->original);
	free(mapping->original);
}

/*
 * Copies @mapping, for use as the field "original" of another mapping. The copy
 * takes no reference on the binary, since a reference would keep a library in
 * our memory after the process has called dlclose().
 */
static struct kc_mapping *new_original(const struct kc_mapping *mapping)
{
	struct kc_mapping *original;

	if (!mapping)
		return NULL;
	original = kc_new(struct kc_mapping);
	*original = (struct kc_mapping){ .start = mapping->start,
					 .end = mapping->end,
					 .offset = mapping->offset,
					 .inode = mapping->inode,
					 .time = mapping->time,
					 .path = kc_strdup(mapping->path),
					 .device = mapping->device,
					 .mapped_by = mapping->mapped_by,
					 .was_replaced = true };
	return original;
}

void kc_process_free(struct kc_process *process)
{
	kc_vec_for_each(mapping, &process->mappings)
		release(process, mapping);
	kc_vec_free(&process->mappings);
	kc_map_free(&process->mount_points, free);
	kc_access_close(&process->access);
}

/* The index of the first mapping that ends above @address. */
static size_t first_above(const struct kc_process *process, u64 address)
{
	const struct kc_mapping *all = process->mappings.items;
	size_t begun = kc_vec_count_up_to(&process->mappings, address);

	return begun - (begun && all[begun - 1].end > address);
}

struct kc_mapping *kc_process_mapping(const struct kc_process *process,
				      u64 address)
{
	size_t at = first_above(process, address);

	if (at == process->mappings.count ||
	    process->mappings.items[at].start > address)
		return NULL;
	return &process->mappings.items[at];
}

static void insert_copy(struct kc_process *process, struct kc_mapping mapping,
			const char *path)
{
	size_t at = first_above(process, mapping.start);
	struct kc_mapping *last = kc_vec_add(&process->mappings);
	struct kc_mapping *slot = &process->mappings.items[at];

	memmove(slot + 1, slot, (last - slot) * sizeof(*slot));
	*slot = mapping;
	slot->path = kc_strdup(path);
	slot->original = new_original(mapping.original);
	kc_host_hold(process->host, slot->identity);
}

void kc_process_inherit(struct kc_process *process,
			const struct kc_process *parent)
{
	memcpy(process->name, parent->name, sizeof(process->name));
	kc_access_inherit(&process->access, &parent->access);
	kc_vec_for_each(mapping, &parent->mappings)
		insert_copy(process, *mapping, mapping->path);
	process->generation++;
}

/* If @address lies inside a mapping, splits that mapping in two there. */
static void split_at(struct kc_process *process, u64 address)
{
	struct kc_mapping *lower = kc_process_mapping(process, address);
	struct kc_mapping upper;

	if (!lower || lower->start == address)
		return;
	upper = *lower;
	upper.offset += address - upper.start;
	upper.start = address;
	lower->end = address;
	insert_copy(process, upper, upper.path);
}

static void unmap(struct kc_process *process, u64 start, u64 end)
{
	struct kc_mapping *all;
	size_t first, last;

	split_at(process, start);
	split_at(process, end);
	all = process->mappings.items;
	first = first_above(process, start);
	last = first_above(process, end);
	if (first == last)
		return;
	for (size_t i = first; i < last; i++) {
		process->generation += all[i].inode || all[i].binary;
		release(process, &all[i]);
	}
	memmove(&all[first], &all[last],
		(process->mappings.count - last) * sizeof(*all));
	process->mappings.count -= last - first;
}

static const struct kc_mapping *replaced_by(const struct kc_process *process,
					    const struct kc_map_record *map)
{
	const struct kc_mapping *all = process->mappings.items;

	for (size_t i = first_above(process, map->start);
	     i < process->mappings.count && all[i].start < map->end; i++) {
		if (all[i].inode && all[i].inode != map->inode)
			return &all[i];
		if (all[i].original)
			return all[i].original;
	}
	return NULL;
}

void kc_process_map(struct kc_process *process, const struct kc_map_record *map)
{
	struct kc_mapping mapping = { .start = map->start,
				      .end = map->end,
				      .offset = map->offset,
				      .inode = map->inode,
				      .device = map->device,
				      .time = map->header.time,
				      .mapped_by = process->pid };
	bool vdso = !map->inode && !strcmp(map->path, KC_VDSO_PATH);
	bool has_name = map->inode || vdso || !strcmp(map->path, "[uprobes]");
	struct kc_mapping *original;

	if (map->start >= map->end)
		return;
	/*
	 * Open /proc/PID/mem and /proc/PID/root now: the process may have
	 * exited by the time that its first sample is handled.
	 */
	if (!process->host->replay_log)
		kc_access_open(&process->access);
	/*
	 * Use the address as the offset of anonymous code, so that the offset
	 * of an instruction stays the same however the mapping is later split
	 * or merged.
	 */
	if (!map->inode)
		mapping.offset = vdso ? 0 : map->start;
	original = new_original(replaced_by(process, map));
	unmap(process, map->start, map->end);
	insert_copy(process, mapping, has_name ? map->path : "[anon]");
	kc_process_mapping(process, map->start)->original = original;
	process->generation += map->inode || vdso;
}

struct scan {
	struct kc_record_sink sink;
	struct kc_process *process;
};

static void map_scanned(struct kc_record_sink *sink,
			const struct kc_record *record)
{
	if (record->type == KC_RECORD_MAP)
		kc_process_map(container_of(sink, struct scan, sink)->process,
			       kc_record_as(record, struct kc_map_record));
}

int kc_process_scan(struct kc_process *process)
{
	struct scan scan = { { .put = map_scanned }, process };

	return kc_proc_scan(process->pid, kc_now(), &scan.sink);
}

static bool is_copy(struct kc_process *process, struct kc_mapping *original,
		    u64 address)
{
	u64 start = address - address % KC_CODE_PROOF_BYTES;
	u64 offset = original->offset + (start - original->start);
	u8 bytes[KC_CODE_PROOF_BYTES];

	/* Bytes that are all alike, such as padding, would match anywhere. */
	if (kc_process_read(process, start, bytes, sizeof(bytes)) ||
	    !memcmp(bytes, bytes + 1, sizeof(bytes) - 1) ||
	    !kc_process_binary(process, original) ||
	    !kc_binary_find_code(original->binary, &offset, bytes))
		return false;
	original->offset = offset - (start - original->start);
	return true;
}

void kc_process_recognize_copy(struct kc_process *process,
			       struct kc_mapping *mapping, u64 address)
{
	struct kc_mapping *original = mapping->original, copy = *mapping;

	if (!original || kc_process_binary(process, mapping) ||
	    mapping->mismatches == MAX_MISMATCHES)
		return;
	if (!is_copy(process, original, address)) {
		mapping->mismatches++;
		return;
	}
	*mapping = *original;
	mapping->offset += copy.start - original->start;
	mapping->start = copy.start;
	mapping->end = copy.end;
	free(copy.path);
	free(original);
	process->generation++;
}

struct kc_mapping *kc_process_program(const struct kc_process *process)
{
	kc_vec_for_each(mapping, &process->mappings) {
		const char *name = kc_base_name(mapping->path);

		if (mapping->inode && !kc_ends_with(name, ".so") &&
		    !strstr(name, ".so."))
			return mapping;
	}
	return NULL;
}
