// SPDX-License-Identifier: GPL-2.0-only
/*
 * The sites view of 'kcollect report': the cost of each of the application's
 * call sites (report/call_site.h), by the thread's state. This view suits waits
 * better than the view "top" does, since nearly all waits have the same leaf
 * function, in the scheduler.
 */
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/grouping.h"

struct sites {
	struct kc_grouping grouping;
	u32 *by_stack; /* the frame id of each stack's call site, or 0 */
	bool with_lines;
};

/*
 * Returns the call site for row @total of kc_profile.totals, which sums the
 * samples with the same thread, stack and attributes. If the row's stack has
 * only the scheduler's frames, or frames such as "[truncated]" that stand for
 * no code, it has no call site, and its leaf frame is returned instead.
 */
static const struct kc_frame *site_of(const struct sites *sites, u32 total)
{
	const struct kc_profile *profile = sites->grouping.profile;
	u32 stack = kc_sample_key_of(&sites->grouping, total)->stack;

	return sites->by_stack[stack] ?
		       &profile->frames.items[sites->by_stack[stack]] :
		       kc_leaf_frame(profile, stack);
}

static void sprint_site(struct kc_buffer *out, const struct sites *sites,
			u32 total)
{
	if (kc_sample_key_of(&sites->grouping, total)->stack)
		kc_sprint_frame(out, sites->grouping.profile,
				site_of(sites, total), sites->with_lines);
	else
		kc_buffer_add_text(out, "[no stack]");
}

static void name_site_and_state(struct kc_buffer *out,
				const struct kc_grouping *grouping, u32 total)
{
	const struct sites *sites =
		container_of(grouping, const struct sites, grouping);

	sprint_site(out, sites, total);
	kc_buffer_printf(out, " %d %s",
			 kc_kind_is_kernel(site_of(sites, total)->kind),
			 kc_text_of(grouping, total, KC_STATE));
}

static bool has_states(const struct kc_grouping *grouping)
{
	kc_vec_for_each(total, &grouping->all.totals)
		if (*kc_text_of(grouping, *total, KC_STATE))
			return true;
	return false;
}

static void add_site(struct kc_printer *printer, const struct sites *sites,
		     const struct kc_group *site, bool with_state)
{
	const char *state =
		kc_text_of(&sites->grouping, site->heaviest, KC_STATE);
	KC_BUFFER(name);

	sprint_site(&name, sites, site->heaviest);
	kc_cell_part(printer, "total", site->cost);
	kc_cell_weight(printer, site->cost);
	if (with_state)
		kc_cell_text(printer, "state", *state ? state : NULL,
			     -(int)strlen(KC_STATE_UNINTERRUPTIBLE));
	kc_cell_function(
		printer, kc_buffer_text(&name),
		kc_kind_without_tier(site_of(sites, site->heaviest)->kind), 0);
}

int kc_view_sites(struct kc_printer *printer, const struct kc_query *query,
		  struct kc_error *error)
{
	struct sites sites = { kc_grouping_of(query),
			       kc_all_call_sites(query->profile),
			       query->tree_flags & KC_TREE_LINES };
	struct kc_groups groups __autogroups = kc_split(
		&sites.grouping, &sites.grouping.all, name_site_and_state);
	bool with_state = printer->style.json || has_states(&sites.grouping);

	kc_printer_table(printer, "sites", NULL);
	kc_vec_for_each(site, &groups.rows)
		if (kc_printer_row(printer))
			add_site(printer, &sites, site, with_state);
	kc_grouping_free(&sites.grouping);
	free(sites.by_stack);
	return 0;
}
