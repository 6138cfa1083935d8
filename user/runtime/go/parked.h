/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Polls the goroutines that are on no thread, through runtime.allgs. The
 * program runs on meanwhile, so a goroutine counts only if it is the same
 * before and after its stack is read.
 */
#ifndef KC_RUNTIME_GO_PARKED_H
#define KC_RUNTIME_GO_PARKED_H

#include "runtime/go/program.h"
#include "runtime/runtime.h"

#define KC_GO_WAIT_REASONS 256

/* The state between polls, which starts out zeroed. */
struct kc_go_parked {
	/* Addresses in the process, or 0 until they are found. */
	u64 allgs, wait_reasons;
	u32 searches;
	u64 polls;
	char *reasons[KC_GO_WAIT_REASONS]; /* NULL until they are needed */
};

/* Whether the goroutines can be listed. @program must have its layout. */
bool kc_go_find_goroutines(struct kc_go_parked *parked,
			   struct kc_go_program *program);

/*
 * As poll_parked() in struct kc_runtime_ops, once kc_go_find_goroutines() has
 * succeeded. The stacks are given to @unwinders.
 */
u32 kc_go_poll(struct kc_go_parked *parked, struct kc_go_program *program,
	       struct kc_unwinder *unwinders, struct kc_parked_sink *sink);
void kc_go_parked_free(struct kc_go_parked *parked);

#endif
