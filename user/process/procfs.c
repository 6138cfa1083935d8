// SPDX-License-Identifier: GPL-2.0-only
/* Parses /proc/PID/status and /proc/PID/maps. */
#include "process/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/tasks.h"
#include "base/text.h"

#define MAX_PROC_FILE_BYTES BIT(30)
#define DELETED " (deleted)"

static int read_proc(u32 id, const char *name, struct kc_buffer *text)
{
	int err = kc_read_path(text, MAX_PROC_FILE_BYTES, "/proc/%u/%s", id,
			       name);

	return err == -ENOENT ? -ESRCH : err;
}

int kc_proc_open(u32 id, const char *name, int flags)
{
	char *path __autofree = kc_asprintf("/proc/%u/%s", id, name);
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT ? -ESRCH : -errno;
	return fd;
}

static u32 last_number(const char *line)
{
	const char *tab = strrchr(line, '\t');

	return tab ? strtoul(tab, NULL, 10) : 0;
}

int kc_proc_status(u32 id, struct kc_proc_status *status)
{
	KC_BUFFER(text);
	int err = read_proc(id, "status", &text);
	char *rest = kc_buffer_text(&text), *line;

	*status = (struct kc_proc_status){ .inner_pid = id, .inner_tid = id };
	while ((line = strsep(&rest, "\n"))) {
		if (kc_starts_with(line, "Tgid:"))
			status->pid = last_number(line);
		else if (kc_starts_with(line, "PPid:"))
			status->parent = last_number(line);
		else if (kc_starts_with(line, "NStgid:"))
			status->inner_pid = last_number(line);
		else if (kc_starts_with(line, "NSpid:"))
			status->inner_tid = last_number(line);
		else if (kc_starts_with(line, "Uid:"))
			status->owner = last_number(line);
		else if (kc_starts_with(line, "SigCgt:"))
			status->caught_signals =
				strtoull(line + strlen("SigCgt:"), NULL, 16);
		else if (kc_starts_with(line, "VmSize:"))
			status->has_memory = true;
		else if (kc_starts_with(line, "State:\tZ") ||
			 kc_starts_with(line, "State:\tX"))
			status->has_exited = true;
		if (kc_starts_with(line, "NSpid:"))
			status->is_contained = strchr(line, '\t') !=
					       strrchr(line, '\t');
	}
	kc_task_name(id, status->name, sizeof(status->name));
	return err;
}

time_t kc_proc_start_time(u32 pid)
{
	u64 boot = kc_clock_ns(CLOCK_REALTIME) - kc_clock_ns(CLOCK_BOOTTIME);
	struct kc_task_stat stat;

	if (kc_process_stat(pid, &stat))
		return 0;
	return boot / NSEC_PER_SEC + stat.started / NSEC_PER_SEC;
}

static bool has_memory(u32 id)
{
	struct kc_proc_status status;

	return !kc_proc_status(id, &status) && status.has_memory;
}

u32 kc_proc_live_thread(u32 pid)
{
	struct kc_ids threads __cleanup(kc_ids_free) = {};

	if (has_memory(pid) || kc_task_list(pid, &threads))
		return pid;
	kc_vec_for_each(tid, &threads) {
		if (has_memory(*tid))
			return *tid;
	}
	return pid;
}

u32 kc_proc_thread_named(u32 pid, const char *name)
{
	struct kc_ids threads __cleanup(kc_ids_free) = {};
	char own[KC_NAME_LEN];

	kc_task_list(pid, &threads);
	kc_vec_for_each(tid, &threads) {
		kc_task_name(*tid, own, sizeof(own));
		if (!strcmp(own, name))
			return *tid;
	}
	return 0;
}

struct maps_line {
	struct kc_map_record map;
	bool executable;
	const char *path;
};

/*
 * Parses the next line of /proc/PID/maps, and advances @rest past it. A line is
 * "start-end rwxp offset major:minor inode path".
 */
static bool next_mapping(char **rest, struct maps_line *out)
{
	char *field[5], *line = strsep(rest, "\n");
	u32 major;

	for (size_t i = 0; i < ARRAY_SIZE(field); i++) {
		field[i] = strsep(&line, " ");
		if (!line)
			return false;
	}
	out->map.start = strtoull(field[0], &field[0], 16);
	out->map.end = strtoull(field[0] + 1, NULL, 16);
	out->executable = strchr(field[1], 'x');
	out->map.offset = strtoull(field[2], NULL, 16);
	major = strtoul(field[3], &field[3], 16);
	out->map.device =
		kc_device_number(major, strtoul(field[3] + 1, NULL, 16));
	out->map.inode = strtoull(field[4], NULL, 10);
	out->path = line + strspn(line, " ");
	return true;
}

