// SPDX-License-Identifier: GPL-2.0-only
/* Walks a stack through ARM or Thumb code that the input supplies. */
#include <elf.h>

#include "../unit/records.h"
#include "fuzz.h"
#include "unwind/walk.h"

#define CODE_BYTES 256
#define CODE_ADDRESS 0x400 /* and the stack's */
#define STACK_WORDS 64

enum {
	IS_THUMB = 1,
	HAS_SYMBOL = 2,
};

struct image {
	Elf32_Ehdr header;
	Elf32_Phdr segment;
	Elf32_Shdr sections[3];
	Elf32_Sym symbols[2];
	char names[4];
	u8 code[CODE_BYTES];
};

static struct kc_binary *make_binary(u8 kind, const u8 *code, size_t size)
{
	struct image image = {
		.header = {
			.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
			.e_machine = EM_ARM,
			.e_version = EV_CURRENT,
			.e_phoff = offsetof(struct image, segment),
			.e_shoff = offsetof(struct image, sections),
			.e_phentsize = sizeof(Elf32_Phdr),
			.e_phnum = 1,
			.e_shentsize = sizeof(Elf32_Shdr),
			.e_shnum = 3,
			.e_shstrndx = 1,
		},
		.segment = { .p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = CODE_BYTES,
			     .p_offset = offsetof(struct image, code), .p_vaddr = CODE_ADDRESS },
		.sections[1] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct image, names),
				 .sh_size = sizeof(image.names) },
		.sections[2] = { .sh_type = SHT_SYMTAB, .sh_link = 1,
				 .sh_offset = offsetof(struct image, symbols),
				 .sh_entsize = sizeof(Elf32_Sym),
				 .sh_size = sizeof(image.symbols) },
		.symbols[1] = { .st_name = 1, .st_info = STT_FUNC, .st_shndx = 1,
				.st_value = CODE_ADDRESS | (kind & IS_THUMB),
				.st_size = kind & HAS_SYMBOL ? CODE_BYTES : 0 },
		.names = "\0f",
	};

	memcpy(image.code, code, min(size, sizeof(image.code)));
	return kc_binary_from_bytes(&image, sizeof(image));
}

static u32 any_frame(struct kc_frame_sink *sink,
		     const struct kc_mapping *mapping, u64 address)
{
	return address;
}

/* Each number is an address of both code and stack. */
static const struct kc_record *make_sample(struct kc_buffer *out, u8 pc)
{
	u64 regs[KC_MAX_REGS];
	u32 words[STACK_WORDS];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = CODE_ADDRESS + kc_hash_mix(pc, i) % CODE_BYTES;
	for (size_t i = 0; i < ARRAY_SIZE(regs); i++)
		regs[i] = words[i];
	regs[kc_arm32.sp] = CODE_ADDRESS;
	sample_begin(out, 0);
	sample_add_regs(out, KC_REGS_ARM32, CODE_ADDRESS + pc, regs);
	sample_add_memory(out, CODE_ADDRESS, words, sizeof(words));
	return kc_record_seal(out);
}

static void walk_through(struct kc_binary *binary, u8 kind,
			 const struct kc_sample_view *view)
{
	struct kc_mapping mapping = { .start = CODE_ADDRESS,
				      .end = CODE_ADDRESS + CODE_BYTES,
				      .offset = offsetof(struct image, code),
				      .inode = 1,
				      .binary = binary,
				      .binary_sought = true };
	struct kc_process process = { .mappings = { &mapping, 1, 1 } };
	struct kc_frame_sink sink = { .native = any_frame };
	static struct kc_walk walk;
	struct kc_sites sites;

	require(!kc_binary_function(binary, CODE_ADDRESS) ==
		!(kind & HAS_SYMBOL));
	kc_sites_init(&sites, &process, &sink);
	require(kc_walk_start(&walk, &sites, view));
	require(kc_walk_native(&walk) != KC_STEP_MORE && walk.at.depth >= 1);
	require(walk.at.depth < KC_MAX_DEPTH);
	kc_sites_free(&sites);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_sample_view view __cleanup(kc_sample_view_free) = {};
	struct kc_binary *binary;
	KC_BUFFER(sample);

	if (size < 2)
		return 0;
	binary = make_binary(data[0], data + 2, size - 2);
	require(binary &&
		kc_sample_parse(&view, make_sample(&sample, data[1])));
	walk_through(binary, data[0], &view);
	kc_binary_free(binary);
	return 0;
}
