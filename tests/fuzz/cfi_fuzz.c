// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks a stack by CFI that the input supplies, instructions and expressions
 * alike, inside an otherwise sound binary.
 */
#include <elf.h>

#include "../unit/records.h"
#include "fuzz.h"
#include "unwind/walk.h"

#define CODE_BYTES 4096
#define STACK_ADDRESS 0x400

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr code;
	Elf64_Shdr sections[3];
	char names[16];
	/*
	 * One CIE and one FDE for all the code; its instructions are the input.
	 */
	u32 cie_length, cie_id;
	u8 cie[8];
	u32 fde_length, cie_distance;
	u64 start, length;
	u8 instructions[256];
};

static struct kc_binary *make_binary(bool arm64, const u8 *instructions,
				     size_t size)
{
	const size_t frames = offsetof(struct image, cie_length);
	struct image image = {
		.header = {
			.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_machine = arm64 ? EM_AARCH64 : EM_X86_64,
			.e_version = EV_CURRENT,
			.e_phoff = offsetof(struct image, code),
			.e_shoff = offsetof(struct image, sections),
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_phnum = 1,
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = 3,
			.e_shstrndx = 1,
		},
		.code = { .p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = CODE_BYTES },
		.sections[1] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct image, names),
				 .sh_size = 16 },
		.sections[2] = { .sh_name = 1, .sh_type = SHT_PROGBITS,
				 .sh_offset = frames,
				 .sh_size = sizeof(image) - frames },
		.names = "\0.eh_frame",
		.cie_length = 12,
		.cie = { 1, 0, 1, 0x78, arm64 ? 30 : 16, 0x0c, arm64 ? 31 : 7, 8 },
		.fde_length = sizeof(image) - offsetof(struct image, cie_distance),
		.cie_distance = 20,
		.length = CODE_BYTES / 2,
	};

	memcpy(image.instructions, instructions,
	       min(size, sizeof(image.instructions)));
	return kc_binary_from_bytes(&image, sizeof(image));
}

static u32 any_frame(struct kc_frame_sink *sink,
		     const struct kc_mapping *mapping, u64 address)
{
	return address;
}

/* Small numbers, so that most of them are both code and stack addresses. */
static const struct kc_record *make_sample(struct kc_buffer *out, u8 seed)
{
	u64 words[64];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = STACK_ADDRESS + kc_hash_mix(seed, i) % 200 * 8;
	words[7] = STACK_ADDRESS;
	words[31] = STACK_ADDRESS;
	sample_begin(out, 0);
	sample_add_regs(out, seed & 1 ? KC_REGS_ARM64 : KC_REGS_X86_64, seed,
			words);
	sample_add_memory(out, STACK_ADDRESS, words, sizeof(words));
	return kc_record_seal(out);
}

static void walk_through(struct kc_binary *binary,
			 const struct kc_sample_view *view)
{
	struct kc_mapping mapping = { .end = CODE_BYTES,
				      .inode = 1,
				      .binary = binary,
				      .binary_sought = true };
	struct kc_host host = { .facts = &(struct kc_facts){} };
	struct kc_process process = { .host = &host,
				      .mappings = { &mapping, 1, 1 } };
	struct kc_frame_sink sink = { .native = any_frame };
	static struct kc_walk walk;
	struct kc_sites sites;

	kc_sites_init(&sites, &process, &sink);
	require(kc_walk_start(&walk, &sites, view));
	require(kc_walk_native(&walk) != KC_STEP_MORE && walk.at.depth >= 1);
	kc_sites_free(&sites);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_sample_view view __cleanup(kc_sample_view_free) = {};
	struct kc_binary *binary;
	KC_BUFFER(sample);

	if (!size)
		return 0;
	binary = make_binary(data[0] & 1, data + 1, size - 1);
	require(binary &&
		kc_sample_parse(&view, make_sample(&sample, data[0])));
	walk_through(binary, &view);
	kc_binary_free(binary);
	return 0;
}
