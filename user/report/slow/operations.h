/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Cuts each thread's time into operations. An operation is what a thread does
 * from its idle point, where it waits for a request, to its next visit there or
 * to its next request. Short waits are only sampled, so most of those visits
 * are not seen. Two samples therefore count as one operation only if there is
 * evidence that no request ended between them.
 */
#ifndef KC_REPORT_SLOW_OPERATIONS_H
#define KC_REPORT_SLOW_OPERATIONS_H

#include "report/slow/visits.h"
#include "report/why/causes.h"

/* An operation must span this many sampling periods to be called slow. */
#define KC_SLOW_LEAST_PERIODS 4

struct kc_operation {
	u64 from, to;
	u32 thread_id; /* in the profile */
	/* A timed call may have no samples, and then perhaps no @thread. */
	const struct kc_visits *thread;
	/* A run of @thread->steps, without @end. */
	struct kc_thread_step *first, *end;
	/* Samples are missing next to it, so it may have been longer. */
	bool is_truncated;
	/* It is one operation only if its thread's pool shares one queue. */
	bool assumes_shared_queue;
};

KC_NAMED_VEC(kc_operation_list, struct kc_operation);

struct kc_length {
	u64 ns, count;
};

struct kc_operations {
	struct kc_timeline timeline;
	struct kc_search search;
	KC_VEC(struct kc_visits) threads;
	u64 threshold; /* in ns: an operation that takes this long is slow */
	/* The following two lists have the longest first. */
	struct kc_operation_list slow;
	/*
	 * Busy periods: stretches of @threshold or more in which a thread was
	 * not seen idle, but may have served several requests back to back, or
	 * have done a periodic job.
	 */
	struct kc_operation_list busy;
	/* The lengths of all operations that were sampled or timed. */
	KC_VEC(struct kc_length) lengths;

	/* With --op, an operation is a call of @function; else that is NULL. */
	const char *function;
	/* Two functions that @function stands for, if there are several. */
	const char *namesakes[2];
	bool *has_function; /* for each stack */
	bool is_exact;	    /* uprobes have timed the calls, as @event */
	u32 event;
	u64 untimed; /* calls whose ends those uprobes did not see */
};

/*
 * Returns the argument of --slow that @profile was recorded with. Returns 0 if
 * any of it was recorded without that option.
 */
u64 kc_recorded_slow_ns(const struct kc_profile *profile);

/* Fails if @filter would remove some samples of an operation. */
int kc_slow_check_filter(const struct kc_filter *filter,
			 struct kc_error *error);

/*
 * Fills @operations, which must be zeroed, and freed even on failure. If
 * @threshold is 0 or @function is NULL, that of the recording is used. @hints
 * may be NULL.
 */
int kc_operations_find(struct kc_operations *operations,
		       const struct kc_profile *profile, u64 threshold,
		       const char *function, const struct kc_idle_hints *hints,
		       struct kc_error *error);
/* Adds the time of @operation to @causes. */
void kc_operation_follow(struct kc_operations *operations,
			 const struct kc_operation *operation,
			 struct kc_causes *causes);
void kc_operations_free(struct kc_operations *operations);

static inline u64 kc_operation_length(const struct kc_operation *operation)
{
	return operation->to - operation->from;
}

#endif
