// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds where a process has mounted a file system. Each result is cached. With
 * --save-raw it is also saved, so that a later replay of the recording gets the
 * same result (process/replay_log.h).
 */
#include "process/mounts.h"

#include <string.h>
#include <zlib.h>

#include "base/file.h"

#define MAX_MOUNTINFO_BYTES BIT(24)
#define MAX_CACHED_MOUNTS 1024
/*
 * How long a cached mount point is used. It must expire, since mounts move and
 * device numbers are reused.
 */
#define CACHE_NS (10 * NSEC_PER_SEC)

enum field {
	MOUNT_ID,
	PARENT_ID,
	DEVICE,
	ROOT,
	MOUNT_POINT,
	FIELDS
};

struct cached_mount {
	u64 good_until;
	char point[]; /* the mount point; empty if there is no such mount */
};

/*
 * Decodes in place the octal escapes, \NNN, that mountinfo uses for spaces and
 * other special characters.
 */
static char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] & 3) << 6 | (from[2] & 7) << 3 |
				       (from[3] & 7));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

const char *kc_find_mount_point(char *mountinfo, u32 device, const char *root)
{
	char *number __autofree =
		kc_asprintf("%u:%u", device >> 20, device & 0xfffff);

	while (mountinfo) {
		char *line = strsep(&mountinfo, "\n"), *fields[FIELDS];

		for (size_t i = 0; i < FIELDS; i++)
			fields[i] = strsep(&line, " ");
		if (line && !strcmp(fields[DEVICE], number) &&
		    !strcmp(unescape(fields[ROOT]), root))
			return unescape(fields[MOUNT_POINT]);
	}
	return NULL;
}

/*
 * If the process has exited, reads our own mountinfo instead, provided that the
 * process had the same root directory as we do.
 */
static int read_mountinfo(struct kc_access *access, struct kc_buffer *out)
{
	int err = kc_read_path(out, MAX_MOUNTINFO_BYTES, "/proc/%u/mountinfo",
			       kc_proc_live_thread(access->pid));

	kc_access_open(access);
	if (!err || !access->has_our_root)
		return err;
	out->size = 0;
	return kc_read_file("/proc/self/mountinfo", MAX_MOUNTINFO_BYTES, out);
}

static int look_up(struct kc_process *process, struct kc_replay_key key,
		   const char *root, struct kc_buffer *point)
{
	const struct kc_host *host = process->host;
	const char *found;
	KC_BUFFER(text);
	int err;

	if (host->replay_log)
		return kc_replay_log_read(host->replay_log, key, process->time,
					  point);
	err = read_mountinfo(&process->access, &text);
	found = kc_find_mount_point(kc_buffer_text(&text), key.id >> 32, root);
	kc_buffer_add_text(point, found ?: "");
	kc_replay_writer_add(host->replay_writer, key, process->time, err,
			     point->bytes, point->size);
	return err;
}

const char *kc_process_mount_point(struct kc_process *process, u32 device,
				   const char *root)
{
	struct kc_replay_key key = {
		KC_REPLAY_MOUNT_POINT, process->pid,
		(u64)device << 32 | crc32(0, (const u8 *)root, strlen(root))
	};
	struct kc_map *cache = &process->mount_points;
	struct cached_mount *cached = kc_map_get(cache, key.id);
	KC_BUFFER(point);

	if (cached && process->time < cached->good_until)
		return *cached->point ? cached->point : NULL;

	/*
	 * If the lookup fails, as it may once the process has exited, keep the
	 * previous answer.
	 */
	if (look_up(process, key, root, &point)) {
		point.size = 0;
		kc_buffer_add_text(&point, cached ? cached->point : "");
	}
	if (cache->count == MAX_CACHED_MOUNTS)
		kc_map_free(cache, free);
	cached = kc_calloc(1, sizeof(*cached) + point.size + 1);
	cached->good_until = process->time + CACHE_NS;
	memcpy(cached->point, kc_buffer_text(&point), point.size);
	free(kc_map_put(cache, key.id, cached));
	return *cached->point ? cached->point : NULL;
}
