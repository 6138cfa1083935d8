/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Cgroups and their containers. The caller frees each returned string that is
 * not const.
 */
#ifndef KC_PROCESS_CGROUP_H
#define KC_PROCESS_CGROUP_H

#include "base/tasks.h"

/* The cgroup version of @folder, 1 or 2; 0 if it is not in a cgroup mount. */
int kc_cgroup_version(const char *folder);

/*
 * The root folder of a hierarchy in which every container has a cgroup. That is
 * the memory controller's hierarchy under cgroup v1, and otherwise
 * /sys/fs/cgroup. Do not free the result.
 */
const char *kc_cgroup_root(void);

/*
 * The folder of a cgroup in the cgroup file system, or NULL. @path is either
 * that folder already, or a cgroup's path as /proc/PID/cgroup shows it.
 */
char *kc_cgroup_folder(const char *path);

/* Appends the processes of the cgroup at @folder and of its descendants. */
void kc_cgroup_members(const char *folder, struct kc_ids *pids);
bool kc_cgroup_is_populated(const char *folder);

/*
 * The path of the cgroup v2 with @id. Failing that, the path of the cgroup, v1
 * or v2, that @tid is in. NULL if neither exists any more.
 */
char *kc_cgroup_path(u64 id, u32 tid);
/* Whether @path is that of the cgroup v2 with @id. */
bool kc_cgroup_has_id(const char *path, u64 id);

/*
 * The path of @pid's cgroup in the hierarchy that has the CPU controller, or
 * NULL. @root is set to the folder of that hierarchy, which is not to be freed.
 */
char *kc_cpu_cgroup(u32 pid, const char **root);

/* The id of the innermost container that the cgroup @path names, or NULL. */
char *kc_container_id(const char *path);

/*
 * Stores in @folder the cgroup folder, below @root, of the container whose id
 * starts with @wanted. A scheme in front, as in kubectl's "containerd://ID", is
 * ignored. -ENOENT: there is none. -ENOTUNIQ: there are several.
 */
int kc_container_folder(const char *root, const char *wanted, char **folder);

#endif
