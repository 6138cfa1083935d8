/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Symbols in code that have no size, as assembly without .size leaves them.
 * kc_binary_function() ignores these, since their end is unknown.
 */
#ifndef KC_ELF_UNSIZED_H
#define KC_ELF_UNSIZED_H

#include "elf/binary.h"

enum kc_unsized_kind {
	KC_UNSIZED_FUNCTION,
	KC_UNSIZED_LABEL, /* it has no type either */
	KC_UNSIZED_KINDS
};

/*
 * Finds the last symbol of @kind at or before @address. @symbol->end is only an
 * upper bound: the start of the next function, or the end of the segment. False
 * if @address is beyond that, or if the symbol is inside a sized function.
 */
bool kc_binary_unsized(struct kc_binary *binary, enum kc_unsized_kind kind,
		       u64 address, struct kc_symbol *symbol);

/* The EM_* of the ELF header. */
u16 kc_binary_machine(const struct kc_binary *binary);

#endif
