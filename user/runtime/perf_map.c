// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any process that no other runtime claims. Generated code is named from
 * /tmp/perf-PID.map, if there is one, and crossed by frame pointer.
 */
#include <errno.h>

#include "base/clock.h"
#include "runtime/jit_table.h"
#include "runtime/runtime.h"

/* How old the table may be: addresses are reused, and new code appears. */
#define MAX_AGE_NS (50 * NSEC_PER_MSEC)
#define MAX_AGE_ON_MISS_NS NSEC_PER_MSEC
/* At one time; the file may be rewritten as fast as it is read. */
#define MAX_READS 256

struct perf_map {
	struct kc_runtime runtime;
	struct kc_runtime_env env;
	struct kc_jit_table table;
	u64 offset;
	u8 tail[256]; /* the bytes before @offset */
	u64 read_at;
	int error;
	bool met_unnamed_code;
};

static struct kc_runtime *attach(const struct kc_runtime_env *env)
{
	struct perf_map *map = kc_new(struct perf_map);

	map->env = *env;
	return &map->runtime;
}

/* False at the end. The last bytes are read again, to notice a new file. */
static bool read_more(struct perf_map *map)
{
	size_t known = min(map->offset, sizeof(map->tail)), kept;
	KC_BUFFER(part);

	map->error = kc_process_read_perf_map(map->env.process,
					      map->offset - known, &part);
	if (map->error)
		return false;
	if (part.size < known ||
	    (known && memcmp(part.bytes, map->tail, known) != 0)) {
		kc_jit_table_free(&map->table);
		map->offset = 0;
		return true;
	}
	if (part.size == known)
		return false;
	kc_jit_table_feed(&map->table, part.bytes + known, part.size - known);
	map->offset += part.size - known;
	kept = min(part.size, sizeof(map->tail));
	memcpy(map->tail, part.bytes + part.size - kept, kept);
	return true;
}

static void read_if_older(struct perf_map *map, u64 age)
{
	u64 now = map->env.process->time;

	if (map->read_at && now < map->read_at + age)
		return;
	map->read_at = now;
	for (int i = 0; i < MAX_READS && read_more(map); i++)
		continue;
}

static struct kc_jit_symbol *find_symbol(struct perf_map *map, u64 address)
{
	struct kc_jit_symbol *symbol;

	read_if_older(map, MAX_AGE_NS);
	symbol = kc_jit_table_find(&map->table, address);
	if (symbol)
		return symbol;
	read_if_older(map, MAX_AGE_ON_MISS_NS);
	return kc_jit_table_find(&map->table, address);
}

static enum kc_step step_generated(struct perf_map *map, struct kc_walk *walk)
{
	u64 address = kc_walk_address(walk);
	const struct kc_mapping *mapping =
		kc_process_mapping(map->env.process, address);
	struct kc_jit_symbol *symbol = find_symbol(map, address);
	struct kc_frame_sink *frames = map->env.frames;

	if (!symbol) {
		map->met_unnamed_code |= mapping && !mapping->inode;
		return kc_walk_unnamed(walk);
	}
	if (!symbol->has_frame) {
		struct kc_named_frame frame = { .kind = KC_CODE_COMPILED,
						.name = symbol->name };

		symbol->frame = frames->named(frames, &frame);
		symbol->has_frame = true;
	}
	if (!kc_walk_push(walk, symbol->frame))
		return KC_STEP_CUT;
	return kc_walk_frame_pointer(walk);
}

static enum kc_step walk_stack(struct kc_runtime *runtime, struct kc_walk *walk)
{
	struct perf_map *map = container_of(runtime, struct perf_map, runtime);
	enum kc_step step;

	do {
		step = kc_walk_native(walk);
		if (step == KC_STEP_FOREIGN)
			step = step_generated(map, walk);
	} while (step == KC_STEP_MORE);
	return step;
}

static const char *refusal(int error)
{
	switch (error) {
	case -ENOENT:
		return "does not exist";
	case -EINVAL:
		return "is not a regular file";
	case -EPERM:
		return "belongs to another user";
	case -ESTALE:
		return "is older than the process";
	case -EFBIG:
		return "is over the limit of 1 GiB";
	default:
		return "cannot be read";
	}
}

static void report(const struct perf_map *map)
{
	const struct kc_process *process = map->env.process;
	struct kc_runtime_host *host = map->env.host;
	KC_BUFFER(text);

	if (map->error && map->met_unnamed_code) {
		kc_buffer_printf(
			&text,
			"generated code in %s has no names: its /tmp/perf-PID.map %s",
			process->name, refusal(map->error));
		host->note(
			host, kc_buffer_text(&text),
			"have the process write one, as with node --perf-basic-prof");
	} else if (map->table.bad_lines) {
		kc_buffer_printf(
			&text,
			"malformed lines in the perf map of %s were skipped: %llu, first line %llu",
			process->name, map->table.bad_lines,
			map->table.first_bad_line);
		host->note(
			host, kc_buffer_text(&text),
			"a line is START SIZE NAME, in hex, of at most 64 KiB");
	}
}

static void detach(struct kc_runtime *runtime)
{
	struct perf_map *map = container_of(runtime, struct perf_map, runtime);

	report(map);
	kc_jit_table_free(&map->table);
	free(map);
}

const struct kc_runtime_ops kc_perf_map_runtime = {
	.attach = attach,
	.walk = walk_stack,
	.detach = detach,
};
