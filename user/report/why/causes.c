// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sums the time of threads by its cause. Each sum is called a finding.
 *
 * A span is a stretch of one thread's time, and its weight is the time that it
 * stands for (history.h). A chain leads from a wait, waker by waker, to the
 * span that caused it (chain.h). A struct kc_overlap named @end is the part of
 * that last span that explains the wait. A call path is a hash of a stack's
 * user frames (wait_class.h). A tally sums weights by id (tally.h).
 */
#include "report/why/causes.h"

#include "profile/attributes.h"
#include "profile/syscalls.h"
#include "report/names.h"
#include "report/why/nesting.h"
#include "report/why/tally.h"

/*
 * Limits on the spans that are visited while following chains. Each wait gets
 * LEAST_STEPS, plus an equal share of ALL_STEPS.
 */
#define ALL_STEPS 20000000
#define LEAST_STEPS 64

/*
 * Waits have a finding for each cause and call path. Other time has just one
 * finding for each cause: CPU work has too many call paths, and a JVM's pause
 * or a CPU quota stops a thread wherever it is.
 */
static struct kc_finding *finding_for(struct kc_causes *causes,
				      enum kc_cause cause,
				      const struct kc_span *end)
{
	bool by_path = kc_span_is_wait(end) && cause != KC_CAUSE_GC &&
		       cause != KC_CAUSE_SAFEPOINT;
	struct kc_finding *finding = &causes->idle;

	if (cause != KC_CAUSE_IDLE)
		finding = kc_map_get_or_add(
			&causes->all,
			kc_hash_mix(cause, by_path ? end->class.call_path : 0),
			sizeof(*finding));
	finding->cause = cause;
	return finding;
}

/*
 * Whether @span is a wait for a lock and shows the lock's address. Some samples
 * of a wait for a Java lock lack the address.
 */
static bool has_lock_address(const struct kc_profile *profile,
			     const struct kc_span *span)
{
	return span->is_lock &&
	       strstr(kc_attribute_text(profile, span->attributes, KC_ON_LOCK),
		      " 0x");
}

static bool is_better_example(const struct kc_profile *profile,
			      const struct kc_span *span,
			      const struct kc_span *other)
{
	return (has_lock_address(profile, span) - has_lock_address(profile, other) ?:
			kc_compare(span->weight, other->weight)) > 0;
}

static void add_waiter(const struct kc_search *search,
		       struct kc_finding *finding, const struct kc_overlap *end)
{
	const struct kc_span *span = search->origin;
	bool is_behind = end->span != span;
	bool by_path = kc_span_is_wait(span) || finding->cause == KC_CAUSE_IDLE;
	u64 key = kc_hash_mix(search->pool_name + is_behind,
			      by_path ? span->class.call_path : 0);
	struct kc_waiters *waiters = kc_map_get(&finding->waiters, key);

	if (!waiters) {
		waiters = kc_map_get_or_add(&finding->waiters, key,
					    sizeof(*waiters));
		waiters->span = span;
		waiters->pool_name = search->pool_name;
		waiters->are_behind = is_behind;
		*kc_vec_add(&finding->chain) = waiters;
	}
	if (is_better_example(search->profile, span, waiters->span))
		waiters->span = span;
	waiters->weight += end->weight;
	if (*kc_attribute_text(search->profile, span->attributes, KC_PINNED))
		waiters->pinned += end->weight;
	kc_tally_add(&waiters->stacks, span->stack, end->weight);
	kc_set_add(&waiters->tids, search->history->tid);
}

static void tally_attribute(const struct kc_search *search,
			    struct kc_map *tally, const struct kc_overlap *end,
			    const char *key)
{
	u32 string = kc_attribute_value(search->profile, end->span->attributes,
					key, KC_VALUE_STRING);

	if (string)
		kc_tally_add(tally, string, end->weight);
}

static struct kc_finding *add_time(struct kc_search *search,
				   enum kc_cause cause,
				   const struct kc_overlap *end)
{
	struct kc_finding *finding =
		finding_for(search->causes, cause, end->span);

	finding->weight += end->weight;
	add_waiter(search, finding, end);
	if (cause == KC_CAUSE_IDLE)
		return finding;
	search->causes->busy += end->weight;
	if (end->span != search->origin)
		kc_tally_add(&finding->awaited, end->span->thread, end->weight);
	kc_tally_add(&finding->stacks, end->span->stack, end->weight);
	if (end->span->class.requests_pause)
		kc_tally_add(&finding->requesters, end->span->stack,
			     end->weight);
	return finding;
}

