/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a Go program's release, functions and source lines from its ELF file.
 * The functions and lines come from the pclntab, the table that Go keeps for
 * its own tracebacks, so the file may be stripped.
 */
#ifndef KC_ELF_GO_BINARY_H
#define KC_ELF_GO_BINARY_H

#include "elf/lines.h"

/*
 * The functions of Go's runtime that move a thread to another stack. Each
 * goroutine has a stack, and each thread also has a system stack, for the
 * scheduler and for C code.
 */
enum kc_go_switch {
	KC_GO_NO_SWITCH,
	KC_GO_SYSTEMSTACK,  /* runs a function on the thread's system stack */
	KC_GO_MORESTACK,    /* grows the stack, or preempts the goroutine */
	KC_GO_MCALL,	    /* enters the scheduler, and never returns */
	KC_GO_GOGO,	    /* resumes a goroutine */
	KC_GO_CGO_CALL,	    /* calls C on the system stack */
	KC_GO_CGO_CALLBACK, /* calls Go from C, on the goroutine's stack */
	KC_GO_VDSO,	    /* calls the vDSO */
};

/* How the function named @function switches stacks, or KC_GO_NO_SWITCH. */
enum kc_go_switch kc_go_switch_of(const char *function);

/*
 * Stores the release that built @binary, such as "go1.22.3", in @out; or "" if
 * the release cannot be read. Returns false unless @binary has a pclntab of Go
 * 1.18 or later.
 */
bool kc_binary_go_version(const struct kc_binary *binary, char *out,
			  size_t size);

/* Whether @binary is for arm64. A pclntab is read only on arm64 and x86-64. */
bool kc_binary_go_is_arm64(const struct kc_binary *binary);

/* Calls @visit for each Go function, with the name that the pclntab has. */
void kc_binary_go_functions(const struct kc_binary *binary,
			    void (*visit)(void *context,
					  const struct kc_symbol *function),
			    void *context);

/*
 * Fills @scopes with the function at @address and the calls that were inlined
 * there, outermost first, and returns their number. Returns 0 if @address is
 * not in Go code, or its inlined calls cannot be read. The first scope has a
 * file and a line, but its name is "". Unlike kc_lines_find(), this needs no
 * DWARF.
 */
size_t kc_binary_go_scopes(const struct kc_binary *binary, u64 address,
			   struct kc_scope scopes[KC_MAX_SCOPES]);

#endif
