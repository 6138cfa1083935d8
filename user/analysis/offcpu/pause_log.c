// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns readings of a JVM's safepoint counters into pauses. A reading is the
 * copy of the counters in one sample of the JVM's VM thread. The VM thread
 * sleeps between pauses, and each of its waits is sampled, so as a rule the
 * counters advance by one pause at a time. If several pauses fall between two
 * readings, their total length is divided among them. The counters come from
 * the profiled process, which is untrusted, so the lengths are capped at the
 * time that has really passed.
 *
 * The cursor, log->cursor, tracks how far the counters have been turned into
 * pauses.
 */
#include "analysis/offcpu/pause_log.h"

#include "base/clock.h"
#include "base/text.h"

/*
 * A reading is not believed if it implies pauses shorter than MIN_PAUSE_NS, or
 * more than MAX_AT_ONCE new pauses.
 */
#define MIN_PAUSE_NS (5 * NSEC_PER_USEC)
#define MAX_AT_ONCE BIT(16)
/*
 * Outside a GC, a VM thread that blocks for this long is taken to be idle,
 * which means that the latest pause is over.
 */
#define IDLE_NS (20 * NSEC_PER_MSEC)
/* The user is warned if the first reading is this late in the recording. */
#define LATE_NS (500 * NSEC_PER_MSEC)

/*
 * Prefixes of the VM operations that a concurrent GC pauses for. Such a pause
 * is named by its operation alone, since the JVM's GC cause then belongs to the
 * whole GC cycle, or is left over from another pause.
 */
static const char *const gc_phases[] = {
	"G1Pause",   "G1Concurrent", "CGC_",	   "CMS_",
	"ZMark",     "ZRelocate",    "ZOperation", "XMark",
	"XRelocate", "Shenandoah",   NULL,
};

static u64 minus(u64 a, u64 b)
{
	return a - min(a, b);
}

/*
 * Reads two things about the current pause from the VM thread's stack. A frame
 * VM_Xxx::doit names the operation. A wait in record_safepoint_end means that
 * the VM thread is writing the JVM's log. Before JDK 13, the JVM counts that
 * time in the pause, although the Java threads are running again by then. So
 * the wait is added to logging_ns, to be subtracted from the pause later.
 */
static void read_stack(struct kc_pause_log *log,
		       const struct kc_sched_sample *sched)
{
	struct kc_pause_cursor *cursor = &log->cursor;
	struct kc_profile *profile = log->profile;

	for (u32 id = sched->stack; id; id = profile->stacks.items[id].parent) {
		const char *name =
			kc_function_name(profile, kc_leaf_frame(profile, id));
		const char *doit = strstr(name, "::doit");
		char *class __autofree = NULL;

		if (sched->safepoints.includes_sync &&
		    !kc_wait_is_ongoing(&sched->wait) &&
		    kc_starts_with(name,
				   "RuntimeService::record_safepoint_end"))
			cursor->logging_ns +=
				cursor->last.time - cursor->last.since;
		if (cursor->open.operation || !doit ||
		    !kc_starts_with(name, "VM_"))
			continue;
		class = kc_strndup(name, doit - name);
		cursor->open.operation =
			kc_intern_string(profile, class + strlen("VM_"));
	}
}

/*
 * Sets the operation, the GC cause and is_gc of @pause, which is the latest
 * pause that had begun by the reading @now.
 */
static void identify(struct kc_pause_log *log, struct kc_pause *pause,
		     const struct kc_safepoints *now)
{
	bool collected = now->collections != log->cursor.collections;
	bool in_phase = now->gc_phases != log->cursor.gc_phases;
	const char *cause = now->cause;

	if (now->operation)
		pause->operation =
			kc_intern_string(log->profile, now->operation);
	if (kc_after_prefix(kc_string(log->profile, pause->operation),
			    gc_phases)) {
		pause->is_gc = true;
		pause->cause = 0;
		return;
	}
	pause->is_gc |= collected || in_phase || now->in_gc;
	if (collected && !in_phase)
		cause = cause ?: now->last_cause;
	if (pause->is_gc && !pause->cause)
		pause->cause = kc_intern_string(log->profile, cause);
}

/*
 * Whether the JVM's timestamp of the latest pause's start can be used. In a
 * time namespace, the JVM's clock is not that of the samples.
 */
static bool is_timed(const struct kc_pause_cursor *cursor,
		     const struct kc_counter_reading *reading)
{
	return reading->counters.began_at >= max(cursor->earliest, 1ULL) &&
	       reading->counters.began_at <= reading->time;
}

