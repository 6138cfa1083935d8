/* SPDX-License-Identifier: GPL-2.0-only */
/* Names code whose symbol has no size, such as HotSpot's SpinPause. */
#ifndef KC_SYMBOLIZE_UNSIZED_H
#define KC_SYMBOLIZE_UNSIZED_H

#include "elf/binary.h"

/*
 * Sets @symbol to the symbol without a size whose code is shown to include
 * @address. False if there is none. @symbol->end is only an upper bound. The
 * byte before a signal trampoline counts as part of it.
 */
bool kc_find_unsized(struct kc_binary *binary, u64 address,
		     struct kc_symbol *symbol);

#endif
