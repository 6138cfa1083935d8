// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks a binary all that is answered outside the DWARF helper. The input picks
 * the sections of a sound file, and changes them and its headers; or it is the
 * file.
 */
#include <dwarf.h>
#include <endian.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include "../unit/fake_elf.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "elf/compressed.h"
#include "elf/cfi.h"
#include "elf/debug.h"
#include "elf/entry.h"
#include "elf/go.h"
#include "fuzz.h"
#include "symbolize/unsized.h"

#define ADDRESSES 256
#define PLT 0x10
#define TEXT 0x40
#define FUNCTION_BYTES 0x20
#define SLOT 0x100
#define FRAMES_HEADER 0x200
#define FRAMES 0x300
#define RELRO 0x400
#define MODULE_TEXT_FIELD 176
#define WHOLE_FILE 0xc0 /* and above, for a section's number */
#define BUDGET BIT(20)

/* Above the ABI. */
enum {
	HAS_ONLY_SEGMENTS = BIT(2),
	IS_ON_DISK = BIT(3),
	IS_COMPRESSED = BIT(4), /* its .debug_frame */
	IS_ZSTD = BIT(5),	/* if it is compressed */
};

static void fill_text(struct fake_elf *elf, struct kc_buffer *out)
{
	fake_add_zeros(out, 2UL * FUNCTION_BYTES);
}

static void fill_plt(struct fake_elf *elf, struct kc_buffer *out)
{
	const u32 arm64[] = { 0x90000010, 0xf9400211 | SLOT / 8 << 10,
			      0xd61f0220 };

	if (elf->abi == KC_REGS_ARM64) {
		kc_buffer_add(out, arm64, sizeof(arm64));
		return;
	}
	kc_buffer_add_text(out, "\xff\x25");
	fake_add_number(out, SLOT - PLT - 6, sizeof(u64));
}

static void fill_relocations(struct fake_elf *elf, struct kc_buffer *out)
{
	const Elf64_Rela all[] = {
		{ SLOT, ELF64_R_INFO(1, R_X86_64_JUMP_SLOT), 0 },
		{ RELRO + 8 + KC_GO_TEXT_FIELD, R_X86_64_RELATIVE, TEXT },
	};

	kc_buffer_add(out, all, sizeof(all));
}

static void fill_symbols(struct fake_elf *elf, struct kc_buffer *out)
{
	fake_elf_add_function(elf, out, "f", TEXT, FUNCTION_BYTES);
	fake_elf_add_function(elf, out, "g", TEXT + FUNCTION_BYTES,
			      FUNCTION_BYTES);
}

static void fill_versions(struct fake_elf *elf, struct kc_buffer *out)
{
	fake_add_zeros(out, 3 * sizeof(Elf64_Versym));
}

static void fill_note(struct fake_elf *elf, struct kc_buffer *out)
{
	kc_buffer_add(out, &(Elf64_Nhdr){ 4, 4, NT_GNU_BUILD_ID },
		      sizeof(Elf64_Nhdr));
	kc_buffer_add(out, "GNU\0abcd", 8);
}

/* A name, and then a checksum or a build id. */
static void fill_link(struct fake_elf *elf, struct kc_buffer *out)
{
	kc_buffer_add(out, "dbg\0abcd", 8);
}

static void fill_frames(struct fake_elf *elf, struct kc_buffer *out)
{
	const struct fake_cfi cfi = { .abi = elf->abi,
				      .version = 1,
				      .augmentation = "zR",
				      .encoding = DW_EH_PE_pcrel |
						  DW_EH_PE_sdata4,
				      .address = FRAMES,
				      .start = TEXT,
				      .length = FUNCTION_BYTES };
	KC_BUFFER(entries);

	fake_cfi_write(&cfi, &entries);
	/* The copy covers later code, and gives the index something to sort. */
	kc_buffer_add(out, entries.bytes, entries.size);
	kc_buffer_add(out, entries.bytes, entries.size);
}

static void fill_frames_header(struct fake_elf *elf, struct kc_buffer *out)
{
	const u32 words[] = { 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8,
			      FRAMES - FRAMES_HEADER - sizeof(u32), 0 };

	kc_buffer_add(out, words, sizeof(words));
}

static void fill_debug_frame(struct fake_elf *elf, struct kc_buffer *out)
{
	const struct fake_cfi cfi = { .abi = elf->abi,
				      .is_debug_frame = true,
				      .version = 4,
				      .augmentation = "",
				      .start = TEXT,
				      .length = 2UL * FUNCTION_BYTES };

	fake_cfi_write(&cfi, out);
}

/* One stored block, since deflate() would take longer than all the rest. */
static void add_stream(struct kc_buffer *out, const struct kc_buffer *plain)
{
	kc_buffer_add_text(out, "\x78\x01\x01");
	fake_add_number(out, plain->size, sizeof(u16));
	fake_add_number(out, ~plain->size, sizeof(u16));
	kc_buffer_add(out, plain->bytes, plain->size);
	fake_add_number(out, htobe32(adler32(1, plain->bytes, plain->size)),
			sizeof(u32));
}

