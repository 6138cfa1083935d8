// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads a binary's unwind tables other than .eh_frame: .debug_frame, and the
 * pclntab, which Go keeps for its own tracebacks (go.h).
 */
#include "elf/cfi_tables.h"

#include <endian.h>

#include "elf/compressed.h"
#include "elf/image.h"

/* The offsets of the fields "text" and "gofunc" in Go's runtime.moduledata. */
#define MODULE_TEXT_FIELD 176
#define MODULE_FUNCDATA_FIELD_1_18 304
#define MODULE_FUNCDATA_FIELD_1_20 320

static const struct kc_elf_section *find(const struct kc_loader *loader,
					 enum kc_elf_section_id id)
{
	const struct kc_elf_section *section = &loader->binary->sections[id];

	return section->size ? section : NULL;
}

static struct kc_reader contents(struct kc_loader *loader,
				 const struct kc_elf_section *section)
{
	const Elf_Data *data = kc_loader_read(loader, section->offset,
					      section->size, ELF_T_BYTE);

	return data ? kc_reader_over(data->d_buf, data->d_size) :
		      (struct kc_reader){};
}

/*
 * Reads the pointer at @offset in @in. @address is the virtual address of the
 * start of @in. Some linkers leave the pointers of a PIE as 0, and store the
 * value only in the relocation's addend.
 */
static u64 read_pointer(struct kc_loader *loader, struct kc_reader in,
			u64 offset, u64 address)
{
	const struct kc_elf_section *section =
		find(loader, KC_ELF_RELA_DYN) ?: find(loader, KC_ELF_RELA);
	u64 value;

	kc_read_bytes(&in, offset);
	value = kc_read_u64(&in);
	if (value || !section)
		return value;
	for (in = contents(loader, section); in.left;) {
		u64 target = kc_read_u64(&in), info = kc_read_u64(&in);

		value = kc_read_u64(&in);
		if (target == address + offset &&
		    (info == R_X86_64_RELATIVE || info == R_AARCH64_RELATIVE))
			return value;
	}
	return 0;
}

/*
 * Finds the address of Go's first function. Go 1.26 moved that address from the
 * header of the pclntab to runtime.moduledata.
 */
static u64 find_go_text(struct kc_loader *loader, struct kc_reader table,
			u64 address)
{
	const struct kc_elf_section *module = find(loader, KC_ELF_GO_MODULE);

	if (!module)
		return read_pointer(loader, table, KC_GO_TEXT_FIELD, address);
	return read_pointer(loader, contents(loader, module), MODULE_TEXT_FIELD,
			    module->address);
}

/*
 * Finds the base address of Go's funcdata: data about each function, such as
 * the calls inlined into it. The address is in runtime.moduledata. Before Go
 * 1.26 that struct has no section of its own, but it begins with
 * @table_address, the address of the pclntab.
 */
static u64 find_go_funcdata(struct kc_loader *loader,
			    const struct kc_go_table *go, u64 table_address)
{
	const struct kc_elf_section *module = find(loader, KC_ELF_GO_MODULE);
	const struct kc_elf_section *section =
		module ?: find(loader, KC_ELF_GO_DATA);
	struct kc_reader in;

	if (!section)
		return 0;
	for (in = contents(loader, section); in.left; kc_read_u64(&in)) {
		struct kc_reader fields = in;

		if (!module &&
		    (kc_read_u64(&fields) != table_address ||
		     kc_u32_at(in, MODULE_TEXT_FIELD) != (u32)go->text))
			continue;
		return read_pointer(loader, in,
				    go->before_1_20 ?
					    MODULE_FUNCDATA_FIELD_1_18 :
					    MODULE_FUNCDATA_FIELD_1_20,
				    section->address + section->size - in.left);
	}
	return 0;
}

static void load_go(struct kc_loader *loader, struct kc_go_table *go)
{
	const struct kc_elf_section *section = find(loader, KC_ELF_GO_TABLE);
	struct kc_reader in;
	u64 address;

	/* In a PIE, an external linker merges the pclntab into .data.rel.ro. */
	if (!section && find(loader, KC_ELF_GO_BUILD_INFO))
		section = find(loader, KC_ELF_RELRO);
	if (!section)
		return;
	in = contents(loader, section);
	while (in.left && !kc_go_parse(go, in.next, in.left))
		kc_read_bytes(&in, sizeof(u64));
	if (!go->count)
		return;
	address = section->address + section->size - in.left;
	go->text = find_go_text(loader, in, address);
	go->funcdata = find_go_funcdata(loader, go, address);
	/* Without the text address, every symbol would be misplaced. */
	if (!go->text)
		go->count = 0;
}

/*
 * A .zdebug section starts with "ZLIB" and the uncompressed size, which is
 * big-endian.
 */
static struct kc_compressed read_old_style_header(struct kc_reader in)
{
	u64 size;

	kc_read_u32(&in);
	size = be64toh(kc_read_u64(&in));
	return (struct kc_compressed){ ELFCOMPRESS_ZLIB, size, in };
}

static void load_debug_frame(struct kc_loader *loader,
			     struct kc_cfi_tables *tables)
{
	const struct kc_elf_section *old_style =
		find(loader, KC_ELF_ZDEBUG_FRAME);
	const struct kc_elf_section *section =
		old_style ?: find(loader, KC_ELF_DEBUG_FRAME);
	bool narrow = loader->binary->frames.narrow;
	struct kc_reader in;

	if (!section)
		return;
	in = contents(loader, section);
	if (old_style || section->compressed) {
		struct kc_compressed packed =
			old_style ? read_old_style_header(in) :
				    kc_compressed_in(in, narrow);

		if (!packed.size || !kc_loader_charge(loader, packed.size))
			return;
		tables->inflated = kc_calloc(packed.size, 1);
		if (!kc_decompress(&packed, tables->inflated))
			return;
		in = kc_reader_over(tables->inflated, packed.size);
	}
	tables->debug_frame = (struct kc_eh_frame){ .bytes = in.next,
						    .size = in.left,
						    .narrow = narrow,
						    .is_debug_frame = true };
	kc_eh_frame_index(&tables->debug_frame);
}

void kc_cfi_tables_load(struct kc_cfi_tables *tables, struct kc_loader *loader)
{
	load_go(loader, &tables->go);
	/*
	 * Go's .debug_frame repeats the pclntab, but does not mark the
	 * outermost frames, so the pclntab is preferred.
	 */
	if (!tables->go.count)
		load_debug_frame(loader, tables);
}

void kc_cfi_tables_free(struct kc_cfi_tables *tables)
{
	kc_vec_free(&tables->debug_frame.index);
	free(tables->inflated);
}
