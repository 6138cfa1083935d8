// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a table of JIT symbols up to date with /tmp/perf-PID.map, at a bounded
 * cost.
 */
#include "runtime/perfmap/map_file.h"

#include "base/clock.h"

/*
 * How long after the last read of the file a lookup reads it again. Even a
 * symbol that is in the table may be stale, since a JIT reuses addresses. An
 * address that is not in the table may be new code, so the file is then read
 * again sooner.
 */
#define MAX_AGE_NS (50 * NSEC_PER_MSEC)
#define MAX_AGE_ON_MISS_NS NSEC_PER_MSEC
/*
 * Limits the reads in one update, since the file may be rewritten as fast as it
 * is read.
 */
#define MAX_READS 256

/* Rereading is limited to 4 MB a second, with bursts of up to 64 MB. */
#define REREAD_NS_PER_BYTE 250
#define MAX_CREDIT_NS (16 * NSEC_PER_SEC)

/*
 * Drops the table, to read a rewritten map from its start. Returns false if
 * that reread must wait.
 *
 * The rate of rereading is limited, since this thread also handles the samples
 * of other processes. The size of a reread delays only later rereads, and not
 * that reread itself. So a map that is seldom rewritten is reread at once,
 * whatever its size.
 */
static bool start_over(struct kc_perf_map *map)
{
	u64 now = map->process->time;

	map->paused_until = map->paid_at;
	map->paid_at = max(map->paid_at, now - min(now, MAX_CREDIT_NS)) +
		       map->offset * REREAD_NS_PER_BYTE;
	kc_jit_table_free(&map->table);
	map->offset = 0;
	map->was_paused |= now < map->paused_until;
	return now >= map->paused_until;
}

/*
 * Reads the next part of the file. False if there is nothing more to read for
 * now. The bytes just before @map->offset are read again. If they differ from
 * @map->tail, the file has been rewritten.
 */
static bool read_more(struct kc_perf_map *map)
{
	size_t known = min(map->offset, sizeof(map->tail)), kept;
	KC_BUFFER(part);

	map->error = kc_process_read_jit_file(map->process, NULL,
					      map->offset - known, &part);
	if (map->error)
		return false;
	if (part.size < known ||
	    (known && memcmp(part.bytes, map->tail, known) != 0))
		return start_over(map);
	if (part.size == known)
		return false;
	kc_jit_table_feed(&map->table, part.bytes + known, part.size - known);
	map->offset += part.size - known;
	kept = min(part.size, sizeof(map->tail));
	memcpy(map->tail, part.bytes + part.size - kept, kept);
	return true;
}

static void read_if_older(struct kc_perf_map *map, u64 age)
{
	u64 now = map->process->time;

	if (now < map->paused_until ||
	    (map->read_at && now < map->read_at + age))
		return;
	map->read_at = now;
	for (int i = 0; i < MAX_READS && read_more(map); i++)
		continue;
}

struct kc_jit_symbol *kc_perf_map_find(struct kc_perf_map *map, u64 address)
{
	struct kc_jit_symbol *symbol;

	read_if_older(map, MAX_AGE_NS);
	symbol = kc_jit_table_find(&map->table, address);
	if (symbol)
		return symbol;
	read_if_older(map, MAX_AGE_ON_MISS_NS);
	return kc_jit_table_find(&map->table, address);
}
