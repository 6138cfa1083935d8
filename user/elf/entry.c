// SPDX-License-Identifier: GPL-2.0-only
#include "elf/entry.h"

#include <errno.h>

#include "elf/image.h"

#define MAX_TABLE_BYTES BIT(29)
#define OLD_VERSION 0x8000

struct search {
	Elf *elf;
	const char *wanted;
	bool (*matches)(const char *symbol, const char *wanted);
	GElf_Sym found;
	bool ambiguous;
};

/* The first section of @type, unless it or its strings are absurd. */
static Elf_Data *table_of(Elf *elf, u32 type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	GElf_Shdr linked;

	while (gelf_getshdr(section = elf_nextscn(elf, section), header)) {
		if (header->sh_type == type &&
		    header->sh_size < MAX_TABLE_BYTES &&
		    gelf_getshdr(elf_getscn(elf, header->sh_link), &linked) &&
		    linked.sh_size < MAX_TABLE_BYTES)
			return elf_getdata(section, NULL);
	}
	return NULL;
}

static void search_table(struct search *search, u32 type, Elf_Data *versions)
{
	GElf_Shdr header;
	Elf_Data *symbols = table_of(search->elf, type, &header);
	GElf_Versym version;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		int kind = GELF_ST_TYPE(symbol.st_info);
		const char *name =
			elf_strptr(search->elf, header.sh_link, symbol.st_name);

		if (!name || symbol.st_shndx == SHN_UNDEF ||
		    (kind != STT_FUNC && kind != STT_GNU_IFUNC) ||
		    (gelf_getversym(versions, i, &version) &&
		     version & OLD_VERSION) ||
		    !search->matches(name, search->wanted))
			continue;
		search->ambiguous |= search->found.st_value &&
				     search->found.st_value != symbol.st_value;
		search->found = symbol;
	}
}

static int offset_of(Elf *elf, u64 address, u64 *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return 0;
		}
	}
	return -ENOENT;
}

static int search_file(struct search *search, u64 *offset)
{
	GElf_Ehdr file;
	GElf_Shdr header;

	if (!gelf_getehdr(search->elf, &file))
		return -ENOEXEC;
	search_table(search, SHT_DYNSYM,
		     table_of(search->elf, SHT_GNU_versym, &header));
	if (!search->found.st_value)
		search_table(search, SHT_SYMTAB, NULL);
	if (!search->found.st_value)
		return -ENOENT;
	if (search->ambiguous)
		return -ENOTUNIQ;
	if (GELF_ST_TYPE(search->found.st_info) == STT_GNU_IFUNC)
		return -EXDEV;
	return offset_of(search->elf, search->found.st_value, offset);
}

int kc_function_entry(int fd, const char *wanted,
		      bool (*matches)(const char *symbol, const char *wanted),
		      u64 *offset)
{
	struct search search = { .wanted = wanted, .matches = matches };
	int err;

	if (kc_has_extended_sections(fd))
		return -ENOEXEC;
	elf_version(EV_CURRENT);
	search.elf = elf_begin(fd, ELF_C_READ, NULL);
	err = search_file(&search, offset);
	elf_end(search.elf);
	return err;
}
