/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts one thread's spans of time (why/history.h) in order, and marks its
 * visits to its idle point, which is where it waits for its next request.
 */
#ifndef KC_REPORT_SLOW_VISITS_H
#define KC_REPORT_SLOW_VISITS_H

#include "report/why/history.h"

enum kc_thread_step_kind {
	KC_STEP_WORK,
	KC_STEP_IDLE,
	/* A request has ended an idle wait, and the thread waits for a CPU. */
	KC_STEP_ARRIVAL,
	KC_STEP_OUTSIDE, /* work that is not in the function of --op */
};

/* A span, with the time at which the thread is known to have been in it. */
struct kc_thread_step {
	u64 from; /* must come first: steps are searched by it */
	/* Equal to @from for a sample on a CPU, which shows only an instant. */
	u64 to;
	const struct kc_span *span;
	enum kc_thread_step_kind kind;
};

KC_NAMED_VEC(kc_thread_steps, struct kc_thread_step);

/* What shows that a thread has gone from one request to the next. */
enum kc_request_sign {
	/* Nothing does, so any two samples may be of different requests. */
	KC_SIGN_NONE,
	KC_SIGN_READ,		/* it reads each request with read() */
	KC_SIGN_WRITE,		/* it answers each with write() */
	KC_SIGN_READ_AND_WRITE, /* both */
	/*
	 * It uses recv() and send(), which the kernel does not count. But it
	 * sleeps between requests, or else is often sampled in those calls.
	 */
	KC_SIGN_SOCKET,
	/*
	 * It takes work from a queue. While another thread waits at that queue,
	 * the queue is empty, so this thread sleeps between requests.
	 */
	KC_SIGN_QUEUE,
};

struct kc_visits {
	struct kc_history *history;
	struct kc_thread_steps steps;
	enum kc_request_sign sign;
	/* Equal for threads of one pool that have the same idle point. */
	u64 queue;
	/* An estimate of how often a request has ended an idle wait. */
	double requests;
	bool is_periodic;	/* a timer ended most sampled idle waits */
	bool is_runtime_thread; /* a compiler, a collector or the like */
};

/*
 * Fills the zeroed @visits. kc_nesting_of() must have seen all waits in
 * @histories. The caller frees @visits->steps.
 */
void kc_visits_find(struct kc_visits *visits, struct kc_histories *histories,
		    struct kc_history *history);

#endif
