/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads attributes, the key-value pairs that a sample carries, and turns them
 * into extra stack frames for --frames. A @set is the id of a sample's list of
 * attributes; see struct kc_profile_attribute in profile.h.
 */
#ifndef KC_PROFILE_ATTRIBUTES_H
#define KC_PROFILE_ATTRIBUTES_H

#include "base/error.h"
#include "base/virtual_threads.h"
#include "profile/profile.h"
#include "profile/waits.h"

#define KC_FRAMING_KEYS 21

/* --where and --frames treat a thread's process as if it were an attribute. */
#define KC_PROCESS "process"
#define KC_PID "pid"

static inline u32 kc_with_text(struct kc_profile *profile, u32 set,
			       const char *key, const char *text)
{
	return kc_intern_attribute(profile, set, key, KC_VALUE_STRING,
				   kc_intern_string(profile, text));
}

static inline u32 kc_with_number(struct kc_profile *profile, u32 set,
				 const char *key, u64 number)
{
	return kc_intern_attribute(profile, set, key, KC_VALUE_NUMBER, number);
}

/* Returns @set with the attribute added, or @set itself if @value is 0. */
static inline u32 kc_with_nonzero(struct kc_profile *profile, u32 set,
				  const char *key, enum kc_value_type type,
				  u64 value)
{
	return value ? kc_intern_attribute(profile, set, key, type, value) :
		       set;
}

/*
 * Returns @set with a label added: an attribute that the profiled program has
 * made, such as a pprof label in Go. If @key is reserved for one of kcollect's
 * own attributes, the key gets the prefix "label.", so that reports do not
 * confuse the two.
 */
u32 kc_with_label(struct kc_profile *profile, u32 set, const char *key,
		  const char *value);

/* These return the value of @key in @set, or 0 or "" if it is absent. */
u64 kc_attribute_value(const struct kc_profile *profile, u32 set,
		       const char *key, enum kc_value_type type);
const char *kc_attribute_text(const struct kc_profile *profile, u32 set,
			      const char *key);
/*
 * Whether @set has the state KC_STATE_PARKED (waits.h): the sample is of a
 * goroutine or a virtual thread that is on no kernel thread.
 */
bool kc_is_parked(const struct kc_profile *profile, u32 set);
/*
 * Whether the profile has off-CPU, wall-clock or lock samples, which is judged
 * by the attributes KC_STATE and KC_LOCK_KIND (waits.h).
 */
bool kc_has_waits(const struct kc_profile *profile);

/* Whether the samples of @event are memory blocks that were never freed. */
bool kc_event_has_leaks(const struct kc_profile *profile, u32 event);

/*
 * These append the name of a thread's pool or, with @by_thread, of the thread.
 * A pool is the threads whose names differ only in their numbers. The second
 * function takes the thread from the attribute @key of @set. Both append
 * nothing if there is no thread.
 */
void kc_sprint_pool_or_thread(struct kc_buffer *out,
			      const struct kc_profile *profile, u32 thread,
			      bool by_thread);
void kc_sprint_thread_attribute(struct kc_buffer *out,
				const struct kc_profile *profile, u32 set,
				const char *key, bool by_thread);
/*
 * Appends the cause of the interrupt in @stack: "timer", "network", "disk" or a
 * handler's name. If the stack does not show the cause, appends @context, which
 * is "hardirq" or "softirq".
 */
void kc_sprint_interrupt(struct kc_buffer *out,
			 const struct kc_profile *profile, u32 stack,
			 const char *context);

/*
 * The attributes that --frames chose, in order, as indexes into framed[] in
 * attributes.c. A zeroed struct chooses none.
 */
struct kc_framing {
	u8 keys[KC_FRAMING_KEYS];
	size_t count;
};

/* Chooses the attributes named in the comma-separated @list. */
int kc_framing_add(struct kc_framing *framing, const char *list,
		   struct kc_error *error);
/*
 * Adds the chosen attributes to each sample's stack, as frames. With
 * @by_thread, the frames name threads and not pools. This changes the keys of
 * @profile->totals without rehashing them, so afterwards the profile can be
 * output, but no samples may be added.
 */
void kc_framing_apply(const struct kc_framing *framing,
		      struct kc_profile *profile, bool by_thread);

#endif
