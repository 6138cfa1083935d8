/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds where a process has mounted a file system, from its mountinfo. */
#ifndef KC_PROCESS_MOUNTS_H
#define KC_PROCESS_MOUNTS_H

#include "process/process.h"

/*
 * Searches @mountinfo, the text of a /proc/PID/mountinfo, for the first mount
 * of the folder @root of the file system on @device (see kc_device_number()).
 * The search modifies @mountinfo. Returns the mount point, as a pointer into
 * @mountinfo, or NULL.
 */
const char *kc_find_mount_point(char *mountinfo, u32 device, const char *root);

/*
 * Like kc_find_mount_point(), in the mountinfo of @process. The mount point is
 * relative to the process's root directory. The result is valid until the next
 * call.
 */
const char *kc_process_mount_point(struct kc_process *process, u32 device,
				   const char *root);

#endif
