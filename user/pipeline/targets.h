/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the names, ids and cgroups that a user gave into tasks to sample. */
#ifndef KC_PIPELINE_TARGETS_H
#define KC_PIPELINE_TARGETS_H

#include "base/vec.h"
#include "source/source.h"

#define KC_ANY_JVM "jps"

/*
 * What the user asked to profile. Zero the struct before filling it in, and
 * call kc_targets_free() even after an error.
 */
struct kc_targets {
	struct kc_ids pids, tids;
	KC_VEC(const char *) names;
	/* One JVM, by its main class or jar, or KC_ANY_JVM for the only one. */
	const char *jvm;
	const char *cgroup;
	const char *container;
	const char *pod; /* NAMESPACE/NAME */
	bool all, no_children;
};

/* The cgroup, container or pod as it was given, or NULL. */
static inline const char *kc_targets_group(const struct kc_targets *targets)
{
	return targets->cgroup ?: targets->container ?: targets->pod;
}

/* Whether processes or threads were given by id or by name. */
bool kc_targets_name_tasks(const struct kc_targets *targets);

/*
 * How many mutually exclusive kinds of target were given, from 0 to 2. --all is
 * one kind. All other targets together count as the second kind, since they can
 * be combined: a cgroup, container or pod says where to look for the ids and
 * names.
 */
int kc_targets_kinds(const struct kc_targets *targets);

/*
 * Finds the targets, puts them in @request, and describes them in @text. Set
 * @is_repeat when searching again for the same targets, as --follow does. A
 * name that matches no process is then not an error, and the warning that a v1
 * cgroup's future members are not followed is not logged again.
 */
int kc_targets_resolve(const struct kc_targets *targets,
		       struct kc_request *request, struct kc_buffer *text,
		       bool is_repeat, struct kc_error *error);
/*
 * If @request is for a cgroup or for all processes, lists those processes anew
 * in @request->processes.
 */
void kc_targets_refresh(struct kc_request *request);
void kc_targets_free(struct kc_targets *targets);

#endif
