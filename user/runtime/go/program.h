/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recognizes a Go process, and finds the functions, structs and variables of
 * its runtime, even if the program is stripped. A "g" is the runtime's struct
 * for a goroutine.
 */
#ifndef KC_RUNTIME_GO_PROGRAM_H
#define KC_RUNTIME_GO_PROGRAM_H

#include "elf/go_binary.h"
#include "process/process.h"
#include "runtime/go/code.h"
#include "runtime/go/layout.h"

#define KC_GO_MAX_CLAIMS 32

/*
 * The functions whose machine code is decoded, to find an address or offset
 * that has no symbol. KC_GO_CALLED_BY_C is not decoded: its presence shows that
 * C code can call Go. program.c has the functions' names.
 */
enum kc_go_landmark {
	KC_GO_USES_G_TYPE,
	KC_GO_USES_ALLGS,
	KC_GO_USES_WAIT_REASONS,
	KC_GO_USES_TLS_ON_X86,
	KC_GO_USES_TLS_ON_ARM,
	KC_GO_CALLS_C,
	KC_GO_CALLED_BY_C,
	KC_GO_LANDMARKS
};

/*
 * A function whose frames kcollect's Go unwinder claims, that is, takes over
 * from the native unwinder. Each such function switches stacks, except for
 * runtime.schedule, which is claimed only to notice that a thread is in the
 * scheduler.
 */
struct kc_go_claim {
	u64 start, end;
	enum kc_go_switch kind; /* KC_GO_NO_SWITCH for runtime.schedule */
};

/* One Go process. All addresses are run-time addresses in that process. */
struct kc_go_program {
	struct kc_go_memory memory; /* reads the live process */
	struct kc_process *process;
	/* A run-time address minus the same address in the ELF file. */
	u64 bias;
	char version[48];
	bool is_arm64;
	struct kc_go_claim claims[KC_GO_MAX_CLAIMS]; /* in order of address */
	u32 claim_count;
	/* The functions of enum kc_go_landmark. Only their bounds are set. */
	struct kc_symbol landmarks[KC_GO_LANDMARKS];
	u32 cgo_frame_bytes; /* see kc_go_cgo_frame_bytes() */

	/* The rest is valid once kc_go_find_layout() has succeeded. */
	bool has_layout;
	struct kc_go_layout layout;
	/*
	 * The offset from the thread pointer at which the pointer to the
	 * current g is kept. On arm64, which also has that pointer in a
	 * register, this is 0 if it was not found.
	 */
	s64 tls_offset;
};

/*
 * Initializes @program from the file that @mapping maps, without reading the
 * process's memory. Returns false unless that file is a Go program.
 */
bool kc_go_open(struct kc_go_program *program, struct kc_process *process,
		struct kc_mapping *mapping);

/*
 * Sets @program->layout and @program->tls_offset, from the live process.
 * Returns false for an unknown Go release, if the process may not be read, and
 * in a PIE that has not been relocated yet.
 */
bool kc_go_find_layout(struct kc_go_program *program);

/* The entry of @program->claims that holds @address, or NULL. */
const struct kc_go_claim *kc_go_claim_at(const struct kc_go_program *program,
					 u64 address);

/*
 * Returns the first address that the code of the function @landmark refers to
 * and that @is_wanted accepts, or 0 if there is none.
 */
u64 kc_go_find_referenced(struct kc_go_program *program,
			  enum kc_go_landmark landmark,
			  bool (*is_wanted)(struct kc_go_program *program,
					    u64 address));

/*
 * Reads @size bytes at the run-time @address from the program's file. Returns
 * false if the file lacks them, or if they are writable and so may have
 * changed.
 */
bool kc_go_read_constant(struct kc_go_program *program, u64 address, void *out,
			 size_t size);

#endif
