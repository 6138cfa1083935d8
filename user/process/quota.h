/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The CPU quotas (CFS bandwidth control) that apply to some processes, and how
 * much each has throttled its cgroup. This needs no privilege, and works with
 * cgroup v1 and v2. Times are nanoseconds.
 */
#ifndef KC_PROCESS_QUOTA_H
#define KC_PROCESS_QUOTA_H

#include "base/map.h"
#include "base/vec.h"

struct kc_throttling {
	/*
	 * @periods counts the quota's periods in which the cgroup ran, and
	 * @throttled_periods those in which it was throttled.
	 */
	u64 periods, throttled_periods;
	u64 cpu_time; /* the throttled time, summed over CPUs as in cpu.stat */
	/* The estimated wall-clock time for which the cgroup was throttled. */
	u64 wall_time;
};

/* The cgroup of a process given to kc_quotas_find(), or an ancestor of it. */
struct kc_quota {
	char *path; /* as /proc/PID/cgroup shows it */
	/* The last known limit: @quota of CPU time in each @period. */
	u64 quota, period;
	struct kc_throttling total; /* since the cgroup was first found */
	/*
	 * Only the caller uses these two: @total as of some earlier time, and
	 * when the user was last warned about this cgroup.
	 */
	struct kc_throttling mark;
	u64 noted_at;

	char *folder;
	struct kc_quota *parent;
	struct kc_throttling counters; /* cpu.stat, as last read */
	/*
	 * The throttled periods since @counters.cpu_time last grew. The kernel
	 * adds the throttled time only when the throttling ends, so it can lag
	 * behind the count of periods.
	 */
	u64 open_periods;
	bool is_version_1, is_watched, was_found;
};

/* A zeroed set is empty. */
struct kc_quotas {
	struct kc_map by_path; /* the cgroups, by the hash of their path */
	struct kc_map by_pid;
};

/*
 * Returns the cgroup of @pid, or NULL, and starts to watch the quotas of that
 * cgroup and its ancestors. The result is cached until kc_quotas_expire().
 */
struct kc_quota *kc_quotas_find(struct kc_quotas *quotas, u32 pid);
/* Updates the totals of the quotas that are being watched. */
void kc_quotas_read(struct kc_quotas *quotas);
/*
 * Makes kc_quotas_find() look again, since processes move and limits change.
 * Stops watching the cgroups that kc_quotas_find() has not found since the last
 * expiry. Such a cgroup is also freed if it was never throttled, or if @quotas
 * holds too many cgroups.
 */
void kc_quotas_expire(struct kc_quotas *quotas);
void kc_quotas_free(struct kc_quotas *quotas);

/*
 * Adds to @quota->total the increase from @quota->counters to @now, a new
 * reading of cpu.stat.
 */
void kc_quota_advance(struct kc_quota *quota, struct kc_throttling now);

#endif
