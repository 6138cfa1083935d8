// SPDX-License-Identifier: GPL-2.0-only
/*
 * The states view of 'kcollect report': how each thread pool's time divides
 * into states such as running and sleeping. A pool is the threads whose names
 * differ only in their numbers.
 */
#include "report/grouping.h"

static const char *const states[] = {
	KC_STATE_ON_CPU,	  KC_STATE_RUNNABLE, KC_STATE_THROTTLED,
	KC_STATE_UNINTERRUPTIBLE, KC_STATE_SLEEPING, KC_STATE_PARKED
};

static void name_state(struct kc_buffer *out,
		       const struct kc_grouping *grouping, u32 total)
{
	kc_buffer_add_text(out, kc_text_of(grouping, total, KC_STATE));
}

static void name_tid(struct kc_buffer *out, const struct kc_grouping *grouping,
		     u32 total)
{
	u32 thread = kc_sample_key_of(grouping, total)->thread;

	if (thread)
		kc_buffer_printf(out, "%u",
				 grouping->profile->threads.items[thread].tid);
}

/*
 * Adds a cell for each of states[] from @first to before @end. Each is a share
 * of the time of @pool, and not of the entire profile.
 */
static void add_states(struct kc_printer *printer,
		       const struct kc_grouping *grouping,
		       const struct kc_group *pool, size_t first, size_t end)
{
	struct kc_groups parts __autogroups =
		kc_split(grouping, pool, name_state);
	struct kc_cost whole = printer->whole;

	printer->whole = pool->cost;
	for (size_t i = first; i < end; i++) {
		const struct kc_group *part = kc_group_named(&parts, states[i]);

		kc_cell_part(printer, states[i],
			     part ? part->cost : (struct kc_cost){});
	}
	printer->whole = whole;
}

static bool has_parked(const struct kc_grouping *grouping)
{
	kc_vec_for_each(total, &grouping->all.totals)
		if (!strcmp(kc_text_of(grouping, *total, KC_STATE),
			    KC_STATE_PARKED))
			return true;
	return false;
}

int kc_view_states(struct kc_printer *printer, const struct kc_query *query,
		   struct kc_error *error)
{
	const struct kc_profile *profile = query->profile;
	struct kc_grouping grouping __cleanup(kc_grouping_free) =
		kc_grouping_of(query);
	struct kc_groups pools __autogroups = {};
	bool off_cpu = !strcmp(kc_event_name(profile, query->event), "offcpu");
	size_t columns = ARRAY_SIZE(states) - !has_parked(&grouping);

	kc_grouping_add_lost(&grouping, query);
	pools = kc_split(&grouping, &grouping.all, kc_name_pool_or_thread);
	kc_printer_table(
		printer, "pools",
		off_cpu ?
			"Each row's time off the CPU by state; -e wall records the rest too:" :
			"Each row's time by state:");
	kc_vec_for_each(pool, &pools.rows) {
		struct kc_groups tids __autogroups = {};

		if (!kc_printer_row(printer))
			continue;
		tids = kc_split(&grouping, pool, name_tid);
		kc_cell_part(printer, "total", pool->cost);
		kc_cell_weight(printer, pool->cost);
		add_states(printer, &grouping, pool, off_cpu, columns);
		kc_cell_number(printer, "threads", tids.rows.count, 7);
		kc_cell_text(printer, "pool", pool->name, 0);
	}
	return 0;
}
