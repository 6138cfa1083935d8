// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens split DWARF units. libdw would open a .dwo file by its path, which the
 * sandbox that this code runs in (elf/sandbox.h) forbids, and before version
 * 0.191 libdw cannot read a .dwp. So each split unit is presented to libdw as
 * an ELF file of its own, assembled in memory from the unit's parts of the
 * split sections and of the binary's sections.
 */
#include "elf/dwarf_split.h"

#include <dwarf.h>

#include "base/memory.h"
#include "elf/dwarf.h"

enum part {
	INFO,
	ABBREV,
	STR,
	STR_OFFSETS,
	RNGLISTS,
	ADDR,
	RANGES,
	PARTS
};

static const struct {
	const char *name, *split_name;
	/* The section's DW_SECT_* id in a .dwp's .debug_cu_index, or 0. */
	u32 column;
} kinds[PARTS] = {
	[INFO] = { ".debug_info", ".debug_info.dwo", 1 },
	[ABBREV] = { ".debug_abbrev", ".debug_abbrev.dwo", 3 },
	[STR] = { ".debug_str", ".debug_str.dwo" },
	[STR_OFFSETS] = { ".debug_str_offsets", ".debug_str_offsets.dwo", 6 },
	[RNGLISTS] = { ".debug_rnglists", ".debug_rnglists.dwo", 8 },
	[ADDR] = { ".debug_addr" },
	[RANGES] = { ".debug_ranges" },
};

/* An ELF file whose sections are all still empty. */
struct empty_elf {
	Elf64_Ehdr header;
	Elf64_Shdr sections[PARTS + 2];
	char names[256];
};

static Elf *assemble(struct empty_elf *empty_elf,
		     const struct kc_reader parts[PARTS])
{
	char *name = empty_elf->names + 1;
	Elf *elf;

	empty_elf->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     ELFDATA2LSB, EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct empty_elf, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = ARRAY_SIZE(empty_elf->sections),
		.e_shstrndx = PARTS + 1,
	};
	for (int i = 0; i < PARTS; i++) {
		empty_elf->sections[i + 1] =
			(Elf64_Shdr){ .sh_name = name - empty_elf->names,
				      .sh_type = SHT_PROGBITS };
		name = stpcpy(name, kinds[i].name) + 1;
	}
	empty_elf->sections[PARTS + 1] =
		(Elf64_Shdr){ .sh_type = SHT_STRTAB,
			      .sh_offset = offsetof(struct empty_elf, names),
			      .sh_size = sizeof(empty_elf->names) };
	elf = elf_memory((char *)empty_elf, sizeof(*empty_elf));
	for (int i = 0; i < PARTS; i++)
		kc_section_replace(elf_getscn(elf, i + 1), parts[i]);
	return elf;
}

/*
 * Finds the split unit with the DWO id @id in the sections @parts, and stores
 * its top DIE in @root. The libdw handle stays open only on success.
 */
static bool open_unit(const struct kc_reader parts[PARTS], u64 id,
		      Dwarf_Die *root)
{
	struct empty_elf *empty_elf = kc_new(struct empty_elf);
	Elf *elf = assemble(empty_elf, parts);
	Dwarf *handle = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit = NULL;
	uint64_t its_id;
	u8 type;

	while (!dwarf_get_units(handle, unit, &unit, NULL, &type, root, NULL))
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &its_id, NULL,
				   NULL) &&
		    its_id == id)
			return true;
	dwarf_end(handle);
	elf_end(elf);
	free(empty_elf);
	return false;
}

static struct kc_reader read_table(struct kc_reader *in, u64 count, size_t size)
{
	const u8 *bytes = count <= in->left ? kc_read_bytes(in, count * size) :
					      NULL;

	return kc_reader_over(bytes, bytes ? count * size : 0);
}

/*
 * Narrows @parts, the sections of a .dwp file, to the contributions of the unit
 * @id. @index is the file's .debug_cu_index.
 */
static bool select_unit(struct kc_reader parts[PARTS], struct kc_reader index,
			u64 id)
{
	u32 version = kc_read_u32(&index), columns = kc_read_u32(&index);
	u64 units = kc_read_u32(&index), slots = kc_read_u32(&index), row = 0;
	struct kc_reader ids = read_table(&index, slots, sizeof(u64));
	struct kc_reader rows = read_table(&index, slots, sizeof(u32));
	struct kc_reader heads = read_table(&index, columns, sizeof(u32));
	struct kc_reader offsets =
		read_table(&index, units * columns, sizeof(u32));
	struct kc_reader sizes =
		read_table(&index, units * columns, sizeof(u32));

	for (u64 slot = 0; ids.left && !row; slot++)
		if (kc_read_u64(&ids) == id)
			row = kc_u32_at(rows, slot * sizeof(u32));
	if (!row || row > units || (version != 2 && version != 5))
		return false;
	for (u64 cell = (row - 1) * columns; heads.left; cell++) {
		u32 column = kc_read_u32(&heads);
		u32 offset = kc_u32_at(offsets, cell * sizeof(u32));
		u32 size = kc_u32_at(sizes, cell * sizeof(u32));

		for (int i = 0; i < PARTS; i++) {
			if (!column || kinds[i].column != column)
				continue;
			kc_read_bytes(&parts[i], offset);
			parts[i] = read_table(&parts[i], size, 1);
		}
	}
	return true;
}

/*
 * Copies the unit's part of .debug_addr to @out, with the unit's base address
 * subtracted from each entry. libdw does not see the skeleton (the part of the
 * unit that stays in the binary), so it takes the base to be 0 and returns
 * ranges that are relative to the true base. The subtraction makes the unit's
 * other addresses relative to that base too.
 */
static void rebase(const struct kc_skeleton *skeleton, struct kc_buffer *out)
{
	size_t size = skeleton->address_size == sizeof(u32) ? sizeof(u32) :
							      sizeof(u64);

	for (struct kc_reader in = skeleton->addresses; in.left >= size;) {
		u64 address = kc_read_uint(&in, size) - skeleton->base;

		kc_buffer_add(out, &address, size);
	}
}

bool kc_find_split_unit(Elf *file, const struct kc_skeleton *skeleton,
			Dwarf_Die *root)
{
	struct kc_reader index = kc_section_bytes(
		kc_section_named(file, NULL, ".debug_cu_index"));
	struct kc_reader parts[PARTS] = { [RANGES] = skeleton->ranges };
	struct kc_buffer addresses = {};
	Elf_Scn *info = NULL;
	bool found = false;

	rebase(skeleton, &addresses);
	parts[ADDR] = kc_reader_over(addresses.bytes, addresses.size);
	for (int i = 0; kinds[i].split_name; i++)
		parts[i] = kc_section_bytes(
			kc_section_named(file, NULL, kinds[i].split_name));
	if (index.left)
		found = select_unit(parts, index, skeleton->id) &&
			open_unit(parts, skeleton->id, root);
	/*
	 * A .dwo file may have several sections named .debug_info.dwo, because
	 * gcc gives each type unit its own. So try them all.
	 */
	while (!index.left && !found &&
	       (info = kc_section_named(file, info, kinds[INFO].split_name))) {
		parts[INFO] = kc_section_bytes(info);
		found = open_unit(parts, skeleton->id, root);
	}
	if (!found)
		kc_buffer_free(&addresses);
	return found;
}
