// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks a binary all that is answered outside the DWARF helper. The input is the
 * contents of its sections, in an otherwise sound file; then it is the file.
 */
#include <elf.h>

#include "base/memory.h"
#include "base/reader.h"
#include "elf/debug.h"
#include "fuzz.h"

#define ADDRESSES 256

static const struct {
	const char *name;
	u32 type;
} sections[] = {
	{ "", SHT_NULL },
	{ ".strtab", SHT_STRTAB },
	{ ".plt", SHT_PROGBITS },
	{ ".rela.plt", SHT_RELA },
	{ ".dynsym", SHT_DYNSYM },
	{ ".note", SHT_NOTE },
	{ ".gnu_debuglink", SHT_PROGBITS },
	{ ".gnu_debugaltlink", SHT_PROGBITS },
	{ ".gnu_debugdata", SHT_PROGBITS },
	{ ".symtab", SHT_SYMTAB },
};

/* Each section is a byte with its size, and then its bytes. */
static void wrap(struct kc_buffer *file, struct kc_reader in)
{
	Elf64_Shdr headers[ARRAY_SIZE(sections)] = {};
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_machine = kc_read_u8(&in) & 1 ? EM_AARCH64 : EM_X86_64,
		.e_version = EV_CURRENT,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = ARRAY_SIZE(sections),
		.e_shstrndx = 1,
	};

	kc_buffer_extend(file, sizeof(header));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		headers[i].sh_name = file->size - sizeof(header);
		headers[i].sh_type = sections[i].type;
		headers[i].sh_link = 1;
		kc_buffer_add(file, sections[i].name,
			      strlen(sections[i].name) + 1);
	}
	headers[1].sh_offset = sizeof(header);
	headers[1].sh_size = file->size - sizeof(header);
	for (size_t i = 2; i < ARRAY_SIZE(sections); i++) {
		size_t size = kc_read_u8(&in);

		size = min(size, in.left);
		kc_buffer_align(file, sizeof(u64));
		headers[i].sh_offset = file->size;
		headers[i].sh_size = size;
		kc_buffer_add(file, kc_read_bytes(&in, size), size);
	}
	kc_buffer_align(file, sizeof(u64));
	header.e_shoff = file->size;
	kc_buffer_add(file, headers, sizeof(headers));
	memcpy(file->bytes, &header, sizeof(header));
}

static void check_symbol(const struct kc_symbol *symbol, u64 address)
{
	require(!symbol || (symbol->start <= address && address < symbol->end &&
			    symbol->name[0]));
}

static void ask(const void *bytes, size_t size)
{
	struct kc_binary *binary = kc_binary_from_bytes(bytes, size);
	char *link __autofree = NULL;
	u64 budget = BIT(20), start;
	KC_BUFFER(build_id);
	KC_BUFFER(path);

	if (!binary)
		return;
	link = kc_binary_debug_link(binary);
	require(!link || (link[0] && !strchr(link, '/')));
	require(kc_binary_alt_link(binary, &path, &build_id) ==
		(build_id.size > 0));
	kc_binary_unpack_symbols(binary, &budget);
	require(budget <= BIT(20));
	kc_binary_locate(binary, ".plt", 16, &start);
	for (u64 address = 0; address < ADDRESSES; address += 4) {
		check_symbol(kc_binary_stub(binary, address), address);
		check_symbol(kc_binary_function(binary, address), address);
	}
	kc_binary_free(binary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	KC_BUFFER(file);

	wrap(&file, kc_reader_over(data, size));
	ask(file.bytes, file.size);
	ask(data, size);
	return 0;
}