static void fill_compressed(struct fake_elf *elf, struct kc_buffer *out)
{
	KC_BUFFER(plain);

	fill_debug_frame(elf, &plain);
	fake_add_word(out, elf->abi, ELFCOMPRESS_ZLIB);
	fake_add_word(out, elf->abi, plain.size);
	fake_add_word(out, elf->abi, 1);
	add_stream(out, &plain);
}

/* One frame with a window of 1 KiB, whose only block is stored. */
static void fill_zstd(struct fake_elf *elf, struct kc_buffer *out)
{
	KC_BUFFER(plain);

	fill_debug_frame(elf, &plain);
	fake_add_word(out, elf->abi, KC_COMPRESS_ZSTD);
	fake_add_word(out, elf->abi, plain.size);
	fake_add_word(out, elf->abi, 1);
	fake_add_number(out, ZSTD_MAGICNUMBER, sizeof(u32) + 2);
	fake_add_number(out, plain.size << 3 | 1, 3);
	kc_buffer_add(out, plain.bytes, plain.size);
}

static void fill_zdebug_frame(struct fake_elf *elf, struct kc_buffer *out)
{
	KC_BUFFER(plain);

	fill_debug_frame(elf, &plain);
	kc_buffer_add_text(out, "ZLIB");
	fake_add_number(out, htobe64(plain.size), sizeof(u64));
	add_stream(out, &plain);
}

/* It has one function. pclntab_fuzz varies the rest. */
static void add_go_table(struct kc_buffer *out, u64 text)
{
	const struct table {
		u64 magic, count, files, text, names_at, unused[2];
		u64 steps_at, functions_at;
		char names[8];
		u8 steps[8];
		u32 index[4], record[12];
	} table = { .magic = 0x08010000fffffff1,
		    .count = 1,
		    .text = text,
		    .names_at = offsetof(struct table, names),
		    .steps_at = offsetof(struct table, steps),
		    .functions_at = offsetof(struct table, index),
		    .names = "main.f",
		    .steps = { 0, 2, FUNCTION_BYTES },
		    .index = { 0, sizeof(table.index), FUNCTION_BYTES },
		    .record[4] = 1 };

	kc_buffer_add(out, &table, sizeof(table));
}

static void fill_go_table(struct fake_elf *elf, struct kc_buffer *out)
{
	add_go_table(out, TEXT);
}

/* This one must be searched for, and has its text in a relocation. */
static void fill_relro(struct fake_elf *elf, struct kc_buffer *out)
{
	fake_add_zeros(out, sizeof(u64));
	add_go_table(out, 0);
}

static void fill_go_module(struct fake_elf *elf, struct kc_buffer *out)
{
	fake_add_zeros(out, MODULE_TEXT_FIELD);
	fake_add_number(out, TEXT, sizeof(u64));
}

#define PART(filler, section_name, ...)                           \
	{                                                         \
		filler,                                           \
		{                                                 \
			.name = section_name, .type = __VA_ARGS__ \
		}                                                 \
	}

static const struct part {
	void (*fill)(struct fake_elf *elf, struct kc_buffer *out);
	struct fake_section section;
} parts[] = {
	PART(fill_text, ".text", SHT_PROGBITS, PT_LOAD, TEXT, SHF_EXECINSTR),
	PART(fill_plt, ".plt", SHT_PROGBITS, PT_LOAD, PLT, SHF_EXECINSTR),
	PART(fill_relocations, ".rela.plt", SHT_RELA),
	PART(fill_symbols, ".dynsym", SHT_DYNSYM),
	PART(fill_symbols, ".symtab", SHT_SYMTAB),
	PART(fill_versions, ".gnu.version", SHT_GNU_versym),
	PART(fill_note, ".note", SHT_NOTE, PT_NOTE),
	PART(fill_link, ".interp", SHT_PROGBITS, PT_INTERP),
	PART(fill_link, ".gnu_debuglink", SHT_PROGBITS),
	PART(fill_link, ".gnu_debugaltlink", SHT_PROGBITS),
	PART(fill_link, ".gnu_debugdata", SHT_PROGBITS),
	PART(fill_frames, ".eh_frame", SHT_PROGBITS, PT_LOAD, FRAMES),
	PART(fill_frames_header, ".eh_frame_hdr", SHT_PROGBITS, PT_GNU_EH_FRAME,
	     FRAMES_HEADER),
	PART(fill_debug_frame, ".debug_frame", SHT_PROGBITS),
	PART(fill_zdebug_frame, ".zdebug_frame", SHT_PROGBITS),
	PART(fill_go_table, ".gopclntab", SHT_PROGBITS),
	PART(fill_go_module, ".go.module", SHT_PROGBITS, PT_LOAD, 0, SHF_WRITE),
	PART(fill_link, ".go.buildinfo", SHT_PROGBITS),
	PART(fill_relro, ".data.rel.ro", SHT_PROGBITS, PT_GNU_RELRO, RELRO),
	PART(fill_relocations, ".rela.dyn", SHT_RELA),
};

