// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps each thread's history: the spans of time in which it was blocked, on a
 * CPU, or ready to run. What a program sees as one wait may be several sleeps
 * in the kernel, as in one system call or a retry loop. Such sleeps are joined
 * into one span.
 */
#include "report/why/history.h"

#include "profile/attributes.h"

#define MAX_CALL_PATHS 32

const char *const kc_span_states[KC_SPAN_STATES] = {
	KC_STATE_ON_CPU,   KC_STATE_RUNNABLE,	     KC_STATE_THROTTLED,
	KC_STATE_SLEEPING, KC_STATE_UNINTERRUPTIBLE,
};

enum kc_wake_source kc_interrupt_source(const struct kc_profile *profile,
					u32 stack, const char *context)
{
	KC_BUFFER(buffer);
	const char *name;

	kc_sprint_interrupt(&buffer, profile, stack, context);
	name = kc_buffer_text(&buffer);
	/*
	 * If the stack does not show what caused the interrupt, @name is
	 * "hardirq" or "softirq". By far the likeliest causes of those are a
	 * timer and the network, respectively.
	 */
	if (!strcmp(name, "timer") || !strcmp(name, "hardirq"))
		return KC_WOKEN_BY_TIMER;
	if (!strcmp(name, "network") || !strcmp(name, "softirq"))
		return KC_WOKEN_BY_NETWORK;
	return KC_WOKEN_BY_DEVICE;
}

/* Whether the sleep @next is a further part of the wait @last. */
static bool continues(const struct kc_histories *histories,
		      const struct kc_span *last, const struct kc_span *next)
{
	const struct kc_wait_class *class = &next->class;

	if (next->from < last->to || next->same_call)
		return true;
	/*
	 * A background session ("kcollect start") records a wait in parts if it
	 * writes out its profile while the wait goes on. The parts are
	 * adjacent, and only the last has a waker.
	 */
	if (last->woken_by == KC_NOT_WOKEN)
		return next->from == last->to && class->call_path &&
		       class->call_path == last->class.call_path;
	if (next->from - last->to > kc_retry_gap(histories->period) ||
	    class->cause != last->class.cause)
		return false;
	if (class->cause == KC_CAUSE_PAGE_FAULT)
		return !histories->keeps_faults;
	return !histories->keeps_tries && last->woken_by == KC_WOKEN_BY_TIMER &&
	       class->cause != KC_CAUSE_DISK &&
	       class->call_path == last->class.call_path;
}

static void join(struct kc_span *last, const struct kc_span *next)
{
	struct kc_span both =
		next->longest_sleep >= last->longest_sleep ? *next : *last;

	both.from = min(last->from, next->from);
	both.to = max(last->to, next->to);
	both.weight = kc_add_capped(last->weight, next->weight);
	both.gap = last->gap;
	both.woken_by = next->woken_by;
	both.waited_for = next->waited_for ?: last->waited_for;
	both.sleeps = last->sleeps + next->sleeps;
	both.resumed_at = next->resumed_at;
	both.reported_start = last->reported_start;
	both.reported_end = last->reported_end || next->reported_end;
	*last = both;
}

static void append(struct kc_history *history, struct kc_spans *spans,
		   struct kc_span span, size_t limit)
{
	if (limit && spans->count == limit) {
		spans->count /= 2;
		history->complete_since =
			max(history->complete_since,
			    spans->items[spans->count - 1].to);
		memcpy(spans->items, spans->items + spans->count,
		       spans->count * sizeof(span));
	}
	if (spans->count)
		span.to = max(span.to, spans->items[spans->count - 1].to);
	*kc_vec_add(spans) = span;
}

bool kc_history_has_path(const struct kc_history *history, u64 call_path)
{
	kc_vec_for_each(known, &history->call_paths)
		if (*known == call_path)
			return true;
	return false;
}

static void remember_path(struct kc_history *history, u64 call_path)
{
	if (kc_history_has_path(history, call_path))
		return;
	if (history->call_paths.count < MAX_CALL_PATHS)
		*kc_vec_add(&history->call_paths) = call_path;
	else
		history->call_paths.items[call_path % MAX_CALL_PATHS] =
			call_path;
}

static void add_wait(struct kc_histories *histories, struct kc_history *history,
		     struct kc_span span)
{
	struct kc_spans *waits = &history->waits;
	unsigned int flags = span.is_lock ? KC_BLOCKED_ON_LOCK : 0;

	if (span.state == KC_SPAN_UNINTERRUPTIBLE)
		flags |= KC_BLOCKED_UNINTERRUPTIBLY;
	span.class = kc_wait_class_of(&histories->classes, span.stack,
				      span.attributes, flags);
	span.longest_sleep = span.longest_sleep ?: span.to - span.from;
	span.sleeps = span.weight / (span.to - span.from);
	remember_path(history, span.class.call_path);
	if (span.class.role == KC_WAIT_IDLE)
		kc_set_add(&histories->pools_with_idle_point,
			   kc_pool_key(history, &span));
	if (waits->count &&
	    continues(histories, &waits->items[waits->count - 1], &span))
		join(&waits->items[waits->count - 1], &span);
	else
		append(history, waits, span, histories->limit);
}

