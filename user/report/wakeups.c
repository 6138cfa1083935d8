// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wakeups view of 'kcollect report': who ends whose waits, and the
 * resulting chains. In a chain, each member is followed by the waker that it
 * spends most time waiting for. Idle waits, those that hold up no work, are set
 * aside.
 *
 * A pool is the threads whose names differ only in their numbers. A @total is
 * the id of a row of kc_profile.totals, which sums the waits that have the same
 * thread, stack and attributes. The name_*() functions append the key by which
 * kc_split() groups totals; see grouping.h.
 */
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/grouping.h"
#include "report/json.h"
#include "report/why/idle_samples.h"

#define NAME_WIDTH 24
#define MAX_CHAIN 16
#define BLOCKED "blocked"

/*
 * A set of waits to report on: either all waits, or only those that are not
 * idle. Each set gives a table of wake-ups and a table of chains.
 */
struct wakeups {
	struct kc_grouping grouping;
	const u32 *waker_stacks; /* the id of the waker's stack, by total */
};

/*
 * A member of a chain: a pool, thread or interrupt. @waker is its main waker,
 * the one that it waits for longest.
 */
struct link {
	u32 waker; /* 0 for none */
	struct kc_cost cost;
	bool is_interrupt, is_waker, is_shown;
};

/* @links is indexed by the ids of @names. */
struct chains {
	struct kc_strings names;
	struct link *links;
	/* The ids of the links that have a waker, the longest wait first. */
	KC_VEC(u32) waiters;
};

static bool by_interrupt(const struct kc_grouping *grouping, u32 total)
{
	return *kc_text_of(grouping, total, KC_WAKER_CONTEXT);
}

/*
 * Returns the phase of the waits in @total: BLOCKED before the wake-up, and the
 * thread's state, such as runnable or throttled, after the wake-up.
 */
static const char *phase_of(const struct kc_grouping *grouping, u32 total)
{
	const char *state = kc_text_of(grouping, total, KC_STATE);

	return !strcmp(state, KC_STATE_SLEEPING) ||
			       !strcmp(state, KC_STATE_UNINTERRUPTIBLE) ?
		       BLOCKED :
		       state;
}

static void name_phase(struct kc_buffer *out,
		       const struct kc_grouping *grouping, u32 total)
{
	kc_buffer_add_text(out, phase_of(grouping, total));
}

static void name_interrupted_wait(struct kc_buffer *out,
				  const struct kc_grouping *grouping, u32 total)
{
	const struct kc_sample_key *key = kc_sample_key_of(grouping, total);

	if (by_interrupt(grouping, total))
		kc_buffer_printf(out, "%u %u %s", key->thread, key->stack,
				 kc_text_of(grouping, total, KC_WAKER_CONTEXT));
}

static void name_waker_stack(struct kc_buffer *out,
			     const struct kc_grouping *grouping, u32 total)
{
	u32 stack = kc_stack_of(grouping, total, KC_WAKER_STACK);

	if (stack)
		kc_buffer_printf(out, "%u", stack);
}

/*
 * Returns the waker's stack for each total. If the waker is an interrupt, its
 * name is derived from that stack. But the sample of a run-queue delay has no
 * waker's stack, so it borrows one from the waits that have the same thread,
 * stack and kind of interrupt. Among their waker stacks, the one with the most
 * wait time is chosen.
 */
static u32 *find_waker_stacks(const struct kc_grouping *grouping)
{
	u32 *stacks =
		kc_calloc(grouping->profile->totals.count + 1, sizeof(u32));
	struct kc_groups groups __autogroups =
		kc_split(grouping, &grouping->all, name_interrupted_wait);

	kc_vec_for_each(id, &grouping->all.totals)
		stacks[*id] = kc_stack_of(grouping, *id, KC_WAKER_STACK);
	kc_vec_for_each(group, &groups.rows) {
		struct kc_groups known __autogroups =
			kc_split(grouping, group, name_waker_stack);
		const struct kc_group *usual = kc_most_expensive(&known);

		kc_vec_for_each(id, &group->totals)
			if (usual && !stacks[*id])
				stacks[*id] = stacks[usual->heaviest];
	}
	return stacks;
}

