/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the stacks of parked goroutines, which are on no thread and so are
 * never sampled. Each poll finds them in runtime.allgs, Go's list of all
 * goroutines. The program keeps running meanwhile, so a goroutine is reported
 * only if its status and saved registers are the same before and after its
 * stack is read.
 */
#ifndef KC_RUNTIME_GO_PARKED_H
#define KC_RUNTIME_GO_PARKED_H

#include "runtime/go/program.h"
#include "runtime/runtime.h"

#define KC_GO_WAIT_REASONS 256

/* The state between polls, which starts out zeroed. */
struct kc_go_parked {
	/*
	 * The addresses of runtime.allgs and of the runtime's table of wait
	 * reasons, or 0 until they are found.
	 */
	u64 allgs, wait_reasons;
	u32 searches;
	u64 polls;
	/* The text of each wait reason, or NULL until it is first needed. */
	char *reasons[KC_GO_WAIT_REASONS];
};

/*
 * Looks for runtime.allgs and the table of wait reasons, unless allgs has been
 * found already. Returns whether allgs is known. kc_go_find_layout() must have
 * succeeded for @program.
 */
bool kc_go_find_goroutines(struct kc_go_parked *parked,
			   struct kc_go_program *program);

/*
 * Unwinds the parked goroutines with @unwinders, and gives each to @sink. If
 * there are many goroutines, reads a random subset. Returns the cost of the
 * call, as the number of typical goroutines that could be read with the same
 * work. kc_go_find_goroutines() must have succeeded.
 */
u32 kc_go_poll(struct kc_go_parked *parked, struct kc_go_program *program,
	       struct kc_unwinder *unwinders, struct kc_parked_sink *sink);
void kc_go_parked_free(struct kc_go_parked *parked);

#endif
