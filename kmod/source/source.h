/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface of event sources. A source, such as a timer or a kprobe,
 * decides when to sample. An event is one use of a source by a session, which
 * is one open file of /dev/kcollect. A stream is a session's ring buffer and
 * counters for one CPU.
 */
#ifndef KC_SOURCE_H
#define KC_SOURCE_H

#include <linux/math64.h>
#include <linux/prandom.h>
#include <linux/time64.h>
#include <uapi/kcollect_netlink.h>

#include "capture/capture.h"

#define KC_MIN_TIMER_PERIOD_NS (50 * NSEC_PER_USEC)
#define KC_MIN_COUNTER_PERIOD 100
#define KC_MAX_PERIOD BIT_ULL(40)

/*
 * When an interrupt comes late, its sample stands for all the time or counts
 * since the previous sample, up to this many periods. A longer gap means that
 * the machine was paused, and must not be attributed to whichever thread runs
 * next.
 */
#define KC_MAX_WEIGHT_PERIODS 4

struct kc_source;

/* One source in one session. */
struct kc_event {
	const struct kc_source *source;
	struct kc_scope *scope;
	struct kc_event_spec spec;
	/* The source's private data, shared by all CPUs. Starts out zeroed. */
	void *data;
	/*
	 * The source's per-CPU state, whose first member is a struct
	 * kc_event_cpu.
	 */
	void __percpu *state;
	bool running; /* started on every CPU, and not stopped since */
	u64 skipped;  /* hits of a kprobe that the kernel skipped */
};

/*
 * What every source keeps for each CPU. A source's own fields follow this
 * struct, and start out zeroed.
 */
struct kc_event_cpu {
	struct kc_event *event;
	struct kc_stream *stream; /* NULL until the CPU has been started */
	struct rnd_state random;
	u64 period;    /* as requested, or longer while throttled */
	u64 last_time; /* when the last sample was taken */
};

/* From start(): the event does not apply to this CPU, which is no error. */
#define KC_CPU_SKIPPED 1

/*
 * All operations run in process context and may sleep. None runs under the CPU
 * hotplug lock, so a CPU can go offline at any moment, before or after its
 * start().
 */
struct kc_source {
	const char *name;
	enum kc_unit unit;
	u32 feature;
	u64 default_period;
	u32 flags; /* the KC_EVENT_* flags that the source accepts */
	/* How many elements of an event's spec.config[] the source uses. */
	unsigned int configs;
	/* The source uses spec.type and spec.breakpoint_type. */
	bool takes_type;
	bool takes_name;
	size_t data_size;
	size_t state_size;

	/*
	 * Makes the source's own checks of event->spec, and sets up
	 * event->data.
	 */
	int (*attach)(struct kc_event *event);
	/* Optional. Serves KC_IOC_ADD_COUNTER, before any start(). */
	int (*add_counter)(struct kc_event *event,
			   const struct kc_counter_spec *spec);
	/* Both are optional. They serve KC_IOC_ADD_PROBE and KC_IOC_TRAPS. */
	int (*add_probe)(struct kc_event *event,
			 const struct kc_probe_spec *spec);
	void (*count_traps)(const struct kc_event *event,
			    struct kc_traps *sums);
	/*
	 * Optional. Turns on what is not tied to a CPU, such as a kprobe.
	 * Called at each KC_IOC_START, before any start().
	 */
	int (*arm)(struct kc_event *event);
	/*
	 * Optional. Starts the work that must wait until start() has been
	 * called for all online CPUs, such as the tracking of waits. Called
	 * once, when KC_IOC_START can no longer fail.
	 */
	void (*begin)(struct kc_event *event);
	/*
	 * Optional. Undoes attach(), arm() and begin(). Called when the session
	 * stops, after the last stop().
	 */
	void (*detach)(struct kc_event *event);
	/*
	 * Optional. Frees what had to stay allocated after detach(). Called
	 * just before the event is freed, even if attach() failed.
	 */
	void (*release)(struct kc_event *event);

	/*
	 * Optional. Starts the event on one CPU. @state is that CPU's state,
	 * and its stream is set already. Returns 0, KC_CPU_SKIPPED or an error.
	 */
	int (*start)(void *state);
	/*
	 * Optional. Stops the event on one CPU, where it need not have been
	 * started. After this and an RCU grace period, no handler is running.
	 */
	void (*stop)(void *state);
};

extern const struct kc_source kc_source_timer;
extern const struct kc_source kc_source_pmu;
extern const struct kc_source kc_source_wait;
extern const struct kc_source kc_source_syscall;
extern const struct kc_source kc_source_tracepoint;
extern const struct kc_source kc_source_kprobe;
extern const struct kc_source kc_source_uprobe;
extern const struct kc_source kc_source_alloc;
extern const struct kc_source kc_source_nativemem;
extern const struct kc_source kc_source_function;

/*
 * The life of an event, in order. These may sleep. An RCU grace period must
 * separate kc_event_detach() from kc_event_free().
 */
int kc_event_attach(struct kc_event *event, const struct kc_source *source,
		    struct kc_scope *scope, const struct kc_event_spec *spec);
int kc_event_arm(struct kc_event *event);
/*
 * Starts the event on the CPU of @stream. Called again whenever the CPU comes
 * back online.
 */
int kc_event_start(struct kc_event *event, struct kc_stream *stream);
void kc_event_begin(struct kc_event *event);
/* Stops the event on all CPUs. */
void kc_event_stop(struct kc_event *event);
void kc_event_detach(struct kc_event *event);
void kc_event_free(struct kc_event *event);

/*
 * The functions below are for a source's handlers. They need preemption off,
 * and are safe in any context, NMI included. @cpu must be the current CPU's
 * state.
 */

/* This CPU's state, or NULL if the CPU has only just come online. */
static inline void *kc_event_this_cpu(const struct kc_event *event)
{
	struct kc_event_cpu *cpu = this_cpu_ptr(event->state);

	/* Pairs with the release in kc_event_start(). */
	return smp_load_acquire(&cpu->stream) ? cpu : NULL;
}

/* A uniform random number from 0 to @limit - 1. */
static inline u64 kc_event_random(struct kc_event_cpu *cpu, u64 limit)
{
	return mul_u64_u32_shr(limit, prandom_u32_state(&cpu->random), 32);
}

/*
 * Samples current if the session profiles it, and charges the time since
 * trigger->time to the CPU's limit on time spent sampling (throttle.h). Returns
 * the current time. For @overdue, see kc_throttle_charge().
 */
u64 kc_event_fire(struct kc_event_cpu *cpu, struct kc_trigger *trigger,
		  bool overdue);
/*
 * Charges the time since @start as kc_event_fire() does, for a handler that has
 * called kc_capture() itself. Returns the current time.
 */
u64 kc_event_charge(struct kc_event_cpu *cpu, u64 start, bool overdue);

/* The time that must pass between two samples of the event on this CPU. */
u64 kc_event_min_interval(const struct kc_event *event);
/*
 * For a source that counts events or bytes, after its sample at @now: adjusts
 * cpu->period so that samples come one to four times @min_interval apart.
 */
void kc_event_throttle(struct kc_event_cpu *cpu, u64 now, u64 min_interval);

#endif
