/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The in-memory form of a profile, for every kind of event.
 *
 * A profile is a set of tables. Strings, frames, stacks, threads and so on are
 * interned, and the id of each is its row number. A field marked "string" holds
 * a string id. Interned rows are only ever added, so a stack's parent has a
 * lower id than the stack. Row 0 is all zeros and means "none", except in the
 * tables @events, @totals and @counts. Ids stay valid until kc_profile_renew()
 * (rebuild.h), but a pointer into a table is valid only until the table grows.
 *
 * A sample has a weight, such as nanoseconds or bytes. Samples are summed in
 * @totals, and may also be kept singly, with their times, in @timeline.
 *
 * Only one thread may use a profile at a time.
 */
#ifndef KC_PROFILE_PROFILE_H
#define KC_PROFILE_PROFILE_H

#include <string.h>

#include "base/frame.h"
#include "base/rows.h"
#include "profile/strings.h"

/* The usual limit on the samples in a timeline, which then takes 128 MiB. */
#define KC_TIMELINE_LIMIT (4U << 20)
#define KC_NO_CPU UINT32_MAX

/*
 * Names of markers, which are placeholder frames. These two are put at the root
 * of a stack that was not unwound to its real root: because a limit was
 * reached, or because unwinding failed.
 */
#define KC_TRUNCATED "[truncated]"
#define KC_BROKEN "[broken]"
/*
 * The marker that stands in for the stack of lost samples. The thread and
 * attributes of those samples are kept where they are known.
 */
#define KC_LOST "[lost]"
/*
 * In a precise sample, the hardware (PEBS or IBS) records a pc shortly before
 * the interrupt. From the root, such a sample has the stack at the interrupt,
 * then this marker, and then the frame of the recorded pc.
 */
#define KC_SKID "[skid]"
/*
 * An attribute is a key-value pair on a sample. This key is on samples taken in
 * an interrupt, with the value "softirq", "hardirq" or "nmi".
 */
#define KC_CONTEXT "context"

/*
 * The keys of attributes whose values are strings. A sample in the root cgroup
 * has no KC_CGROUP. KC_CONTAINER is the container's id, and is absent outside a
 * container. The last three are the names that Kubernetes has for the
 * container.
 */
#define KC_CGROUP "cgroup"
#define KC_CONTAINER "container"
#define KC_NAMESPACE "namespace"
#define KC_POD "pod"
#define KC_CONTAINER_NAME "container_name"

/*
 * The values of the next three enums are stored in saved profiles (.kcr files),
 * so add new ones only at the end.
 */

/* What an event's weights and period measure. */
enum kc_weight_unit {
	KC_WEIGHT_COUNT,
	KC_WEIGHT_NANOSECONDS,
	KC_WEIGHT_BYTES,
	KC_WEIGHT_UNITS
};

/*
 * What the count on a line of collapsed (folded) text is: the weight divided by
 * the event's period, the weight converted to microseconds, or the weight
 * itself.
 */
enum kc_tally {
	KC_TALLY_PERIODS,
	KC_TALLY_MICROSECONDS,
	KC_TALLY_WEIGHT,
	KC_TALLIES
};

enum kc_value_type {
	KC_VALUE_NUMBER,
	KC_VALUE_STRING,
	KC_VALUE_THREAD,
	KC_VALUE_STACK,
	KC_VALUE_TYPES
};

/*
 * Interned rows are compared as bytes, so the structs below have no padding in
 * the part that is compared.
 */
struct kc_profile_binary {
	u32 path;     /* string */
	u32 build_id; /* string, in hex */
	/*
	 * Adding @shift to a file offset, modulo 2^64, gives the ELF virtual
	 * address, which the binary's debug file uses. The segments of a binary
	 * can have different shifts, so it has a row for each shift.
	 */
	u64 shift;
	u32 has_shift;
	u32 unused;
};

struct kc_function {
	u32 name; /* string */
	u32 file; /* string */
};

struct kc_frame {
	/* The offset in @binary, or an absolute address if @binary is 0. */
	u64 address;
	/* A function's id, or 0 to show the frame as file+0xOFFSET. */
	u32 function;
	u32 line;
	u32 binary;
	enum kc_frame_kind kind : 16;
	enum kc_language language : 16;
};

/*
 * A thread under one of its names. A renamed thread has a row for each name.
 * Those rows are linked, and outputs call the thread by its latest name.
 */
