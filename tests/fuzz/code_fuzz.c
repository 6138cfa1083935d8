// SPDX-License-Identifier: GPL-2.0-only
/* Walks a stack through code without CFI, of any ABI. The input is the code. */
#include "walk.h"

#define CODE_BYTES 256
#define CODE_ADDRESS STACK_ADDRESS /* so that each number is of both */
#define ESCAPE 0xf1

/* Above the ABI. */
enum {
	IS_THUMB = BIT(2),
	IS_COLD = IS_THUMB, /* for the others */
	HAS_SYMBOL = BIT(3),
	IS_ENTRY = BIT(4),
	IS_GENERATED = BIT(5),
	MAY_SKIP = BIT(6),
	IS_ALIGNED = BIT(7), /* each value, as a frame pointer must be */
};

#define PHRASE(bytes)                    \
	{                                \
		bytes, sizeof(bytes) - 1 \
	}

/* What the unwinder looks for, and is too long to be found by chance. */
static const struct phrase {
	const char *bytes;
	size_t size;
} phrases[][8] = {
	[KC_REGS_X86_64] = {
		PHRASE("\x55\x48\x89\xe5"), /* push, and link the record */
		PHRASE("\x48\x83\xec\x18"), /* sub from sp */
		PHRASE("\xe8\0\0\0\0"), /* call */
		PHRASE("\x48\x83\xc4\x18\x5d\xc3"), /* add, pop and return */
		PHRASE("\xff\x35\0\0\0\0\xff\x25\0\0\0\0"), /* a PLT */
		PHRASE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), /* sigreturn */
		PHRASE("\x48\x85\xc0\x7c\0\x74\x01\xc3\x31\xed"), /* clone */
		PHRASE("\x85\xc0\x75\0\x31\xed\x5f\x41\xff\xd1"), /* musl's */
	},
	[KC_REGS_ARM64] = {
		PHRASE("\xfd\x7b\xbf\xa9"), /* push fp and lr */
		PHRASE("\xfd\x03\0\x91"), /* link the record */
		PHRASE("\xff\x83\0\xd1"), /* sub from sp */
		PHRASE("\0\0\0\x94"), /* call */
		PHRASE("\xfd\x7b\xc1\xa8"), /* pop fp and lr */
		PHRASE("\xc0\x03\x5f\xd6"), /* return */
		PHRASE("\x20\x02\x1f\xd6"), /* a PLT's jump */
		PHRASE("\x68\x11\x80\xd2\x01\0\0\xd4"), /* sigreturn */
	},
	[KC_REGS_I386] = {
		PHRASE("\x55\x89\xe5"), /* push, and link the record */
		PHRASE("\x50\xe8\0\0\0\0"), /* call with an argument */
		PHRASE("\x83\xc4\x04"), /* add to sp */
		PHRASE("\xc9\xc3"), /* leave and return */
		PHRASE("\xff\xb3\x04\0\0\0\xff\xa3\0\0\0\0"), /* a PLT */
		PHRASE("\x8d\x4c\x24\x04\x83\xe4\xf0\xff\x71\xfc"), /* realign */
		PHRASE("\x58\xb8\x77\0\0\0\xcd\x80"), /* sigreturn */
		PHRASE("\xb8\xad\0\0\0\xcd\x80"), /* rt_sigreturn */
	},
	[KC_REGS_ARM32] = {
		PHRASE("\0\x48\x2d\xe9"), /* push fp and lr */
		PHRASE("\x04\xb0\x8d\xe2"), /* link the record */
		PHRASE("\0\0\0\xeb"), /* call */
		PHRASE("\x1e\xff\x2f\xe1"), /* return */
		PHRASE("\x80\xb5\0\xaf"), /* Thumb: push, and set r7 */
		PHRASE("\0\xf0\0\xf8"), /* call */
		PHRASE("\x80\xbd"), /* pop and return */
		PHRASE("\x01\x98\x5d\xf8\x08\xcb\xe0\x47\x4f\xf0\x01\x07\0\xdf"),
	},
};

/* ESCAPE and a number below 128 stand for a phrase. */
static void add_code(struct kc_buffer *code, enum kc_regs_abi abi,
		     struct kc_reader in)
{
	while (in.left && code->size < CODE_BYTES) {
		u8 byte = kc_read_u8(&in);
		const struct phrase *phrase;

		if (byte != ESCAPE || !in.left || *in.next >= 0x80) {
			kc_buffer_add_byte(code, byte);
			continue;
		}
		phrase = &phrases[abi][kc_read_u8(&in) % ARRAY_SIZE(*phrases)];
		kc_buffer_add(code, phrase->bytes, phrase->size);
	}
}

static const struct fake_section *build(struct fake_elf *elf, u8 kind,
					struct kc_reader code)
{
	bool is_arm32 = elf->abi == KC_REGS_ARM32;
	u64 start = CODE_ADDRESS | (is_arm32 && kind & IS_THUMB);
	struct fake_section symbols = { .name = ".symtab", .type = SHT_SYMTAB };
	struct fake_section text = fake_text(CODE_ADDRESS, CODE_BYTES);

	elf->entry = kind & IS_ENTRY ? start : 0;
	if (kind & HAS_SYMBOL)
		fake_elf_add_function(elf, &symbols.contents,
				      !is_arm32 && kind & IS_COLD ? "f.cold" :
								    "f",
				      start, CODE_BYTES);
	fake_elf_add(elf, symbols);
	add_code(&text.contents, elf->abi, code);
	return fake_elf_add(elf, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_reader in = kc_reader_over(data, size);
	u8 kind = kc_read_u8(&in), pc = kc_read_u8(&in), seed = kc_read_u8(&in);
	struct fake_elf elf __cleanup(
		fake_elf_free) = { .abi = fake_abi(kind) };
	const struct fake_section *text = build(&elf, kind, in);
	struct kc_binary *binary = fake_elf_load(&elf);
	/* Short code is likelier to be hit if addresses stay near it. */
	u32 reach = min(text->contents.size + 1, (size_t)CODE_BYTES);
	struct scene scene = { .abi = elf.abi,
			       .pc = CODE_ADDRESS + pc % reach,
			       .seed = seed,
			       .values = reach,
			       .step = kind & IS_ALIGNED ? sizeof(u32) : 1,
			       .may_skip = kind & MAY_SKIP,
			       .is_generated = kind & IS_GENERATED };

	require(binary && !kc_binary_function(binary, CODE_ADDRESS) ==
				  !(kind & HAS_SYMBOL));
	walk_through(binary, text, &scene);
	kc_binary_free(binary);
	return 0;
}
