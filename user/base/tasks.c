// SPDX-License-Identifier: GPL-2.0-only
/* Lists processes, threads and CPUs from /proc and sysfs. */
#include "base/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/quantity.h"
#include "base/vec.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_USER = 14,
	STAT_SYSTEM = 15,
	STAT_REAPED_USER = 16,
	STAT_REAPED_SYSTEM = 17,
	STAT_THREADS = 20,
	STAT_STARTED = 22,
};

bool kc_ids_has(const struct kc_ids *ids, u32 id)
{
	kc_vec_for_each(known, ids)
		if (*known == id)
			return true;
	return false;
}

void kc_ids_add_once(struct kc_ids *ids, u32 id)
{
	if (!kc_ids_has(ids, id))
		*kc_vec_add(ids) = id;
}

struct kc_ids kc_ids_of(const struct kc_map *map)
{
	struct kc_ids ids = {};

	for (size_t i = 0; map->slots && i <= map->mask; i++)
		if (map->slots[i].value)
			*kc_vec_add(&ids) = map->slots[i].key;
	return ids;
}

void kc_ids_free(struct kc_ids *ids)
{
	kc_vec_free(ids);
}

static int list_ids(const char *path, struct kc_ids *ids)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	u64 id;

	if (!folder)
		return errno == ENOENT ? -ESRCH : -errno;
	while ((entry = readdir(folder)))
		if (kc_parse_number(entry->d_name, &id))
			*kc_vec_add(ids) = id;
	closedir(folder);
	return 0;
}

int kc_process_list(struct kc_ids *pids)
{
	return list_ids("/proc", pids);
}

int kc_task_list(u32 pid, struct kc_ids *threads)
{
	char *path __autofree = kc_asprintf("/proc/%u/task", pid);

	return list_ids(path, threads);
}

int kc_descriptor_list(struct kc_ids *fds)
{
	return list_ids("/proc/self/fd", fds);
}

/* The sysfs file holds text such as "0-3,8,10-11". */
int kc_online_cpus(struct kc_ids *cpus)
{
	KC_BUFFER(text);
	int err =
		kc_read_file("/sys/devices/system/cpu/online", BIT(20), &text);
	char *next = kc_buffer_text(&text);

	if (err)
		return err;
	do {
		u32 cpu = strtoul(next, &next, 10);
		u32 last = *next == '-' ? strtoul(next + 1, &next, 10) : cpu;

		for (; cpu <= last; cpu++)
			*kc_vec_add(cpus) = cpu;
	} while (*next++ == ',');
	return 0;
}

static int read_stat(const char *path, struct kc_task_stat *stat)
{
	u64 fields[STAT_STARTED + 1] = {};
	KC_BUFFER(text);
	int err = kc_read_file(path, BIT(12), &text);
	/* The second field is the name, which may itself contain ')'. */
	char *next = strrchr(kc_buffer_text(&text), ')');
	char state;

	if (err || !next || strlen(next) < strlen(") S"))
		return err && err != -ENOENT ? err : -ESRCH;
	state = next[2];
	next += strlen(") S");
	for (size_t i = STAT_STATE + 1; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(next, &next, 10);
	*stat = (struct kc_task_stat){
		.state = state,
		.has_exited = state == 'Z' || state == 'X',
		.parent = fields[STAT_PARENT],
		.threads = fields[STAT_THREADS],
		.started = fields[STAT_STARTED] * KC_STAT_TICK_NS,
		.user = fields[STAT_USER] * KC_STAT_TICK_NS,
		.system = fields[STAT_SYSTEM] * KC_STAT_TICK_NS,
		.reaped_user = fields[STAT_REAPED_USER] * KC_STAT_TICK_NS,
		.reaped_system = fields[STAT_REAPED_SYSTEM] * KC_STAT_TICK_NS,
	};
	return 0;
}

int kc_process_stat_from(const char *path, struct kc_task_stat *stat)
{
	int err = read_stat(path, stat);

	/*
	 * If the main thread exits first, the process shows as a zombie
	 * although its other threads are still alive.
	 */
	if (!err && stat->threads > 1)
		stat->has_exited = false;
	return err;
}

int kc_process_stat(u32 pid, struct kc_task_stat *stat)
{
	char *path __autofree = kc_asprintf("/proc/%u/stat", pid);

	return kc_process_stat_from(path, stat);
}

int kc_thread_stat(u32 tid, struct kc_task_stat *stat)
{
	char *path __autofree = kc_asprintf("/proc/%u/task/%u/stat", tid, tid);

	return read_stat(path, stat);
}

bool kc_task_exists(u32 tid)
{
	return sched_getscheduler(tid) >= 0 || errno != ESRCH;
}

static void free_children(void *children)
{
	kc_ids_free(children);
	free(children);
}

/*
 * Makes @children map each parent's pid to a struct kc_ids of its child
 * processes. The calling process is not listed as a child.
 */
static void read_process_tree(struct kc_map *children)
{
	struct kc_ids all __cleanup(kc_ids_free) = {};

	kc_process_list(&all);
	kc_vec_for_each(pid, &all) {
		struct kc_task_stat stat;
		struct kc_ids *siblings;

		if (*pid == (u32)getpid() || kc_process_stat(*pid, &stat))
			continue;
		siblings = kc_map_get_or_add(children, stat.parent,
					     sizeof(*siblings));
		*kc_vec_add(siblings) = *pid;
	}
}

static void add_children(const struct kc_ids *children, struct kc_map *seen,
			 struct kc_ids *found)
{
	for (size_t i = 0; children && i < children->count; i++)
		if (!kc_map_put(seen, children->items[i], seen))
			*kc_vec_add(found) = children->items[i];
}

void kc_find_descendants(const struct kc_ids *roots, struct kc_ids *found)
{
	struct kc_map children = {}, seen = {};
	size_t next = found->count;

	read_process_tree(&children);
	kc_vec_for_each(root, roots)
		kc_map_put(&seen, *root, &seen);
	kc_vec_for_each(root, roots)
		add_children(kc_map_get(&children, *root), &seen, found);
	for (; next < found->count; next++)
		add_children(kc_map_get(&children, found->items[next]), &seen,
			     found);
	kc_map_free(&seen, NULL);
	kc_map_free(&children, free_children);
}

void kc_task_name(u32 tid, char *name, size_t size)
{
	KC_BUFFER(text);

	if (!kc_read_path(&text, BIT(12), "/proc/%u/comm", tid) && text.size)
		text.size--; /* drop the trailing newline */
	snprintf(name, size, "%s", kc_buffer_text(&text));
}