u64 kc_hash_pool_name(const struct kc_profile *profile, u32 thread)
{
	KC_BUFFER(pool);

	kc_sprint_pool_or_thread(&pool, profile, thread, false);
	return kc_hash_bytes(kc_buffer_text(&pool), pool.size);
}

/*
 * Returns the history of @thread, creating it if necessary. Also updates the
 * history's pool (the threads whose names differ only in their numbers), since
 * an exec or a new name moves a thread to another pool.
 */
static struct kc_history *history_for(struct kc_histories *histories,
				      u32 thread)
{
	const struct kc_profile *profile = histories->classes.profile;
	const struct kc_profile_thread *row = &profile->threads.items[thread];
	struct kc_history *history = kc_map_get_or_add(
		&histories->threads, row->tid, sizeof(*history));

	if (history->thread != thread) {
		history->thread = thread;
		history->tid = row->tid;
		history->pool = kc_hash_mix(kc_hash_pool_name(profile, thread),
					    row->pid);
	}
	return history;
}

void kc_history_add(struct kc_histories *histories, struct kc_span span)
{
	struct kc_history *history;
	struct kc_spans *active;

	if (span.from >= span.to)
		return;
	history = history_for(histories, span.thread);
	active = &history->active;
	if (kc_span_is_wait(&span)) {
		add_wait(histories, history, span);
		return;
	}
	/*
	 * If a timer woke the thread, classify this runnable span like the
	 * sleep that the timer ended (wait_class.h). If the thread was idle in
	 * that sleep, it still has no work, so its wait for a CPU delays
	 * nothing.
	 */
	if (span.state == KC_SPAN_RUNNABLE &&
	    span.woken_by == KC_WOKEN_BY_TIMER)
		span.class =
			kc_wait_class_of(&histories->classes, span.stack, 0, 0);
	/*
	 * A span has no weight until it has ended. If the last span is such an
	 * unfinished one, @span replaces it.
	 */
	if (active->count && !active->items[active->count - 1].weight)
		active->count--;
	append(history, active, span, histories->limit);
}

static void add_overlaps(const struct kc_spans *spans, u64 from, u64 to,
			 struct kc_overlaps *found)
{
	size_t at = kc_vec_count_up_to(spans, from);

	for (at -= at && at == spans->count; at < spans->count; at++) {
		const struct kc_span *span = &spans->items[at];
		bool goes_on = at + 1 == spans->count &&
			       (kc_span_is_wait(span) ?
					span->woken_by == KC_NOT_WOKEN :
					!span->weight);
		struct kc_overlap part = { .span = span,
					   .from = max(from, span->from),
					   .to = goes_on ? to :
							   min(to, span->to) };

		if (part.from >= part.to)
			break;
		part.weight = part.to - part.from;
		if (span->weight > span->to - span->from)
			part.weight *=
				(double)span->weight / (span->to - span->from);
		*kc_vec_add(found) = part;
	}
}

void kc_history_between(const struct kc_history *history, u64 from, u64 to,
			struct kc_overlaps *found)
{
	/*
	 * append() has dropped some of the spans from before @complete_since,
	 * and the remaining spans of that time would give a false picture.
	 */
	from = max(from, history->complete_since);
	add_overlaps(&history->waits, from, to, found);
	add_overlaps(&history->active, from, to, found);
}

static void translate(struct kc_spans *spans, struct kc_merge *carry)
{
	kc_vec_for_each(span, spans) {
		span->thread = kc_merge_thread(carry, span->thread);
		span->stack = kc_merge_stack(carry, span->stack);
		span->attributes = kc_merge_attributes(carry, span->attributes);
	}
}

void kc_histories_translate(struct kc_histories *histories,
			    struct kc_merge *carry)
{
	struct kc_history *history;

	kc_map_for_each(history, &histories->threads) {
		history->thread = kc_merge_thread(carry, history->thread);
		translate(&history->waits, carry);
		translate(&history->active, carry);
	}
	/*
	 * Empty these two sets, since they would grow with each new process.
	 * Their contents are soon learnt again.
	 */
	kc_map_free(&histories->pools_with_idle_point, NULL);
	kc_map_free(&histories->nested_call_paths, NULL);
}

static void free_history(void *value)
{
	struct kc_history *history = value;

	if (!history)
		return;
	kc_vec_free(&history->waits);
	kc_vec_free(&history->active);
	kc_vec_free(&history->call_paths);
	free(history);
}

void kc_histories_remove(struct kc_histories *histories, u32 tid)
{
	free_history(kc_map_remove(&histories->threads, tid));
}

void kc_histories_free(struct kc_histories *histories)
{
	kc_wait_classes_free(&histories->classes);
	kc_map_free(&histories->threads, free_history);
	kc_map_free(&histories->pools_with_idle_point, NULL);
	kc_map_free(&histories->nested_call_paths, NULL);
}
