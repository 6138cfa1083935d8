// SPDX-License-Identifier: GPL-2.0-only
/* Finds the file offsets of functions, at which uprobes are set. */
#include "elf/entry.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "elf/image.h"

#define MAX_TABLE_BYTES BIT(29)
#define OLD_VERSION 0x8000
#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

struct search {
	Elf *elf;
	const char *wanted;
	bool (*matches)(const char *symbol, const char *wanted);
	GElf_Sym found;
	bool ambiguous;
};

/*
 * Returns the data of the first section of @type, and stores its header in
 * @header. A section is skipped if it, or the section that its sh_link names,
 * has MAX_TABLE_BYTES or more, since libelf would read all of it into memory.
 */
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

char *kc_elf_interpreter(int fd)
{
	char path[PATH_MAX] = "";
	GElf_Phdr segment;
	Elf *elf;

	if (kc_has_extended_sections(fd))
		return NULL;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP &&
		    pread(fd, path, sizeof(path) - 1, (off_t)segment.p_offset) >
			    0)
			break;
	elf_end(elf);
	return path[0] ? kc_strdup(path) : NULL;
}

static bool locate_entry(const struct kc_binary *binary, const GElf_Sym *symbol,
			 u64 *offset)
{
	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    symbol->st_shndx == SHN_UNDEF)
		return false;

	kc_vec_for_each(segment, &binary->code) {
		if (symbol->st_value - segment->address < segment->size) {
			*offset = symbol->st_value - segment->address +
				  segment->offset;
			return true;
		}
	}
	return false;
}

bool kc_binary_next_entry(const struct kc_binary *binary,
			  struct kc_entry_cursor *cursor)
{
	GElf_Sym symbol;

	for (;;) {
		cursor->name = kc_symbol_at(cursor->in_full_table ?
						    &binary->full :
						    &binary->dynamic,
					    cursor->index++, &symbol);
		if (cursor->name &&
		    locate_entry(binary, &symbol, &cursor->offset))
			return true;
		if (!cursor->name && cursor->in_full_table)
			return false;
		if (!cursor->name)
			*cursor = (struct kc_entry_cursor){ .in_full_table =
								    true };
	}
}

bool kc_binary_is_native(const struct kc_binary *binary)
{
	return binary->machine == NATIVE_MACHINE &&
	       gelf_getclass(binary->elf) == ELFCLASS64;
}

bool kc_binary_is_go(const struct kc_binary *binary)
{
	u64 address;

	/*
	 * Go's function table (the pclntab) is parsed only for Go 1.18 and
	 * later, so also look for a symbol that Go programs with cgo have.
	 */
	return binary->tables.go.count ||
	       kc_binary_lookup(binary, "_cgo_topofstack", &address);
}

bool kc_binary_may_throw(const struct kc_binary *binary)
{
	return binary->sections[KC_ELF_EXCEPTIONS].size ||
	       !binary->sections[KC_ELF_TEXT].size;
}
