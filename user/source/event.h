/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that can be sampled, named as perf names them. */
#ifndef KC_SOURCE_EVENT_H
#define KC_SOURCE_EVENT_H

#include "base/clock.h"
#include "record/record.h"
#include "source/pmu.h"

#define KC_DEFAULT_HZ 99
#define KC_MAX_HZ 100000

/* The kernel mechanism that triggers an event's samples. */
enum kc_mechanism {
	/* KC_BY_TIMER and KC_BY_SYSCALL have periods in nanoseconds. */
	KC_BY_TIMER,
	KC_BY_SYSCALL,
	KC_BY_COUNTER,
	KC_BY_TRACEPOINT,
	KC_BY_KPROBE,
	KC_BY_UPROBE,
	KC_BY_ALLOCATOR, /* with periods in bytes */
	KC_BY_FUNCTION,
};

struct kc_event_kind {
	const char *name;
	/* Another name for the event, or NULL. */
	const char *alias;
	const char *summary;
	enum kc_mechanism mechanism;
	u32 type; /* as in struct perf_event_attr */
	u64 config;
	/* The default period; 0 for an event whose period is a time. */
	u64 period;
	enum kc_role role;
};

/* The events that have fixed names. The last entry is all zero. */
extern const struct kc_event_kind kc_event_kinds[];

struct kc_event {
	char name[KC_EVENT_NAME_LEN];
	enum kc_mechanism mechanism;
	/*
	 * For a uprobe, kc_resolve_uprobes() (pipeline/uprobe.h) later stores a
	 * descriptor of the probed file and the probe's file offset in the
	 * first counter's config.
	 */
	struct kc_counters counters;
	u32 breakpoint_type;
	u32 flags; /* KC_EVENT_* */
	/*
	 * Set by the modifier ":P": if the kernel refuses the precise_ip in
	 * @flags, lower ones are tried.
	 */
	bool may_lower_precision;
	u64 period;
	enum kc_role role;
};

/*
 * Parses @text, which is "NAME" or "NAME@PERIOD". @timed_period is the default
 * period, in nanoseconds, of an event whose period is a time.
 */
int kc_event_parse(struct kc_event *event, const char *text, u64 timed_period,
		   struct kc_error *error);
/*
 * Like kc_event_parse(), but with the PMUs in @folder in place of
 * KC_PMU_FOLDER.
 */
int kc_event_parse_in(struct kc_event *event, const char *text,
		      u64 timed_period, const char *folder,
		      struct kc_error *error);

/*
 * The length of the first event in @list, where commas separate events. The
 * commas in "PMU/A=1,B=2/" do not, and a uprobe takes the rest of @list, since
 * its path and its function may have commas too.
 */
size_t kc_event_length(const char *list);

/* The precise_ip of struct perf_event_attr. */
static inline u32 kc_event_precision(const struct kc_event *event)
{
	return (event->flags & KC_EVENT_PRECISE) >> KC_EVENT_PRECISE_SHIFT;
}

static inline bool kc_event_is_timed(const struct kc_event *event)
{
	return event->mechanism <= KC_BY_SYSCALL;
}

/* The part of the event's name after "kprobe:" or "uprobe:". */
static inline const char *kc_event_probe_point(const struct kc_event *event)
{
	return event->name + sizeof("kprobe");
}

bool kc_event_needs_module(const struct kc_event *event);

/* Whether @event is counted by the processor, and not by the kernel's code. */
bool kc_event_is_hardware(const struct kc_event *event);

/*
 * The name of the @nth hardware cache event, such as "LLC-load-misses", which
 * the caller frees; NULL after the last.
 */
char *kc_cache_event_name(unsigned int nth);

/* Sets the error for an event that this machine cannot sample. */
int kc_event_unsupported(const struct kc_event *event, struct kc_error *error);

#endif