struct kc_profile_thread {
	u32 pid, tid;
	u32 name, process; /* strings */
	/* The remaining fields are ignored when a row is interned. */
	u32 older; /* an older row of this thread; 0 in the oldest */
	/*
	 * Set in the oldest row of a renamed thread: the id of the row that has
	 * the thread's latest name.
	 */
	u32 current;
	/*
	 * Set in the oldest row if the thread has gone back to an earlier name,
	 * as Cassandra's workers do. In reports, threads are grouped into pools
	 * by name, and such a thread counts in the pool of each of its names.
	 */
	bool alternates;
};

struct kc_stack {
	u32 parent; /* the stack of the callers; 0 at the root */
	u32 frame;
};

/* A set of attributes is a linked list: one attribute, and the set @rest. */
struct kc_profile_attribute {
	u64 value; /* a number or an id, by @type */
	u32 key;   /* string */
	enum kc_value_type type;
	u32 rest;
	u32 unused;
};

struct kc_profile_event {
	u32 name; /* string */
	enum kc_weight_unit unit;
	enum kc_tally tally;
	u64 period; /* the nominal weight of a sample; never 0 */
	/*
	 * The number and the weight of all lost samples, including any that are
	 * in the totals under KC_LOST.
	 */
	u64 lost, lost_weight;
	/*
	 * Set if the number of samples is unknown, as when the event was
	 * imported from a file that has only weights.
	 */
	bool uncounted;
};

/* Everything that a sample is attributed to, as ids. */
struct kc_sample_key {
	u32 event, thread, stack, attributes;
};

struct kc_cost {
	u64 samples, weight;
};

struct kc_total {
	struct kc_sample_key key;
	struct kc_cost cost;
};

struct kc_profile_sample {
	struct kc_sample_key key;
	u64 time; /* ns, on the clock of kc_meta.start_clock */
	/* The length in ns of a wait that began at @time; 0 if not a wait. */
	u64 duration;
	u64 weight;
	u32 cpu;
};

/*
 * A sample as the timeline keeps it. The timeline is in order of arrival, not
 * of time.
 */
struct kc_timeline_sample {
	/* @time must come first: kc_compare_keys() sorts by it. */
	u64 time, duration, weight;
	/* The row of kc_profile.totals that has this sample's key. */
	u32 total;
	u32 cpu;
};

/*
 * A figure that is kept for an entire event, and not for each sample. For
 * example, the event "syscall" has the @measure "errors" for the @subject
 * "write".
 */
struct kc_count {
	u32 event;
	u32 subject, measure; /* strings */
	u64 value;
};

/* A warning that the profile is worse than it could be, with a remedy. */
struct kc_note {
	u32 text, remedy; /* strings, worded as lower-case clauses */
};

/*
 * Where and when the profile was recorded. @command is kcollect's command line,
 * @target describes what was profiled, and @source names what took the samples.
 */
struct kc_meta {
	u32 host, kernel, command, target, source; /* strings */
	u64 start_epoch; /* ns since 1970; 0 if unknown */
	u64 start_clock; /* the same instant, on the samples' clock */
	u64 duration;	 /* ns */
};

struct kc_profile {
	struct kc_strings strings;
	KC_TABLE(struct kc_profile_binary) binaries;
	KC_TABLE(struct kc_function) functions;
	KC_TABLE(struct kc_frame) frames;
	KC_TABLE(struct kc_profile_thread) threads;
	KC_TABLE(struct kc_stack) stacks;
	KC_TABLE(struct kc_profile_attribute) attributes;
	KC_TABLE(struct kc_note) notes;
	KC_TABLE(struct kc_profile_event) events;
	struct kc_meta meta;
	u32 renewals; /* calls of kc_profile_renew() (rebuild.h) so far */

	/* The sums of all samples, by sample key. */
	KC_TABLE(struct kc_total) totals;
	u64 samples;
	KC_TABLE(struct kc_count) counts;

	/*
	 * Single samples with their times, up to @timeline_limit, which may be
	 * 0. They are included in @totals too.
	 */
	KC_VEC(struct kc_timeline_sample) timeline;
	size_t timeline_limit;
	/* The number of samples left out because the timeline was full. */
	u64 timeline_overflow;
	/*
	 * The number of samples removed from the timeline's front after being
	 * written to a file.
	 */
	u64 timeline_forgotten;
};

struct kc_profile *kc_profile_create(size_t timeline_limit);
/* Does nothing if @profile is NULL. */
void kc_profile_destroy(struct kc_profile *profile);

static inline void kc_profile_destroy_at(struct kc_profile **profile)
{
	kc_profile_destroy(*profile);
}

#define __autoprofile __cleanup(kc_profile_destroy_at)

