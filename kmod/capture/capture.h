/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes samples into a session's rings, and counts them.
 *
 * A session is one open file of /dev/kcollect. It samples chosen threads, its
 * targets, on one or more events. Each event has a source, such as a timer or a
 * kprobe, which decides when to sample. A sample's weight is how much of its
 * event the sample stands for. A stackless sample is one that is written
 * without its stacks, for lack of room or of CPU time.
 */
#ifndef KC_CAPTURE_H
#define KC_CAPTURE_H

#include <linux/ptrace.h>
#include <asm/local64.h>

#include "ring/ring.h"
#include "target/table.h"
#include "capture/file.h"
#include "capture/snapshot.h"

/*
 * What became of one event's samples on one CPU. The counters are local64_t
 * because an NMI may update them in the middle of another update.
 */
struct kc_counters {
	local64_t taken;
	local64_t delivered;
	local64_t lost;
	local64_t lost_weight;
	local64_t throttled;
	local64_t weight;    /* the total weight of the samples in @taken */
	local64_t stackless; /* how many of @delivered are stackless */
	local64_t stackless_weight;
	/*
	 * How much of @lost and @lost_weight has been reported to user space,
	 * in struct kc_lost records in the ring.
	 */
	u64 reported_lost;
	u64 reported_weight;
	/* The session's lock protects @enabled_ns and @counted_ns. */
	u64 enabled_ns;
	u64 counted_ns;
};

/* A session's counters, summed over all CPUs. */
struct kc_totals {
	struct kc_stats stats;
	/*
	 * More counters for each event. Only netlink reports them, since the
	 * ABI's per-event struct in @stats has no room left.
	 */
	struct kc_event_loss {
		u64 stackless;
		u64 stackless_weight;
		u64 weight; /* the total weight of all samples taken */
	} loss[KC_MAX_EVENTS];
};

/* One CPU's ring and counters in one session. Only that CPU writes to it. */
struct kc_stream {
	struct kc_ring ring;
	unsigned int cpu;
	/* Set once a source lowers its rate because the ring is half full. */
	bool yielded;
	u64 last_time;
	local64_t busy_ns;
	struct kc_counters counters[KC_MAX_EVENTS];
};

/*
 * Which threads a session samples, and what it copies from them. The settings
 * do not change while the session runs.
 */
struct kc_scope {
	struct kc_threads threads;
	u32 stack_bytes;
	bool hide_kernel;
	bool allows_stackless; /* the session has KC_CONFIG_STACKLESS */
};

/* A source's decision to sample. */
struct kc_trigger {
	struct pt_regs *regs;
	u64 time;
	u64 weight;
	u64 detail;
	/* The source's own data, to append to the sample's record, or NULL. */
	const struct kc_section *section;
	struct kc_user_range extra; /* more user memory to copy, or empty */
	struct kc_file_use file;
	u8 event;
	bool throttled;
	bool skips_idle; /* take no sample of an idle CPU */
	/* The sampled code itself triggered the sample, not an interrupt. */
	bool synchronous;
	bool at_entry;	/* @regs are at the entry of a kernel function */
	bool stackless; /* the source cannot afford to copy the stacks */
	/*
	 * The sample is from the "wait" (off-CPU) source. If the session allows
	 * stackless samples, such a sample keeps its stacks only if a quarter
	 * of the ring stays free. For other samples, an eighth is enough.
	 */
	bool of_wait;
	bool needs_stacks; /* fail rather than write a stackless sample */
	/*
	 * Also sample a task that is not a target, but without its user
	 * registers and memory.
	 */
	bool any_task;
};

/*
 * Samples current, if it is one of the threads of @scope. @stream must be this
 * CPU's. Safe in any context, NMI and the scheduler's included: never sleeps,
 * locks or allocates.
 */
void kc_capture(const struct kc_scope *scope, struct kc_stream *stream,
		const struct kc_trigger *trigger);

/*
 * Writes a sample of an interrupt handler that woke a thread. The handler has
 * returned by now, so the sample's stack is @frames, which the caller unwound
 * at the wake-up. Safe in any context.
 */
void kc_capture_interrupt(const struct kc_scope *scope,
			  struct kc_stream *stream,
			  const struct kc_trigger *trigger,
			  enum kc_context context,
			  const struct kc_stack_trace *frames);

/*
 * Samples a thread that is off its CPU. Current must have borrowed the thread's
 * address space with kthread_use_mm(), and preemption must be off. On failure
 * nothing is written or counted: -ENOSPC if the ring has no room, or -EAGAIN if
 * the thread has run since @snapshot was taken.
 */
int kc_capture_snapshot(const struct kc_scope *scope, struct kc_stream *stream,
			const struct kc_trigger *trigger,
			const struct kc_thread_info *thread,
			struct kc_snapshot *snapshot);

/* Whether this CPU is taking a sample. Any context; preemption must be off. */
bool kc_is_capturing(void);

/*
 * Stamps @record, which is not a sample, with the time, and writes the record
 * to the ring. Returns false if there is no room. Process context, with
 * interrupts off.
 */
bool kc_stream_emit(struct kc_stream *stream, struct kc_record *record);
/* Counts a sample that was due and cannot be taken. Safe in any context. */
void kc_stream_lose(struct kc_stream *stream, const struct kc_trigger *trigger);

/*
 * Writes a struct kc_lost for each event whose lost samples have not all been
 * reported yet, if the ring has room. Call it only after sampling has stopped,
 * when nothing else can be writing to @stream.
 */
void kc_stream_flush(struct kc_stream *stream);

/* Adds the stream's counters to @totals, at any time and from any CPU. */
void kc_stream_add_stats(struct kc_stream *stream, struct kc_totals *totals);

#endif
