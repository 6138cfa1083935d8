// SPDX-License-Identifier: GPL-2.0-only
#include "elf/cfi_tables.h"

#include <endian.h>
#include <zlib.h>

#define MAX_NAMES_BYTES BIT(24)
/* Of the runtime's moduledata, which begins with the pclntab's address. */
#define MODULE_TEXT_FIELD 176

struct file {
	Elf *elf;
	u64 *budget;
	bool too_large;
	struct kc_reader names;
};

static bool afford(struct file *file, u64 size)
{
	file->too_large |= size > *file->budget;
	if (!file->too_large)
		*file->budget -= size;
	return !file->too_large;
}

static struct kc_reader contents(struct file *file, const GElf_Shdr *section)
{
	const Elf_Data *data = NULL;

	if (section->sh_type != SHT_NOBITS && section->sh_size &&
	    afford(file, section->sh_size))
		data = elf_getdata_rawchunk(file->elf, section->sh_offset,
					    section->sh_size, ELF_T_BYTE);
	return data ? kc_reader_over(data->d_buf, data->d_size) :
		      (struct kc_reader){};
}

static bool find(const struct file *file, const char *name, GElf_Shdr *header)
{
	size_t size = strlen(name) + 1;
	Elf_Scn *section = NULL;

	while (gelf_getshdr(section = elf_nextscn(file->elf, section), header))
		if (header->sh_name + size <= file->names.left &&
		    !memcmp(file->names.next + header->sh_name, name, size))
			return true;
	return false;
}

/*
 * The pointer at @in, which lies at @address. Some linkers leave a PIE's
 * pointers 0, and have the value only in their relocations.
 */
static u64 read_pointer(struct file *file, struct kc_reader in, u64 offset,
			u64 address)
{
	GElf_Shdr section;
	u64 value;

	kc_read_bytes(&in, offset);
	value = kc_read_u64(&in);
	if (value || !(find(file, ".rela.dyn", &section) ||
		       find(file, ".rela", &section)))
		return value;
	for (in = contents(file, &section); in.left;) {
		u64 place = kc_read_u64(&in), info = kc_read_u64(&in);

		value = kc_read_u64(&in);
		if (place == address + offset &&
		    (info == R_X86_64_RELATIVE || info == R_AARCH64_RELATIVE))
			return value;
	}
	return 0;
}

/* Go 1.26 has moved the text's address from the table to its module. */
static u64 find_go_text(struct file *file, struct kc_reader table, u64 address)
{
	struct kc_reader module;
	GElf_Shdr section;

	if (!find(file, ".go.module", &section))
		return read_pointer(file, table, KC_GO_TEXT_FIELD, address);
	module = contents(file, &section);
	return read_pointer(file, module, MODULE_TEXT_FIELD, section.sh_addr);
}

/* A C linker folds a PIE's table into the rest of its relocated data. */
static bool find_go_section(const struct file *file, GElf_Shdr *section)
{
	return find(file, ".gopclntab", section) ||
	       find(file, ".data.rel.ro.gopclntab", section) ||
	       (find(file, ".go.buildinfo", section) &&
		find(file, ".data.rel.ro", section));
}

static void load_go(struct file *file, struct kc_go_table *go)
{
	struct kc_reader in;
	GElf_Shdr section;

	if (!find_go_section(file, &section))
		return;
	in = contents(file, &section);
	while (in.left && !kc_go_parse(go, in.next, in.left))
		kc_read_bytes(&in, sizeof(u64));
	if (go->count)
		go->text = find_go_text(
			file, in, section.sh_addr + section.sh_size - in.left);
	/* A guess would put every name on other code. */
	if (!go->text)
		go->count = 0;
}

/* Reads the header of zlib's stream, and gives its size when inflated, or 0. */
static u64 read_inflated_size(struct kc_reader *in, bool old_style, size_t word)
{
	u32 type = kc_read_u32(in);
	u64 size;

	if (old_style) /* "ZLIB" */
		return be64toh(kc_read_u64(in));
	kc_read_bytes(in, word - sizeof(type));
	size = kc_read_uint(in, word);
	kc_read_bytes(in, word);
	return type == ELFCOMPRESS_ZLIB ? size : 0;
}

static void load_debug_frame(struct file *file, struct kc_cfi_tables *tables)
{
	bool narrow = gelf_getclass(file->elf) == ELFCLASS32;
	GElf_Shdr section;
	bool old_style = find(file, ".zdebug_frame", &section);
	struct kc_reader in;

	if (!old_style && !find(file, ".debug_frame", &section))
		return;
	in = contents(file, &section);
	if (old_style || section.sh_flags & SHF_COMPRESSED) {
		uLongf size = read_inflated_size(
			&in, old_style, narrow ? sizeof(u32) : sizeof(u64));

		if (!size || !afford(file, size))
			return;
		tables->inflated = kc_calloc(size, 1);
		if (uncompress(tables->inflated, &size, in.next, in.left) !=
		    Z_OK)
			return;
		in = kc_reader_over(tables->inflated, size);
	}
	tables->debug_frame = (struct kc_eh_frame){ .bytes = in.next,
						    .size = in.left,
						    .narrow = narrow,
						    .for_debuggers = true };
	kc_eh_frame_index(&tables->debug_frame);
}

bool kc_cfi_tables_load(struct kc_cfi_tables *tables, Elf *elf, u64 *budget)
{
	struct file file = { .elf = elf, .budget = budget };
	GElf_Shdr names;
	size_t index;

	if (elf_getshdrstrndx(elf, &index) ||
	    !gelf_getshdr(elf_getscn(elf, index), &names) ||
	    names.sh_size > MAX_NAMES_BYTES)
		return true;
	file.names = contents(&file, &names);
	load_go(&file, &tables->go);
	/* Go's own says the same, but for where stacks end. */
	if (!tables->go.count)
		load_debug_frame(&file, tables);
	return !file.too_large;
}

void kc_cfi_tables_free(struct kc_cfi_tables *tables)
{
	kc_vec_free(&tables->debug_frame.index);
	free(tables->inflated);
}
