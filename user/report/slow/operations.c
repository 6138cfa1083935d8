// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cuts each thread's steps (its samples in order of time; see visits.h) into
 * operations. The gap of a step is the time since the thread's previous step.
 */
#include "report/slow/operations.h"

#include <errno.h>

#include "profile/attributes.h"
#include "profile/syscalls.h"
#include "report/slow/calls.h"

#define REMEDY "record with '--slow 100ms -o FILE.kcr', which needs the module"

/*
 * A thread is sampled about once a period, whatever it does. In a gap that is
 * longer than this many periods, samples were lost or filtered out.
 */
#define LONGEST_GAP_PERIODS 4
/* A gap is short if it is under this many periods. */
#define SHORT_GAP_PERIODS 2
/* A thread that polls for work is taken to sleep for at most this long. */
#define LONGEST_POLL_NS (20 * NSEC_PER_MSEC)

/* A time in which a thread waited at a queue. */
struct interval {
	u64 from; /* must come first: intervals are sorted by it */
	/* The latest end of this interval and of all that began earlier. */
	u64 to;
};

KC_NAMED_VEC(intervals, struct interval);

struct cutter {
	struct kc_operations *operations;
	const struct kc_profile *profile;
	u64 period;
	struct kc_map queues; /* struct intervals, by kc_visits.queue */
	const struct kc_visits *thread;
	bool is_serving; /* see serves_without_sleep() */
};

static void list_idle_waits(struct cutter *cutter)
{
	struct intervals *queue;

	kc_vec_for_each(thread, &cutter->operations->threads) {
		queue = kc_map_get_or_add(&cutter->queues, thread->queue,
					  sizeof(*queue));
		kc_vec_for_each(step, &thread->steps)
			if (step->kind == KC_STEP_IDLE)
				*kc_vec_add(queue) =
					(struct interval){ step->from,
							   step->to };
	}
	kc_map_for_each(queue, &cutter->queues) {
		kc_vec_sort(queue, kc_compare_keys);
		for (size_t i = 1; i < queue->count; i++)
			queue->items[i].to =
				max(queue->items[i].to, queue->items[i - 1].to);
	}
}

static void free_intervals(void *intervals)
{
	kc_vec_free((struct intervals *)intervals);
	free(intervals);
}

/* Whether another thread waited at the queue all through the gap of @step. */
static bool queue_was_empty(const struct cutter *cutter,
			    const struct kc_thread_step *step)
{
	const struct intervals *queue =
		kc_map_get(&cutter->queues, cutter->thread->queue);
	size_t begun = kc_vec_count_up_to(queue, step[-1].to);

	return begun && queue->items[begun - 1].to >= step->from;
}

/* Whether there is an unsampled sleep in the gap that no JVM pause explains. */
static bool has_slept(const struct cutter *cutter,
		      const struct kc_thread_step *step)
{
	const struct kc_timed_pauses *pauses = kc_map_get(
		&cutter->operations->timeline.pauses,
		cutter->profile->threads.items[step->span->thread].pid);
	size_t ended = pauses ? kc_vec_count_up_to(pauses, step[-1].to) : 0;

	return step->span->gap.has_slept &&
	       !(pauses && ended < pauses->count &&
		 pauses->items[ended].from < step->from);
}

/*
 * The kernel counts a read() or write() as it returns. So if the previous step
 * was in such a call, one call in the gap of @step is not a new one.
 */
static bool was_in_call(const struct cutter *cutter,
			const struct kc_thread_step *step, const char *name)
{
	return strstr(kc_attribute_text(cutter->profile,
					step[-1].span->attributes, KC_SYSCALL),
		      name);
}

/* The read of a request that has just arrived does not count either. */
static bool has_read(const struct cutter *cutter,
		     const struct kc_thread_step *step)
{
	return step->span->gap.reads > (step[-1].kind == KC_STEP_ARRIVAL ||
					was_in_call(cutter, step, "read"));
}

/* Whether @step shows the thread receiving or sending, without being blocked.
 */
