// SPDX-License-Identifier: GPL-2.0-only
#include "base/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/quantity.h"
#include "base/vec.h"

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
	char *path __autofree = kc_format("/proc/%u/task", pid);

	return list_ids(path, threads);
}

int kc_descriptor_list(struct kc_ids *fds)
{
	return list_ids("/proc/self/fd", fds);
}

/* The list looks like "0-3,8,10-11". */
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

void kc_task_name(u32 tid, char *name, size_t size)
{
	char *path __autofree = kc_format("/proc/%u/comm", tid);
	KC_BUFFER(text);

	if (!kc_read_file(path, BIT(12), &text) && text.size)
		text.size--; /* the newline */
	snprintf(name, size, "%s", kc_buffer_text(&text));
}