static enum kc_cause cause_of_pause(const struct kc_timed_pause *pause)
{
	return pause->is_gc ? KC_CAUSE_GC : KC_CAUSE_SAFEPOINT;
}

/*
 * Charges the part of @end that lies in pauses of its JVM to those pauses, and
 * subtracts that part from @end->weight.
 */
static void charge_pauses(struct kc_search *search, struct kc_overlap *end)
{
	const struct kc_timed_pauses *pauses = kc_map_get(
		&search->timeline->pauses,
		search->profile->threads.items[end->span->thread].pid);
	double per_ns = end->weight / (end->to - end->from);

	if (!pauses)
		return;
	for (size_t at = kc_vec_count_up_to(pauses, end->from);
	     at < pauses->count && pauses->items[at].from < end->to; at++) {
		const struct kc_timed_pause *pause = &pauses->items[at];
		struct kc_overlap part = { .span = end->span,
					   .from = max(pause->from, end->from),
					   .to = min(pause->to, end->to) };

		part.weight = min(per_ns * (part.to - part.from), end->weight);
		end->weight -= part.weight;
		search->charge(search, cause_of_pause(pause), &part, pause);
	}
}

static bool has_gc_frame(const struct kc_profile *profile, u32 stack)
{
	for (; stack; stack = profile->stacks.items[stack].parent)
		if (kc_is_gc_function(kc_function_name(
			    profile, kc_leaf_frame(profile, stack))))
			return true;
	return false;
}

/*
 * Whether @span is garbage collection, judging by its stack and its thread's
 * name. The list of JVM pauses does not show all such work: concurrent
 * collectors, and those of Go and V8, run outside any JVM pause.
 */
static bool is_gc_work(struct kc_search *search, const struct kc_span *span)
{
	const struct kc_profile *profile = search->profile;
	bool *is_gc = kc_map_get(&search->gc_stacks, span->stack);

	if (!is_gc) {
		is_gc = kc_map_get_or_add(&search->gc_stacks, span->stack,
					  sizeof(*is_gc));
		*is_gc = has_gc_frame(profile, span->stack);
	}
	return *is_gc ||
	       kc_is_gc_thread(kc_string(
		       profile, profile->threads.items[span->thread].name));
}

/*
 * Whether the CPUs that @span's thread waited for were mostly taken by the
 * other profiled threads. If so, the delay is blamed on their CPU work, and not
 * on competition from other programs.
 */
static bool waits_for_own_work(const struct kc_search *search,
			       const struct kc_span *span)
{
	const struct kc_weighted_id *own =
		kc_map_get(&search->on_cpu,
			   search->profile->threads.items[span->thread].tid);
	double used = own ? own->weight : 0;

	return 2 * (search->all_on_cpu - used) >
	       (double)search->timeline->cpus * search->timeline->duration -
		       used;
}

/*
 * Notes the thread at which a chain could go no further: the one that ended the
 * wait @end, or that holds its lock. The chain is a deadlock if @end is a wait
 * for a lock, that thread is in the chain already, and neither thread is ever
 * woken.
 */
static void note_last_thread(const struct kc_search *search,
			     struct kc_finding *finding,
			     const struct kc_overlap *end)
{
	const struct kc_span *wait = end->span;
	const struct kc_history *next =
		kc_history_of(search->chain.histories, wait->waited_for);
	u32 thread = kc_thread_waited_for(search->profile, wait->attributes);

	if (thread)
		kc_tally_add(&finding->last_threads, thread, end->weight);
	finding->is_deadlock |=
		next && next->is_being_followed && wait->is_lock &&
		wait->woken_by == KC_NOT_WOKEN &&
		next->waits.items[next->waits.count - 1].woken_by ==
			KC_NOT_WOKEN;
}

static void count_wait(struct kc_finding *finding, double count, u64 length)
{
	finding->count += count;
	finding->length += count * length;
	finding->longest = max(finding->longest, length);
}

