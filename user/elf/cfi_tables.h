/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A binary's unwind tables other than .eh_frame: .debug_frame, and the pclntab,
 * which Go keeps for its own tracebacks (go.h). Private to this folder.
 */
#ifndef KC_ELF_CFI_TABLES_H
#define KC_ELF_CFI_TABLES_H

#include "elf/eh_frame.h"
#include "elf/go.h"
#include "elf/sections.h"

struct kc_cfi_tables {
	struct kc_go_table go;
	/*
	 * The FDEs of .debug_frame are indexed at load time, whereas those of
	 * .eh_frame are indexed on first use.
	 */
	struct kc_eh_frame debug_frame;
	u8 *inflated;
};

/* Fills in zeroed @tables. The section headers must have been read already. */
void kc_cfi_tables_load(struct kc_cfi_tables *tables, struct kc_loader *loader);
void kc_cfi_tables_free(struct kc_cfi_tables *tables);

#endif