static bool uses_socket(const struct kc_profile *profile,
			const struct kc_thread_step *step)
{
	if (kc_span_is_wait(step->span) || step->kind == KC_STEP_ARRIVAL)
		return false;
	for (u32 stack = step->span->stack; stack;
	     stack = profile->stacks.items[stack].parent) {
		const struct kc_frame *frame = kc_leaf_frame(profile, stack);
		const char *name = kc_function_name(profile, frame);

		if (!kc_kind_is_kernel(frame->kind))
			break;
		if (strstr(name, "sys_recv") || strstr(name, "sys_send"))
			return true;
	}
	return false;
}

static bool lacks_samples(const struct cutter *cutter,
			  const struct kc_thread_step *step)
{
	u64 explained = LONGEST_GAP_PERIODS * cutter->period;

	if (step->span->state == KC_SPAN_RUNNING)
		explained = kc_add_capped(explained, step->span->weight);
	return step->from > kc_add_capped(step[-1].to, explained);
}

/*
 * Whether a request may have ended in the gap of @step. @first is the first
 * step of the operation so far.
 */
static bool may_be_new_request(const struct cutter *cutter,
			       const struct kc_thread_step *first,
			       const struct kc_thread_step *step)
{
	/* A sample can fall between the write of a reply and the next read. */
	bool has_written = step->span->gap.writes ||
			   (step - 1 > first && step[-1].span->gap.writes);

	/* A wait and the run-queue delay after it have no gap. */
	if (step->from <= step[-1].to)
		return false;
	switch (cutter->thread->sign) {
	case KC_SIGN_READ:
		return has_read(cutter, step);
	case KC_SIGN_WRITE:
		return step->span->gap.writes >
		       was_in_call(cutter, step, "write");
	case KC_SIGN_READ_AND_WRITE:
		return has_read(cutter, step) &&
		       (has_written || step->span->gap.has_slept);
	case KC_SIGN_SOCKET:
		return has_slept(cutter, step) || cutter->is_serving;
	case KC_SIGN_QUEUE:
		return has_slept(cutter, step) ||
		       !queue_was_empty(cutter, step);
	default:
		return true;
	}
}

/*
 * How much of the gap of @step belongs to the operation at one of its ends.
 * @inside is that operation's step, and @outside the step at the other end. If
 * the thread went straight to or from an idle wait, the whole gap does. Else
 * the request's edge is somewhere in the gap, and on average a sample on a CPU
 * is half a period from it.
 */
static u64 margin(const struct cutter *cutter,
		  const struct kc_thread_step *step,
		  const struct kc_thread_step *inside,
		  const struct kc_thread_step *outside)
{
	u64 gap = step->from - min(step->from, step[-1].to);

	if (outside->kind == KC_STEP_IDLE && kc_span_is_wait(outside->span) &&
	    !step->span->gap.has_slept &&
	    gap < SHORT_GAP_PERIODS * cutter->period)
		return gap;
	return inside->span->state == KC_SPAN_RUNNING ?
		       min(gap, cutter->period / 2) :
		       0;
}

static struct kc_operation measure(const struct cutter *cutter,
				   struct kc_thread_step *first,
				   struct kc_thread_step *last)
{
	const struct kc_thread_steps *steps = &cutter->thread->steps;
	struct kc_operation operation = { .from = first->from,
					  .to = last->to,
					  .thread_id = last->span->thread,
					  .thread = cutter->thread,
					  .first = first,
					  .end = last + 1 };
	bool is_first = first == steps->items;
	bool is_last = last + 1 == steps->items + steps->count;

	if (!is_first)
		operation.from -= margin(cutter, first, first, first - 1);
	if (!is_last)
		operation.to += margin(cutter, last + 1, last, last + 1);
	operation.is_truncated = is_first || lacks_samples(cutter, first) ||
				 is_last || lacks_samples(cutter, last + 1);
	operation.assumes_shared_queue =
		cutter->thread->sign == KC_SIGN_QUEUE && first != last;
	return operation;
}

/* Notes the steps from @first up to @end, none of which is idle or slow. */
static void add_busy_period(struct cutter *cutter, struct kc_thread_step *first,
			    struct kc_thread_step *end)
{
	struct kc_operation period;

	if (first == end)
		return;
	period = measure(cutter, first, end - 1);
	period.assumes_shared_queue = false;
	if (kc_operation_length(&period) >= cutter->operations->threshold)
		*kc_vec_add(&cutter->operations->busy) = period;
}