static void scan_threads(u32 pid, u64 time, struct kc_record_sink *sink)
{
	struct kc_ids threads __cleanup(kc_ids_free) = {};
	struct kc_task_record task = {
		.header = { .type = KC_RECORD_PROCESS, .time = time },
		.pid = pid,
		.tid = pid,
	};
	struct kc_proc_status status;

	kc_proc_status(pid, &status);
	task.parent_pid = status.parent;
	kc_put_task(sink, &task, status.name);
	kc_task_list(pid, &threads);
	task.header.type = KC_RECORD_FORK;
	task.parent_pid = pid;
	kc_vec_for_each(tid, &threads) {
		task.tid = *tid;
		if (*tid != pid)
			kc_put_task(sink, &task, "");
	}
}

/*
 * A process that replaces its code by a copy on anonymous (huge) pages leaves a
 * hole in the mappings of its file, so the next file mapping starts at a
 * nonzero offset. If @next_file looks like that, this emits a record for the
 * replaced mapping: @next_file's file, at the addresses of the executable
 * mapping @code. The caller emits @code next, so the records are the same as if
 * we had watched the process from its start.
 */
static void put_replaced(struct kc_record_sink *sink,
			 const struct kc_map_record *code,
			 const struct maps_line *next_file)
{
	struct kc_map_record map = next_file->map;

	if (!map.offset || map.inode == code->inode)
		return;
	map.offset -= map.start - code->start;
	map.start = code->start;
	map.end = code->end;
	kc_put_map(sink, &map, next_file->path);
}

int kc_proc_scan(u32 pid, u64 time, struct kc_record_sink *sink)
{
	struct maps_line line = { .map = { .header = { .type = KC_RECORD_MAP,
						       .time = time },
					   .pid = pid } };
	KC_VEC(struct maps_line) lines = {};
	KC_BUFFER(text);
	int err = read_proc(kc_proc_live_thread(pid), "maps", &text);
	char *rest = kc_buffer_text(&text);

	if (err)
		return err;
	scan_threads(pid, time, sink);
	while (next_mapping(&rest, &line))
		*kc_vec_add(&lines) = line;
	for (size_t i = 0, file = 0; i < lines.count; i++) {
		const struct maps_line *all = lines.items;

		while (file < lines.count &&
		       (file <= i || !all[file].map.inode))
			file++;
		if (all[i].executable && file < lines.count)
			put_replaced(sink, &all[i].map, &all[file]);
		if (all[i].executable)
			kc_put_map(sink, &all[i].map, all[i].path);
	}
	kc_vec_free(&lines);
	return 0;
}

size_t kc_path_length(const char *path)
{
	return strlen(path) -
	       (kc_ends_with(path, DELETED) ? strlen(DELETED) : 0);
}

char *kc_read_link(const char *format, ...)
{
	char *path __autofree = kc_format_arguments(format);
	char target[PATH_MAX] = "";

	if (readlink(path, target, sizeof(target) - 1) <= 0)
		return NULL;
	return kc_strndup(target, kc_path_length(target));
}

int kc_proc_mapping_around(u32 id, u64 address, struct kc_map_record *map)
{
	struct maps_line line = {};
	KC_BUFFER(text);
	int err = read_proc(id, "maps", &text);
	char *rest = kc_buffer_text(&text);

	while (next_mapping(&rest, &line)) {
		if (address >= line.map.start && address < line.map.end) {
			*map = line.map;
			return 0;
		}
	}
	return err ?: -EFAULT;
}

/*
 * On overlayfs, the result can be the inode of the underlying file, and so
 * differ from what stat() reports.
 */
u64 kc_proc_mapped_inode(int fd, u32 *device)
{
	u8 *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct kc_map_record map = {};

	if (page != MAP_FAILED) {
		kc_proc_mapping_around(getpid(), (uintptr_t)page, &map);
		munmap(page, 1);
	}
	*device = map.device;
	return map.inode;
}
