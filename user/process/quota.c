// SPDX-License-Identifier: GPL-2.0-only
/* Reads the CPU quotas of cgroups, and their counters of throttling. */
#include "process/quota.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "process/cgroup.h"

/*
 * A cgroup that has been throttled is normally kept, for its totals, even when
 * no watched process is in it any more. With more cgroups than this,
 * kc_quotas_expire() frees such cgroups too, to bound the memory of a long
 * recording.
 */
#define MAX_KEPT_CGROUPS 4096

static char *read_text(const struct kc_quota *quota, const char *name,
		       struct kc_buffer *text)
{
	text->size = 0;
	kc_read_path(text, BIT(16), "%s/%s", quota->folder, name);
	return kc_buffer_text(text);
}

/* Returns false if there is no limit, which reads as "max" or "-1". */
static bool read_limit(struct kc_quota *quota)
{
	KC_BUFFER(text);
	char *rest = read_text(
		quota, quota->is_version_1 ? "cpu.cfs_quota_us" : "cpu.max",
		&text);
	s64 limit = strtoll(rest, &rest, 10), period;

	if (limit <= 0)
		return false;
	if (quota->is_version_1)
		rest = read_text(quota, "cpu.cfs_period_us", &text);
	period = strtoll(rest, NULL, 10);
	if (period <= 0)
		return false;
	quota->quota = limit * NSEC_PER_USEC;
	quota->period = period * NSEC_PER_USEC;
	return true;
}

static u64 field(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static bool read_counters(const struct kc_quota *quota,
			  struct kc_throttling *counters)
{
	KC_BUFFER(buffer);
	const char *text = read_text(quota, "cpu.stat", &buffer);

	*counters = (struct kc_throttling){
		.periods = field(text, "nr_periods "),
		.throttled_periods = field(text, "\nnr_throttled "),
		.cpu_time = quota->is_version_1 ?
				    field(text, "\nthrottled_time ") :
				    field(text, "\nthrottled_usec ") *
					    NSEC_PER_USEC,
	};
	return strstr(text, "nr_periods ");
}

/*
 * Estimates the wall-clock time of @periods throttled periods from @cpu_time,
 * the throttled time that the kernel has summed over CPUs. In a throttled
 * period, the time that the cgroup ran (its quota) and the time that it was
 * throttled add up to one period on each CPU that it used, which gives the
 * number of those CPUs.
 */
static u64 wall_time(const struct kc_quota *quota, u64 cpu_time, u64 periods)
{
	double cpus =
		((double)cpu_time / periods + quota->quota) / quota->period;

	return cpus > 1 ? cpu_time / cpus : cpu_time;
}

void kc_quota_advance(struct kc_quota *quota, struct kc_throttling now)
{
	struct kc_throttling old = quota->counters, *total = &quota->total;
	u64 cpu_time;

	/*
	 * If a counter has fallen, the cgroup was removed and made anew, so
	 * count from zero.
	 */
	if (now.periods < old.periods || now.cpu_time < old.cpu_time ||
	    now.throttled_periods < old.throttled_periods)
		old = (struct kc_throttling){};
	quota->counters = now;
	total->periods += now.periods - old.periods;
	total->throttled_periods +=
		now.throttled_periods - old.throttled_periods;
	quota->open_periods += now.throttled_periods - old.throttled_periods;
	cpu_time = now.cpu_time - old.cpu_time;
	if (!cpu_time)
		return;
	total->cpu_time += cpu_time;
	total->wall_time +=
		wall_time(quota, cpu_time, quota->open_periods ?: 1);
	quota->open_periods = 0;
}

void kc_quotas_read(struct kc_quotas *quotas)
{
	struct kc_throttling now;
	struct kc_quota *quota;

	kc_map_for_each(quota, &quotas->by_path)
		if (quota->is_watched && read_counters(quota, &now))
			kc_quota_advance(quota, now);
}

static struct kc_quota *find_cgroup(struct kc_quotas *quotas, const char *root,
				    const char *path)
{
	struct kc_quota *quota = kc_map_get_or_add(
		&quotas->by_path, kc_hash_text(path), sizeof(*quota));

	if (!quota->path) {
		quota->path = kc_strdup(*path ? path : "/");
		quota->folder = kc_asprintf("%s%s", root, path);
		quota->is_version_1 = kc_cgroup_version(root) == 1;
	}
	if (quota->was_found)
		return quota;
	quota->was_found = true;
	if (read_limit(quota) && !quota->is_watched)
		quota->is_watched = read_counters(quota, &quota->counters);
	return quota;
}

struct kc_quota *kc_quotas_find(struct kc_quotas *quotas, u32 pid)
{
	struct kc_quota *own = kc_map_get(&quotas->by_pid, pid), **link = &own;
	const char *root = NULL;
	char *path __autofree = own ? NULL : kc_cpu_cgroup(pid, &root);
	char *slash;

	if (!path)
		return own;
	/*
	 * Spell the root cgroup as "", so that the loop visits it just once. It
	 * is visited because, inside a container, the root can have a quota
	 * too.
	 */
	if (!path[1])
		*path = '\0';
	do {
		*link = find_cgroup(quotas, root, path);
		link = &(*link)->parent;
		slash = strrchr(path, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	kc_map_put(&quotas->by_pid, pid, own);
	return own;
}

static void free_quota(void *value)
{
	struct kc_quota *quota = value;

	free(quota->path);
	free(quota->folder);
	free(quota);
}

void kc_quotas_expire(struct kc_quotas *quotas)
{
	struct kc_map old = quotas->by_path;

	quotas->by_path = (struct kc_map){};
	for (size_t i = 0; old.slots && i <= old.mask; i++) {
		struct kc_quota *quota = old.slots[i].value;

		if (!quota)
			continue;
		if (!quota->was_found && (!quota->total.throttled_periods ||
					  old.count > MAX_KEPT_CGROUPS)) {
			free_quota(quota);
			continue;
		}
		quota->is_watched &= quota->was_found;
		quota->was_found = false;
		quota->parent = NULL;
		kc_map_put(&quotas->by_path, old.slots[i].key, quota);
	}
	kc_map_free(&old, NULL);
	kc_map_free(&quotas->by_pid, NULL);
}

void kc_quotas_free(struct kc_quotas *quotas)
{
	kc_map_free(&quotas->by_path, free_quota);
	kc_map_free(&quotas->by_pid, NULL);
}
