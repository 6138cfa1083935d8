// SPDX-License-Identifier: GPL-2.0-only
/* Groups slow operations by cause, and compares them with ordinary ones. */
#include "report/slow/groups.h"

#include "report/call_site.h"
#include "report/slow/breakdown.h"
#include "report/why/tally.h"

/*
 * A function stands for the operations that were sampled in it if it has at
 * least this fraction of their time.
 */
#define TYPICAL_PART 0.7

/* The time that has one cause, and has one function on its stack. */
struct sum {
	double time;
	/* All time of that cause in the operations that add to @time. */
	double of_operations;
	size_t last_operation; /* the last of those, counted from 1 */
};

/* The time of a set of operations. */
struct sums {
	double all;
	size_t operations;
	struct kc_map by_function; /* a struct sum for each key_of() */
};

/*
 * Stands for @cause, the innermost function of @stack, and its nearest callers.
 * @stack may be 0.
 */
static u64 key_of(const struct kc_profile *profile, enum kc_cause cause,
		  u32 stack)
{
	const struct kc_stack *tree = profile->stacks.items;
	u64 key = kc_hash_mix(kc_hash_u64(cause),
			      kc_leaf_frame(profile, stack)->function ?:
				      BIT(32) + tree[stack].frame);

	for (int i = 1; i < KC_SLOW_CALLERS; i++) {
		stack = tree[stack].parent;
		key = kc_hash_mix(key, kc_leaf_frame(profile, stack)->function);
	}
	return key;
}

static void add_stack(struct sums *sums, const struct kc_profile *profile,
		      const struct kc_finding *finding,
		      struct kc_weighted_id stack)
{
	struct kc_map seen = {}; /* A recursive function counts once. */

	for (u32 id = stack.id;; id = profile->stacks.items[id].parent) {
		u64 key = key_of(profile, finding->cause, id);
		struct sum *sum = kc_map_get_or_add(&sums->by_function, key,
						    sizeof(*sum));

		if (!kc_map_put(&seen, key, &seen))
			sum->time += stack.weight;
		if (sum->last_operation != sums->operations)
			sum->of_operations += finding->weight;
		sum->last_operation = sums->operations;
		if (!id)
			break;
	}
	kc_map_free(&seen, NULL);
}

static void add_finding(struct sums *sums, const struct kc_profile *profile,
			const struct kc_finding *finding)
{
	const struct kc_weighted_id *stack;

	kc_map_for_each(stack, &finding->stacks)
		add_stack(sums, profile, finding, *stack);
}

/* Adds @causes as one more operation, and frees them. */
static void add_causes(struct sums *sums, const struct kc_profile *profile,
		       struct kc_causes *causes)
{
	const struct kc_finding *finding;

	sums->all += causes->busy;
	sums->operations++;
	kc_map_for_each(finding, &causes->all)
		add_finding(sums, profile, finding);
	kc_causes_free(causes);
}

static double share_of(const struct sums *sums, u64 key)
{
	const struct sum *sum = kc_map_get(&sums->by_function, key);

	return sum ? sum->time / sums->all : 0;
}

struct comparison {
	const struct kc_profile *profile;
	struct sums slow, rest;
};

/*
 * Sums the operations in @list, and apart from them all else that is done by
 * threads with the same pool names; with --op, only inside its function.
 */
static struct comparison compare(struct kc_operations *operations,
				 const struct kc_operation_list *list)
{
	const struct kc_profile *profile = operations->search.profile;
	struct kc_map slow_steps = {}, pools = {};
	struct comparison sums = { .profile = profile };
	struct kc_causes rest = {};

	kc_vec_for_each(operation, list) {
		struct kc_causes slow = {};

		kc_operation_follow(operations, operation, &slow);
		add_causes(&sums.slow, profile, &slow);
		kc_set_add(&pools,
			   kc_hash_pool_name(profile, operation->thread_id));
		for (const struct kc_thread_step *step = operation->first;
		     step != operation->end; step++)
			kc_set_add(&slow_steps, (uintptr_t)step);
	}
	kc_vec_for_each(thread, &operations->threads) {
		struct kc_history *history = thread->history;

		if (!kc_map_get(&pools,
				kc_hash_pool_name(profile, history->thread)))
			continue;
		kc_vec_for_each(step, &thread->steps)
			if (!kc_map_get(&slow_steps, (uintptr_t)step) &&
			    (!operations->function ||
			     step->kind == KC_STEP_WORK))
				kc_search_follow(&operations->search, history,
						 step->span, &rest);
	}
	kc_map_free(&slow_steps, NULL);
	kc_map_free(&pools, NULL);
	add_causes(&sums.rest, profile, &rest);
	return sums;
}

