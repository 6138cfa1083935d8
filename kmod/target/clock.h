/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a thread's time has gone, in a session with waits. Each group of fields
 * has one writer at a time, and the scheduler's own locks order the first two.
 * The watchdog reads them as they change, and then checks that the thread has
 * not run meanwhile.
 */
#ifndef KC_CLOCK_H
#define KC_CLOCK_H

#include <linux/sched.h>
#include <uapi/kcollect.h>

enum kc_place {
	KC_UNSEEN, /* it has not switched since the clock was started */
	KC_ON_CPU,
	KC_ASLEEP, /* or woken since */
	KC_PREEMPTED,
	KC_THROTTLED,
};

struct kc_clock {
	/* The thread's own, as it switches. */
	enum kc_place place;
	bool retrying; /* @first_try is that of an earlier wait */
	u64 since;
	u64 running; /* before @since */
	u64 blocked;
	u64 to_point;	 /* short waits left until the next one is sampled */
	u64 after_point; /* and from there to the end of that period */
	u64 futex;	 /* that it waits on, or has just timed out on */
	u64 first_try;
	u64 running_at_timeout;
	const void *kernel_lock;

	/* Its waker's. They are stale if @woken is before @since. */
	u64 woken;
	u64 wakeup;
	u32 waker_pid;
	u32 waker_tid;
	char waker_comm[KC_NAME_LEN];
	enum kc_context waker_context;
	unsigned int woken_from; /* the task's state */

	/* The watchdog's. */
	bool look_asked;
	u64 looked; /* the start of the part of a wait that it looked at last */
	u64 looked_first_try;
};

/* The fast clock can step back a little when it is being adjusted. */
static inline u64 kc_elapsed(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

/* The bytes of @to must be zero. Older kernels leave a longer name's end. */
static inline void kc_copy_comm(char *to, const struct task_struct *task)
{
	unsigned int i;

	for (i = 0; i < KC_NAME_LEN - 1 && task->comm[i]; i++)
		to[i] = task->comm[i];
}

#endif
