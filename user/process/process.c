// SPDX-License-Identifier: GPL-2.0-only
#include "process/process.h"

#include <string.h>

void kc_process_init(struct kc_process *process, struct kc_host *host, u32 pid)
{
	*process = (struct kc_process){ .host = host, .pid = pid };
	kc_access_init(&process->access, pid, host->reader);
}

static void release(struct kc_process *process, struct kc_mapping *mapping)
{
	kc_host_drop(process->host, mapping->identity);
	free(mapping->path);
}

void kc_process_free(struct kc_process *process)
{
	kc_vec_for_each(mapping, &process->mappings)
		release(process, mapping);
	kc_vec_free(&process->mappings);
	kc_access_close(&process->access);
}

/* The index of the first mapping that ends above @address. */
static size_t first_above(const struct kc_process *process, u64 address)
{
	const struct kc_mapping *all = process->mappings.items;
	size_t begun = kc_count_up_to(all, process->mappings.count,
				      sizeof(*all), address);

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

/* Makes @address the edge of a mapping, if it lies inside one. */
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

	if (map->start >= map->end)
		return;
	/* Now, while it surely lives, and not at its first sample. */
	if (!process->host->facts)
		kc_access_open(&process->access);
	/* Anonymous code is known by its address, however it is cut up. */
	if (!map->inode)
		mapping.offset = vdso ? 0 : map->start;
	unmap(process, map->start, map->end);
	insert_copy(process, mapping,
		    map->inode || vdso ? map->path : "[anon]");
	process->generation += map->inode || vdso;
}