/*
 * Cuts @stack back to the innermost named function that is typical of the slow
 * operations that run it. One operation has too few samples to tell that, so
 * equal operations would otherwise end up in different groups.
 */
static u32 typical_caller(const struct comparison *sums, u32 stack)
{
	const struct kc_profile *profile = sums->profile;

	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct sum *sum =
			kc_map_get(&sums->slow.by_function,
				   key_of(profile, KC_CAUSE_CPU, stack));

		if (sum && kc_leaf_frame(profile, stack)->function &&
		    sum->time >= TYPICAL_PART * sum->of_operations)
			break;
	}
	return stack;
}

/* The stack by which an operation is grouped, if @part is its largest. */
static u32 group_stack(const struct comparison *sums,
		       const struct kc_finding *part)
{
	const struct kc_profile *profile = sums->profile;
	u32 stack = kc_part_stack(profile, part), site;

	/* These stop a thread wherever it is. */
	if (part->cause == KC_CAUSE_GC || part->cause == KC_CAUSE_SAFEPOINT ||
	    part->cause == KC_CAUSE_RUNQUEUE ||
	    part->cause == KC_CAUSE_THROTTLED)
		return 0;
	if (part->cause == KC_CAUSE_CPU)
		stack = typical_caller(sums, stack);
	site = kc_call_site_of(profile, stack);
	while (stack && profile->stacks.items[stack].frame != site)
		stack = profile->stacks.items[stack].parent;
	for (u32 id = stack; id; id = profile->stacks.items[id].parent)
		if (kc_leaf_frame(profile, id)->function)
			return id;
	return stack;
}

static void add_operation(struct kc_map *groups, const struct comparison *sums,
			  const struct kc_finding *part, u64 length)
{
	u32 stack = group_stack(sums, part);
	u64 key = key_of(sums->profile, part->cause, stack);
	struct kc_slow_group *group =
		kc_map_get_or_add(groups, key, sizeof(*group));

	if (!group->count)
		*group = (struct kc_slow_group){
			.cause = part->cause,
			.stack = stack,
			.object = kc_finding_object(part),
			.longest = length,
			.of_slow = share_of(&sums->slow, key),
			.of_rest = share_of(&sums->rest, key),
		};
	group->count++;
	group->total += length;
}

static int most_costly_first(const void *a, const void *b)
{
	const struct kc_slow_group *left = a, *right = b;

	return kc_compare(right->total, left->total);
}

struct kc_slow_groups kc_slow_groups_of(struct kc_operations *operations,
					const struct kc_operation_list *list)
{
	struct comparison sums = compare(operations, list);
	struct kc_slow_groups sorted = {};
	const struct kc_slow_group *group;
	struct kc_map groups = {};

	kc_vec_for_each(operation, list) {
		struct kc_breakdown breakdown __cleanup(kc_breakdown_free) =
			kc_breakdown_of(operations, operation);

		add_operation(&groups, &sums, breakdown.parts.items[0],
			      kc_operation_length(operation));
	}
	kc_map_for_each(group, &groups)
		*kc_vec_add(&sorted) = *group;
	kc_vec_sort(&sorted, most_costly_first);
	kc_map_free(&groups, free);
	kc_map_free(&sums.slow.by_function, free);
	kc_map_free(&sums.rest.by_function, free);
	return sorted;
}
