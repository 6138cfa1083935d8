/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The input of the off-CPU analysis: one observation of a thread, with its
 * stack unwound. A wait (struct kc_wait) lasts from when a thread leaves its
 * CPU until it is back on one.
 */
#ifndef KC_ANALYSIS_OFFCPU_SCHED_SAMPLE_H
#define KC_ANALYSIS_OFFCPU_SCHED_SAMPLE_H

#include "profile/merge.h"
#include "profile/waits.h"
#include "runtime/runtime.h"

enum kc_sched_sample_kind {
	KC_SCHED_RUNNING, /* a timer found the thread on a CPU */
	KC_SCHED_WAIT,	  /* a wait has ended, or was sampled while going on */
	KC_SCHED_WAKEUP,  /* the thread woke another */
	KC_SCHED_EXIT,
	/*
	 * Samples of the wall-clock timer were lost; only @time and @weight are
	 * set.
	 */
	KC_SCHED_LOSS,
};

/*
 * @thread, @stack, @cgroup_labels and @object are ids in a profile: at first in
 * the private profile of the kcollect thread that unwound the sample, until
 * kc_sched_sample_translate() changes them.
 */
struct kc_sched_sample {
	u64 time;
	enum kc_sched_sample_kind kind;
	u32 pid, tid, cpu;
	u32 inner_tid; /* in the process's pid namespace */
	u32 thread, stack;
	/*
	 * The attributes that name the thread's cgroup, container and pod, and
	 * any labels that the program has set, such as Go's pprof labels.
	 */
	u32 cgroup_labels;
	/*
	 * For KC_SCHED_WAIT: @cgroup_labels, with the attributes that say what
	 * the thread was blocked on (see analysis/object.h).
	 */
	u32 object;
	u32 event; /* an index in struct kc_setup_record's events */
	/* The ABI of the sampled user registers; 0 if there were none. */
	enum kc_regs_abi abi;
	/* False for a waker that is not itself being profiled. */
	bool is_target;
	/* No stack was copied, so @stack is just "[lost]". */
	bool is_stackless;
	u64 weight;
	/*
	 * The thread's totals so far: its time on a CPU, and the time that it
	 * was blocked in waits that have ended.
	 */
	u64 running, blocked;
	/*
	 * The thread's counts of completed read and write system calls (syscr
	 * and syscw in /proc/PID/io). Valid only if @has_io_counts.
	 */
	u32 reads, writes;
	bool has_io_counts;
	/*
	 * For KC_SCHED_WAKEUP: the id of this wake-up. The woken thread's
	 * sample has the same id in @wait.wakeup.
	 */
	u64 wakeup;

	struct kc_wait wait;
	/*
	 * The lock waited for, as a language runtime such as HotSpot describes
	 * it. The profile owns the string @lock.class.
	 */
	struct kc_runtime_lock lock;
	/* A JVM's safepoint state. The profile owns the strings in it. */
	struct kc_safepoints safepoints;
	/* The memory at the futex waited on; zeros where it was not read. */
	u32 futex[KC_FUTEX_BYTES / sizeof(u32)];
};

KC_NAMED_VEC(kc_sched_samples, struct kc_sched_sample);

static inline void kc_safepoints_intern(struct kc_safepoints *safepoints,
					struct kc_profile *profile)
{
	safepoints->cause = kc_intern_text(profile, safepoints->cause);
	safepoints->last_cause =
		kc_intern_text(profile, safepoints->last_cause);
	safepoints->operation = kc_intern_text(profile, safepoints->operation);
}

/*
 * Changes the ids in @sched from those of @merge->from to those of @merge->to.
 */
static inline void kc_sched_sample_translate(struct kc_sched_sample *sched,
					     struct kc_merge *merge)
{
	sched->thread = kc_merge_thread(merge, sched->thread);
	sched->stack = kc_merge_stack(merge, sched->stack);
	sched->cgroup_labels = kc_merge_attributes(merge, sched->cgroup_labels);
	sched->object = kc_merge_attributes(merge, sched->object);
	sched->lock.class = kc_intern_text(merge->to, sched->lock.class);
	kc_safepoints_intern(&sched->safepoints, merge->to);
}

/* False if the thread was only preempted. */
static inline bool kc_wait_has_blocked(const struct kc_wait *wait)
{
	return wait->woken > wait->start;
}

static inline bool kc_wait_has_waker_thread(const struct kc_wait *wait)
{
	return (wait->header.flags & KC_WAIT_WOKEN) &&
	       wait->waker_context == KC_CONTEXT_KERNEL;
}

/*
 * Whether throttling by a cgroup's CPU quota took most of the time from the
 * wake-up to getting a CPU.
 */
static inline bool kc_wait_was_throttled(const struct kc_wait *wait)
{
	return wait->throttled > (wait->end - wait->woken) / 2;
}

/* The thread's state before its wake-up. */
static inline const char *kc_blocked_state(const struct kc_wait *wait)
{
	return wait->header.flags & KC_WAIT_UNINTERRUPTIBLE ?
		       KC_STATE_UNINTERRUPTIBLE :
		       KC_STATE_SLEEPING;
}

/* The thread's state for most of the time from its wake-up to getting a CPU. */
static inline const char *kc_ready_state(const struct kc_wait *wait)
{
	return kc_wait_was_throttled(wait) ? KC_STATE_THROTTLED :
					     KC_STATE_RUNNABLE;
}

/* The kind of interrupt that ended @wait, given that one did. */
static inline const char *kc_interrupt_name(const struct kc_wait *wait)
{
	return wait->waker_context == KC_CONTEXT_SOFTIRQ ? "softirq" :
							   "hardirq";
}

#endif
