/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ELF sections that are looked up by name, and the memory budget for
 * reading them. Private to this folder.
 */
#ifndef KC_ELF_SECTIONS_H
#define KC_ELF_SECTIONS_H

#include <gelf.h>

#include "base/buffer.h"

struct kc_binary;

struct kc_elf_section {
	u64 offset;
	u64 address;
	u64 size; /* 0 if there is no such section */
	bool compressed;
};

/* A binary that is being loaded, and how many more bytes it may allocate. */
struct kc_loader {
	struct kc_binary *binary;
	u64 budget;
	bool too_large;
};

enum kc_elf_section_id {
	KC_ELF_PLT,
	KC_ELF_PLT_SEC,
	KC_ELF_PLT_GOT,
	KC_ELF_IPLT,
	KC_ELF_RELA_PLT,
	KC_ELF_RELA_DYN,
	KC_ELF_RELA,
	KC_ELF_TEXT,
	KC_ELF_RELRO,
	KC_ELF_EXCEPTIONS,
	KC_ELF_GO_TABLE,
	KC_ELF_GO_MODULE,
	KC_ELF_GO_BUILD_INFO,
	KC_ELF_GO_DATA,
	KC_ELF_DEBUG_FRAME,
	KC_ELF_ZDEBUG_FRAME,
	KC_ELF_DEBUG_INFO,
	KC_ELF_DEBUG_ADDR,
	KC_ELF_SPLIT_INFO,
	KC_ELF_DEBUG_LINK,
	KC_ELF_ALT_LINK,
	KC_ELF_MINI_DEBUG,
	KC_ELF_BUILD_ID, /* the notes that hold the build id */
	KC_ELF_SECTIONS
};

/*
 * Subtracts @size from the loader's budget; false if the budget is or has been
 * exceeded. A budget is needed because the file's size limits nothing: a huge
 * sparse file costs its creator no disk space.
 */
bool kc_loader_charge(struct kc_loader *loader, u64 size);
/* Reads part of the file into memory that the binary owns; NULL on failure. */
Elf_Data *kc_loader_read(struct kc_loader *loader, u64 offset, u64 size,
			 Elf_Type type);

/*
 * Called for each section during the loading of @binary. Records where the
 * section @name is, if it is listed in enum kc_elf_section_id.
 */
void kc_elf_section_note(struct kc_binary *binary, const char *name,
			 const GElf_Shdr *header);
/* Reads a section into the empty @out. False if absent or over @limit bytes. */
bool kc_section_read(const struct kc_binary *binary, enum kc_elf_section_id id,
		     u64 limit, struct kc_buffer *out);

#endif