static inline const char *kc_string(const struct kc_profile *profile, u32 id)
{
	return kc_strings_get(&profile->strings, id);
}

static inline const char *kc_function_name(const struct kc_profile *profile,
					   const struct kc_frame *frame)
{
	return kc_string(profile,
			 profile->functions.items[frame->function].name);
}

/* The source file of @frame's function, or "". */
static inline const char *kc_function_file(const struct kc_profile *profile,
					   const struct kc_frame *frame)
{
	return kc_string(profile,
			 profile->functions.items[frame->function].file);
}

static inline const char *kc_event_name(const struct kc_profile *profile,
					u32 event)
{
	return kc_string(profile, profile->events.items[event].name);
}

/* The innermost frame of @stack. */
static inline const struct kc_frame *
kc_leaf_frame(const struct kc_profile *profile, u32 stack)
{
	return &profile->frames.items[profile->stacks.items[stack].frame];
}

/*
 * Returns the id of @text. The kc_intern_*() functions that return an id treat
 * a NULL string as "".
 */
u32 kc_intern_string(struct kc_profile *profile, const char *text);
/* Returns the profile's own copy of @text, or NULL for NULL. */
static inline const char *kc_intern_text(struct kc_profile *profile,
					 const char *text)
{
	return text ? kc_string(profile, kc_intern_string(profile, text)) :
		      NULL;
}

u32 kc_intern_binary(struct kc_profile *profile, const char *path,
		     const char *build_id);
/*
 * Like kc_intern_binary(), but also stores *@shift in the binary's row. If
 * @shift is NULL, the row has no shift.
 */
u32 kc_intern_shifted(struct kc_profile *profile, const char *path,
		      const char *build_id, const u64 *shift);
u32 kc_intern_function(struct kc_profile *profile, const char *name,
		       const char *file);
/* If @frame has no language, one is inferred from its name, where possible. */
u32 kc_intern_frame(struct kc_profile *profile, const struct kc_frame *frame);
/* Returns the id of the marker (placeholder frame) called @name. */
u32 kc_intern_marker(struct kc_profile *profile, const char *name);
u32 kc_intern_thread(struct kc_profile *profile, u32 pid, u32 tid,
		     const char *name, const char *process);
/*
 * Records that the rows @old and @now are one thread, now named as in @now.
 * @alternates says that the thread has gone back to an earlier name.
 */
void kc_join_threads(struct kc_profile *profile, u32 old, u32 now,
		     bool alternates);
/*
 * Like kc_join_threads(), for a rename that has just been observed, but works
 * out by itself whether the names alternate. Does nothing if @old is 0.
 */
void kc_rename_thread(struct kc_profile *profile, u32 old, u32 now);
/*
 * These take any row @id of a thread, and look up its oldest row, its current
 * row, and whether its names alternate.
 */
u32 kc_oldest_thread(const struct kc_profile *profile, u32 id);
u32 kc_current_thread(const struct kc_profile *profile, u32 id);
bool kc_thread_alternates(const struct kc_profile *profile, u32 id);

/*
 * In reports, threads are grouped into pools by name. Returns the thread row
 * whose name decides the pool for the samples of row @id: the thread's current
 * row, or @id itself if the thread's names alternate.
 */
static inline u32 kc_pool_thread(const struct kc_profile *profile, u32 id)
{
	return kc_thread_alternates(profile, id) ?
		       id :
		       kc_current_thread(profile, id);
}

static inline const struct kc_profile_thread *
kc_thread_row(const struct kc_profile *profile, u32 id)
{
	return &profile->threads.items[kc_pool_thread(profile, id)];
}

/*
 * Returns the set @rest with one more attribute. Always add keys in the same
 * order, or equal sets will get different ids.
 */
u32 kc_intern_attribute(struct kc_profile *profile, u32 rest, const char *key,
			enum kc_value_type type, u64 value);
/*
 * Returns the event's id. If there is an event with this name and unit already,
 * @tally and @period are ignored.
 */
u32 kc_intern_event(struct kc_profile *profile, const char *name,
		    enum kc_weight_unit unit, enum kc_tally tally, u64 period);
/* Adds a note, unless the profile has the same one already. */
void kc_profile_note(struct kc_profile *profile, const char *remedy,
		     const char *format, ...) __printf(3, 4);

u32 kc_profile_new_stack(struct kc_profile *profile, struct kc_stack stack,
			 u32 hash);

/*
 * Returns the id of the stack in which @parent calls @frame. Build a stack from
 * its root, starting with a @parent of 0.
 */
