/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks up a task's v2 cgroup. A kernel without cgroups gets stubs. */
#ifndef KC_CGROUP_H
#define KC_CGROUP_H

#include <linux/cgroup.h>

#ifdef CONFIG_CGROUPS
/* The next three are safe in any context, under RCU or with preemption off. */
static inline struct cgroup *kc_cgroup_of(const struct task_struct *task)
{
	return rcu_dereference_raw(task->cgroups)->dfl_cgrp;
}

static inline u64 kc_cgroup_id(const struct task_struct *task)
{
	return cgroup_id(kc_cgroup_of(task));
}

static inline bool kc_cgroup_holds(struct cgroup *cgroup,
				   const struct task_struct *task)
{
	return cgroup_is_descendant(kc_cgroup_of(task), cgroup);
}

#define kc_cgroup_get(fd) cgroup_get_from_fd(fd)
#define kc_cgroup_put(cgroup) cgroup_put(cgroup)
#else
#define kc_cgroup_id(task) 0
#define kc_cgroup_holds(cgroup, task) false
#define kc_cgroup_get(fd) ERR_PTR(-EBADF)
#define kc_cgroup_put(cgroup) ((void)0)
#endif

#endif
