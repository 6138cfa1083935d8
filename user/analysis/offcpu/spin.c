// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds spins: times when a thread is stuck on a CPU. A thread that runs an
 * event loop counts as spinning for as long as it does not return to its epoll
 * wait. Any other thread counts as spinning for as long as it does not block
 * and its timer samples stay in one function with the same callers.
 */
#include "analysis/offcpu/spin.h"

#include "base/text.h"
#include "report/call_site.h"

/*
 * A spin needs this many samples, however low the sampling rate is. Fewer
 * samples could all be in one function by chance.
 */
#define LEAST_SAMPLES 10

/*
 * Whether to skip @frame when looking for the function that spins. If a loop
 * calls libc, the kernel or inlined code, the function with the loop is wanted.
 */
static bool is_passed_through(const struct kc_profile *profile,
			      const struct kc_frame *frame)
{
	return kc_kind_is_kernel(frame->kind) ||
	       frame->kind == KC_FRAME_INLINED_NATIVE ||
	       kc_code_rank_of(profile, frame) == KC_SYSTEM_LIBRARY ||
	       kc_ends_with(kc_function_name(profile, frame), "@plt");
}

static const struct kc_stack *spinning_call(const struct kc_profile *profile,
					    u32 stack)
{
	const struct kc_stack *at = &profile->stacks.items[stack];

	while (at->parent &&
	       is_passed_through(profile, &profile->frames.items[at->frame]))
		at = &profile->stacks.items[at->parent];
	return at;
}

/*
 * Two samples belong to one spin if they are in the same function, with the
 * same callers. For code without a name, the binary stands in for the function.
 */
static bool is_same_call(const struct kc_profile *profile, u32 one, u32 other)
{
	const struct kc_stack *a = spinning_call(profile, one);
	const struct kc_stack *b = spinning_call(profile, other);
	const struct kc_frame *in_a = &profile->frames.items[a->frame];
	const struct kc_frame *in_b = &profile->frames.items[b->frame];

	return a->parent == b->parent && in_a->function == in_b->function &&
	       (in_a->function || in_a->binary == in_b->binary);
}

/*
 * A sample stands for the timer period around it, so the spin is extended by
 * half a period at each end.
 */
static bool report(const struct kc_spin_detector *detector,
		   const struct kc_spin *spin, bool ongoing)
{
	struct kc_stall stall = {
		.kind = spin->is_event_loop ? KC_STALL_BUSY : KC_STALL_SPINNING,
		.ongoing = ongoing,
		.start = spin->first - detector->period / 2,
		.length = spin->last - spin->first + detector->period,
		.thread = spin->thread,
		.stack = spin->stack,
		.state = KC_STATE_ON_CPU,
	};

	return kc_report_unless_paused(detector->pauses, &stall);
}

void kc_spin_end(const struct kc_spin_detector *detector, struct kc_spin *spin)
{
	if (spin->reported)
		report(detector, spin, false);
	*spin = (struct kc_spin){ .is_event_loop = spin->is_event_loop };
}

/*
 * Whether @sched shows the thread in an epoll wait that may be its event loop's
 * wait for work. False if @sched lacks the kernel's counts of the thread's
 * reads and writes, which loop_has_turned() needs.
 */
static bool is_polling(const struct kc_spin_detector *detector,
		       const struct kc_sched_sample *sched)
{
	struct kc_wait_class class = kc_wait_class_of(
		detector->classes, sched->stack, sched->object, 0);

	return sched->has_io_counts && class.is_epoll &&
	       class.role <= KC_WAIT_FOR_INPUT;
}

/*
 * Whether the event loop seems to have polled since @spin began. A poll that
 * finds events at once does not block, and is too quick to be sampled. But the
 * loop then reads and writes, which the kernel counts, so any read or write is
 * taken as a sign of a poll. The exception is a single write, since a runtime
 * writes once to post a task to its own loop. Time spent blocked is a sign too,
 * unless it is small: a busy thread may wait briefly for a garbage collector's
 * threads.
 */
static bool loop_has_turned(const struct kc_spin_detector *detector,
			    const struct kc_spin *spin,
			    const struct kc_sched_sample *sched)
{
	return sched->reads != spin->reads ||
	       sched->writes - spin->writes > 1 ||
	       sched->blocked - spin->blocked >
		       max(detector->watcher->threshold,
			   sched->time - spin->first) /
			       4;
}

static bool has_progressed(const struct kc_spin_detector *detector,
			   const struct kc_spin *spin,
			   const struct kc_sched_sample *sched)
{
	bool has_blocked = sched->kind == KC_SCHED_WAIT &&
			   kc_wait_has_blocked(&sched->wait);

	if (spin->is_event_loop)
		return loop_has_turned(detector, spin, sched);
	return has_blocked || sched->blocked != spin->blocked ||
	       (sched->kind == KC_SCHED_RUNNING && !sched->is_stackless &&
		sched->event == detector->event &&
		!is_same_call(detector->classes->profile, spin->stack,
			      sched->stack));
}

void kc_spin_take(const struct kc_spin_detector *detector, struct kc_spin *spin,
		  const struct kc_sched_sample *sched)
{
	if ((sched->kind == KC_SCHED_WAIT || spin->is_event_loop) &&
	    is_polling(detector, sched)) {
		kc_spin_end(detector, spin);
		spin->is_event_loop = true;
		return;
	}
	if (spin->samples && has_progressed(detector, spin, sched))
		kc_spin_end(detector, spin);
	if (sched->kind != KC_SCHED_RUNNING || sched->is_stackless ||
	    sched->event != detector->event)
		return;

	if (!spin->samples) {
		spin->first = sched->time;
		spin->blocked = sched->blocked;
		spin->reads = sched->reads;
		spin->writes = sched->writes;
	}
	spin->samples++;
	spin->last = sched->time;
	spin->thread = sched->thread;
	if (spin->reported)
		return;
	spin->stack = sched->stack;
	spin->reported = spin->samples >= LEAST_SAMPLES &&
			 spin->last - spin->first >=
				 detector->watcher->threshold &&
			 report(detector, spin, true);
}
