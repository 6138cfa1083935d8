/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds functions of the kernel and its modules, using /proc/kallsyms. */
#ifndef KC_SYMBOLIZE_KALLSYMS_H
#define KC_SYMBOLIZE_KALLSYMS_H

#include "base/buffer.h"
#include "base/vec.h"

struct kc_kernel_symbol {
	u64 address;
	/*
	 * NULL for a data symbol or an end marker such as _etext. kallsyms has
	 * no sizes, so these are kept to bound the function before them.
	 */
	const char *name;
	const char *module; /* empty for the kernel itself */
};

/*
 * Lookups find nothing in a zeroed table, or in one that was loaded while
 * kptr_restrict hid the addresses.
 */
struct kc_kallsyms {
	struct kc_buffer text;
	KC_VEC(struct kc_kernel_symbol) symbols;
	u64 base; /* where the kernel's code starts */
};

/* Fills @table by parsing @text. Takes over @text's bytes, leaving it empty. */
void kc_kallsyms_load(struct kc_kallsyms *table, struct kc_buffer *text);
void kc_kallsyms_free(struct kc_kallsyms *table);

/* The function that contains @address, or NULL. */
const struct kc_kernel_symbol *kc_kallsyms_find(const struct kc_kallsyms *table,
						u64 address);

#endif
