/* SPDX-License-Identifier: GPL-2.0-only */
/* DWARF expressions, as far as CFI uses them. */
#ifndef KC_UNWIND_EXPRESSION_H
#define KC_UNWIND_EXPRESSION_H

#include "unwind/walk.h"

/*
 * Evaluates @rule's expression in the frame that @walk, the unwinding of one
 * sample, has reached. Unless @cfa is NULL, *@cfa is pushed on the expression
 * stack first. False if the expression is malformed, runs too long, or needs a
 * register or memory that the sample lacks.
 */
bool kc_evaluate(struct kc_walk *walk, const struct kc_cfi_rule *rule,
		 const u64 *cfa, u64 *result);

#endif
