/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides when a background session ("kcollect start") dumps its recent samples
 * to a file by itself. The causes of a dump are a stall, in which a thread is
 * stuck (--dump-on-stall), and a rise in the profiled processes' use of CPU
 * (--dump-on-cpu).
 */
#ifndef KC_DAEMON_TRIGGER_H
#define KC_DAEMON_TRIGGER_H

#include "analysis/offcpu/stall.h"

#define KC_TRIGGER_SECONDS 16

struct kc_trigger_options {
	u64 stall_ns; /* how long a stall must last; 0 for off */
	/*
	 * The use of CPU that causes a dump, in percent of one CPU, measured
	 * over a second; 0 for off.
	 */
	u64 cpu_percent;
	u64 after_ns; /* the delay between a cause and its dump */
	u64 gap_ns;   /* how long after a dump new causes are ignored */
};

/* The CPU time of the samples whose timestamps, in seconds, equal @second. */
struct kc_cpu_second {
	u64 second;
	u64 used_ns;
};

struct kc_trigger {
	struct kc_trigger_options options;
	/*
	 * Receives the stalls that the recording detects, if @stall_ns is set.
	 */
	struct kc_watcher watcher;
	char cause[256];
	u64 due; /* when to dump; 0 unless a dump is pending */
	u64 quiet_until;
	/* Causes since the last dump that did not get a dump of their own. */
	u64 ignored;
	struct kc_cpu_second seconds[KC_TRIGGER_SECONDS];
};

void kc_trigger_init(struct kc_trigger *trigger,
		     const struct kc_trigger_options *options);

static inline bool kc_trigger_is_set(const struct kc_trigger_options *options)
{
	return options->stall_ns || options->cpu_percent;
}

/*
 * Adds up the CPU time of the "cpu" samples in @live->timeline, from index
 * @first on, for each second. Schedules a dump if the use of CPU in a second
 * rises to the option @cpu_percent. @live is the profile being recorded.
 */
void kc_trigger_scan(struct kc_trigger *trigger, const struct kc_profile *live,
		     size_t first);
/*
 * Adds the cause as a note to @dump, the profile about to be written. This ends
 * the pending dump, and new causes are then ignored for @gap_ns.
 */
void kc_trigger_annotate(struct kc_trigger *trigger, struct kc_profile *dump);

#endif
