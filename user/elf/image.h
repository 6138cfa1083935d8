/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The definition of struct kc_binary, one loaded ELF file, whose interface is
 * in elf/binary.h. Private to this folder.
 */
#ifndef KC_ELF_IMAGE_H
#define KC_ELF_IMAGE_H

#include <gelf.h>
#include <pthread.h>

#include "base/index.h"
#include "elf/binary.h"
#include "elf/cfi_tables.h"
#include "elf/sections.h"
#include "elf/unsized.h"

struct kc_segment {
	u64 offset;
	u64 address;
	u64 size;
};

struct kc_symbol_table {
	Elf_Data *symbols;
	Elf_Data *names;
};

KC_NAMED_VEC(kc_symbols, struct kc_symbol);

struct kc_binary {
	Elf *elf;
	/* The bytes that @elf reads, if the binary was loaded from memory. */
	u8 *image;
	/*
	 * The file's bytes: @image, or a mapping, or NULL. Touching the mapping
	 * raises SIGBUS if the file has been truncated.
	 */
	u8 *contents;
	/* The file's size, up to the last byte that its headers refer to. */
	size_t size;
	char *build_id;
	/*
	 * When @contents was set. The child process that parses DWARF
	 * (elf/lines.h) has @contents only if it was forked after this time.
	 */
	u64 loaded_at;
	u64 section_headers;
	u16 machine, type;
	u64 entry;
	KC_VEC(struct kc_segment) loaded, code, data;
	struct kc_segment relro; /* data that is read-only once relocated */
	struct kc_symbol_table dynamic, full;
	struct kc_cfi_tables tables;
	struct kc_elf_section sections[KC_ELF_SECTIONS];

	/* Files that this binary owns. @full may point into @debug or @mini. */
	struct kc_binary *debug;   /* a debug file, verified to match */
	struct kc_binary *mini;	   /* the ELF file inside .gnu_debugdata */
	struct kc_binary *alt;	   /* dwz's supplementary file */
	struct kc_binary *package; /* the .dwp with the split DWARF units */

	/* The frames and the symbols are indexed on first use, under @lock. */
	pthread_mutex_t lock;
	struct kc_eh_frame frames;
	bool frames_ready;
	struct kc_symbols functions, unsized[KC_UNSIZED_KINDS];
	bool functions_ready;

	/*
	 * Only the one thread that symbolizes frames uses the remaining fields.
	 */
	KC_VEC(struct kc_symbol) stubs;
	struct kc_index by_name; /* finds a function in @full by its name */
	bool stubs_ready;
	bool dwarf_failed;
	u64 dwarf_ns; /* total time spent on DWARF lookups in this file */
};

/* Reads entry @index into @symbol, and returns its name; NULL past the end. */
const char *kc_symbol_at(const struct kc_symbol_table *table, int index,
			 GElf_Sym *symbol);

/*
 * The address that kcollect assigns to @symbol in a relocatable file, such as a
 * kernel module. The sections of such a file have no addresses yet, so each is
 * given a 4 GiB range of its own.
 */
static inline u64 kc_object_address(const GElf_Sym *symbol)
{
	return ((u64)symbol->st_shndx << 32) + symbol->st_value;
}

/*
 * Whether the file uses extended numbering of sections or segments. Such files
 * are refused: libelf allocates memory for every section, and no real program
 * has more than 65,279 sections.
 */
bool kc_has_extended_sections(int fd);
/*
 * As kc_binary_from_fd() in elf/binary.h, but loads a copy of @bytes. The size
 * of that copy is not subtracted from @budget.
 */
int kc_binary_from_image(struct kc_binary **binary, const void *bytes,
			 size_t size, u64 *budget);
void kc_binary_map(struct kc_binary *binary, int fd);

#endif
