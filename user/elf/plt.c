// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names PLT stubs. They have no symbols, and each linker lays them out in its
 * own way. But every stub jumps through a GOT slot, whose relocation names the
 * function.
 */
#include "base/map.h"
#include "elf/image.h"

#define MAX_PLT_BYTES BIT(22)
#define MAX_RELOCATION_BYTES BIT(28)
#define RELOCATIONS_AT_ONCE 1024UL

#define X86_ENDBR64 0xfa1e0ff3
#define X86_BND 0xf2
#define X86_JUMP_VIA_RIP 0x25ff
#define X86_NOP2 0x9066
#define X86_SHORT_STUB 8
#define X86_LONG_STUB 16

#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220
#define ARM64_ADRP_X16 0x90000010
#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_LDR_X17 0xf9400211
#define ARM64_LDR_MASK 0xffc003ff
#define ARM64_LONGEST_STUB 24

struct stub {
	u64 start, size, slot;
};

/*
 * The next two functions decode the code in @in, whose address is @stub->start.
 * If it is a PLT stub, they fill in the rest of @stub and return true.
 */
static bool decode_x86_64(struct kc_reader in, struct stub *stub)
{
	struct kc_reader ahead = in;
	size_t total = in.left;
	s32 distance;

	if (kc_read_u32(&ahead) == X86_ENDBR64)
		in = ahead;
	if (in.left && in.next[0] == X86_BND)
		kc_read_u8(&in);
	if (kc_read_u16(&in) != X86_JUMP_VIA_RIP)
		return false;
	distance = kc_read_u32(&in);
	stub->slot = stub->start + (total - in.left) + distance;
	stub->size = kc_read_u16(&in) == X86_NOP2 ? X86_SHORT_STUB :
						    X86_LONG_STUB;
	return !in.failed;
}

static bool decode_arm64(struct kc_reader in, struct stub *stub)
{
	size_t total = in.left;
	u32 adrp = kc_read_u32(&in), ldr;
	u64 here = stub->start, pages;

	if (adrp == ARM64_BTI_C) {
		adrp = kc_read_u32(&in);
		here += sizeof(adrp);
	}
	ldr = kc_read_u32(&in);
	if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 ||
	    (ldr & ARM64_LDR_MASK) != ARM64_LDR_X17)
		return false;
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages = (pages ^ BIT(20)) - BIT(20);
	stub->slot =
		(((here >> 12) + pages) << 12) + (ldr >> 10 & 0xfff) * 8ULL;
	while (in.left && total - in.left < ARM64_LONGEST_STUB) {
		if (kc_read_u32(&in) == ARM64_BR_X17) {
			stub->size = total - in.left;
			return true;
		}
	}
	return false;
}

static void find_stubs(const struct kc_binary *binary,
		       enum kc_elf_section_id id, struct kc_map *by_slot)
{
	bool arm64 = binary->machine == EM_AARCH64;
	KC_BUFFER(code);

	if (!kc_section_read(binary, id, MAX_PLT_BYTES, &code))
		return;
	for (size_t at = 0; at < code.size;) {
		struct kc_reader in =
			kc_reader_over(code.bytes + at, code.size - at);
		struct stub stub = { .start = binary->sections[id].address +
					      at };

		if (arm64 ? decode_arm64(in, &stub) :
			    decode_x86_64(in, &stub)) {
			free(kc_map_put(by_slot, stub.slot,
					kc_memdup(&stub, sizeof(stub))));
			at += stub.size;
		} else {
			at += arm64 ? sizeof(u32) : X86_SHORT_STUB;
		}
	}
}

static const char *target_of(struct kc_binary *binary,
			     const Elf64_Rela *relocation)
{
	u32 type = ELF64_R_TYPE(relocation->r_info);
	const struct kc_symbol *resolver;
	GElf_Sym symbol;

	if (type != R_X86_64_IRELATIVE && type != R_AARCH64_IRELATIVE)
		return kc_symbol_at(&binary->dynamic,
				    ELF64_R_SYM(relocation->r_info), &symbol);
	/* For an IFUNC, the addend is the address of its resolver. */
	resolver = kc_binary_function(binary, relocation->r_addend);
	return resolver && resolver->start == (u64)relocation->r_addend ?
		       resolver->name :
		       NULL;
}

static void name_stubs(struct kc_binary *binary, enum kc_elf_section_id id,
		       struct kc_map *by_slot)
{
	Elf64_Rela *batch __autofree =
		kc_calloc(RELOCATIONS_AT_ONCE, sizeof(*batch));
	const struct kc_elf_section *section = &binary->sections[id];
	size_t total =
		min(section->size, MAX_RELOCATION_BYTES) / sizeof(*batch);

	for (size_t i = 0; i < total && by_slot->count; i++) {
		const Elf64_Rela *relocation = &batch[i % RELOCATIONS_AT_ONCE];
		struct stub *stub __autofree = NULL;
		const char *name;

		if (relocation == batch &&
		    !kc_binary_read(binary,
				    section->offset + i * sizeof(*batch), batch,
				    min(total - i, RELOCATIONS_AT_ONCE) *
					    sizeof(*batch)))
			return;
		stub = kc_map_remove(by_slot, relocation->r_offset);
		name = stub ? target_of(binary, relocation) : NULL;
		if (name && name[0])
			*kc_vec_add(&binary->stubs) =
				(struct kc_symbol){ .start = stub->start,
						    .end = stub->start +
							   stub->size,
						    .name = name };
	}
}

static void prepare_stubs(struct kc_binary *binary)
{
	struct kc_map by_slot = {};

	for (int id = KC_ELF_PLT; id <= KC_ELF_IPLT; id++)
		find_stubs(binary, id, &by_slot);
	name_stubs(binary, KC_ELF_RELA_PLT, &by_slot);
	name_stubs(binary, KC_ELF_RELA_DYN, &by_slot);
	kc_map_free(&by_slot, free);
	kc_vec_sort(&binary->stubs, kc_compare_keys);
	binary->stubs_ready = true;
}

static bool is_in_plt(const struct kc_binary *binary, u64 address)
{
	if (gelf_getclass(binary->elf) != ELFCLASS64 ||
	    (binary->machine != EM_X86_64 && binary->machine != EM_AARCH64))
		return false;
	for (int id = KC_ELF_PLT; id <= KC_ELF_IPLT; id++)
		if (address - binary->sections[id].address <
		    binary->sections[id].size)
			return true;
	return false;
}

const struct kc_symbol *kc_binary_stub(struct kc_binary *binary, u64 address)
{
	size_t begun;

	if (!is_in_plt(binary, address))
		return NULL;
	if (!binary->stubs_ready)
		prepare_stubs(binary);
	begun = kc_vec_count_up_to(&binary->stubs, address);
	return begun && address < binary->stubs.items[begun - 1].end ?
		       &binary->stubs.items[begun - 1] :
		       NULL;
}
