/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes the samples of a "wait" event, which measures time off the CPU. The
 * probes in sched.c run under the scheduler's locks, where copying a stack
 * would hold up other CPUs. So they only queue a sample, which an irq_work
 * takes as soon as their CPU enables interrupts again.
 *
 * The sleeper is the thread that waited, and the waker is the thread or
 * interrupt that woke it. A snapshot is a sample of a thread that is still
 * waiting; the periodic scans in watchdog.c take those.
 */
#ifndef KC_WAIT_SAMPLER_H
#define KC_WAIT_SAMPLER_H

#include <linux/irq_work.h>
#include <linux/siphash.h>
#include <asm/unistd.h>

#include "source/source.h"

/*
 * The state of one "wait" event, shared by all CPUs. A thread is sampled once
 * per @period of its waiting time. When samples come too fast, the period is
 * doubled, once or more.
 */
struct kc_waits {
	struct kc_event *event;
	u64 period;
	u64 threshold;	      /* a wait that lasts this long gets a snapshot */
	unsigned int backoff; /* the period is doubled this many times */
	/*
	 * A CPU has had too many samples since the watchdog's last scan, and
	 * has asked for a longer period.
	 */
	bool overloaded;
	/* Samples hold a kernel lock's address only as a hash with this key. */
	siphash_key_t secret;
};

/* A sample that the irq_work is to take. */
struct kc_pending_sample {
	bool pending;
	/* The task to sample, or NULL for an interrupt. Never dereferenced. */
	const struct task_struct *task;
	u64 time;
	bool throttled;
	/*
	 * The sample ends a wait that was long enough to get a snapshot. Such a
	 * sample keeps its stacks even when samples come so fast that others
	 * are written without them.
	 */
	bool required;
};

/* The event's state on one CPU. Only sampler.c uses it, with interrupts off. */
struct kc_wait_cpu {
	struct kc_event_cpu base;
	struct kc_waits *waits;
	struct irq_work work;

	struct kc_pending_sample sleeper;
	struct kc_wait wait;
	/*
	 * Identifies the file that the sleeper's system call was on, to detect
	 * that the descriptor has been closed or replaced since. It is the
	 * kc_file_id() of the call's first argument.
	 */
	u32 file_id;

	struct kc_pending_sample waker;
	struct kc_wakeup wakeup;
	enum kc_context waker_context;
	/* The waker's stack, if the waker is an interrupt. */
	struct kc_stack_trace waker_frames;
};

/*
 * Whether the system call @number may be a futex wait. That includes
 * restart_syscall, by which a timed futex wait resumes after SIGSTOP and
 * SIGCONT. Safe in any context.
 */
static inline bool kc_is_futex_call(long number)
{
	return number == __NR_futex || number == __NR_restart_syscall;
}

/*
 * Whether the period, after @backoff doublings, is at its limit: it may not be
 * doubled beyond the threshold for snapshots. Safe in any context.
 */
static inline bool kc_period_is_longest(const struct kc_waits *waits,
					unsigned int backoff)
{
	return waits->period << (backoff + 1) > waits->threshold;
}

/* These three run in process context. */
void kc_waits_init(struct kc_waits *waits, struct kc_event *event);
/*
 * Undoes one doubling of the period, unless a CPU has asked for a longer period
 * since the last scan. watchdog.c calls this for each scan.
 */
void kc_waits_relax(struct kc_waits *waits);
/* Waits for the queued samples, once no more can be queued. May sleep. */
void kc_waits_sync(struct kc_waits *waits);

/* The rest is safe under the scheduler's locks, but not in an NMI. */

/* Fills in @wait for the current wait of @task, as of @now. */
void kc_wait_describe(struct kc_wait *wait, const struct kc_waits *waits,
		      const struct kc_account_view *view,
		      const struct task_struct *task, u64 now);
/* Describes the sample of @wait for kc_capture(). wait->syscall must be set. */
struct kc_trigger kc_wait_trigger(const struct kc_waits *waits,
				  const struct kc_wait *wait, u32 file_id);
/*
 * Queues a sample of @task, which is being switched in. For @required, see
 * struct kc_pending_sample. Returns the sample's struct kc_wait for the caller
 * to fill in, or NULL if this CPU has no ring yet.
 */
struct kc_wait *kc_queue_sleeper(struct kc_waits *waits,
				 const struct task_struct *task, u64 now,
				 bool required, u32 file_id);
/*
 * Queues a sample of current, or of the interrupt that it is in. Returns the id
 * of that sample, or 0 if there will be none.
 */
u64 kc_queue_waker(struct kc_waits *waits, enum kc_context context, u64 now);

#endif
