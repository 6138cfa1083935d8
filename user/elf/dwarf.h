/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libdw's side of elf/lines.h. It runs in the helper alone, and frees nothing.
 */
#ifndef KC_ELF_DWARF_H
#define KC_ELF_DWARF_H

#include <gelf.h>

#include "base/buffer.h"

struct kc_dwarf;

/*
 * Writes to the image of @elf. Both may be NULL. Gives NULL if it is damaged.
 */
struct kc_dwarf *kc_dwarf_open(Elf *elf, Elf *alt);
/*
 * Appends a record for each scope at @address, from the outermost: a u32 line,
 * then the function and the file, each with its NUL. Gives -ENODATA if they are
 * in a .dwo file.
 */
int kc_dwarf_describe(struct kc_dwarf *dwarf, u64 address,
		      struct kc_buffer *out);

/* Hides the sections that are not needed, and relocates an object's others. */
void kc_dwarf_prepare(Elf *elf);

#endif
