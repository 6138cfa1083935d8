// SPDX-License-Identifier: GPL-2.0-only
/* Prepares the DWARF sections of an in-memory ELF image for libdw. */
#include "base/text.h"
#include "elf/compressed.h"
#include "elf/dwarf.h"
#include "elf/image.h"

/*
 * DWARF lookups never read the sections whose names start with these prefixes.
 * Those sections are about a third of all DWARF. Hiding them from libdw saves
 * decompressing them.
 */
static const char *const unneeded[] = {
	".debug_loc",	  ".debug_mac",	  ".debug_pub",
	".debug_aranges", ".debug_frame", NULL,
};

static const char *name_of(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

static void hide_if_unneeded(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	if (kc_after_prefix(name_of(elf, header), unneeded)) {
		header->sh_type = SHT_NOBITS;
		gelf_update_shdr(section, header);
	}
}

/*
 * libdw calls elf_rawdata() from version 0.189 on, and elf_getdata() before
 * that, so both views of the section are replaced.
 */
void kc_section_replace(Elf_Scn *section, struct kc_reader contents)
{
	Elf_Data *views[] = { elf_getdata(section, NULL),
			      elf_rawdata(section, NULL) };

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (!views[i])
			continue;
		views[i]->d_buf = (void *)contents.next;
		views[i]->d_size = contents.left;
		views[i]->d_type = ELF_T_BYTE;
	}
}

struct kc_reader kc_section_bytes(Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);

	return data && data->d_buf ? kc_reader_over(data->d_buf, data->d_size) :
				     (struct kc_reader){};
}

Elf_Scn *kc_section_named(Elf *elf, Elf_Scn *after, const char *name)
{
	GElf_Shdr header;

	while (gelf_getshdr(after = elf_nextscn(elf, after), &header))
		if (!strcmp(name_of(elf, &header), name))
			return after;
	return NULL;
}

static void decompress(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	struct kc_compressed packed = kc_compressed_in(
		kc_section_bytes(section), gelf_getclass(elf) == ELFCLASS32);
	void *plain = packed.size ? malloc(packed.size) : NULL;

	if (!plain || !kc_decompress(&packed, plain)) {
		free(plain);
		return;
	}
	kc_section_replace(section, kc_reader_over(plain, packed.size));
	header->sh_flags &= ~(u64)SHF_COMPRESSED;
	gelf_update_shdr(section, header);
}

static bool is_dwarf(Elf *elf, const GElf_Shdr *header)
{
	return header->sh_type == SHT_PROGBITS &&
	       kc_starts_with(name_of(elf, header), ".debug_");
}

/* The width in bytes of an absolute relocation; 0 for any other type. */
static size_t width_of(u16 machine, u32 type)
{
	bool arm64 = machine == EM_AARCH64;

	if (type == (arm64 ? R_AARCH64_ABS64 : R_X86_64_64))
		return sizeof(u64);
	return type == (arm64 ? R_AARCH64_ABS32 : R_X86_64_32) ? sizeof(u32) :
								 0;
}

static u64 value_of(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr home;

	if (gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &home) &&
	    home.sh_flags & SHF_ALLOC)
		return kc_object_address(symbol);
	return symbol->st_value;
}

/* The data of section @index, if it is uncompressed DWARF; or else NULL. */
static Elf_Data *dwarf_in(Elf *elf, size_t index)
{
	Elf_Scn *section = elf_getscn(elf, index);
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || !is_dwarf(elf, &header) ||
	    header.sh_flags & SHF_COMPRESSED)
		return NULL;
	return elf_getdata(section, NULL);
}

static void relocate(Elf *elf, u16 machine, Elf_Scn *section,
		     const GElf_Shdr *header)
{
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
	Elf_Data *target = dwarf_in(elf, header->sh_info);
	Elf_Data *all = target ? elf_getdata(section, NULL) : NULL;
	GElf_Rela one;
	GElf_Sym symbol;

	for (int i = 0; all && gelf_getrela(all, i, &one); i++) {
		size_t width = width_of(machine, GELF_R_TYPE(one.r_info));
		u64 value;

		if (width > target->d_size ||
		    one.r_offset > target->d_size - width ||
		    !gelf_getsym(symbols, GELF_R_SYM(one.r_info), &symbol))
			continue;
		value = value_of(elf, &symbol) + one.r_addend;
		memcpy((u8 *)target->d_buf + one.r_offset, &value, width);
	}
}

void kc_dwarf_prepare(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Ehdr file;

	while (gelf_getshdr(section = elf_nextscn(elf, section), &header)) {
		hide_if_unneeded(elf, section, &header);
		if (is_dwarf(elf, &header) && header.sh_flags & SHF_COMPRESSED)
			decompress(elf, section, &header);
	}
	if (!gelf_getehdr(elf, &file) || file.e_type != ET_REL)
		return;
	while (gelf_getshdr(section = elf_nextscn(elf, section), &header))
		if (header.sh_type == SHT_RELA)
			relocate(elf, file.e_machine, section, &header);
}
