/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives a sample of a wait or of a system call the attributes that name the
 * system call and its object: a file, pipe or socket (see profile/waits.h).
 */
#ifndef KC_ANALYSIS_OBJECT_H
#define KC_ANALYSIS_OBJECT_H

#include "analysis/analysis.h"

/*
 * Limits on the distinct names that one worker (a thread that unwinds samples)
 * adds to its profile: KC_MAX_FILES for files, and KC_MAX_OBJECTS for each
 * other kind of object. Later objects are grouped by folder or host, under a
 * name such as "10.0.0.1:*". Each kind may have KC_MAX_OBJECTS such groups. Any
 * further objects get no name.
 */
#define KC_MAX_FILES 10000
#define KC_MAX_OBJECTS 1000

enum kc_object_kind {
	KC_KIND_OF_FILE,
	KC_KIND_OF_PIPE,
	KC_KIND_OF_LISTENING,
	KC_KIND_OF_ACCEPTED,
	KC_KIND_OF_CONNECTED,
	KC_KIND_OF_SOCKET,
	KC_KIND_OF_OTHER,
	KC_OBJECT_KINDS
};

/* The names that one analysis (analysis.h) has seen. It starts out zeroed. */
struct kc_objects {
	struct kc_map syscall_names; /* by number */
	/*
	 * The hashes of the objects' names that were added to the profile since
	 * kc_profile_renew() last freed the profile's unused names.
	 */
	struct kc_map named[KC_OBJECT_KINDS];
	u32 renewals;
};

/* Learns the names of system calls. Pass it all records but samples. */
void kc_objects_take_record(struct kc_objects *objects,
			    const struct kc_record *record);
/*
 * Returns the name of the system call @number. If kc_objects_take_record() has
 * learned no name for it, as for a call that is newer than kcollect, the number
 * serves as the name.
 */
const char *kc_objects_syscall(struct kc_objects *objects, u32 number);
/*
 * Returns the attribute set @set with KC_SYSCALL, KC_OBJECT_KIND, KC_OBJECT,
 * KC_DEVICE, KC_AWAITS_REPLY and KC_NO_DESCRIPTORS added, each only if it
 * applies to @sample.
 */
u32 kc_objects_label(struct kc_objects *objects,
		     const struct kc_analysis_env *env,
		     const struct kc_unwound_sample *sample, u32 set);
void kc_objects_free(struct kc_objects *objects);

#endif
