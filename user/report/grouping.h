/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Groups the samples of an event by a key, as SQL's GROUP BY does. A group can
 * be split again by another key. The reports on threads, the kernel, waits and
 * memory are built on this.
 *
 * What is grouped is totals. A total is a row of kc_profile.totals: the sum of
 * the samples that have the same event, thread, stack and attributes.
 * Parameters named @total are ids of such rows.
 *
 * Samples that were dropped before they reached the profile are called lost.
 * They have totals too, with a placeholder for a stack (profile/loss.h).
 */
#ifndef KC_REPORT_GROUPING_H
#define KC_REPORT_GROUPING_H

#include "profile/attributes.h"
#include "report/report.h"

/* A set of totals. A zeroed group is empty. */
struct kc_group {
	const char *name;
	struct kc_cost cost;
	KC_VEC(u32) totals;
	u32 heaviest;
};

/* The result of a split, with the most expensive group first. */
struct kc_groups {
	struct kc_strings names;
	KC_VEC(struct kc_group) rows;
};

/*
 * The number of waits in a total or group, and the longest of them in ns. They
 * come from the profile's timeline, which keeps single samples.
 */
struct kc_wait_count {
	double waits; /* estimated, since short waits are sampled */
	u64 longest;
	u64 timed; /* the number of samples that have a duration */
};

struct kc_grouping {
	const struct kc_profile *profile;
	const bool *lost; /* for each total: whether its samples were lost */
	bool by_thread;
	struct kc_group all;
	struct kc_wait_count *counts; /* the waits in each total, by its id */
};

/*
 * Appends the name of the group that @total belongs to, or nothing to leave
 * @total out of all groups.
 */
typedef void kc_group_key_fn(struct kc_buffer *out,
			     const struct kc_grouping *grouping, u32 total);

/*
 * Collects the totals of the query's event. Lost samples are left out, since
 * they have no lock, waker or call site.
 */
struct kc_grouping kc_grouping_of(const struct kc_query *query);
/*
 * Adds the lost samples too. This suits a report by thread or by state, since
 * the thread and state of a lost sample may be known.
 */
void kc_grouping_add_lost(struct kc_grouping *grouping,
			  const struct kc_query *query);
void kc_grouping_free(struct kc_grouping *grouping);
/*
 * Warns if the durations of some waits are unknown. Call it before the first
 * table.
 */
void kc_grouping_warn(const struct kc_grouping *grouping,
		      struct kc_printer *printer);

/*
 * Splits @whole by the keys that @key_fn appends. If @whole is NULL, the result
 * has no groups.
 */
struct kc_groups kc_split(const struct kc_grouping *grouping,
			  const struct kc_group *whole,
			  kc_group_key_fn *key_fn);
void kc_groups_free(struct kc_groups *groups);
/*
 * kc_group_named() returns the group called @name, and kc_most_expensive() the
 * group with the greatest weight. Each returns NULL if there is no such group.
 */
const struct kc_group *kc_group_named(const struct kc_groups *groups,
				      const char *name);

static inline const struct kc_group *
kc_most_expensive(const struct kc_groups *groups)
{
	return groups->rows.count ? groups->rows.items : NULL;
}

#define __autogroups __cleanup(kc_groups_free)

/*
 * Counts the waits in @group. Returns zeros unless the timeline has all samples
 * of @group.
 */
struct kc_wait_count kc_count_waits(const struct kc_grouping *grouping,
				    const struct kc_group *group);
u64 kc_round_count(double count);

/*
 * Groups by the sampled thread's pool (the threads whose names differ only in
 * their numbers), or with --threads by the thread itself.
 */
kc_group_key_fn kc_name_pool_or_thread;

static inline const struct kc_sample_key *
kc_sample_key_of(const struct kc_grouping *grouping, u32 total)
{
	return &grouping->profile->totals.items[total].key;
}

static inline const char *kc_text_of(const struct kc_grouping *grouping,
				     u32 total, const char *key)
{
	return kc_attribute_text(grouping->profile,
				 kc_sample_key_of(grouping, total)->attributes,
				 key);
}

static inline u64 kc_number_of(const struct kc_grouping *grouping, u32 total,
			       const char *key)
{
	return kc_attribute_value(grouping->profile,
				  kc_sample_key_of(grouping, total)->attributes,
				  key, KC_VALUE_NUMBER);
}

static inline u32 kc_stack_of(const struct kc_grouping *grouping, u32 total,
			      const char *key)
{
	return kc_attribute_value(grouping->profile,
				  kc_sample_key_of(grouping, total)->attributes,
				  key, KC_VALUE_STACK);
}

#endif