/*
 * Adds @wait, at which a chain ends, to the counts of @finding. One span may
 * cover several consecutive sleeps in the kernel. These are normally retries,
 * and count as one wait. But where a thread waits for its next job
 * (KC_AT_IDLE_POINT), each sleep counts as a wait of its own.
 */
static void count_span(const struct kc_search *search,
		       struct kc_finding *finding, const struct kc_span *wait)
{
	struct kc_histories *histories = search->chain.histories;
	const struct kc_history *history = kc_history_of(
		histories, search->profile->threads.items[wait->thread].tid);
	u64 length = wait->to - wait->from;

	if (wait->sleeps > 1 &&
	    kc_nesting_of(histories, history, wait, NULL) == KC_AT_IDLE_POINT) {
		count_wait(finding, wait->sleeps, wait->weight / wait->sleeps);
		finding->longest = max(finding->longest, wait->longest_sleep);
	} else {
		count_wait(finding, max(1.0, (double)wait->weight / length),
			   length);
	}
}

/*
 * Whether @wait seems to lack a waker only because the recording ended first.
 * That is assumed if another thread ended a wait at the same call path that was
 * at least as long. The cause of @wait is then not worth a finding.
 */
static bool is_cut_short(const struct kc_search *search,
			 const struct kc_span *wait)
{
	const u64 *longest =
		kc_map_get(&search->longest, wait->class.call_path);

	return wait->woken_by == KC_NOT_WOKEN && !wait->waited_for && longest &&
	       wait->to - wait->from <= *longest;
}

static void add_to_causes(struct kc_search *search, enum kc_cause cause,
			  const struct kc_overlap *end,
			  const struct kc_timed_pause *pause)
{
	const struct kc_span *span = end->span;
	struct kc_finding *finding;

	if ((cause == KC_CAUSE_LOCK || cause == KC_CAUSE_UNKNOWN) &&
	    is_cut_short(search, span)) {
		search->causes->busy += end->weight;
		return;
	}
	finding = add_time(search, cause, end);
	if (pause && pause->object)
		kc_tally_add(&finding->objects, pause->object, end->weight);
	if (pause || cause == KC_CAUSE_IDLE || cause == KC_CAUSE_SAFEPOINT)
		return;
	if (cause == KC_CAUSE_LOCK || cause == KC_CAUSE_UNKNOWN)
		note_last_thread(search, finding, end);
	tally_attribute(search, &finding->objects, end, KC_OBJECT);
	/*
	 * Name the cgroup whose CPU quota throttled the thread. A wait that was
	 * found by polling /proc has that cgroup in its attribute KC_OBJECT,
	 * which was tallied above. The kernel module does not report which
	 * cgroup ran out of quota, so use the thread's own.
	 */
	if (cause == KC_CAUSE_THROTTLED && !search->timeline->is_polled)
		tally_attribute(search, &finding->objects, end, KC_CGROUP);
	tally_attribute(search, &finding->devices, end, KC_DEVICE);
	tally_attribute(search, &finding->syscalls, end, KC_SYSCALL);
	if (kc_span_is_wait(span) && !search->timeline->is_polled &&
	    !kc_map_put(&search->causes->counted, (uintptr_t)span, search))
		count_span(search, finding, span);
}

static void reached(struct kc_chain *chain, const struct kc_overlap *whole,
		    enum kc_cause cause)
{
	struct kc_search *search = container_of(chain, struct kc_search, chain);
	struct kc_overlap end = *whole;

	if (cause == KC_CAUSE_CPU || cause == KC_CAUSE_RUNQUEUE ||
	    cause == KC_CAUSE_SAFEPOINT || cause == KC_CAUSE_LOCK ||
	    cause == KC_CAUSE_UNKNOWN)
		charge_pauses(search, &end);
	if (end.weight < 1)
		return;
	if (cause == KC_CAUSE_RUNQUEUE && waits_for_own_work(search, end.span))
		cause = KC_CAUSE_CPU;
	if (cause == KC_CAUSE_CPU && is_gc_work(search, end.span))
		cause = KC_CAUSE_GC;
	search->charge(search, cause, &end, NULL);
}

void kc_causes_count_pauses(struct kc_causes *causes,
			    const struct kc_timeline *timeline)
{
	const struct kc_timed_pauses *pauses;

	kc_map_for_each(pauses, &timeline->pauses)
		kc_vec_for_each(pause, pauses)
			count_wait(finding_for(causes, cause_of_pause(pause),
					       &(struct kc_span){}),
				   1, pause->to - pause->from);
}

