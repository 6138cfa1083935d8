// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds a thread's visits to its idle point, where it waits for its next
 * request, and learns from them what else shows that a request has ended. A
 * call path is a hash of a stack's user frames (why/wait_class.h).
 */
#include "report/slow/visits.h"

#include <ctype.h>

#include "profile/attributes.h"
#include "report/why/chain.h"

/*
 * A thread is taken to call read() or write() for each request if it did so in
 * this percentage of the requests that were seen whole, and there were at least
 * LEAST_REQUESTS of those.
 */
#define USUAL_PERCENT 90
#define LEAST_REQUESTS 3

static bool is_woken_by_request(const struct kc_span *span)
{
	return span->woken_by == KC_WOKEN_BY_THREAD ||
	       span->woken_by == KC_WOKEN_BY_NETWORK;
}

/* Also adds the call path of each idle wait to the set @idle_paths. */
static void add_waits(struct kc_visits *visits, struct kc_histories *histories,
		      struct kc_map *idle_paths)
{
	kc_vec_for_each(wait, &visits->history->waits) {
		bool is_idle =
			!kc_wait_is_stall(histories, visits->history, wait);

		*kc_vec_add(&visits->steps) =
			(struct kc_thread_step){ wait->from, wait->to, wait,
						 is_idle ? KC_STEP_IDLE :
							   KC_STEP_WORK };
		if (is_idle && wait->class.role != KC_WAIT_IGNORED)
			kc_set_add(idle_paths, wait->class.call_path);
	}
}

static void add_active(struct kc_visits *visits, struct kc_histories *histories,
		       const struct kc_map *idle_paths)
{
	kc_vec_for_each(span, &visits->history->active) {
		struct kc_wait_class class = kc_wait_class_of(
			&histories->classes, span->stack, 0, 0);
		struct kc_thread_step step = { span->from, span->to, span,
					       KC_STEP_WORK };

		if (span->state == KC_SPAN_RUNNING)
			step.from = span->to;
		if (kc_map_get(idle_paths, class.call_path))
			step.kind = is_woken_by_request(span) ?
					    KC_STEP_ARRIVAL :
					    KC_STEP_IDLE;
		*kc_vec_add(&visits->steps) = step;
	}
}

static int earlier_first(const void *a, const void *b)
{
	const struct kc_thread_step *left = a, *right = b;

	return kc_compare(left->from, right->from) ?:
		       kc_compare(left->to, right->to);
}

/*
 * A wait that was joined from several sleeps can have other steps inside it.
 * Those are made to end with it, and are idle if it is.
 */
static void put_in_order(struct kc_thread_steps *steps)
{
	kc_vec_sort(steps, earlier_first);
	for (size_t i = 1; i < steps->count; i++) {
		struct kc_thread_step *step = &steps->items[i];

		if (step->to < step[-1].to) {
			step->to = step[-1].to;
			step->kind = step[-1].kind;
		}
	}
}

static bool is_idle_wait(const struct kc_thread_step *step)
{
	return step->kind == KC_STEP_IDLE && kc_span_is_wait(step->span);
}

/* Prefers a wait that a request ended, and then the longer one. */
static bool is_better_example(const struct kc_span *wait,
			      const struct kc_span *other)
{
	return !other ||
	       (is_woken_by_request(wait) - is_woken_by_request(other) ?:
			kc_compare(wait->weight, other->weight)) > 0;
}

/* Counts the requests, and returns a typical idle wait, or NULL. */
static const struct kc_span *count_requests(struct kc_visits *visits)
{
	size_t waits = 0, of_runtime = 0, by_timer = 0, by_request = 0;
	const struct kc_span *example = NULL;

	kc_vec_for_each(step, &visits->steps) {
		const struct kc_span *span = step->span;

		if (!is_idle_wait(step))
			continue;
		if (is_better_example(span, example))
			example = span;
		waits++;
		of_runtime += span->class.is_runtime_thread;
		by_timer += span->woken_by == KC_WOKEN_BY_TIMER;
		if (!is_woken_by_request(span))
			continue;
		by_request++;
		visits->requests +=
			(double)span->weight / (span->to - span->from);
	}
	visits->is_runtime_thread = 2 * of_runtime > waits;
	visits->is_periodic = by_timer > by_request;
	return example;
}

