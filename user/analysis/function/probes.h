/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sets the uprobes that time the calls of the native function of --op: on its
 * entry and its return instructions, and where exceptions and longjmp() start
 * and land. A function that can leave by a jump, as in a tail call, also gets
 * uprobes on its return sites, the instructions after its calls.
 */
#ifndef KC_ANALYSIS_FUNCTION_PROBES_H
#define KC_ANALYSIS_FUNCTION_PROBES_H

#include "process/process.h"
#include "source/source.h"

/* The tag of an entry's probe, if the function's own returns are all it has. */
#define KC_TAG_NO_OTHER_EXIT 1

/*
 * Sets the first probes of the event with KC_ROLE_FUNCTION; call it before
 * sampling starts. @command is the program that kcollect is about to run, or
 * NULL for running processes. Sets none for a function that may be one of a
 * language runtime.
 */
int kc_probe_function(struct kc_source *source,
		      const struct kc_request *request, const char *command,
		      const struct kc_debug_options *debug,
		      struct kc_error *error);

/* Probes the return site of the call whose entry is @hit, if that is safe. */
void kc_probe_return_site(struct kc_source *source, struct kc_process *process,
			  const struct kc_probe_hit *hit);

#endif
