// SPDX-License-Identifier: GPL-2.0-only
/* Turns the names, ids and cgroups that a user gave into tasks to sample. */
#include "pipeline/targets.h"

#include <errno.h>

#include "base/log.h"
#include "process/cgroup.h"
#include "process/lookup.h"
#include "process/pod.h"
#include "process/procfs.h"

#define MOST_DESCRIBED 8
#define CHECK_ID "check the id with ps or pgrep"

bool kc_targets_name_tasks(const struct kc_targets *targets)
{
	return targets->pids.count || targets->tids.count ||
	       targets->names.count || targets->jvm;
}

int kc_targets_kinds(const struct kc_targets *targets)
{
	return targets->all +
	       (kc_targets_name_tasks(targets) || kc_targets_group(targets));
}

struct resolver {
	struct kc_request *request;
	struct kc_buffer *text;
	struct kc_error *error;
	/* The cgroup, container or pod as the user gave it, or NULL. */
	const char *group;
	struct kc_ids members;
	size_t described;
	/*
	 * The same targets were searched for before, as when --follow waits for
	 * a program to restart.
	 */
	bool is_repeat;
};

/*
 * Turns *@id, as the user gave it, into an id in kcollect's pid namespace. If
 * kcollect's namespace has no task with that id, or the task is outside the
 * cgroup that the user gave, *@id is looked up in the pid namespaces of
 * containers. @what is "process" or "thread", for messages.
 */
static int translate(const struct resolver *resolver, const char *what, u32 *id)
{
	struct kc_ids found __cleanup(kc_ids_free) = {};
	struct kc_ids all __cleanup(kc_ids_free) = {};
	struct kc_proc_status status;
	bool is_here = !kc_proc_status(*id, &status);

	if (is_here &&
	    (!resolver->group || kc_ids_has(&resolver->members, status.pid)))
		return 0;
	if (!resolver->group)
		kc_process_list(&all);
	kc_threads_known_as(*id, resolver->group ? &resolver->members : &all,
			    &found);
	if (!found.count)
		return kc_fail(resolver->error, -ESRCH, CHECK_ID,
			       "there is no %s %u%s%s", what, *id,
			       resolver->group ? " in " : "",
			       resolver->group ?: "");
	if (found.count > 1)
		return kc_fail(resolver->error, -ESRCH,
			       "say which with --container or --cgroup",
			       "%zu containers have a %s %u", found.count, what,
			       *id);
	kc_log("%s %u of a container is %u here", what, *id, found.items[0]);
	*id = found.items[0];
	return 0;
}

static void describe(struct resolver *resolver, const char *kind, u32 id)
{
	char name[KC_NAME_LEN];

	kc_task_name(id, name, sizeof(name));
	if (resolver->described++ < MOST_DESCRIBED)
		kc_buffer_printf(resolver->text, "%s%s (%s %u)",
				 resolver->text->size ? ", " : "", name, kind,
				 id);
}

static void take_process(struct resolver *resolver, u32 pid)
{
	if (kc_ids_has(&resolver->request->pids, pid))
		return;
	*kc_vec_add(&resolver->request->pids) = pid;
	kc_ids_add_once(&resolver->request->processes, pid);
	describe(resolver, "pid", pid);
}

static int add_process(struct resolver *resolver, u32 pid)
{
	int err = translate(resolver, "process", &pid);
	struct kc_proc_status status;

	if (err)
		return err;
	if (!kc_proc_status(pid, &status) && status.pid != pid) {
		kc_error_set(resolver->error, "%u is a thread of process %u",
			     pid, status.pid);
		kc_error_remedy(resolver->error, "give --pid %u, or --tid %u",
				status.pid, pid);
		return -EINVAL;
	}
	if (kc_proc_status(kc_proc_live_thread(pid), &status) ||
	    status.has_exited)
		return kc_fail(resolver->error, -ESRCH,
			       "choose a running program with ps or pgrep",
			       "process %u has exited", pid);
	take_process(resolver, pid);
	return 0;
}

static int add_thread(struct resolver *resolver, u32 tid)
{
	int err = translate(resolver, "thread", &tid);
	struct kc_proc_status status;

	if (err)
		return err;
	if (kc_proc_status(tid, &status) || status.has_exited)
		return kc_fail(resolver->error, -ESRCH,
			       "choose a running one with ps -L",
			       "thread %u has exited", tid);
	kc_ids_add_once(&resolver->request->tids, tid);
	kc_ids_add_once(&resolver->request->processes, status.pid);
	describe(resolver, "tid", tid);
	return 0;
}

static int add_named(struct resolver *resolver, const char *name)
{
	struct kc_ids found __cleanup(kc_ids_free) = {};
	bool any = false;

	kc_processes_named(name, &found);
	kc_vec_for_each(pid, &found) {
		if (resolver->group && !kc_ids_has(&resolver->members, *pid))
			continue;
		take_process(resolver, *pid);
		any = true;
	}
	if (any || resolver->is_repeat)
		return 0;
	return kc_fail(resolver->error, -ESRCH,
		       "give the name that 'ps -e' or jps shows",
		       "no process is called '%s'", name);
}

static int refuse_jvms(const struct resolver *resolver,
		       const struct kc_ids *found)
{
	KC_BUFFER(pids);

	for (size_t i = 0; i < min(found->count, (size_t)MOST_DESCRIBED); i++)
		kc_buffer_printf(&pids, "%s%u", i ? ", " : "", found->items[i]);
	return kc_fail_usage(resolver->error,
			     "give the pid of one, which 'pgrep -a java' shows",
			     "there are %zu such JVMs: %s%s", found->count,
			     kc_buffer_text(&pids),
			     found->count > MOST_DESCRIBED ? " and more" : "");
}

