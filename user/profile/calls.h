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

/* The greatest N of the buckets for which @length is under @threshold >> N. */
static inline unsigned int kc_length_bucket(u64 length, u64 threshold)
{
	unsigned int bucket = 0;

	while (bucket + 1 < KC_LENGTH_BUCKETS &&
	       length < threshold >> (bucket + 1))
		bucket++;
	return bucket;
}

/*
 * Whether @wanted is the qualified function name @name, or its last parts. A
 * slash stands for a dot, as in the Java names of other profilers.
 */
static inline bool kc_names_function(const char *wanted, const char *name)
{
	size_t length = strlen(wanted), skipped = strlen(name) - length;

	if (length > strlen(name) ||
	    (skipped && !strchr("./:$", name[skipped - 1])))
		return false;
	for (name += skipped; *name; name++, wanted++)
		if (*name != *wanted && (*name != '.' || *wanted != '/'))
			return false;
	return true;
}

#endif
