/* SPDX-License-Identifier: GPL-2.0-only */
/* What a Go program's file says about it, even if the file is stripped. */
#ifndef KC_ELF_GO_BINARY_H
#define KC_ELF_GO_BINARY_H

#include "elf/lines.h"

/* The functions of Go's runtime that move a thread to another stack. */
enum kc_go_switch {
	KC_GO_NO_SWITCH,
	KC_GO_SYSTEMSTACK,  /* runs a function on the thread's system stack */
	KC_GO_MORESTACK,    /* grows a goroutine's stack, or preempts it */
	KC_GO_MCALL,	    /* enters the scheduler, and never returns */
	KC_GO_GOGO,	    /* resumes a goroutine */
	KC_GO_CGO_CALL,	    /* calls C on the system stack */
	KC_GO_CGO_CALLBACK, /* calls Go from C, on the goroutine's stack */
	KC_GO_VDSO,	    /* calls the vDSO */
};

enum kc_go_switch kc_go_switch_of(const char *function);

/*
 * Stores the release that built @binary, such as "go1.22.3", in @out. False
 * unless @binary is from Go 1.18 or later, and has a pclntab.
 */
bool kc_binary_go_version(const struct kc_binary *binary, char *out,
			  size_t size);

/* False for x86-64, the only other architecture whose pclntab is read. */
bool kc_binary_go_is_arm64(const struct kc_binary *binary);

/* Calls @visit for each Go function, with the name that the pclntab has. */
void kc_binary_go_functions(const struct kc_binary *binary,
			    void (*visit)(void *context,
					  const struct kc_symbol *function),
			    void *context);

/*
 * As kc_lines_find(), but from the pclntab, so it needs no DWARF. Returns 0 if
 * @address is not in Go code. The first scope has no name.
 */
size_t kc_binary_go_scopes(const struct kc_binary *binary, u64 address,
			   struct kc_scope scopes[KC_MAX_SCOPES]);

#endif