static void name_waker(struct kc_buffer *out,
		       const struct kc_grouping *grouping, u32 total)
{
	const struct wakeups *wakeups =
		container_of(grouping, struct wakeups, grouping);

	if (!by_interrupt(grouping, total)) {
		kc_sprint_thread_attribute(
			out, grouping->profile,
			kc_sample_key_of(grouping, total)->attributes, KC_WAKER,
			grouping->by_thread);
		return;
	}
	kc_buffer_add_byte(out, '[');
	kc_sprint_interrupt(out, grouping->profile,
			    wakeups->waker_stacks[total],
			    kc_text_of(grouping, total, KC_WAKER_CONTEXT));
	kc_buffer_add_byte(out, ']');
}

static void name_pair(struct kc_buffer *out, const struct kc_grouping *grouping,
		      u32 total)
{
	struct kc_cost cost = grouping->profile->totals.items[total].cost;

	/* A total is empty if all its waits were set aside as idle. */
	if (cost.samples || cost.weight)
		name_waker(out, grouping, total);
	if (!out->size)
		return;
	kc_buffer_printf(out, " %zu ", out->size);
	kc_name_pool_or_thread(out, grouping, total);
}

static void name_blocked_pair(struct kc_buffer *out,
			      const struct kc_grouping *grouping, u32 total)
{
	if (!strcmp(phase_of(grouping, total), BLOCKED))
		name_pair(out, grouping, total);
}

static void name_unwoken(struct kc_buffer *out,
			 const struct kc_grouping *grouping, u32 total)
{
	KC_BUFFER(waker);

	name_waker(&waker, grouping, total);
	if (!waker.size)
		name_phase(out, grouping, total);
}

/*
 * Appends the call site that did the wake-up. If the waker is an interrupt,
 * user frames are ignored: they belong to the interrupted code.
 */
static void name_call_site(struct kc_buffer *out,
			   const struct kc_grouping *grouping, u32 total)
{
	const struct kc_profile *profile = grouping->profile;
	u32 stack = kc_stack_of(grouping, total, KC_WAKER_STACK);

	kc_sprint_call_site(out, profile,
			    by_interrupt(grouping, total) ?
				    kc_kernel_call_site_of(profile, stack) :
				    kc_call_site_of(profile, stack));
}

static void add_name(struct kc_printer *printer, const char *key,
		     const struct kc_grouping *grouping, u32 total,
		     kc_group_key_fn *key_fn)
{
	KC_BUFFER(name);

	key_fn(&name, grouping, total);
	kc_cell_text(printer, key, kc_buffer_text(&name), -NAME_WIDTH);
}

/*
 * Adds the number of wake-ups and the mean run-queue delay of a @pair of waiter
 * and waker. Waits and delays are sampled separately, so the total delay is
 * divided by the number of delays, and not of waits. One delay may have both a
 * runnable and a throttled part, so the number of delays is the larger of those
 * two counts.
 */
static void add_counts(struct kc_printer *printer,
		       const struct kc_grouping *grouping,
		       const struct kc_group *pair)
{
	struct kc_groups phases __autogroups =
		kc_split(grouping, pair, name_phase);
	const struct kc_group *blocked = kc_group_named(&phases, BLOCKED);
	u64 delayed = pair->cost.weight - (blocked ? blocked->cost.weight : 0);
	double waits = 0, delays = 0;

	if (kc_count_waits(grouping, pair).timed) {
		kc_vec_for_each(phase, &phases.rows) {
			double count = kc_count_waits(grouping, phase).waits;

			if (phase == blocked)
				waits = count;
			else
				delays = max(delays, count);
		}
	}
	kc_cell_count(printer, "wakeups",
		      kc_round_count(blocked ? waits : delays));
	kc_cell_time(printer, "delay",
		     delays > 0 ? kc_round_count(delayed / delays) : 0);
}

static void add_pair(struct kc_printer *printer,
		     const struct kc_grouping *grouping,
		     const struct kc_group *pair)
{
	struct kc_groups sites __autogroups =
		kc_split(grouping, pair, name_call_site);
	const struct kc_group *site = kc_most_expensive(&sites);

	kc_cell_part(printer, "total", pair->cost);
	kc_cell_weight(printer, pair->cost);
	add_counts(printer, grouping, pair);
	add_name(printer, "waiter", grouping, pair->heaviest,
		 kc_name_pool_or_thread);
	add_name(printer, "waker", grouping, pair->heaviest, name_waker);
	kc_cell_text(printer, "site", site ? site->name : NULL, 0);
	if (printer->style.json)
		kc_json_bool(&printer->line, "interrupt",
			     by_interrupt(grouping, pair->heaviest));
}

