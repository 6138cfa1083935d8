// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names the cgroups of Kubernetes pods, and finds a pod's cgroup by its name.
 * The kubelet puts a pod's UID in the name of its cgroup, and names its logs
 * as follows:
 *
 *	/var/log/pods/NAMESPACE_POD_UID/
 *	/var/log/containers/POD_NAMESPACE_CONTAINER-ID.log
 *
 * The name of a namespace, pod or container never contains "_". For a static
 * pod, the UID in the cgroup's name and in /var/log/pods is a hash of the pod's
 * manifest, and not the UID that the API server shows.
 */
#include "process/pod.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "process/cgroup.h"

#define POD_LOGS "/var/log/pods"
#define CONTAINER_LOGS "/var/log/containers"
/*
 * The least time between two listings of the log folders. Many lookups may fail
 * at once, and one new listing serves them all.
 */
#define LISTING_LIFETIME_NS (50 * NSEC_PER_MSEC)
/*
 * A log's file name must have at least this many digits of a container's id to
 * identify the container.
 */
#define LEAST_ID_DIGITS 12

/*
 * Globs for the path of a pod's cgroup, under the kubelet's two cgroup drivers,
 * cgroupfs and systemd. "b*" is the QoS class burstable or besteffort, and what
 * precedes "kubepods" is the kubelet's cgroupRoot. The patterns start at the
 * root and pass through no cgroup that is ever delegated, so that a process
 * cannot pose as a pod by making cgroups below its own.
 */
static const char *const pod_cgroups[] = {
	"/kubepods/pod*",
	"/kubepods/b*/pod*",
	"/kubelet/kubepods/pod*",
	"/kubelet/kubepods/b*/pod*",
	"/kubepods.slice/*-pod*.slice",
	"/kubepods.slice/*-b*.slice/*-pod*.slice",
	"/*.slice/*-kubepods.slice/*-pod*.slice",
	"/*.slice/*-kubepods.slice/*-b*.slice/*-pod*.slice",
};

/* What follows the pod's cgroup in @path, or NULL if @path is in no pod. */
static const char *below_pod(const char *path)
{
	if (!strstr(path, "kubepods"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(pod_cgroups); i++) {
		const char *pattern = pod_cgroups[i];

		if (fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR))
			continue;
		for (; *pattern; pattern++)
			if (*pattern == '/')
				path = strchrnul(path + 1, '/');
		return path;
	}
	return NULL;
}

char *kc_container_of_cgroup(const char *path)
{
	const char *below = below_pod(path);
	char *child __autofree = NULL;

	if (!below)
		return kc_container_id(path);
	child = kc_strndup(below, *below ? 1 + strcspn(below + 1, "/") : 0);
	return kc_container_id(child);
}

/* The UID of the pod whose cgroup is the part of @path before @end. */
static char *pod_uid(const char *path, const char *end)
{
	char *pod __autofree = kc_strndup(path, end - path);
	char *name = strrchr(pod, '/') + 1;
	char *slice = strstr(name, "-pod");

	/*
	 * In the name of a systemd slice, "-" separates the levels, so each "-"
	 * of the UID is written as "_". Change those back.
	 */
	if (slice) {
		name = slice + 1;
		*strchrnul(name, '.') = '\0';
		for (char *at = name; (at = strchr(at, '_'));)
			*at = '-';
	}
	return kc_strdup(name + strlen("pod"));
}

/*
 * If @link, a file name in CONTAINER_LOGS, is the log of the container @id,
 * parses it into @names. The kubelet cuts off the end of the id if the file
 * name would exceed NAME_MAX.
 */
static bool read_link_name(const char *link, const char *id,
			   struct kc_pod_names *names)
{
	const char *dash = strrchr(link, '-');
	size_t digits = dash ? strcspn(dash + 1, ".") : 0;
	struct kc_pod_names found;
	char *end;

	if (digits < LEAST_ID_DIGITS || strncmp(dash + 1, id, digits) != 0 ||
	    (id[digits] && strlen(link) != NAME_MAX) ||
	    sscanf(link, "%255[^_]_%255[^_]_%255[^_]", found.pod,
		   found.namespace, found.container) != 3)
		return false;
	end = strrchr(found.container, '-');
	if (!end)
		return false;
	*end = '\0';
	*names = found;
	return true;
}

static bool read_folder_name(const char *folder, const char *uid,
			     struct kc_pod_names *names)
{
	const char *last = strrchr(folder, '_');
	struct kc_pod_names found = {};

