/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works out one JVM's pauses from the JVM's safepoint counters, which each
 * sample of its VM thread copies (runtime/safepoints.h). The counters give the
 * number of pauses and their lengths, and the samples' times say when the
 * counters changed.
 */
#ifndef KC_ANALYSIS_OFFCPU_PAUSE_LOG_H
#define KC_ANALYSIS_OFFCPU_PAUSE_LOG_H

#include "analysis/offcpu/sched_sample.h"

/* A Java thread, as it was seen at @time. */
struct kc_thread_sample {
	u64 time;
	u32 thread, stack;
};

struct kc_pause {
	u64 start, length;
	/* 0 if unknown, or if some Java threads have yet to stop. */
	u64 time_to_safepoint;
	/* The VM operation and the GC cause, as string ids; 0 if unknown. */
	u32 operation, cause;
	bool is_gc;
	/* The recording or the JVM ended before the pause did. */
	bool is_unfinished;
	/*
	 * NULL if @length is exact, KC_PAUSE_MEAN if it is the mean of several
	 * pauses, or KC_PAUSE_AT_LEAST if it is a lower bound.
	 */
	const char *inexact;

	/*
	 * Set by pause.c. @unsafe is the latest sample of a thread that had
	 * not yet reached the safepoint. @stopped is the latest sample of a
	 * thread stopping for the safepoint.
	 */
	struct kc_thread_sample unsafe, stopped;
	bool was_reported; /* pause.c has told "kcollect watch" of it */
};

/*
 * The counters as one sample of the VM thread copied them, at @time. If the
 * sample is of a wait, they have not changed since the wait began, at @since.
 * Otherwise @since equals @time.
 */
struct kc_counter_reading {
	u64 since, time;
	struct kc_safepoints counters;
};

/* How far the counters have been turned into pauses. */
struct kc_pause_cursor {
	struct kc_counter_reading last;
	/*
	 * The number of finished pauses, and the JVM's sums of time to
	 * safepoint and of pause time as of the end of the last one.
	 */
	u64 finished, sync_ns, total_ns;
	u64 last_end;
	u64 earliest; /* no unfinished pause began before this */
	/* The pause that is going on, if kc_pause_is_open(). */
	struct kc_pause open;
	bool open_is_timed; /* @open.start is the JVM's own timestamp */
	/*
	 * How long the VM thread has waited while writing the JVM's log about
	 * @open. Before JDK 13, the JVM counts that time as part of the pause.
	 */
	u64 logging_ns;
	/*
	 * The JVM's counts of collections and of concurrent GCs' short pauses,
	 * from before @open began. A rise in either marks @open as a GC.
	 */
	u32 collections, gc_phases;
};

/*
 * One JVM's pauses. To initialize this struct, zero it, then set @profile and
 * @began, the start of the recording.
 */
struct kc_pause_log {
	struct kc_profile *profile;
	u64 began;

	KC_VEC(struct kc_pause) pauses; /* the finished ones, oldest first */
	struct kc_pause_cursor cursor;
	/*
	 * If several pauses have begun since the previous reading, the counters
	 * do not say whether the last one is over. That pause is assumed to be
	 * over, @is_unsure is set, and the reading is kept in @doubtful. If
	 * later readings show otherwise, @cursor is restored from @before,
	 * @pauses is truncated to its first @sure entries, and @doubtful is
	 * applied again.
	 */
	bool is_unsure;
	struct kc_pause_cursor before;
	struct kc_counter_reading doubtful;
	size_t sure;
};

static inline bool kc_pause_is_open(const struct kc_pause_log *log)
{
	return log->cursor.last.counters.begun > log->cursor.finished;
}

/*
 * Updates @log from @sched, a sample of the VM thread. The samples must come in
 * order of time.
 */
void kc_pause_log_take(struct kc_pause_log *log,
		       const struct kc_sched_sample *sched);
/*
 * Ends the log, when no more samples will come. With @keep_open, a pause that
 * is going on is added to the finished ones, as far as it was seen.
 */
void kc_pause_log_end(struct kc_pause_log *log, bool keep_open);
/*
 * Updates the ids that @log holds, after kc_profile_renew() has changed the
 * profile's ids. @carry maps the old ids to the new ones.
 */
void kc_pause_log_translate(struct kc_pause_log *log, struct kc_merge *carry);

#endif