/*
 * How long the Java threads took to stop for the latest safepoint, according to
 * the JVM's timestamps; 0 if unknown.
 */
static u64 latest_sync(const struct kc_safepoints *now)
{
	return minus(now->synced_at, now->began_at);
}

static void add_pause(struct kc_pause_log *log, struct kc_pause pause)
{
	pause.time_to_safepoint = min(pause.time_to_safepoint, pause.length);
	log->cursor.last_end = pause.start + pause.length;
	log->cursor.earliest = log->cursor.last_end;
	*kc_vec_add(&log->pauses) = pause;
}

/* The finished pauses that one reading has revealed, taken together. */
struct batch {
	u64 count, length, sync;
	u64 end; /* a time by which all of these pauses had ended */
	/* What is known of the first pause, and of each later pause. */
	struct kc_pause first, other;
	bool first_is_timed;
};

/*
 * Adds the pauses of @batch to the log. Those whose start is unknown are spaced
 * evenly between the cursor's earliest time and @batch.end.
 */
static void spread(struct kc_pause_log *log, struct batch batch)
{
	struct kc_pause pause = batch.first;

	for (u64 left = batch.count; left; left--, pause = batch.other) {
		u64 earliest = log->cursor.earliest;
		u64 gap = minus(batch.end, earliest + batch.length) / left;

		if (!pause.start || !batch.first_is_timed)
			pause.start =
				min(pause.start ?: UINT64_MAX, earliest + gap);
		pause.length = min(max(pause.length, batch.length / left),
				   batch.length);
		pause.time_to_safepoint =
			min(pause.time_to_safepoint ?: batch.sync / left,
			    batch.sync);
		if (batch.count > 1)
			pause.inexact = KC_PAUSE_MEAN;
		batch.length -= pause.length;
		batch.sync -= pause.time_to_safepoint;
		add_pause(log, pause);
	}
}

/*
 * Takes the last pause out of @batch, if the JVM's timestamps give its length.
 */
static bool split_last(struct kc_pause_log *log, struct batch *batch,
		       const struct kc_counter_reading *reading,
		       struct kc_pause *last)
{
	const struct kc_safepoints *now = &reading->counters;

	if (!is_timed(&log->cursor, reading) || now->ended_at < now->began_at ||
	    now->ended_at > reading->time)
		return false;
	*last = batch->count == 1 ? batch->first : (struct kc_pause){};
	last->start = now->began_at;
	last->length = now->ended_at - now->began_at;
	last->time_to_safepoint = latest_sync(now);
	batch->count--;
	batch->length = minus(batch->length, last->length);
	batch->sync = minus(batch->sync, last->time_to_safepoint);
	batch->end = last->start;
	return true;
}

/*
 * Calls identify() for the pauses of @batch, and for the following pause @last
 * unless that is NULL. The counters do not say which of several pauses were
 * GCs, so for several pauses the GC counters are ignored, unless they show a
 * collection for every pause.
 */
static void identify_batch(struct kc_pause_log *log, struct batch *batch,
			   struct kc_pause *last, struct kc_safepoints now)
{
	u64 count = batch->count + !!last;
	bool all_gcs = now.collections - log->cursor.collections >= count;

	if (count > 1 && !all_gcs) {
		now.collections = log->cursor.collections;
		now.gc_phases = log->cursor.gc_phases;
	}
	if (last)
		identify(log, last, &now);
	if (count > 1)
		now.operation = NULL;
	identify(log, &batch->first, &now);
	identify(log, &batch->other, &now);
}

/*
 * Adds all pauses that had ended by @reading. @in_pause says that the latest
 * pause was still going on then.
 */