static void note_length(struct kc_search *search, const struct kc_span *wait)
{
	u64 *longest = kc_map_get_or_add(
		&search->longest, wait->class.call_path, sizeof(*longest));

	*longest = max(*longest, wait->to - wait->from);
}

/*
 * Sums each thread's CPU time, and returns the number of waits. Also calls
 * kc_nesting_of(), which tells whether a wait is for the thread's next job or
 * is in the middle of one. That function remembers the call paths that it has
 * found in the middle of a job, and uses them to judge other threads' waits. So
 * it must have seen every wait before any chain is followed.
 */
static size_t prepare(struct kc_search *search)
{
	struct kc_histories *histories = search->chain.histories;
	const struct kc_history *history;
	size_t waits = 0;

	kc_map_for_each(history, &histories->threads) {
		kc_vec_for_each(span, &history->active) {
			if (span->state != KC_SPAN_RUNNING)
				continue;
			kc_tally_add(&search->on_cpu, history->tid,
				     span->weight);
			search->all_on_cpu += span->weight;
		}
		kc_vec_for_each(wait, &history->waits) {
			kc_nesting_of(histories, history, wait, NULL);
			if (wait->woken_by == KC_WOKEN_BY_THREAD)
				note_length(search, wait);
		}
		waits += history->waits.count;
	}
	return waits;
}

void kc_search_init(struct kc_search *search, struct kc_timeline *timeline)
{
	*search = (struct kc_search){
		.chain = { &timeline->histories, .reached = reached },
		.profile = timeline->histories.classes.profile,
		.timeline = timeline,
		.charge = add_to_causes,
	};
	search->chain.max_steps =
		LEAST_STEPS + ALL_STEPS / (prepare(search) + 1);
}

void kc_search_follow(struct kc_search *search, struct kc_history *history,
		      const struct kc_span *span, struct kc_causes *causes)
{
	if (!search->origin || search->origin->thread != span->thread)
		search->pool_name =
			kc_hash_pool_name(search->profile, span->thread);
	search->origin = span;
	search->history = history;
	search->causes = causes;
	kc_chain_follow(&search->chain, history, span);
}

void kc_search_free(struct kc_search *search)
{
	kc_map_free(&search->on_cpu, free);
	kc_map_free(&search->longest, free);
	kc_map_free(&search->gc_stacks, free);
}

int kc_heavier_finding_first(const void *a, const void *b)
{
	return kc_compare((*(struct kc_finding *const *)b)->weight,
			  (*(struct kc_finding *const *)a)->weight);
}

u32 kc_finding_stack(const struct kc_profile *profile,
		     const struct kc_finding *finding)
{
	return kc_heaviest_path(profile,
				finding->requesters.count ?
					&finding->requesters :
					&finding->stacks,
				0)
		.id;
}

u32 kc_finding_object(const struct kc_finding *finding)
{
	struct kc_weighted_id object = kc_tally_heaviest(&finding->objects);
	struct kc_weighted_id device = kc_tally_heaviest(&finding->devices);

	return 3 * object.weight < device.weight ? device.id : object.id;
}

static void free_waiters(void *value)
{
	struct kc_waiters *waiters = value;

	kc_map_free(&waiters->tids, NULL);
	kc_map_free(&waiters->stacks, free);
	free(waiters);
}

static void empty_finding(struct kc_finding *finding)
{
	struct kc_map *tallies[] = {
		&finding->stacks,     &finding->objects,
		&finding->devices,    &finding->syscalls,
		&finding->requesters, &finding->last_threads,
		&finding->awaited,
	};

	for (size_t i = 0; i < ARRAY_SIZE(tallies); i++)
		kc_map_free(tallies[i], free);
	kc_map_free(&finding->waiters, free_waiters);
	kc_vec_free(&finding->chain);
}

static void free_finding(void *finding)
{
	empty_finding(finding);
	free(finding);
}

void kc_causes_free(struct kc_causes *causes)
{
	empty_finding(&causes->idle);
	kc_map_free(&causes->all, free_finding);
	kc_map_free(&causes->counted, NULL);
}
