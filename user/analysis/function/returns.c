// SPDX-License-Identifier: GPL-2.0-only
/* Decodes whole functions, to find their returns and their return sites. */
#include "analysis/function/returns.h"

#include "elf/cfi.h"
#include "unwind/prologue/isa.h"

#define MAX_FUNCTION_BYTES BIT(22)
#define CHUNK_BYTES 4096
/* How many calls lie between glibc's longjmp() and the code that jumps. */
#define LONGJMP_DEPTH 1

#ifdef __aarch64__
#define ISA kc_isa_arm64
#define CALL_BYTES 4
#define CALL_ALIGNMENT 4
#else
#define ISA kc_isa_x86_64
#define CALL_BYTES 5
#define CALL_ALIGNMENT 1
#endif

struct instruction {
	u64 offset;
	struct kc_insn insn;
};

/* A function, or a part of one that the compiler has moved away. */
struct code {
	u64 start, end;
	KC_VEC(struct instruction) instructions; /* none if any is unknown */
};

static void free_code(struct code *code)
{
	kc_vec_free(&code->instructions);
}

static bool find_extent(struct kc_binary *binary, u64 offset, struct code *code)
{
	const struct kc_symbol *symbol;
	u64 address, start, length;

	if (!kc_binary_address(binary, offset, &address))
		return false;
	if (!kc_binary_cfi_extent(binary, address, &start, &length)) {
		symbol = kc_binary_function(binary, address);
		if (!symbol)
			return false;
		start = symbol->start;
		length = symbol->end - start;
	}
	code->start = offset - (address - start);
	code->end = code->start + length;
	return length <= MAX_FUNCTION_BYTES;
}

static struct kc_insn decode(const u8 *bytes, size_t size)
{
	struct kc_reader reader = kc_reader_over(bytes, size);
	struct kc_insn insn = {};

	ISA.decode(&reader, &insn);
	/*
	 * arm64's retaa and retab can take no uprobe, so count them as jumps.
	 * Bit 11 tells them from a plain ret.
	 */
	if (insn.flow == KC_FLOW_RETURN && &ISA == &kc_isa_arm64 && size >= 4 &&
	    bytes[1] & BIT(3))
		insn.flow = KC_FLOW_INDIRECT;
	/* The x86 decoder gives no length to the traps int3, hlt and ud2. */
	if (!insn.length && (*bytes == 0xcc || *bytes == 0xf4))
		insn.length = 1;
	if (!insn.length && size >= 2 && bytes[0] == 0x0f && bytes[1] == 0x0b)
		insn.length = 2;
	return insn;
}

static struct code code_around(struct kc_binary *binary, u64 offset)
{
	u8 *bytes __autofree = NULL;
	struct code code = {};
	struct kc_insn insn;

	if (!find_extent(binary, offset, &code))
		return code;
	bytes = kc_calloc(code.end - code.start + 1, 1);
	if (!kc_binary_read(binary, code.start, bytes, code.end - code.start))
		return code;
	for (u64 at = code.start; at < code.end; at += insn.length) {
		insn = decode(bytes + (at - code.start), code.end - at);
		if (!insn.length || insn.length > code.end - at) {
			free_code(&code);
			break;
		}
		*kc_vec_add(&code.instructions) =
			(struct instruction){ at, insn };
	}
	return code;
}

/* Whether @each is a direct call or jump to a place outside @code. */
static bool goes_outside(const struct code *code,
			 const struct instruction *each)
{
	enum kc_flow flow = each->insn.flow;
	u64 target = each->offset + each->insn.distance;

	return (flow == KC_FLOW_CALL || flow == KC_FLOW_BRANCH ||
		flow == KC_FLOW_JUMP) &&
	       (target < code->start || target >= code->end);
}

static bool jumps_indirectly(const struct kc_insn *insn)
{
	return insn->flow == KC_FLOW_INDIRECT ||
	       insn->flow == KC_FLOW_THROUGH_REGISTER;
}

bool kc_find_returns(struct kc_binary *binary, u64 entry,
		     struct kc_offsets *found)
{
	struct code code __cleanup(free_code) = code_around(binary, entry);
	enum kc_flow last = KC_FLOW_NEXT;
	bool has_other_exit = false;

