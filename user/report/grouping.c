// SPDX-License-Identifier: GPL-2.0-only
/*
 * Groups the samples of an event by a key, as SQL's GROUP BY does; see
 * grouping.h.
 */
#include "report/grouping.h"

#include "profile/loss.h"
#include "report/json.h"

static void join(struct kc_group *group, const struct kc_grouping *grouping,
		 u32 total)
{
	const struct kc_total *totals = grouping->profile->totals.items;

	if (!group->totals.count ||
	    totals[total].cost.weight > totals[group->heaviest].cost.weight)
		group->heaviest = total;
	*kc_vec_add(&group->totals) = total;
	kc_cost_add(&group->cost,
		    kc_taken_cost(&totals[total], grouping->lost[total]));
}

struct kc_grouping kc_grouping_of(const struct kc_query *query)
{
	const struct kc_profile *profile = query->profile;
	struct kc_grouping grouping = {
		.profile = profile,
		.lost = query->lost,
		.by_thread = query->tree_flags & KC_TREE_THREADS,
		.counts = kc_calloc(profile->totals.count + 1,
				    sizeof(struct kc_wait_count)),
	};

	for (u32 id = 0; id < profile->totals.count; id++)
		if (kc_query_has(query, &profile->totals.items[id]))
			join(&grouping.all, &grouping, id);
	kc_vec_for_each(timed, &profile->timeline) {
		struct kc_wait_count *count = &grouping.counts[timed->total];

		if (!timed->duration)
			continue;
		count->waits += (double)timed->weight / timed->duration;
		count->longest = max(count->longest, timed->duration);
		count->timed++;
	}
	return grouping;
}

void kc_grouping_add_lost(struct kc_grouping *grouping,
			  const struct kc_query *query)
{
	for (u32 id = 0; id < grouping->profile->totals.count; id++)
		if (grouping->lost[id] &&
		    kc_sample_key_of(grouping, id)->event == query->event)
			join(&grouping->all, grouping, id);
}

void kc_grouping_free(struct kc_grouping *grouping)
{
	kc_vec_free(&grouping->all.totals);
	free(grouping->counts);
}

void kc_grouping_warn(const struct kc_grouping *grouping,
		      struct kc_printer *printer)
{
	u64 untimed = 0;

	kc_vec_for_each(id, &grouping->all.totals) {
		const char *state = kc_text_of(grouping, *id, KC_STATE);

		if (strcmp(state, KC_STATE_ON_CPU) != 0 &&
		    strcmp(state, KC_STATE_PARKED) != 0)
			untimed += grouping->profile->totals.items[*id]
					   .cost.samples -
				   grouping->counts[*id].timed;
	}
	if (printer->style.json)
		kc_json_number(printer->out, "untimed", untimed);
	else if (untimed)
		kc_printer_line(
			printer,
			"%llu samples have no duration, so their rows lack counts and lengths; a .kcr recording has them",
			untimed);
}

static int most_expensive_group_first(const void *a, const void *b)
{
	const struct kc_group *left = a, *right = b;

	return kc_compare(right->cost.weight, left->cost.weight) ?:
		       strcmp(left->name, right->name);
}

struct kc_groups kc_split(const struct kc_grouping *grouping,
			  const struct kc_group *whole, kc_group_key_fn *key_fn)
{
	struct kc_groups groups = {};
	KC_BUFFER(name);

	for (size_t i = 0; whole && i < whole->totals.count; i++) {
		u32 total = whole->totals.items[i], id;

		name.size = 0;
		key_fn(&name, grouping, total);
		if (!name.size)
			continue;
		id = kc_strings_intern(&groups.names, kc_buffer_text(&name),
				       name.size);
		if (id > groups.rows.count)
			*kc_vec_add(&groups.rows) = (struct kc_group){
				.name = kc_strings_get(&groups.names, id)
			};
		join(&groups.rows.items[id - 1], grouping, total);
	}
	kc_vec_sort(&groups.rows, most_expensive_group_first);
	return groups;
}

void kc_groups_free(struct kc_groups *groups)
{
	kc_vec_for_each(group, &groups->rows)
		kc_vec_free(&group->totals);
	kc_vec_free(&groups->rows);
	kc_strings_free(&groups->names);
}

const struct kc_group *kc_group_named(const struct kc_groups *groups,
				      const char *name)
{
	kc_vec_for_each(group, &groups->rows)
		if (!strcmp(group->name, name))
			return group;
	return NULL;
}

struct kc_wait_count kc_count_waits(const struct kc_grouping *grouping,
				    const struct kc_group *group)
{
	struct kc_wait_count sum = {};

	kc_vec_for_each(id, &group->totals) {
		sum.waits += grouping->counts[*id].waits;
		sum.longest = max(sum.longest, grouping->counts[*id].longest);
		sum.timed += grouping->counts[*id].timed;
	}
	return sum.timed == group->cost.samples ? sum :
						  (struct kc_wait_count){};
}

u64 kc_round_count(double count)
{
	return min(count + 0.5, (double)BIT(63));
}

void kc_name_pool_or_thread(struct kc_buffer *out,
			    const struct kc_grouping *grouping, u32 total)
{
	u32 thread = kc_sample_key_of(grouping, total)->thread;

	if (thread)
		kc_sprint_pool_or_thread(out, grouping->profile, thread,
					 grouping->by_thread);
	else
		kc_buffer_add_text(out, grouping->lost[total] ? KC_LOST :
								"[unknown]");
}
