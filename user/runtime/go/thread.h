/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a sampled thread of a Go program was running. A pointer chain
 * (runtime/chain.h) copies the thread's m, its goroutine, that goroutine's
 * stack and its labels. None of it could be read later: a goroutine moves
 * between threads, and its stack is moved and reused.
 */
#ifndef KC_RUNTIME_GO_THREAD_H
#define KC_RUNTIME_GO_THREAD_H

#include "runtime/chain.h"
#include "runtime/go/program.h"

/* @program must have its layout. */
void kc_go_build_chain(const struct kc_go_program *program,
		       struct kc_chain_spec *chain);

struct kc_go_thread {
	struct kc_go_memory memory; /* as the sample has it */
	struct kc_go_program *program;
	const struct kc_sample_view *sample;
	/* False if the sample has no m, as with perf. The rest is then 0. */
	bool is_known;
	/* Zeroed if the thread has no goroutine. */
	struct kc_go_g goroutine;
	u64 system_sp; /* where a switch to the system stack arrives */
	/* During a call of the vDSO, the sp and pc of its Go caller; else 0. */
	u64 vdso_sp, vdso_pc;
};

void kc_go_read_thread(struct kc_go_thread *thread,
		       struct kc_go_program *program,
		       const struct kc_sample_view *sample);

#endif
