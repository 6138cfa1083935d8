// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides whether an address belongs to the symbol without a size that precedes
 * it. Being the nearest symbol proves nothing, since the functions that follow
 * may have been stripped. So either an FDE must begin at the symbol and cover
 * the address, or the symbol's instructions must lead there.
 */
#include "symbolize/unsized.h"

#include <elf.h>

#include "base/vec.h"
#include "elf/cfi.h"
#include "elf/unsized.h"
#include "unwind/prologue/isa.h"

/* How far from its symbol code is followed. */
#define MAX_BYTES 4096

/* The code from a symbol on. All positions in it are offsets from @start. */
struct body {
	struct kc_binary *binary;
	const struct kc_isa *isa;
	u64 start, size;
	u8 bytes[MAX_BYTES];
	bool visited[MAX_BYTES];
	KC_VEC(u64) pending; /* targets of branches */
};

static const struct kc_isa *isa_of(const struct kc_binary *binary)
{
	switch (kc_binary_machine(binary)) {
	case EM_X86_64:
		return &kc_isa_x86_64;
	case EM_386:
		return &kc_isa_i386;
	case EM_AARCH64:
		return &kc_isa_arm64;
	}
	return NULL;
}

static struct kc_insn decode(const struct body *body, u64 at)
{
	struct kc_insn insn = {};
	struct kc_reader in;

	if (at >= body->size)
		return insn;
	in = kc_reader_over(body->bytes + at,
			    min(body->size - at, (u64)KC_INSN_MAX_BYTES));
	body->isa->decode(&in, &insn);
	return in.failed ? (struct kc_insn){} : insn;
}

/* A call may not return, and then another function comes after it. */
static bool falls_through(const struct kc_insn *insn)
{
	return insn->flow == KC_FLOW_NEXT || insn->flow == KC_FLOW_BRANCH;
}

/*
 * A jump forward may be a tail call. It is none if it enters a loop at the
 * loop's test, which branches back to the code that the jump has skipped.
 */
static bool stays_inside(const struct body *body, u64 jump, u64 target)
{
	if (target <= jump)
		return true;
	for (u64 at = target;;) {
		struct kc_insn insn = decode(body, at);
		u64 back = at + insn.distance;

		if (insn.flow == KC_FLOW_BRANCH)
			return jump < back && back < target;
		if (insn.flow != KC_FLOW_NEXT)
			return false;
		at += insn.length;
	}
}

/* Whether the code that runs straight on from @at includes @wanted. */
static bool runs_into(struct body *body, u64 at, u64 wanted)
{
	u64 start, length;

	/* Code that has an FDE is another function. */
	while (at < body->size && !body->visited[at] &&
	       !kc_binary_cfi_extent(body->binary, body->start + at, &start,
				     &length)) {
		struct kc_insn insn = decode(body, at);
		u64 target = at + insn.distance;

		body->visited[at] = true;
		if (wanted - at < insn.length)
			return true;
		if (insn.flow == KC_FLOW_BRANCH ||
		    (insn.flow == KC_FLOW_JUMP &&
		     stays_inside(body, at, target)))
			*kc_vec_add(&body->pending) = target;
		if (!falls_through(&insn))
			break;
		at += insn.length;
	}
	return false;
}

static bool leads_to(struct kc_binary *binary, const struct kc_symbol *symbol,
		     u64 address)
{
	struct body body = { .binary = binary,
			     .isa = isa_of(binary),
			     .start = symbol->start,
			     .size = min(symbol->end - symbol->start,
					 (u64)MAX_BYTES) };
	u64 wanted = address - symbol->start;
	bool found = false;

	if (!body.isa || wanted >= body.size ||
	    !kc_binary_read_at(binary, body.start, body.bytes, body.size))
		return false;
	*kc_vec_add(&body.pending) = 0;
	for (size_t i = 0; i < body.pending.count && !found; i++)
		found = runs_into(&body, body.pending.items[i], wanted);
	kc_vec_free(&body.pending);
	return found;
}

/*
 * The FDE of a signal trampoline, such as glibc's __restore_rt, begins one byte
 * before it, since unwinders look up the byte before a return address.
 */
static bool begins_early(struct kc_binary *binary, u64 start)
{
	struct kc_cfi_row *row __autofree = kc_binary_cfi_row(binary, start);

	return row && row->signal_frame;
}

bool kc_find_unsized(struct kc_binary *binary, u64 address,
		     struct kc_symbol *symbol)
{
	u64 start = address, length;
	bool has_fde = kc_binary_cfi_extent(binary, address, &start, &length);

	if (has_fde && begins_early(binary, start))
		start++;
	for (int kind = 0; kind < KC_UNSIZED_KINDS; kind++) {
		if (!kc_binary_unsized(binary, kind, start, symbol))
			continue;
		if (has_fde ? symbol->start == start && address < symbol->end :
			      leads_to(binary, symbol, address))
			return true;
	}
	return false;
}
