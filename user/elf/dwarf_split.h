/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds units of split DWARF in .dwo and .dwp files. Used only in the sandboxed
 * child process that parses DWARF (see elf/lines.h).
 */
#ifndef KC_ELF_DWARF_SPLIT_H
#define KC_ELF_DWARF_SPLIT_H

#include <elfutils/libdw.h>

#include "base/reader.h"

/*
 * What a split unit needs from its skeleton, the small part of the unit that
 * stays in the binary.
 */
struct kc_skeleton {
	u64 id;
	u64 base; /* the unit's base address, DW_AT_low_pc */
	u8 address_size;
	struct kc_reader addresses; /* the unit's part of .debug_addr */
	/*
	 * For DWARF 4: .debug_ranges, from the unit's DW_AT_GNU_ranges_base on.
	 */
	struct kc_reader ranges;
};

/*
 * Finds the split unit of @skeleton in @file, and stores its top DIE in @root.
 * @file is a .dwo or .dwp file that has been through kc_dwarf_prepare()
 * (elf/dwarf.h). All addresses under @root are relative to @skeleton->base.
 */
bool kc_find_split_unit(Elf *file, const struct kc_skeleton *skeleton,
			Dwarf_Die *root);

#endif
