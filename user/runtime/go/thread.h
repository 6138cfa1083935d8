/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the goroutine that a sampled thread of a Go program was running. A
 * pointer chain, a short list of loads and copies that the kernel module runs
 * in each sample (runtime/chain.h), copies fields of the thread's m (Go's
 * struct for a thread), its goroutine, and that goroutine's stack and labels.
 * None of those could be read later: a goroutine moves between threads, and its
 * stack is moved and reused.
 */
#ifndef KC_RUNTIME_GO_THREAD_H
#define KC_RUNTIME_GO_THREAD_H

#include "runtime/chain.h"
#include "runtime/go/program.h"

/*
 * Fills in @chain with the steps for @program's threads. kc_go_find_layout()
 * must have succeeded.
 */
void kc_go_build_chain(const struct kc_go_program *program,
		       struct kc_chain_spec *chain);

struct kc_go_thread {
	struct kc_go_memory memory; /* reads the sample's copies */
	struct kc_go_program *program;
	const struct kc_sample_view *sample;
	/*
	 * False if the sample has no copy of the m, as with perf. The members
	 * below are then 0.
	 */
	bool is_known;
	/* Zeroed if the thread has no goroutine. */
	struct kc_go_g goroutine;
	u64 system_sp; /* the sp that a switch to the system stack sets */
	/* During a call of the vDSO, the sp and pc of its Go caller; else 0. */
	u64 vdso_sp, vdso_pc;
};

/* Fills in @thread from the memory that the chain has copied into @sample. */
void kc_go_read_thread(struct kc_go_thread *thread,
		       struct kc_go_program *program,
		       const struct kc_sample_view *sample);

#endif