/* Whether the thread was idle, or unobserved, just before @step. */
static bool begins_afresh(const struct cutter *cutter,
			  const struct kc_thread_step *step)
{
	return step->kind != KC_STEP_WORK || lacks_samples(cutter, step);
}

/*
 * Looks at the steps from @first up to the thread's next sleep or @end, and
 * returns where they end. Sets @cutter->is_serving if any but the first and the
 * last is in recv() or send(). The thread is then serving requests back to
 * back, and most of those calls are too short to be sampled.
 */
static struct kc_thread_step *serves_without_sleep(struct cutter *cutter,
						   struct kc_thread_step *first,
						   struct kc_thread_step *end)
{
	struct kc_thread_step *next = first + 1;

	cutter->is_serving = false;
	for (; next < end && !has_slept(cutter, next); next++)
		cutter->is_serving |= next - 1 > first &&
				      uses_socket(cutter->profile, next - 1);
	return next;
}

/*
 * Whether the work at @step is a periodic job: it follows a long idle wait that
 * timed out, as most of its thread's do. Short timed waits are a way to poll
 * for requests, and a job in a busy event loop counts since it delays them.
 */
static bool is_periodic_job(const struct cutter *cutter,
			    const struct kc_thread_step *step)
{
	const struct kc_visits *thread = cutter->thread;

	if (!thread->is_periodic || cutter->operations->function ||
	    step->kind == KC_STEP_ARRIVAL || step->span->gap.has_slept)
		return false;
	while (step > thread->steps.items && (--step)->kind == KC_STEP_IDLE)
		if (kc_span_is_wait(step->span))
			return step->span->woken_by == KC_WOKEN_BY_TIMER &&
			       step->to - step->from > LONGEST_POLL_NS;
	return false;
}

/* Cuts the steps from @first up to @end, among which no idle visit was seen. */
static void cut_run(struct cutter *cutter, struct kc_thread_step *first,
		    struct kc_thread_step *end)
{
	struct kc_operations *operations = cutter->operations;
	struct kc_thread_step *after_slow = first, *next_sleep = first, *next;

	for (; first < end; first = next) {
		struct kc_operation operation;

		if (first >= next_sleep)
			next_sleep = serves_without_sleep(cutter, first, end);
		next = first + 1;
		while (next < end && !may_be_new_request(cutter, first, next))
			next++;
		if (is_periodic_job(cutter, first))
			continue;
		operation = measure(cutter, first, next - 1);
		*kc_vec_add(&operations->lengths) =
			(struct kc_length){ kc_operation_length(&operation),
					    1 };
		if (kc_operation_length(&operation) < operations->threshold)
			continue;
		*kc_vec_add(&operations->slow) = operation;
		add_busy_period(cutter, after_slow, first);
		after_slow = next;
	}
	add_busy_period(cutter, after_slow, end);
}

/*
 * Whether the thread was seen to leave the function of --op and enter it again
 * within one request. The end of a request then does not tell its calls apart.
 */
static bool repeats_calls(const struct cutter *cutter)
{
	const struct kc_thread_step *inside = NULL;

	kc_vec_for_each(step, &cutter->thread->steps) {
		if (step->kind == KC_STEP_IDLE ||
		    (inside && may_be_new_request(cutter, inside, step)))
			inside = NULL;
		if (step->kind != KC_STEP_WORK)
			continue;
		if (inside && inside != step - 1)
			return true;
		inside = step;
	}
	return false;
}

static void cut_thread(struct cutter *cutter, struct kc_visits *thread)
{
	struct kc_thread_step *end = thread->steps.items + thread->steps.count;
	struct kc_thread_step *next;

	cutter->thread = thread;
	cutter->is_serving = false;
	if (cutter->operations->function && repeats_calls(cutter))
		thread->sign = KC_SIGN_NONE;
	for (struct kc_thread_step *first = thread->steps.items; first < end;
	     first = next) {
		next = first + 1;
		if (first->kind == KC_STEP_IDLE ||
		    first->kind == KC_STEP_OUTSIDE)
			continue;
		while (next < end && !begins_afresh(cutter, next))
			next++;
		cut_run(cutter, first, next);
	}
}

