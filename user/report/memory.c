// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory view of 'kcollect report': allocations by call site and class, and
 * leaks by age. A total is a row of kc_profile.totals, which sums the samples
 * that have the same thread, stack and attributes.
 */
#include "profile/memory.h"
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/grouping.h"
#include "report/json.h"

#define COUNT_WIDTH 10
#define STEPS 10

/*
 * How long before the profile's end the leaked blocks of one total were
 * allocated, in ns.
 */
struct ages {
	u64 oldest;
	double weighted; /* the sum of ages, each times its weight */
	u64 weight;
};

struct account {
	struct kc_printer *printer;
	const struct kc_query *query;
	struct kc_grouping grouping;
	/*
	 * The ages of each total's blocks, indexed by the total's id. NULL
	 * unless the event's samples are leaks.
	 */
	struct ages *ages;
};

static u64 counted(const struct kc_query *query, const char *measure)
{
	kc_vec_for_each(count, &query->profile->counts)
		if (count->event == query->event &&
		    !strcmp(kc_string(query->profile, count->measure), measure))
			return count->value;
	return 0;
}

/*
 * The leaf frame names the allocated class or the allocator, so search for the
 * call site among its callers.
 */
static void name_call_site(struct kc_buffer *out,
			   const struct kc_grouping *grouping, u32 total)
{
	const struct kc_profile *profile = grouping->profile;
	u32 id = kc_sample_key_of(grouping, total)->stack;
	const struct kc_stack *stack = &profile->stacks.items[id];

	kc_sprint_call_site(
		out, profile,
		kc_allocation_call_site_of(profile, stack->parent) ?:
			stack->frame);
}

static void name_leaf(struct kc_buffer *out, const struct kc_grouping *grouping,
		      u32 total)
{
	const struct kc_profile *profile = grouping->profile;
	u32 stack = kc_sample_key_of(grouping, total)->stack;

	kc_sprint_frame(out, profile, kc_leaf_frame(profile, stack), false);
}

static u64 objects_in(const struct kc_grouping *grouping,
		      const struct kc_group *group)
{
	double objects = 0;

	kc_vec_for_each(total, &group->totals) {
		u64 size = kc_number_of(grouping, *total, KC_SIZE);

		if (size)
			objects +=
				(double)grouping->profile->totals.items[*total]
					.cost.weight /
				size;
	}
	return kc_round_count(objects);
}

static u64 since_start(const struct kc_meta *meta, u64 time)
{
	return min(time - min(time, meta->start_clock), meta->duration);
}

static struct ages *ages_of(const struct kc_profile *profile)
{
	struct ages *all = kc_calloc(profile->totals.count + 1, sizeof(*all));

	kc_vec_for_each(timed, &profile->timeline) {
		u64 age = profile->meta.duration -
			  since_start(&profile->meta, timed->time);
		struct ages *ages = &all[timed->total];

		ages->oldest = max(ages->oldest, age);
		ages->weighted += (double)age * timed->weight;
		ages->weight = kc_add_capped(ages->weight, timed->weight);
	}
	return all;
}

static void add_ages(const struct account *account,
		     const struct kc_group *group)
{
	double weighted = 0, weight = 0;
	u64 oldest = 0;

	kc_vec_for_each(total, &group->totals) {
		oldest = max(oldest, account->ages[*total].oldest);
		weighted += account->ages[*total].weighted;
		weight += account->ages[*total].weight;
	}
	kc_cell_time(account->printer, "mean_age",
		     weight ? kc_round_count(weighted / weight) : 0);
	kc_cell_time(account->printer, "oldest", oldest);
}

static void add_group(const struct account *account,
		      const struct kc_group *group)
{
	kc_cell_part(account->printer, "total", group->cost);
	kc_cell_weight(account->printer, group->cost);
	kc_cell_count(account->printer, "objects",
		      objects_in(&account->grouping, group));
	if (account->ages)
		add_ages(account, group);
}

