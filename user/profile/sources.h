/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for what the profiles of other profilers have, and kcollect's do not.
 */
#ifndef KC_PROFILE_SOURCES_H
#define KC_PROFILE_SOURCES_H

#include "profile/profile.h"

/* Values of kc_meta.source. Recordings store them, so they must not change. */
#define KC_SOURCE_ASYNC_PROFILER "async-profiler"
#define KC_SOURCE_JDK "JDK Flight Recorder"
#define KC_SOURCE_PERF_SCRIPT "perf script"
#define KC_SOURCE_BCC "bcc"
#define KC_SOURCE_BPFTRACE "bpftrace"

/*
 * Returns the marker "[FILE]", for code without a symbol at an unknown offset
 * in the file @path.
 */
u32 kc_intern_unnamed_in(struct kc_profile *profile, const char *path);
/* Removes the parameters, if any, from the name of a C++ function. */
void kc_cut_parameters(char *name);

#endif