static inline u32 kc_intern_stack(struct kc_profile *profile, u32 parent,
				  u32 frame)
{
	const struct kc_stack *stacks = profile->stacks.items;
	u32 hash = kc_hash_u64((u64)parent << 32 | frame), next = parent + 1;

	/*
	 * The rows of a new call path are consecutive, so trying the row after
	 * @parent often saves the cache miss of a hash lookup.
	 */
	if (next < profile->stacks.count && stacks[next].parent == parent &&
	    stacks[next].frame == frame)
		return next;

	kc_index_for_each(match, &profile->stacks.index, hash) {
		const struct kc_stack *stack = &stacks[match.id];

		if (likely(stack->parent == parent && stack->frame == frame))
			return match.id;
	}
	return kc_profile_new_stack(profile, (struct kc_stack){ parent, frame },
				    hash);
}

/* Returns the id of the stack that is @parent followed by the marker @name. */
static inline u32 kc_push_marker(struct kc_profile *profile, u32 parent,
				 const char *name)
{
	return kc_intern_stack(profile, parent,
			       kc_intern_marker(profile, name));
}

void kc_profile_add(struct kc_profile *profile,
		    const struct kc_profile_sample *sample);
/*
 * Adds samples to @totals but not to the timeline, and returns their row in
 * @totals.
 */
u32 kc_profile_add_total(struct kc_profile *profile,
			 const struct kc_sample_key *key, struct kc_cost cost);
/* Counts samples as lost, whether or not they are also added under KC_LOST. */
void kc_profile_count_lost(struct kc_profile *profile, u32 event,
			   struct kc_cost lost);
/* Adds @value to a struct kc_count, which is created if needed. */
void kc_profile_count(struct kc_profile *profile, u32 event,
		      const char *subject, const char *measure, u64 value);

/*
 * Adds a sample to the timeline only. The sample's row of @totals must include
 * it already.
 */
void kc_profile_add_to_timeline(struct kc_profile *profile,
				const struct kc_timeline_sample *timed);
/*
 * Returns a copy of @totals, less the samples that the timeline has. The caller
 * frees the copy.
 */
struct kc_total *kc_untimed_totals(const struct kc_profile *profile);
/*
 * Empties @totals, @timeline and @counts, and zeroes each event's number and
 * weight of lost samples. Events and interned rows are kept.
 */
void kc_profile_clear_samples(struct kc_profile *profile);

/* The attribute of @set that has this key and type, or NULL. */
const struct kc_profile_attribute *
kc_find_attribute(const struct kc_profile *profile, u32 set, const char *key,
		  enum kc_value_type type);
bool kc_is_marker(const struct kc_profile *profile, u32 frame,
		  const char *name);
/*
 * Whether @stack consists of just the marker @name, apart from any frames such
 * as "[process: x]" that --frames has put before it.
 */
bool kc_is_root_marker(const struct kc_profile *profile,
		       const struct kc_stack *stack, const char *name);
/* The weight that a count of 1 stands for in collapsed text. */
u64 kc_event_divisor(const struct kc_profile_event *event);
/*
 * Whether the number of samples of @event is unknown. Returns false if there is
 * no such event.
 */
bool kc_is_uncounted(const struct kc_profile *profile, u32 event);
/* Returns the event's id, or the number of events if none has that name. */
u32 kc_event_named(const struct kc_profile *profile, const char *name);
/*
 * Whether @event is a side event: one that is recorded in addition to those
 * that the user asked for, such as a JVM's pauses. Side events are left out of
 * pprof, JFR and the quality summary (quality.h). If a profile has just one
 * event, for example after filtering, that event is never a side event.
 */
bool kc_is_side_event(const struct kc_profile *profile, u32 event);
/* Whether @profile has more than one event, apart from side events. */
bool kc_has_several_events(const struct kc_profile *profile);
/*
 * The event to show in an output that has room for only one: the first that has
 * samples and is no side event, else 0.
 */
u32 kc_main_event(const struct kc_profile *profile);

/* The number of interned rows, as a measure of the profile's memory use. */
static inline size_t kc_profile_rows(const struct kc_profile *profile)
{
	return kc_strings_count(&profile->strings) + profile->frames.count +
	       profile->threads.count + profile->stacks.count +
	       profile->attributes.count;
}

/* Adds, saturating at UINT64_MAX so that an overflow can be detected. */
static inline u64 kc_add_capped(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline void kc_cost_add(struct kc_cost *sum, struct kc_cost more)
{
	sum->samples = kc_add_capped(sum->samples, more.samples);
	sum->weight = kc_add_capped(sum->weight, more.weight);
}

#endif
