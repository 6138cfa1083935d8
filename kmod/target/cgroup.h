/* SPDX-License-Identifier: GPL-2.0-only */
/* Tasks and their cgroups of version 2, in a kernel that may have none. */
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

static inline struct cgroup *kc_cgroup_get(int fd)
{
	return cgroup_get_from_fd(fd);
}

static inline void kc_cgroup_put(struct cgroup *cgroup)
{
	cgroup_put(cgroup);
}
#else
static inline u64 kc_cgroup_id(const struct task_struct *task)
{
	return 0;
}

static inline bool kc_cgroup_holds(struct cgroup *cgroup,
				   const struct task_struct *task)
{
	return false;
}

static inline struct cgroup *kc_cgroup_get(int fd)
{
	return ERR_PTR(-EBADF);
}

static inline void kc_cgroup_put(struct cgroup *cgroup)
{
}
#endif

#endif