static u32 link_for(struct chains *chains, const struct kc_grouping *grouping,
		    u32 total, kc_group_key_fn *key_fn)
{
	KC_BUFFER(name);

	key_fn(&name, grouping, total);
	return kc_strings_intern(&chains->names, kc_buffer_text(&name),
				 name.size);
}

/*
 * Links each waiter to its main waker. Wake-ups within a pool are skipped,
 * since they do not show what the pool waits for.
 */
static void find_links(struct chains *chains,
		       const struct kc_grouping *grouping,
		       const struct kc_groups *pairs)
{
	chains->links =
		kc_calloc(2 * pairs->rows.count + 1, sizeof(struct link));
	kc_vec_for_each(pair, &pairs->rows) {
		u32 waiter = link_for(chains, grouping, pair->heaviest,
				      kc_name_pool_or_thread);
		u32 waker =
			link_for(chains, grouping, pair->heaviest, name_waker);

		if (waiter == waker || chains->links[waiter].waker)
			continue;
		chains->links[waiter].waker = waker;
		chains->links[waiter].cost = pair->cost;
		chains->links[waker].is_waker = true;
		chains->links[waker].is_interrupt =
			by_interrupt(grouping, pair->heaviest);
		*kc_vec_add(&chains->waiters) = waiter;
	}
}

struct chain {
	u32 path[MAX_CHAIN];
	size_t length;
	const char *end;
};

static struct chain follow(struct chains *chains, u32 id)
{
	struct chain chain = {};

	for (; !chain.end; id = chains->links[id].waker) {
		struct link *link = &chains->links[id];

		for (size_t i = 0; i < chain.length; i++)
			if (chain.path[i] == id)
				chain.end = "cycle";
		chain.path[chain.length++] = id;
		if (!link->waker)
			chain.end = link->is_interrupt ? "interrupt" : "thread";
		if (!chain.end && chain.length == MAX_CHAIN)
			chain.end = "limit";
		else
			link->is_shown = true;
	}
	return chain;
}

static void add_chain(struct kc_printer *printer, struct chains *chains,
		      u32 first)
{
	struct chain chain = follow(chains, first);
	KC_BUFFER(text);

	if (!kc_printer_row(printer))
		return;
	kc_cell_part(printer, "total", chains->links[first].cost);
	kc_cell_weight(printer, chains->links[first].cost);
	kc_cell_text(printer, "end", chain.end, -9);
	if (printer->style.json) {
		kc_json_open(&printer->line, "chain", '[');
		for (size_t i = 0; i < chain.length; i++)
			kc_json_text(&printer->line, NULL,
				     kc_strings_get(&chains->names,
						    chain.path[i]));
		kc_json_close(&printer->line, ']');
		return;
	}
	for (size_t i = 0; i < chain.length; i++)
		kc_buffer_printf(&text, "%s%s", i ? " -> " : "",
				 kc_strings_get(&chains->names, chain.path[i]));
	kc_cell_text(printer, "chain", kc_buffer_text(&text), 0);
}

/*
 * A chain starts at a waiter that is nobody's main waker. Any waiters that
 * those chains do not reach are in cycles or beyond MAX_CHAIN, and are listed
 * afterwards.
 */
static void add_chains(struct kc_printer *printer, const char *table,
		       const struct kc_grouping *grouping,
		       kc_group_key_fn *pair_key)
{
	struct kc_groups pairs __autogroups =
		kc_split(grouping, &grouping->all, pair_key);
	struct chains chains = {};

	find_links(&chains, grouping, &pairs);
	kc_printer_table(printer, table,
			 "Chains, in which each waits longest for the next:");
	kc_vec_for_each(id, &chains.waiters)
		if (!chains.links[*id].is_waker)
			add_chain(printer, &chains, *id);
	kc_vec_for_each(id, &chains.waiters)
		if (!chains.links[*id].is_shown)
			add_chain(printer, &chains, *id);
	kc_strings_free(&chains.names);
	kc_vec_free(&chains.waiters);
	free(chains.links);
}

static void print_unwoken(struct kc_printer *printer,
			  const struct kc_grouping *grouping)
{
	struct kc_groups phases __autogroups =
		kc_split(grouping, &grouping->all, name_unwoken);
	const struct kc_group *blocked = kc_group_named(&phases, BLOCKED);
	u64 weight = blocked ? blocked->cost.weight : 0;
	KC_BUFFER(text);

	kc_sprint_weight(&text, printer->unit, weight);
	if (printer->style.json)
		kc_json_number(printer->out, "unwoken", weight);
	else if (weight)
		kc_printer_line(
			printer,
			"%s of waits have no waker, such as those that outlasted the run",
			kc_buffer_text(&text));
}