static int add_jvm(struct resolver *resolver, const char *name)
{
	struct kc_ids found __cleanup(kc_ids_free) = {};
	struct kc_ids all __cleanup(kc_ids_free) = {};
	bool is_any = !strcmp(name, KC_ANY_JVM);

	if (!resolver->group)
		kc_process_list(&all);
	kc_vec_for_each(pid, resolver->group ? &resolver->members : &all)
		if (kc_is_jvm(*pid, is_any ? NULL : name))
			*kc_vec_add(&found) = *pid;
	if (found.count > 1)
		return refuse_jvms(resolver, &found);
	if (found.count) {
		take_process(resolver, found.items[0]);
		return 0;
	}
	if (is_any)
		return kc_fail(resolver->error, -ESRCH,
			       "give a pid, or --name NAME",
			       "no process is called 'java'");
	return kc_fail_usage(
		resolver->error,
		"to start a program, put -- before it; for one that runs, give its pid or --name",
		"'%s' is no option, and no JVM runs such a class or jar", name);
}

static int add_tasks(struct resolver *resolver,
		     const struct kc_targets *targets)
{
	int err = 0;

	kc_vec_for_each(pid, &targets->pids)
		err = err ?: add_process(resolver, *pid);
	kc_vec_for_each(tid, &targets->tids)
		err = err ?: add_thread(resolver, *tid);
	kc_vec_for_each(name, &targets->names)
		err = err ?: add_named(resolver, *name);
	if (targets->jvm)
		err = err ?: add_jvm(resolver, targets->jvm);
	return err;
}

static int find_group(const struct kc_targets *targets, char **folder,
		      struct kc_error *error)
{
	int err;

	if (targets->cgroup) {
		*folder = kc_cgroup_folder(targets->cgroup);
		return *folder ?
			       0 :
			       kc_fail(error, -ENOENT,
				       "give a folder under /sys/fs/cgroup, or a path from /proc/PID/cgroup",
				       "there is no cgroup %s",
				       targets->cgroup);
	}
	if (targets->pod)
		return kc_pod_folder(targets->pod, folder, error);
	err = kc_container_folder(kc_cgroup_root(), targets->container, folder);
	return !err ? 0 :
		      kc_fail(error, err,
			      "give the id that 'docker ps' or 'crictl ps' shows, or --cgroup",
			      "%s container's id starts with %s",
			      err == -ENOENT ? "no" : "more than one",
			      targets->container);
}

/*
 * The kernel can sample by cgroup only in version 2. For version 1, the
 * cgroup's present members become the targets. A container that a pod starts
 * later does not descend from those members, so a pod's cgroup is also polled
 * for new ones.
 */
static int add_group(struct resolver *resolver, const char *folder, bool is_pod)
{
	struct kc_request *request = resolver->request;
	bool is_version_2 = kc_cgroup_version(folder) == 2;

	if (is_version_2 || is_pod)
		kc_buffer_printf(resolver->text, "cgroup %s%s",
				 is_pod ? "of pod " : "", resolver->group);
	if (is_version_2) {
		request->cgroup = kc_strdup(folder);
		return 0;
	}
	if (!resolver->members.count)
		return kc_fail(resolver->error, -ESRCH,
			       "start its service first",
			       "%s is empty, and of cgroup version 1", folder);
	if (is_pod) {
		request->polled_cgroup = kc_strdup(folder);
		kc_vec_for_each(pid, &resolver->members) {
			kc_ids_add_once(&request->pids, *pid);
			kc_ids_add_once(&request->processes, *pid);
		}
		return 0;
	}
	if (!resolver->is_repeat)
		kc_log("%s is of cgroup v1: %s", folder,
		       "only its present processes and their children are followed");
	kc_vec_for_each(pid, &resolver->members)
		take_process(resolver, *pid);
	return 0;
}

int kc_targets_resolve(const struct kc_targets *targets,
		       struct kc_request *request, struct kc_buffer *text,
		       bool is_repeat, struct kc_error *error)
{
	struct resolver resolver = {
		.request = request,
		.text = text,
		.error = error,
		.group = kc_targets_group(targets),
		.is_repeat = is_repeat,
	};
	char *folder __autofree = NULL;
	int err = resolver.group ? find_group(targets, &folder, error) : 0;

	if (!err && targets->no_children && !kc_targets_name_tasks(targets) &&
	    (targets->all || folder))
		return kc_fail_usage(
			error, "leave it out, or give --pid or --name",
			"--no-children is not for --all, --cgroup, --container or --pod alone");
	request->no_children = targets->no_children;
	if (targets->all) {
		request->all = true;
		kc_buffer_add_text(text, "all processes");
	}
	if (folder)
		kc_cgroup_members(folder, &resolver.members);
	if (folder && !kc_targets_name_tasks(targets))
		err = add_group(&resolver, folder, targets->pod);
	err = err ?: add_tasks(&resolver, targets);
	if (resolver.described > MOST_DESCRIBED)
		kc_buffer_printf(text, " and %zu more",
				 resolver.described - MOST_DESCRIBED);
	kc_ids_free(&resolver.members);
	kc_targets_refresh(request);
	return err;
}

void kc_targets_refresh(struct kc_request *request)
{
	if (kc_request_is_wide(request))
		request->processes.count = 0;
	if (request->all)
		kc_process_list(&request->processes);
	else if (request->cgroup)
		kc_cgroup_members(request->cgroup, &request->processes);
}

void kc_targets_free(struct kc_targets *targets)
{
	kc_ids_free(&targets->pids);
	kc_ids_free(&targets->tids);
	kc_vec_free(&targets->names);
}