static void list_sites(const struct account *account)
{
	const struct kc_grouping *grouping = &account->grouping;
	struct kc_groups sites __autogroups =
		kc_split(grouping, &grouping->all, name_call_site);
	struct kc_printer *printer = account->printer;

	kc_printer_table(
		printer, "sites",
		"By the application's line, with what it mostly allocates:");
	kc_vec_for_each(site, &sites.rows) {
		struct kc_groups leaves __autogroups =
			kc_split(grouping, site, name_leaf);
		const struct kc_group *leaf = kc_most_expensive(&leaves);

		if (!kc_printer_row(printer))
			continue;
		add_group(account, site);
		kc_cell_text(printer, "mostly", leaf ? leaf->name : NULL, -16);
		kc_cell_text(printer, "site", site->name, 0);
		if (printer->style.json)
			kc_json_stack(&printer->line, grouping->profile,
				      kc_sample_key_of(grouping, site->heaviest)
					      ->stack,
				      true);
	}
}

static void list_leaves(const struct account *account)
{
	const struct kc_grouping *grouping = &account->grouping;
	struct kc_groups leaves __autogroups =
		kc_split(grouping, &grouping->all, name_leaf);

	kc_printer_table(account->printer, "kinds",
			 "By class or allocator function:");
	kc_vec_for_each(leaf, &leaves.rows) {
		if (!kc_printer_row(account->printer))
			continue;
		add_group(account, leaf);
		kc_cell_text(account->printer, "name", leaf->name, 0);
	}
}

static void list_growth(const struct account *account)
{
	const struct kc_profile *profile = account->grouping.profile;
	u64 step = profile->meta.duration / STEPS + 1, added[STEPS] = {},
	    sum = 0;
	struct kc_printer *printer = account->printer;

	kc_vec_for_each(timed, &profile->timeline) {
		u64 *bytes =
			&added[since_start(&profile->meta, timed->time) / step];

		if (kc_query_has(account->query,
				 &profile->totals.items[timed->total]))
			*bytes = kc_add_capped(*bytes, timed->weight);
	}
	kc_printer_sized_table(
		printer, "growth",
		"Bytes by when they were allocated. A leak adds some in every step:",
		STEPS);
	for (size_t i = 0;
	     i < STEPS && profile->timeline.count && kc_printer_row(printer);
	     i++) {
		sum = kc_add_capped(sum, added[i]);
		kc_cell_time(printer, "until",
			     min((i + 1) * step, profile->meta.duration));
		kc_cell_number(printer, "added", added[i], COUNT_WIDTH + 2);
		kc_cell_number(printer, "bytes", sum, COUNT_WIDTH + 2);
	}
}

static void introduce_leaks(const struct account *account)
{
	u64 allocated = counted(account->query, KC_ALLOCATED);
	u64 lost = counted(account->query, KC_LOST_FREES);
	u64 untracked = counted(account->query, KC_UNTRACKED);
	struct kc_printer *printer = account->printer;
	KC_BUFFER(bytes);

	if (printer->style.json) {
		kc_json_number(printer->out, KC_ALLOCATED, allocated);
		kc_json_number(printer->out, KC_LOST_FREES, lost);
		kc_json_number(printer->out, KC_UNTRACKED, untracked);
	}
	kc_sprint_weight(&bytes, KC_WEIGHT_BYTES, allocated);
	kc_printer_line(printer, "That is what was not freed%s%s.",
			allocated ? ", of " : "",
			allocated ? kc_buffer_text(&bytes) : "");
	if (lost)
		kc_printer_line(
			printer,
			"%llu frees were lost, so up to as many samples are no leaks.",
			lost);
	if (untracked)
		kc_printer_line(
			printer,
			"%llu samples found the table of live blocks full, and are missing.",
			untracked);
}

int kc_view_memory(struct kc_printer *printer, const struct kc_query *query,
		   struct kc_error *error)
{
	struct account account = { printer, query, kc_grouping_of(query),
				   NULL };
	bool leaks = kc_event_has_leaks(query->profile, query->event);

	if (printer->style.json)
		kc_json_bool(printer->out, "leaks", leaks);
	if (leaks) {
		account.ages = ages_of(query->profile);
		introduce_leaks(&account);
	}
	list_sites(&account);
	list_leaves(&account);
	if (leaks)
		list_growth(&account);

	free(account.ages);
	kc_grouping_free(&account.grouping);
	return 0;
}