static void add_pairs(struct kc_printer *printer, const char *table,
		      const struct kc_grouping *grouping)
{
	struct kc_groups pairs __autogroups =
		kc_split(grouping, &grouping->all, name_pair);

	kc_printer_table(
		printer, table,
		"Waits by who ended them, with the mean delay from there to a CPU:");
	kc_vec_for_each(pair, &pairs.rows)
		if (kc_printer_row(printer))
			add_pair(printer, grouping, pair);
}

/*
 * Makes @busy a shallow copy of the profile, without the idle waits of @all.
 * Its totals keep their ids. The caller frees @busy->totals.items and
 * @busy->timeline, and nothing else. Returns false if idle waits cannot be told
 * from the others, in which case @busy has them all.
 */
static bool set_idle_aside(struct kc_profile *busy,
			   const struct kc_grouping *all,
			   const struct kc_idle_hints *hints)
{
	const struct kc_profile *profile = all->profile;
	bool *is_idle __autofree = kc_idle_samples(profile, hints);

	*busy = *profile;
	memset(&busy->timeline, 0, sizeof(busy->timeline));
	busy->totals.items =
		kc_memdup(profile->totals.items,
			  profile->totals.count * sizeof(struct kc_total));
	for (size_t i = 0; i < profile->timeline.count; i++) {
		struct kc_timeline_sample sample = profile->timeline.items[i];
		struct kc_cost *cost = &busy->totals.items[sample.total].cost;

		if (is_idle && is_idle[i] &&
		    !strcmp(phase_of(all, sample.total), BLOCKED)) {
			cost->samples -= !!cost->samples;
			cost->weight -= min(cost->weight, sample.weight);
		} else {
			*kc_vec_add(&busy->timeline) = sample;
		}
	}
	return is_idle;
}

static void print_idle(struct kc_printer *printer, u64 weight, bool is_known)
{
	KC_BUFFER(text);

	kc_sprint_weight(&text, printer->unit, weight);
	if (printer->style.json)
		kc_json_count(printer->out, "idle", weight, !is_known);
	else if (!is_known)
		kc_printer_line(
			printer,
			"Idle waits are included: only the times of samples tell them from the others");
	else if (weight)
		kc_printer_line(
			printer,
			"%s of idle waits are set aside; --view why lists them",
			kc_buffer_text(&text));
}

/*
 * Text output has tables only for @busy, the waits that are not idle. JSON has
 * the same tables for @all too.
 *
 * @busy still has the run-queue delays that followed idle waits. Its chains
 * therefore count only blocked time: during a run-queue delay, a thread waits
 * for a CPU, and no longer for its waker.
 */
static void print_tables(struct kc_printer *printer,
			 const struct kc_grouping *all,
			 const struct kc_grouping *busy)
{
	print_unwoken(printer, printer->style.json ? all : busy);
	if (printer->style.json) {
		add_pairs(printer, "wakeups", all);
		add_chains(printer, "chains", all, name_pair);
	}
	add_pairs(printer, "busy_wakeups", busy);
	add_chains(printer, "busy_chains", busy, name_blocked_pair);
}

int kc_view_wakeups(struct kc_printer *printer, const struct kc_query *query,
		    struct kc_error *error)
{
	struct wakeups all = { .grouping = kc_grouping_of(query) }, busy;
	u32 *waker_stacks __autofree = find_waker_stacks(&all.grouping);
	struct kc_query busy_query = *query;
	struct kc_profile busy_profile;
	bool knows_idle =
		set_idle_aside(&busy_profile, &all.grouping, query->hints);

	busy_query.profile = &busy_profile;
	busy.grouping = kc_grouping_of(&busy_query);
	all.waker_stacks = waker_stacks;
	busy.waker_stacks = waker_stacks;
	kc_grouping_warn(&all.grouping, printer);
	print_idle(printer,
		   all.grouping.all.cost.weight - busy.grouping.all.cost.weight,
		   knows_idle);
	print_tables(printer, &all.grouping, &busy.grouping);

	kc_grouping_free(&all.grouping);
	kc_grouping_free(&busy.grouping);
	free(busy_profile.totals.items);
	kc_vec_free(&busy_profile.timeline);
	return 0;
}
