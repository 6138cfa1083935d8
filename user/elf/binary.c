// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/buffer.h"
#include "elf/image.h"

#define ENTRY_CODE_BYTES 128
#define MAX_BUILD_ID_BYTES 64
#define MAX_SECTION_BYTES BIT(30)
#define LARGEST_PAGE_BYTES 65536

static void read_build_id(struct kc_binary *binary, const GElf_Phdr *segment)
{
	Elf_Type type = segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
	Elf_Data *data = elf_getdata_rawchunk(binary->elf, segment->p_offset,
					      min(segment->p_filesz, BIT(16)),
					      type);
	size_t at = 0, name_at, id_at;
	GElf_Nhdr note;

	while (data && !binary->build_id &&
	       (at = gelf_getnote(data, at, &note, &name_at, &id_at))) {
		const u8 *bytes = data->d_buf;
		KC_BUFFER(hex);

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
		    note.n_descsz > MAX_BUILD_ID_BYTES ||
		    memcmp(bytes + name_at, "GNU", 4) != 0)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			kc_buffer_printf(&hex, "%02x", bytes[id_at + i]);
		binary->build_id = kc_strdup(kc_buffer_text(&hex));
	}
}

static void read_segments(struct kc_binary *binary)
{
	GElf_Phdr segment;

	for (int i = 0; i < PN_XNUM && gelf_getphdr(binary->elf, i, &segment);
	     i++) {
		if (segment.p_type == PT_NOTE && i < 64)
			read_build_id(binary, &segment);
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			*kc_vec_add(&binary->code) =
				(struct kc_segment){ segment.p_offset,
						     segment.p_vaddr,
						     segment.p_filesz };
	}
}

static Elf_Data *read_section(Elf_Scn *section, u32 type)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type != type ||
	    header.sh_size > MAX_SECTION_BYTES)
		return NULL;
	return elf_getdata(section, NULL);
}

static struct kc_symbol_table read_symbol_table(Elf *elf, u32 type)
{
	struct kc_symbol_table table = {};
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while (!table.symbols && (section = elf_nextscn(elf, section)))
		table.symbols = read_section(section, type);
	if (table.symbols && gelf_getshdr(section, &header))
		table.names = read_section(elf_getscn(elf, header.sh_link),
					   SHT_STRTAB);
	/* With a NUL at the very end, every name has one. */
	if (!table.names || !table.names->d_size ||
	    ((char *)table.names->d_buf)[table.names->d_size - 1])
		return (struct kc_symbol_table){};
	return table;
}

/* Reads now all that will ever be needed, so that the file can go away. */
static struct kc_binary *load(Elf *elf, u8 *image)
{
	struct kc_binary *binary = kc_new(struct kc_binary);
	GElf_Ehdr header;

	binary->elf = elf;
	binary->image = image;
	pthread_mutex_init(&binary->lock, NULL);
	if (!gelf_getehdr(elf, &header)) {
		kc_binary_free(binary);
		return NULL;
	}
	binary->entry = header.e_entry;
	read_segments(binary);
	binary->dynamic = read_symbol_table(elf, SHT_DYNSYM);
	binary->full = read_symbol_table(elf, SHT_SYMTAB);
	binary->cfi = dwarf_getcfi_elf(elf);
	elf_cntl(elf, ELF_C_FDDONE);
	return binary;
}

struct kc_binary *kc_binary_from_fd(int fd)
{
	elf_version(EV_CURRENT);
	/* Not mapped: a target that truncated the file would kill us. */
	return load(elf_begin(fd, ELF_C_READ, NULL), NULL);
}

struct kc_binary *kc_binary_from_bytes(const void *bytes, size_t size)
{
	u8 *image = kc_memdup(bytes, size);

	elf_version(EV_CURRENT);
	return load(elf_memory((char *)image, size), image);
}

void kc_binary_free(struct kc_binary *binary)
{
	if (!binary)
		return;
	kc_binary_free(binary->debug);
	dwarf_cfi_end(binary->cfi);
	elf_end(binary->elf);
	kc_vec_free(&binary->code);
	kc_vec_free(&binary->functions);
	free(binary->build_id);
	free(binary->image);
	free(binary);
}

bool kc_binary_wants_debug_file(const struct kc_binary *binary)
{
	return !binary->full.symbols && strlen(kc_binary_build_id(binary)) > 2;
}

void kc_binary_add_debug_file(struct kc_binary *binary, struct kc_binary *debug)
{
	binary->debug = debug;
	if (debug &&
	    !strcmp(kc_binary_build_id(debug), kc_binary_build_id(binary)))
		binary->full = debug->full;
}

const char *kc_binary_build_id(const struct kc_binary *binary)
{
	return binary->build_id ?: "";
}

bool kc_binary_address(const struct kc_binary *binary, u64 offset, u64 *address)
{
	kc_vec_for_each(segment, &binary->code) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool kc_binary_bias(const struct kc_binary *binary, u64 start, u64 offset,
		    u64 *bias)
{
	kc_vec_for_each(segment, &binary->code) {
		/* A mapping starts on a page, and its segment may not. */
		if (offset < segment->offset + segment->size &&
		    offset + LARGEST_PAGE_BYTES > segment->offset) {
			*bias = start - offset + segment->offset -
				segment->address;
			return true;
		}
	}
	return false;
}

bool kc_binary_near_entry(const struct kc_binary *binary, u64 address)
{
	return binary->entry && address - binary->entry < ENTRY_CODE_BYTES;
}
