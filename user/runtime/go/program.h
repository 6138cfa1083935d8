/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of one Go process: its functions, structs and variables. */
#ifndef KC_RUNTIME_GO_PROGRAM_H
#define KC_RUNTIME_GO_PROGRAM_H

#include "elf/go_binary.h"
#include "process/process.h"
#include "runtime/go/code.h"
#include "runtime/go/layout.h"

#define KC_GO_MAX_CLAIMS 32

/* The functions whose code is read, to find something else. */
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

/* A function that switches stacks, or runtime.schedule. */
struct kc_go_claim {
	u64 start, end;
	enum kc_go_switch kind; /* KC_GO_NO_SWITCH for runtime.schedule */
};

/* All addresses are those in the process. */
struct kc_go_program {
	struct kc_go_memory memory; /* as it is now */
	struct kc_process *process;
	u64 bias;
	char version[48];
	bool is_arm64;
	struct kc_go_claim claims[KC_GO_MAX_CLAIMS]; /* in order of address */
	u32 claim_count;
	struct kc_symbol landmarks[KC_GO_LANDMARKS]; /* without names */
	u32 cgo_frame_bytes; /* see kc_go_cgo_frame_bytes() */

	/* The rest is valid once kc_go_find_layout() has succeeded. */
	bool has_layout;
	struct kc_go_layout layout;
	s64 tls_offset; /* of the current g; 0 if unknown, on arm64 */
};

/* False unless @mapping has the code of a Go program. Reads only its file. */
bool kc_go_open(struct kc_go_program *program, struct kc_process *process,
		struct kc_mapping *mapping);

/*
 * Fails for an unknown release, if the process may not be read, and in a PIE
 * that has not been relocated yet.
 */
bool kc_go_find_layout(struct kc_go_program *program);

/* The function that holds @address, if it is among @program->claims. */
const struct kc_go_claim *kc_go_claim_at(const struct kc_go_program *program,
					 u64 address);

/*
 * The first address that the function @landmark refers to and that @is_wanted
 * accepts, or 0.
 */
u64 kc_go_find_referenced(struct kc_go_program *program,
			  enum kc_go_landmark landmark,
			  bool (*is_wanted)(struct kc_go_program *program,
					    u64 address));

/* Reads bytes that can never change, from the program's file. */
bool kc_go_read_constant(struct kc_go_program *program, u64 address, void *out,
			 size_t size);

#endif
