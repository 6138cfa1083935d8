/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a profile stores the calls of the function of --op. These names are in
 * recordings, so they must not change.
 *
 * The event is called "op:FUNCTION", and its period is the argument of --slow.
 * It has samples only if uprobes have timed the calls. Weights are numbers of
 * calls. Each slow call is a sample with a duration. The others are counted
 * for each thread, twice a second: by KC_CALL_UNDER, or without that attribute
 * if their ends were not seen.
 */
#ifndef KC_PROFILE_CALLS_H
#define KC_PROFILE_CALLS_H

#include "base/text.h"
#include "profile/profile.h"

#define KC_OP_EVENT "op:"
#define KC_CALLS_FRAME "[calls]"
/* The calls took less than this many ns: see kc_length_bucket(). */
#define KC_CALL_UNDER "call_under"
/* 1 if a slow call ended on another thread, as that of a coroutine can. */
#define KC_CALL_MOVED "call_moved"

#define KC_LENGTH_BUCKETS 11

/* The function of the event called @name, or NULL for any other event. */
static inline const char *kc_op_function(const char *name)
{
	return kc_starts_with(name, KC_OP_EVENT) ? name + strlen(KC_OP_EVENT) :
						   NULL;
}

/* Whether @event has the calls of --op, and the profile has other events. */
static inline bool kc_is_call_event(const struct kc_profile *profile, u32 event)
{
	return kc_is_side_event(profile, event) &&
	       kc_op_function(kc_event_name(profile, event));
}

/* The greatest N of the buckets for which @length is under @threshold >> N. */
static inline unsigned int kc_length_bucket(u64 length, u64 threshold)
{
	unsigned int bucket = 0;

	while (bucket + 1 < KC_LENGTH_BUCKETS &&
	       length < threshold >> (bucket + 1))
		bucket++;
	return bucket;
}

enum kc_name_match {
	KC_NAME_DIFFERS,
	KC_NAME_ENDS_SO,
	KC_NAME_IS_WHOLE
};

/*
 * Whether @wanted is the qualified function name @name, or its last parts. A
 * slash stands for a dot, as in the Java names of other profilers. @wanted may
 * leave out the file that follows a Python name, as in "get (app.py)".
 */
static inline enum kc_name_match kc_match_function(const char *wanted,
						   const char *name)
{
	const char *file = strstr(wanted, " (") ? NULL : strstr(name, " (");
	size_t size = strlen(name), length = strlen(wanted), skipped;

	if (file && kc_ends_with(file, ")"))
		size = file - name;
	if (length > size)
		return KC_NAME_DIFFERS;
	skipped = size - length;
	if (skipped && !strchr("./:$", name[skipped - 1]))
		return KC_NAME_DIFFERS;
	for (name += skipped; *wanted; name++, wanted++)
		if (*name != *wanted && (*name != '.' || *wanted != '/'))
			return KC_NAME_DIFFERS;
	return skipped ? KC_NAME_ENDS_SO : KC_NAME_IS_WHOLE;
}

#endif