static void finish(struct kc_pause_log *log,
		   const struct kc_counter_reading *reading, bool in_pause)
{
	const struct kc_safepoints *now = &reading->counters;
	struct kc_pause_cursor *cursor = &log->cursor;
	struct batch batch = {
		.count = now->begun - in_pause - cursor->finished,
		.length = now->total_ns - cursor->total_ns,
		.sync = now->sync_ns - cursor->sync_ns,
		.end = reading->since,
		.first = cursor->open,
		.first_is_timed = cursor->open_is_timed,
	};
	u64 room = minus(reading->time, cursor->earliest);
	struct kc_pause last;
	bool has_last;

	/*
	 * If the start of the ongoing pause is unknown, place the finished
	 * pauses as early as possible, so that they do not overlap it.
	 */
	if (in_pause)
		batch.end = is_timed(cursor, reading) ? now->began_at : 0;
	if (in_pause && batch.count == 1 && batch.first.time_to_safepoint)
		batch.sync = min(batch.sync, batch.first.time_to_safepoint);
	else if (in_pause)
		batch.sync = minus(batch.sync, latest_sync(now));
	cursor->finished += batch.count;
	cursor->total_ns += batch.length;
	cursor->sync_ns += batch.sync;
	cursor->open = (struct kc_pause){};
	cursor->open_is_timed = false;

	batch.length = minus(batch.length, cursor->logging_ns);
	batch.end = minus(batch.end, in_pause ? 0 : cursor->logging_ns);
	cursor->logging_ns = 0;
	if (!now->includes_sync)
		batch.length = kc_add_capped(batch.length, batch.sync);
	if (batch.length > room) {
		batch.length = room;
		batch.first.inexact = KC_PAUSE_AT_LEAST;
	}
	has_last = !in_pause && split_last(log, &batch, reading, &last);
	if (!in_pause)
		identify_batch(log, &batch, has_last ? &last : NULL, *now);
	spread(log, batch);
	if (has_last)
		add_pause(log, last);
}

/* Updates the pause that was going on at @reading. */
static void follow(struct kc_pause_log *log,
		   const struct kc_counter_reading *reading)
{
	struct kc_pause_cursor *cursor = &log->cursor;
	struct kc_pause *open = &cursor->open;

	if (!open->start) {
		cursor->open_is_timed = is_timed(cursor, reading);
		open->start = cursor->open_is_timed ?
				      reading->counters.began_at :
				      max(reading->since, cursor->earliest);
	}
	open->length = minus(reading->time, open->start);
	open->time_to_safepoint = reading->counters.sync_ns - cursor->sync_ns;
	identify(log, open, &reading->counters);
}

static void advance(struct kc_pause_log *log,
		    const struct kc_counter_reading *reading, bool in_pause)
{
	struct kc_pause_cursor *cursor = &log->cursor;

	if (reading->counters.total_ns != cursor->total_ns) {
		finish(log, reading, in_pause);
		cursor->collections = cursor->last.counters.collections;
		cursor->gc_phases = cursor->last.counters.gc_phases;
	}
	cursor->last = *reading;
	if (kc_pause_is_open(log)) {
		follow(log, reading);
		return;
	}
	cursor->earliest = max(cursor->earliest, reading->time);
	cursor->collections = reading->counters.collections;
	cursor->gc_phases = reading->counters.gc_phases;
}

static bool proves_pause(const struct kc_safepoints *now)
{
	return now->in_gc || (now->began_at && !now->ended_at);
}

static bool is_plausible(const struct kc_pause_cursor *cursor,
			 const struct kc_counter_reading *reading)
{
	const struct kc_safepoints *now = &reading->counters;
	const struct kc_safepoints *last = &cursor->last.counters;
	u64 most = minus(reading->time, cursor->earliest) / MIN_PAUSE_NS + 1;

	return now->begun >= last->begun && now->sync_ns >= last->sync_ns &&
	       now->total_ns >= last->total_ns &&
	       now->begun - cursor->finished <= min(most, (u64)MAX_AT_ONCE);
}

/*
 * Resets the cursor so that pauses are counted from @reading on. The latest
 * pause is included if it is known to be going on, or to have begun after
 * @earliest.
 */
static void start_at(struct kc_pause_log *log,
		     const struct kc_counter_reading *reading, u64 earliest)
{
	const struct kc_safepoints *now = &reading->counters;
	struct kc_pause_cursor *cursor = &log->cursor;

	*cursor = (struct kc_pause_cursor){
		.last = *reading,
		.finished = now->begun,
		.sync_ns = now->sync_ns,
		.total_ns = now->total_ns,
		.last_end = earliest,
		.earliest = earliest,
		.collections = now->collections,
		.gc_phases = now->gc_phases,
	};
	if (!now->begun || (!proves_pause(now) && !is_timed(cursor, reading)))
		return;
	cursor->finished--;
	cursor->sync_ns = minus(now->sync_ns, latest_sync(now));
	cursor->total_ns =
		minus(now->total_ns, minus(now->ended_at, now->synced_at));
	/*
	 * A pause is recognized as a GC by a rise in the count of collections,
	 * but there is no earlier reading to compare with. So if the operation
	 * is named like a GC, assume that the count was one lower before.
	 */
	if (now->operation &&
	    (strstr(now->operation, "Collect") || strstr(now->operation, "GC")))
		cursor->collections--;
}

