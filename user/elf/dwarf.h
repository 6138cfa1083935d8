/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds source lines and inlined calls with libdw. This code runs only in a
 * sandboxed child process (see elf/lines.h), and relies on that process's exit
 * to free its memory.
 */
#ifndef KC_ELF_DWARF_H
#define KC_ELF_DWARF_H

#include <gelf.h>

#include "base/buffer.h"
#include "base/reader.h"

struct kc_dwarf;

/*
 * Opens the DWARF of @elf. @alt is dwz's supplementary file, and @package the
 * .dwp; any argument may be NULL. Modifies libelf's in-memory images of all
 * three files. Returns NULL if @elf is NULL or damaged.
 */
struct kc_dwarf *kc_dwarf_open(Elf *elf, Elf *alt, Elf *package);
/*
 * Appends a record for the function at @address and for each call inlined
 * there, outermost first: a u32 line number, then the names of the function and
 * the source file, each ending in a NUL. The line is where that function calls
 * the next one or, in the last record, the line of @address.
 *
 * If the compilation unit is in a .dwo file that kc_dwarf_add_dwo() has not
 * added, returns -ENODATA and appends the unit's u64 id, then the .dwo file's
 * folder and name, each ending in a NUL.
 */
int kc_dwarf_describe(struct kc_dwarf *dwarf, u64 address,
		      struct kc_buffer *out);
/*
 * If @dwo has the split unit that covers @address, takes ownership of @dwo and
 * returns true.
 */
bool kc_dwarf_add_dwo(struct kc_dwarf *dwarf, u64 address, Elf *dwo);

/*
 * Hides the DWARF sections that are not needed and decompresses the others. In
 * a relocatable file, such as a kernel module, also applies relocations.
 */
void kc_dwarf_prepare(Elf *elf);

/*
 * The next section called @name after the section @after, or the first one if
 * @after is NULL. NULL if there is none.
 */
Elf_Scn *kc_section_named(Elf *elf, Elf_Scn *after, const char *name);
/* The raw contents of @section; empty if @section is NULL. */
struct kc_reader kc_section_bytes(Elf_Scn *section);
void kc_section_replace(Elf_Scn *section, struct kc_reader contents);

#endif