	if (code.start != entry)
		return false;
	kc_vec_for_each(each, &code.instructions) {
		last = each->insn.flow;
		if (last == KC_FLOW_RETURN)
			*kc_vec_add(found) = each->offset;
		has_other_exit |=
			jumps_indirectly(&each->insn) ||
			(last != KC_FLOW_CALL && goes_outside(&code, each));
	}
	/* Assembly can run on into the next function. */
	return !has_other_exit && last != KC_FLOW_NEXT &&
	       last != KC_FLOW_BRANCH;
}

bool kc_loops_to_entry(struct kc_binary *binary, u64 entry)
{
	struct code code __cleanup(free_code) = code_around(binary, entry);

	kc_vec_for_each(each, &code.instructions)
		if ((each->insn.flow == KC_FLOW_BRANCH ||
		     each->insn.flow == KC_FLOW_JUMP) &&
		    each->offset + each->insn.distance == entry)
			return true;
	return false;
}

bool kc_is_return_site(struct kc_binary *binary, u64 offset)
{
	struct code code __cleanup(free_code) = code_around(binary, offset);

	kc_vec_for_each(each, &code.instructions)
		if (each->offset + each->insn.length == offset)
			return each->insn.flow == KC_FLOW_CALL;
	return false;
}

/* Whether @bytes, which are at @offset, look like a direct call of @entry. */
static bool looks_like_call(const u8 *bytes, u64 offset, u64 entry)
{
	u32 word;

	memcpy(&word, bytes + CALL_BYTES - sizeof(word), sizeof(word));
#ifdef __aarch64__
	return word >> 26 == 0x25 &&
	       offset + 4 * kc_sign_extend(word, 26) == entry;
#else
	return *bytes == 0xe8 && offset + CALL_BYTES + (s32)word == entry;
#endif
}

void kc_find_return_sites(struct kc_binary *binary, u64 entry, size_t most,
			  struct kc_offsets *found)
{
	u8 bytes[CHUNK_BYTES + CALL_BYTES];
	u64 address;

	for (u64 start = 0; start < kc_binary_size(binary);
	     start += CHUNK_BYTES) {
		if ((!kc_binary_address(binary, start, &address) &&
		     !kc_binary_address(binary, start + CHUNK_BYTES - 1,
					&address) &&
		     entry - start >= CHUNK_BYTES) ||
		    !kc_binary_read(binary, start, bytes, sizeof(bytes)))
			continue;
		for (u64 at = 0; at < CHUNK_BYTES; at += CALL_ALIGNMENT) {
			u64 site = start + at + CALL_BYTES;

			if (!looks_like_call(bytes + at, start + at, entry) ||
			    !kc_is_return_site(binary, site))
				continue;
			if (!most--)
				return;
			*kc_vec_add(found) = site;
		}
	}
}

static bool loads_sp(const struct kc_insn *insn)
{
	for (const struct kc_op *op = insn->ops;
	     op < insn->ops + insn->op_count; op++)
		if (op->reg == ISA.sp && op->kind != KC_OP_STORE &&
		    op->base < KC_ISA_RETURN && op->base != ISA.sp &&
		    op->base != ISA.fp)
			return true;
	return false;
}

static void find_jumps(struct kc_binary *binary, u64 entry, unsigned int depth,
		       struct kc_offsets *found)
{
	struct code code __cleanup(free_code) = code_around(binary, entry);
	bool has_new_sp = false;

	kc_vec_for_each(each, &code.instructions) {
		const struct kc_insn *insn = &each->insn;

		if (has_new_sp &&
		    (jumps_indirectly(insn) || insn->flow == KC_FLOW_RETURN))
			*kc_vec_add(found) = each->offset;
		has_new_sp = insn->flow == KC_FLOW_NEXT &&
			     (has_new_sp || loads_sp(insn));
		if (depth && goes_outside(&code, each))
			find_jumps(binary, each->offset + insn->distance,
				   depth - 1, found);
	}
}

void kc_find_longjmp_ends(struct kc_binary *binary, u64 entry,
			  struct kc_offsets *found)
{
	find_jumps(binary, entry, LONGJMP_DEPTH, found);
}
