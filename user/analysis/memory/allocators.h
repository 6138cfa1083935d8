/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the allocator functions in an ELF file by their symbols, and describes
 * the uprobe that each needs: which argument is the size, the block, and so on.
 */
#ifndef KC_ANALYSIS_MEMORY_ALLOCATORS_H
#define KC_ANALYSIS_MEMORY_ALLOCATORS_H

#include <uapi/kcollect.h>

#include "base/vec.h"
#include "elf/binary.h"

/*
 * A probe's tag is a number that kcollect chooses, and that comes back in the
 * "detail" field of the probe's samples. For a probe in a JVM, the tag holds
 * the number of the argument that is the object's size, and a flag for an
 * allocation that began a new TLAB.
 */
#define KC_TAG_SIZE_ARG 0x7
#define KC_TAG_NEW_TLAB 0x8

/* The probes for one ELF file. The caller sets each probe's event and fd. */
struct kc_allocators {
	KC_VEC(struct kc_probe_spec) probes;
	bool allocates;
	/*
	 * The remaining fields decide whether --leaks is safe. It probes the
	 * returns of allocators, and a C++ exception from operator new must not
	 * unwind through a uretprobe.
	 */
	bool throws;	    /* the file defines operator new, which may throw */
	bool signs_returns; /* that operator new uses pointer authentication */
	bool unwinds;	    /* the file defines _Unwind_RaiseException() */
	/* The file may contain a C++ runtime, even if no symbol shows it. */
	bool has_exceptions;
};

/*
 * Fills @found with the probes for malloc() and the like in @binary. Unless
 * @frees, this leaves out the probes that only --leaks needs: those on
 * functions that free memory, unwind the stack or switch stacks.
 */
void kc_find_native_allocators(struct kc_allocators *found,
			       const struct kc_binary *binary, bool frees);
/*
 * Fills @found with the probes for Java allocations. @found->allocates stays
 * false unless @libjvm has symbols for both of AllocTracer's functions, for
 * allocations in a new TLAB and outside a TLAB.
 */
void kc_find_java_allocators(struct kc_allocators *found,
			     const struct kc_binary *libjvm);

/*
 * Whether the function @symbol is known by its name to be part of an allocator.
 * Only mimalloc's names are recognized.
 */
bool kc_is_inside_allocator(const char *symbol);

#endif