static void add_parts(struct fake_elf *elf, u8 kind, u32 wanted)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct part part = parts[i];

		if (!(wanted & BIT(i)))
			continue;
		if (part.fill == fill_debug_frame && kind & IS_COMPRESSED) {
			part.fill = kind & IS_ZSTD ? fill_zstd :
						     fill_compressed;
			part.section.flags = SHF_COMPRESSED;
		}
		part.fill(elf, &fake_elf_add(elf, part.section)->contents);
	}
}

/* A change is a position, a size and so many bytes. It may add to the end. */
static void change(struct kc_buffer *bytes, struct kc_reader *in)
{
	size_t at = kc_read_u16(in) % (bytes->size + 1);
	size_t size = kc_read_u8(in) % 32 + 1;

	size = min(size, in->left);
	if (!size)
		return;
	if (at + size > bytes->size)
		fake_add_zeros(bytes, at + size - bytes->size);
	memcpy(bytes->bytes + at, kc_read_bytes(in, size), size);
}

/* Each change follows the number of its section, until one is of the file. */
static void build(struct kc_buffer *file, u8 kind, struct kc_reader in)
{
	struct fake_elf elf __cleanup(fake_elf_free) = {
		.abi = fake_abi(kind),
		.entry = TEXT,
		.has_only_segments = kind & HAS_ONLY_SEGMENTS
	};

	add_parts(&elf, kind, kc_read_uint(&in, 3));
	while (in.left) {
		u8 index = kc_read_u8(&in);

		if (!elf.count || index >= WHOLE_FILE)
			break;
		change(&elf.sections[index % elf.count].contents, &in);
	}
	fake_elf_write(&elf, file);
	while (in.left)
		change(file, &in);
}

static void check_symbol(const struct kc_symbol *symbol, u64 address)
{
	require(!symbol || (symbol->start <= address && address < symbol->end &&
			    symbol->name[0]));
}

static void ask_about_code(struct kc_binary *binary)
{
	struct kc_entry_cursor cursor = {};
	u64 start;

	kc_binary_locate(binary, "f", FUNCTION_BYTES, &start);
	for (u64 address = 0; address < ADDRESSES; address += 8) {
		struct kc_symbol unsized;

		if (kc_find_unsized(binary, address, &unsized))
			require(unsized.start <= address + 1 &&
				address < unsized.end && unsized.name[0]);
		check_symbol(kc_binary_stub(binary, address), address);
		check_symbol(kc_binary_function(binary, address), address);
	}
	for (u64 address = 0; address < ADDRESSES; address += FUNCTION_BYTES) {
		struct kc_cfi_row *row __autofree =
			kc_binary_cfi_row(binary, address);

		require(!row || row->return_reg < KC_CFI_REGS);
	}
	while (kc_binary_next_entry(binary, &cursor))
		require(strlen(cursor.name) < BUDGET);
	kc_binary_is_native(binary);
	kc_binary_is_go(binary);
}

static void ask_and_free(struct kc_binary *binary)
{
	char *link __autofree = NULL;
	u64 budget = BUDGET;
	KC_BUFFER(build_id);
	KC_BUFFER(path);

	if (!binary)
		return;
	link = kc_binary_debug_link(binary);
	require(!link || (link[0] && !strchr(link, '/')));
	require(kc_binary_alt_link(binary, &path, &build_id) ==
		(build_id.size > 0));
	kc_binary_unpack_symbols(binary, &budget);
	require(budget <= BUDGET);
	ask_about_code(binary);
	kc_binary_free(binary);
}

static void ask_on_disk(const struct kc_buffer *file)
{
	int fd __autoclose = memfd_create("elf_fuzz", MFD_CLOEXEC);
	struct kc_binary *binary;
	u64 budget = BUDGET, offset;

	require(!kc_write_all(fd, file->bytes, file->size));
	free(kc_elf_interpreter(fd));
	require(kc_function_entry(fd, "f", kc_starts_with, &offset) <= 0);
	require(!kc_binary_from_fd(&binary, fd, &budget) || !binary);
	require(budget <= BUDGET);
	ask_and_free(binary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_reader in = kc_reader_over(data, size);
	u8 kind = kc_read_u8(&in);
	KC_BUFFER(file);

	if (size >= SELFMAG && !memcmp(data, ELFMAG, SELFMAG))
		kc_buffer_add(&file, data, size);
	else
		build(&file, kind, in);
	if (kind & IS_ON_DISK)
		ask_on_disk(&file);
	else
		ask_and_free(kc_binary_from_bytes(file.bytes, file.size));
	return 0;
}