/*
 * Learns whether each request comes with a read() or a write(). It goes by the
 * requests that were seen whole: those between two sampled idle waits, with no
 * unsampled sleep in between that could have been a third.
 */
static enum kc_request_sign sign_in_calls(const struct kc_thread_steps *steps)
{
	size_t whole = 0, reading = 0, writing = 0;
	bool is_whole = false, reads = false, writes = false;

	kc_vec_for_each(step, steps) {
		const struct kc_gap *gap = &step->span->gap;

		is_whole &= !gap->has_slept;
		reads |= gap->reads;
		writes |= gap->writes;
		if (!is_idle_wait(step))
			continue;
		whole += is_whole;
		reading += is_whole && reads;
		writing += is_whole && writes;
		is_whole = is_woken_by_request(step->span);
		reads = false;
		writes = false;
	}
	if (whole < LEAST_REQUESTS)
		return KC_SIGN_NONE;
	reads = 100 * reading >= USUAL_PERCENT * whole;
	writes = 100 * writing >= USUAL_PERCENT * whole;
	if (reads)
		return writes ? KC_SIGN_READ_AND_WRITE : KC_SIGN_READ;
	return writes ? KC_SIGN_WRITE : KC_SIGN_NONE;
}

/* Go's threads run one goroutine after another, without a system call. */
static bool runs_goroutines(const struct kc_profile *profile, u32 stack)
{
	for (; stack; stack = profile->stacks.items[stack].parent)
		if (kc_leaf_frame(profile, stack)->language == KC_LANGUAGE_GO)
			return true;
	return false;
}

static enum kc_request_sign sign_of(const struct kc_visits *visits,
				    const struct kc_profile *profile,
				    const struct kc_span *idle)
{
	enum kc_request_sign sign;

	if (runs_goroutines(profile, idle->stack))
		return KC_SIGN_NONE;
	/*
	 * The calls of a thread that serves a queue prove nothing. It may write
	 * to wake another thread, and stop doing so under load.
	 */
	if (!idle->class.is_poll &&
	    !*kc_attribute_text(profile, idle->attributes, KC_OBJECT_KIND))
		return KC_SIGN_QUEUE;
	sign = sign_in_calls(&visits->steps);
	/* An event loop may read many requests before it answers any. */
	if (idle->class.is_poll && sign == KC_SIGN_READ_AND_WRITE)
		return KC_SIGN_READ;
	return sign ?: KC_SIGN_SOCKET;
}

/*
 * Stands for the pool of @thread, and for the call path of its @idle wait. Only
 * the last number in the thread's name is ignored, since Java's executors are
 * told apart by an earlier one, as in "pool-2-thread-7".
 */
static u64 queue_of(const struct kc_profile *profile, u32 thread,
		    const struct kc_span *idle)
{
	const struct kc_profile_thread *row = kc_thread_row(profile, thread);
	const char *name = kc_string(profile, row->name);
	size_t length = strlen(name);

	while (length && isdigit((u8)name[length - 1]))
		length--;
	return kc_hash_mix(kc_hash_mix(kc_hash_bytes(name, length), row->pid),
			   idle->class.call_path);
}

void kc_visits_find(struct kc_visits *visits, struct kc_histories *histories,
		    struct kc_history *history)
{
	struct kc_map idle_paths = {};
	const struct kc_span *idle;

	visits->history = history;
	add_waits(visits, histories, &idle_paths);
	add_active(visits, histories, &idle_paths);
	kc_map_free(&idle_paths, NULL);
	put_in_order(&visits->steps);

	idle = count_requests(visits);
	if (!idle)
		return;
	visits->queue =
		queue_of(histories->classes.profile, history->thread, idle);
	visits->sign = sign_of(visits, histories->classes.profile, idle);
}
