/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of kernel addresses. */
#ifndef KC_SYMBOL_H
#define KC_SYMBOL_H

#include <uapi/kcollect.h>

/*
 * Answers KC_IOC_SYMBOL: fills in @spec with the symbol that holds
 * spec->address, or returns -ENOENT. May sleep.
 */
int kc_symbol_look_up(struct kc_symbol_spec *spec);

#endif
