// SPDX-License-Identifier: GPL-2.0-only
/* Reads the names and the ids of tracepoints from tracefs. */
#include "source/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#ifdef SYS_fsopen /* fsopen() was added in Linux 5.2 */
#include <linux/mount.h>
#endif

#include "base/file.h"
#include "base/memory.h"

/*
 * If tracefs is not mounted, the root user can make a detached mount of it,
 * which no other process sees.
 */
static int mount_privately(void)
{
#ifdef SYS_fsopen
	int context __autoclose =
		syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 ||
	    syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
#else
	return -1;
#endif
}

static int open_tracefs(void)
{
	int root = open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);

	if (root >= 0 && !faccessat(root, "events", X_OK, AT_EACCESS))
		return root;
	kc_close(&root);
	return mount_privately();
}

static int read_tracefs(const char *path, struct kc_buffer *out)
{
	int root __autoclose = open_tracefs();
	int file __autoclose = -1;

	if (root < 0)
		return -EACCES;
	file = openat(root, path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return errno == ENOENT || errno == ENOTDIR ? -ENOENT : -EACCES;
	return kc_read_all(file, BIT(24), out);
}

int kc_tracepoint_id(const char *name, u64 *id)
{
	const char *colon = strchr(name, ':');
	char *path __autofree = NULL;
	KC_BUFFER(text);
	int err;

	if (!colon || strpbrk(name, "/."))
		return -ENOENT;
	path = kc_asprintf("events/%.*s/%s/id", (int)(colon - name), name,
			   colon + 1);
	err = read_tracefs(path, &text);
	*id = strtoull(kc_buffer_text(&text), NULL, 10);
	return err;
}

int kc_tracepoint_list(struct kc_buffer *out)
{
	return read_tracefs("available_events", out);
}
