/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Maglev, V8's middle optimizing tier, records no source positions. But each
 * call or check that may lead to a deoptimization has a translation: a recipe
 * for the interpreted frames that would replace the optimized one. That gives
 * the inlined functions and the lines at those points.
 */
#ifndef KC_RUNTIME_V8_MAGLEV_H
#define KC_RUNTIME_V8_MAGLEV_H

#include "runtime/v8/code.h"

/*
 * Adds the inlined functions and the sites to @code. A site is a range of
 * machine code that belongs to one source line (code.h). @code must already
 * have its outermost function and its first site. @data is the code's
 * DeoptimizationData, and @exits is the offset at which its exits to the
 * deoptimizer begin.
 */
void kc_v8_add_maglev_sites(const struct kc_v8_reader *reader, u64 data,
			    u32 exits, struct kc_v8_code *code);

#endif