static void take_first(struct kc_pause_log *log, u32 pid,
		       const struct kc_counter_reading *reading)
{
	/*
	 * If the JVM started during the recording, so did all of its pauses. So
	 * leave the cursor's counters at zero, to count every pause.
	 */
	if (reading->counters.exec_time) {
		log->cursor.earliest =
			max(reading->counters.exec_time, log->began);
		return;
	}
	start_at(log, reading, log->began);
	if (reading->since > log->began + LATE_NS)
		kc_profile_note(
			log->profile, "choose that JVM with --pid",
			"pauses of the JVM in process %u may be missing in the first %.1f s, before it was read",
			pid,
			(double)(reading->since - log->began) / NSEC_PER_SEC);
}

static void settle_doubt(struct kc_pause_log *log,
			 const struct kc_counter_reading *reading)
{
	const struct kc_safepoints *now = &reading->counters;
	const struct kc_safepoints *then = &log->doubtful.counters;

	if (now->begun == then->begun &&
	    (proves_pause(now) || now->sync_ns != then->sync_ns ||
	     now->total_ns != then->total_ns)) {
		log->cursor = log->before;
		log->pauses.count = log->sure;
		advance(log, &log->doubtful, true);
	} else if (now->begun == then->begun &&
		   reading->time - reading->since < IDLE_NS) {
		return;
	}
	log->is_unsure = false;
}

void kc_pause_log_take(struct kc_pause_log *log,
		       const struct kc_sched_sample *sched)
{
	const struct kc_safepoints *now = &sched->safepoints;
	struct kc_pause_cursor *cursor = &log->cursor;
	struct kc_counter_reading reading = { sched->time, sched->time, *now };
	bool has_ended, several;

	if (sched->kind == KC_SCHED_WAIT)
		reading.since = min(sched->wait.start, sched->time);
	if (!cursor->last.time)
		take_first(log, sched->pid, &reading);
	if (!is_plausible(cursor, &reading)) {
		log->is_unsure = false;
		start_at(log, &reading, reading.time);
	}
	if (log->is_unsure)
		settle_doubt(log, &reading);

	has_ended = now->total_ns != cursor->total_ns;
	if (has_ended && now->begun == cursor->finished) {
		/*
		 * The total pause time has grown, so a pause has just ended,
		 * yet the cursor counts every pause as finished. The latest
		 * pause was therefore counted too early, so reopen it.
		 */
		if (!now->begun)
			return;
		cursor->finished--;
		cursor->earliest = max(cursor->last_end, log->began);
	}
	several = has_ended && now->begun - cursor->finished > 1;
	if (several && !proves_pause(now)) {
		log->is_unsure = true;
		log->before = *cursor;
		log->doubtful = reading;
		log->sure = log->pauses.count;
	}
	advance(log, &reading, several && proves_pause(now));
	if (kc_pause_is_open(log))
		read_stack(log, sched);
}

void kc_pause_log_end(struct kc_pause_log *log, bool keep_open)
{
	struct kc_pause_cursor *cursor = &log->cursor;

	log->is_unsure = false;
	if (!kc_pause_is_open(log))
		return;
	cursor->open.inexact = KC_PAUSE_AT_LEAST;
	cursor->open.is_unfinished = true;
	if (keep_open && cursor->open.length)
		add_pause(log, cursor->open);
	cursor->open = (struct kc_pause){};
	cursor->finished = cursor->last.counters.begun;
}

static void translate_pause(struct kc_pause *pause, struct kc_merge *carry)
{
	struct kc_thread_sample *samples[] = { &pause->unsafe,
					       &pause->stopped };

	pause->operation = kc_merge_string(carry, pause->operation);
	pause->cause = kc_merge_string(carry, pause->cause);
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		samples[i]->thread = kc_merge_thread(carry, samples[i]->thread);
		samples[i]->stack = kc_merge_stack(carry, samples[i]->stack);
	}
}

void kc_pause_log_translate(struct kc_pause_log *log, struct kc_merge *carry)
{
	kc_vec_for_each(pause, &log->pauses)
		translate_pause(pause, carry);
	translate_pause(&log->cursor.open, carry);
	translate_pause(&log->before.open, carry);
	kc_safepoints_intern(&log->doubtful.counters, carry->to);
	kc_safepoints_intern(&log->cursor.last.counters, carry->to);
	kc_safepoints_intern(&log->before.last.counters, carry->to);
}