	if (!last || strcmp(last + 1, uid) != 0 ||
	    strchr(folder, '_') == last ||
	    sscanf(folder, "%255[^_]_%255[^_]", found.namespace, found.pod) !=
		    2)
		return false;
	*names = found;
	return true;
}

void kc_pod_look_up(const struct kc_kubelet_logs *logs, const char *path,
		    struct kc_pod_names *names)
{
	const char *below = below_pod(path);
	char *id __autofree = below ? kc_container_of_cgroup(path) : NULL;
	char *uid __autofree = below ? pod_uid(path, below) : NULL;
	size_t matches = 0;

	kc_vec_for_each(link, &logs->containers)
		if (id && read_link_name(*link, id, names))
			return;
	kc_vec_for_each(folder, &logs->pods)
		matches += uid && read_folder_name(*folder, uid, names);
	/*
	 * A static pod's manifest can set its UID, so several pods may share
	 * one. Trust the names only if exactly one folder has this UID.
	 */
	if (matches != 1)
		*names = (struct kc_pod_names){};
}

static int list_names(const char *path, struct kc_paths *names)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return -errno;
	while ((entry = readdir(folder)))
		*kc_vec_add(names) = kc_strdup(entry->d_name);
	closedir(folder);
	return 0;
}

bool kc_pod_identify(struct kc_kubelet_logs *logs, const char *path,
		     struct kc_pod_names *names)
{
	char *id __autofree = NULL;
	const char *innermost;

	*names = (struct kc_pod_names){};
	if (!below_pod(path))
		return true;
	id = kc_container_of_cgroup(path);
	innermost = id ? names->container : names->pod;
	kc_pod_look_up(logs, path, names);
	if (!*innermost && kc_now() >= logs->listed_at + LISTING_LIFETIME_NS) {
		kc_kubelet_logs_free(logs);
		list_names(POD_LOGS, &logs->pods);
		list_names(CONTAINER_LOGS, &logs->containers);
		logs->listed_at = kc_now();
		kc_pod_look_up(logs, path, names);
	}
	return *innermost;
}

void kc_kubelet_logs_free(struct kc_kubelet_logs *logs)
{
	kc_paths_free(&logs->pods);
	kc_paths_free(&logs->containers);
}

/* Appends the folders of the cgroups whose pod is called @pod. */
static void find_folders(const struct kc_kubelet_logs *logs, const char *pod,
			 struct kc_paths *found)
{
	const char *root = kc_cgroup_root();

	for (size_t i = 0; i < ARRAY_SIZE(pod_cgroups); i++) {
		char *pattern __autofree =
			kc_asprintf("%s%s", root, pod_cgroups[i]);
		glob_t all __cleanup(globfree) = {};

		glob(pattern, 0, NULL, &all);
		for (size_t at = 0; at < all.gl_pathc; at++) {
			const char *folder = all.gl_pathv[at];
			char *name __autofree = NULL;
			struct kc_pod_names names;

			kc_pod_look_up(logs, folder + strlen(root), &names);
			name = kc_asprintf("%s/%s", names.namespace, names.pod);
			if (!strcmp(name, pod))
				*kc_vec_add(found) = kc_strdup(folder);
		}
	}
}

/*
 * If several cgroups match @pod, chooses the one that has processes. Several
 * can match because a StatefulSet's pod comes back under the same name with a
 * new UID. The old pod's logs remain for a while, and so may its empty cgroup.
 */
int kc_pod_folder(const char *pod, char **folder, struct kc_error *error)
{
	struct kc_kubelet_logs logs __cleanup(kc_kubelet_logs_free) = {};
	struct kc_paths found __cleanup(kc_paths_free) = {};
	int err = list_names(POD_LOGS, &logs.pods);
	const char *chosen;
	size_t running = 0;

	if (err)
		return kc_fail(
			error, err,
			"run as root on the pod's node; in a container, mount the node's /var/log",
			"cannot look for pod %s in " POD_LOGS ": %s", pod,
			strerror(-err));
	find_folders(&logs, pod, &found);
	if (!found.count)
		return kc_fail(
			error, -ENOENT,
			"check its name and node with 'kubectl get pods -A -o wide', or give --container",
			"there is no cgroup of a pod %s on this node", pod);
	chosen = found.items[0];
	kc_vec_for_each(each, &found) {
		if (!kc_cgroup_is_populated(*each))
			continue;
		chosen = *each;
		running++;
	}
	if (found.count > 1 && running != 1)
		return kc_fail(
			error, -ENOTUNIQ,
			"wait until the old one has gone, or give --container",
			"%zu pods on this node are called %s", found.count,
			pod);
	*folder = kc_strdup(chosen);
	return 0;
}