int kc_slow_check_filter(const struct kc_filter *filter, struct kc_error *error)
{
	kc_vec_for_each(rule, &filter->rules)
		if (rule->kind == KC_RULE_INCLUDE ||
		    rule->kind == KC_RULE_EXCLUDE)
			return kc_fail_usage(
				error, "choose by --thread, --from and --to",
				"--include and --exclude would cut slow operations apart");
	return 0;
}

u64 kc_recorded_slow_ns(const struct kc_profile *profile)
{
	u32 wall = kc_event_named(profile, "wall");
	u64 threshold = 0;

	kc_vec_for_each(total, &profile->totals) {
		u32 set = total->key.attributes;
		u64 own = kc_attribute_value(profile, set, KC_SLOW,
					     KC_VALUE_NUMBER);

		if (total->key.event != wall || !total->key.thread ||
		    kc_is_parked(profile, set))
			continue;
		if (!own)
			return 0;
		threshold = max(threshold, own);
	}
	return threshold;
}

static int longest_first(const void *a, const void *b)
{
	return kc_compare(kc_operation_length(b), kc_operation_length(a)) ?:
		       kc_compare_keys(a, b);
}

static void cut_threads(struct kc_operations *operations)
{
	struct kc_histories *histories = &operations->timeline.histories;
	struct cutter cutter = { .operations = operations,
				 .profile = histories->classes.profile,
				 .period = histories->period };
	struct kc_history *history;

	kc_map_for_each(history, &histories->threads) {
		struct kc_visits visits = {};

		kc_visits_find(&visits, histories, history);
		if (operations->function)
			kc_calls_mark_steps(operations, &visits);
		if (visits.is_runtime_thread && !operations->function)
			kc_vec_free(&visits.steps);
		else
			*kc_vec_add(&operations->threads) = visits;
	}
	list_idle_waits(&cutter);
	if (operations->is_exact)
		kc_calls_add_timed(operations);
	else
		kc_vec_for_each(thread, &operations->threads)
			cut_thread(&cutter, thread);
	kc_map_free(&cutter.queues, free_intervals);
	kc_vec_sort(&operations->slow, longest_first);
	kc_vec_sort(&operations->busy, longest_first);
}

int kc_operations_find(struct kc_operations *operations,
		       const struct kc_profile *profile, u64 threshold,
		       const char *function, const struct kc_idle_hints *hints,
		       struct kc_error *error)
{
	u64 recorded = kc_recorded_slow_ns(profile);
	int err;

	if (!recorded || !profile->timeline.count)
		return kc_fail(
			error, -ENODATA, REMEDY,
			"--view slow needs timed samples that were all recorded with --slow, which this profile lacks");
	/* Each timed wait or page fault may belong to a request of its own. */
	operations->timeline.histories.keeps_faults = true;
	operations->timeline.histories.keeps_tries = true;
	err = kc_timeline_read(&operations->timeline, profile, hints, error);
	if (err)
		return err;
	operations->threshold = threshold ?: recorded;
	if (operations->threshold / KC_SLOW_LEAST_PERIODS <
	    operations->timeline.histories.period)
		return kc_fail(
			error, -ERANGE,
			"give --slow a longer time, or record again with this one",
			"this profile was sampled too seldom to time operations of %g ms",
			(double)operations->threshold / NSEC_PER_MSEC);
	err = kc_calls_prepare(operations, function, error);
	if (err)
		return err;
	kc_search_init(&operations->search, &operations->timeline);
	cut_threads(operations);
	return 0;
}

void kc_operation_follow(struct kc_operations *operations,
			 const struct kc_operation *operation,
			 struct kc_causes *causes)
{
	for (const struct kc_thread_step *step = operation->first;
	     step != operation->end; step++)
		kc_search_follow(&operations->search,
				 operation->thread->history, step->span,
				 causes);
}

void kc_operations_free(struct kc_operations *operations)
{
	kc_vec_for_each(thread, &operations->threads)
		kc_vec_free(&thread->steps);
	kc_vec_free(&operations->threads);
	kc_vec_free(&operations->slow);
	kc_vec_free(&operations->busy);
	kc_vec_free(&operations->lengths);
	free(operations->has_function);
	kc_search_free(&operations->search);
	kc_timeline_free(&operations->timeline);
}
