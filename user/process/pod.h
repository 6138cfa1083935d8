/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Kubernetes pods, as the cgroups and log files of their node show them. A
 * cgroup's path is as in /proc/PID/cgroup.
 */
#ifndef KC_PROCESS_POD_H
#define KC_PROCESS_POD_H

#include "base/error.h"
#include "process/debug_files.h"
#include "record/record.h"

/*
 * The file names of the kubelet's logs, which give the pod name for a pod's
 * UID, and the container name for a container's id. Zero the struct before use,
 * and free it with kc_kubelet_logs_free().
 */
struct kc_kubelet_logs {
	struct kc_paths pods;	    /* in /var/log/pods */
	struct kc_paths containers; /* in /var/log/containers */
	u64 listed_at;
};

/*
 * The id of the container that holds the cgroup @path, or NULL. If @path is in
 * a pod, the id comes from the cgroup directly below the pod's. Deeper cgroups
 * are ignored, since the container may have created and named them itself. The
 * caller frees the id.
 */
char *kc_container_of_cgroup(const char *path);

/*
 * Fills in the @names that @logs has for the cgroup @path, and leaves the
 * others empty.
 */
void kc_pod_look_up(const struct kc_kubelet_logs *logs, const char *path,
		    struct kc_pod_names *names);
/*
 * Like kc_pod_look_up(), but lists the log files anew if a name is missing.
 * Returns false if a name is still missing. A later call may then succeed,
 * since the kubelet links a container's log only after the container has
 * started.
 */
bool kc_pod_identify(struct kc_kubelet_logs *logs, const char *path,
		     struct kc_pod_names *names);
void kc_kubelet_logs_free(struct kc_kubelet_logs *logs);

/*
 * Stores in @folder the path of a pod's cgroup folder. @pod names the pod, as
 * NAMESPACE/NAME. The caller frees *@folder.
 */
int kc_pod_folder(const char *pod, char **folder, struct kc_error *error);

#endif
