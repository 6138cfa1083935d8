// SPDX-License-Identifier: GPL-2.0-only
/*
 * Derives an unwind program for a pc in the JVM's generated code; see
 * prologue.h. The analysis follows one path of instructions from that pc to a
 * return, or to a point where the stack frame is complete (fully set up). The
 * program consists of those register operations (ops) on the path that the
 * caller's sp, fp and return address depend on.
 */
#include "runtime/hotspot/prologue.h"

#include "process/process.h"

/*
 * The most instructions that one analysis follows. The JVM's stubs for message
 * digests are unrolled, and need this many.
 */
#define MAX_INSNS 8192
#define MAX_OPS 1024
#define MAX_FORKS 16
#define MAX_JUMPS 48
#define MAX_TRAIL 128
#define RECORD_BYTES 16 /* the caller's fp and the return address */
#define PAGE_BYTES 4096
/*
 * Compiled code that leaves sp alone for this many instructions is taken to
 * have a complete frame. The number must exceed the length of a slow path's
 * register saves, which come between two changes of sp.
 */
#define TIMEOUT 80
#define RETURN_JUMP_REACH 5

/*
 * An address on the path, and the number of ops and of earlier positions that
 * were recorded up to it.
 */
struct position {
	u64 pc;
	u32 op_count, trail_count;
};

struct analyzer {
	struct kc_process *process;
	const struct kc_isa *isa;
	const struct kc_region *region;
	struct kc_program *program;

	u64 start;
	struct position at;
	u32 quiet_insns; /* instructions since sp last moved */
	u32 fork_count, jump_count;
	u64 window_start;
	size_t window_size;

	/* The arrays are large, and start uninitialized. */
	struct position forks[MAX_FORKS]; /* branches not taken yet */
	u64 jumps[MAX_JUMPS];		  /* targets already tried */
	struct position trail[MAX_TRAIL]; /* the path's first instructions */
	struct kc_op ops[MAX_OPS];
	u8 window[512];
};

enum progress {
	GO_ON,
	DEAD_END,
	DONE
};

size_t kc_first_offset_from(const u32 *offsets, size_t count, u64 offset)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (offsets[middle] < offset)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static bool in_region(const struct kc_region *region, u64 pc)
{
	return pc >= region->begin && pc < region->end;
}

static bool follows_listed_call(const struct kc_region *region, u64 pc)
{
	u64 offset = pc - region->begin;
	size_t at = kc_first_offset_from(region->call_offsets,
					 region->call_count, offset);

	return at < region->call_count && region->call_offsets[at] == offset;
}

static void fetch(struct analyzer *t, struct kc_insn *insn)
{
	u64 pc = t->at.pc, left = t->region->end - pc;
	u64 offset = pc - t->window_start;
	struct kc_reader code;

	if (!in_region(t->region, pc))
		return;
	if (offset > t->window_size ||
	    t->window_size - offset < min(left, (u64)KC_INSN_MAX_BYTES)) {
		/* A read costs nearly as much again for a second page. */
		u64 wanted = max(PAGE_BYTES - pc % PAGE_BYTES,
				 (u64)KC_INSN_MAX_BYTES);

		t->window_start = pc;
		t->window_size = min(min(left, wanted), sizeof(t->window));
		if (kc_process_read(t->process, pc, t->window, t->window_size))
			t->window_size = 0;
		offset = 0;
	}
	code = kc_reader_over(t->window + offset, min(t->window_size - offset,
						      (u64)KC_INSN_MAX_BYTES));
	t->isa->decode(&code, insn);
}

static bool record(struct analyzer *t, const struct kc_insn *insn)
{
	const struct kc_isa *isa = t->isa;

	if (t->at.op_count + insn->op_count > MAX_OPS)
		return false;
	for (size_t i = 0; i < insn->op_count; i++) {
		struct kc_op op = insn->ops[i];

		if (op.kind != KC_OP_STORE) {
			if (op.reg == isa->sp)
				t->quiet_insns = 0;
		} else if (!(t->region->frame_registers & BIT(op.reg)) ||
			   (op.base != isa->sp && op.base != isa->fp)) {
			continue;
		}
		if (op.reg != KC_ISA_UNKNOWN)
			t->ops[t->at.op_count++] = op;
	}
	return true;
}

static bool is_increment(const struct kc_op *op, u8 reg)
{
	return op->kind == KC_OP_ADD && op->reg == reg && op->base == reg;
}

/* Walks the path backwards, and keeps the ops that the result depends on. */
static enum progress finish(struct analyzer *t, enum kc_program_end end)
{
	u64 needed = BIT(t->isa->sp) | BIT(t->isa->fp) | BIT(KC_ISA_RETURN) |
		     t->region->wanted_registers;
	struct kc_op kept[KC_PROGRAM_MAX_OPS], *const last = kept +
							     KC_PROGRAM_MAX_OPS;
	struct kc_op *first = last;

	for (size_t i = t->at.op_count; i--;) {
		const struct kc_op *op = &t->ops[i];

		if (op->kind == KC_OP_STORE)
			needed |= BIT(op->reg);
		else if (needed & BIT(op->reg))
			needed &= ~BIT(op->reg);
		else
			continue;
		needed |= BIT(op->base);
		if (first < last && is_increment(op, op->reg) &&
		    is_increment(first, op->reg)) {
			first->operand = (u32)first->operand + op->operand;
			continue;
		}
		if (first == kept)
			return DEAD_END;
		*--first = *op;
	}
	t->program->end = end;
	t->program->count = last - first;
	memcpy(t->program->ops, first, (last - first) * sizeof(*first));
	return DONE;
}

static bool is_in_frame(const struct kc_region *region, u64 pc)
{
	u64 offset = pc - region->begin;

	return region->in_frame && in_region(region, pc) &&
	       region->in_frame[offset / 8] & BIT(offset % 8);
}

/* The stack at a point on the path, compared with the complete frame. */
struct frame_state {
	s64 depth;	 /* how far sp lies below the complete frame's */
	bool has_record; /* the frame's record is known to be on the stack */
};

/*
 * Moves @state from just after @op to just before it. False if nothing can be
 * known of the frame from there back: @op may write the record, or moves sp by
 * an unknown amount.
 */
static bool step_back(const struct analyzer *t, const struct kc_op *op,
		      struct frame_state *state)
{
	s64 record = state->depth + t->region->frame_bytes - RECORD_BYTES;
	u8 sp = t->isa->sp;

	if (op->kind == KC_OP_STORE)
		return op->base == sp &&
		       op->operand <= record - (s64)sizeof(u64);
	if (op->reg == sp) {
		state->depth += op->operand;
		return is_increment(op, sp);
	}
	state->has_record |= op->kind == KC_OP_LOAD && op->reg == t->isa->fp &&
			     op->base == sp && op->operand == record;
	return true;
}

/*
 * As finish(), where @end is certain and not assumed. The instructions on the
 * path that have a complete frame are marked, so that their own samples need no
 * analysis.
 */
static enum progress conclude(struct analyzer *t, enum kc_program_end end)
{
	const struct kc_region *region = t->region;
	struct frame_state state = { .has_record = true };
	u32 ops = t->at.op_count;

	if (end == KC_PROGRAM_RETURNS)
		state = (struct frame_state){ .depth = -region->frame_bytes };
	for (u32 i = t->at.trail_count; i--;) {
		u64 offset = t->trail[i].pc - region->begin;

		while (ops > t->trail[i].op_count)
			if (!step_back(t, &t->ops[--ops], &state))
				return finish(t, end);
		if (!state.depth && state.has_record)
			region->in_frame[offset / 8] |= BIT(offset % 8);
	}
	return finish(t, end);
}

/* The last op of the path that sets one of @registers, or NULL. */
static const struct kc_op *last_write(const struct analyzer *t, u64 registers)
{
	for (size_t i = t->at.op_count; i--;)
		if (t->ops[i].kind != KC_OP_STORE &&
		    BIT(t->ops[i].reg) & registers)
			return &t->ops[i];
	return NULL;
}

/*
 * Handles a jump out of the code, which may be a tail call. The ops that lead
 * to the first such jump become a provisional program, and the search goes on
 * for a real return. A later jump replaces that program only if its path sets
 * one of @wanted_registers, the registers that the program must compute besides
 * sp, fp and the return address.
 */
static enum progress jump_away(struct analyzer *t)
{
	if ((t->program->end == KC_PROGRAM_NONE ||
	     last_write(t, t->region->wanted_registers)) &&
	    record(t, &t->isa->ret))
		finish(t, KC_PROGRAM_JUMPS);
	return DEAD_END;
}

static enum progress jump(struct analyzer *t, u64 target)
{
	if (!in_region(t->region, target))
		return jump_away(t);
	for (size_t i = 0; i < t->jump_count; i++)
		if (t->jumps[i] == target)
			return DEAD_END;
	if (t->jump_count == MAX_JUMPS)
		return DEAD_END;
	t->jumps[t->jump_count++] = target;
	t->at.pc = target;
	return GO_ON;
}

static void fork_to(struct analyzer *t, u64 target)
{
	if (t->fork_count == MAX_FORKS)
		memmove(t->forks, t->forks + 1,
			--t->fork_count * sizeof(*t->forks));
	t->forks[t->fork_count] = t->at;
	t->forks[t->fork_count++].pc = target;
}

static bool backtrack(struct analyzer *t)
{
	while (t->fork_count) {
		t->at = t->forks[--t->fork_count];
		if (jump(t, t->at.pc) == GO_ON)
			return true;
	}
	return false;
}

/* The interpreter returns by a jump, just after it restores the caller's sp. */
static bool jump_is_return(const struct analyzer *t)
{
	const struct kc_op *op = last_write(t, BIT(t->isa->sp));

	return t->quiet_insns <= RETURN_JUMP_REACH &&
	       (!op || (op->kind == KC_OP_ADD && op->base != t->isa->sp));
}

/* Whether the interpreter's frame must be complete just before @insn. */
static bool interpreter_in_frame(const struct analyzer *t,
				 const struct kc_insn *insn)
{
	/*
	 * Loading the caller's fp pops the frame, so the frame is complete
	 * before an instruction that does so. The exception is a load that is
	 * the very first op of the path, as when the sample hit "pop %rbp": an
	 * earlier instruction has then moved sp, so the frame is already partly
	 * popped.
	 */
	size_t first = t->at.pc == t->start;

	for (size_t i = first; i < insn->op_count; i++)
		if (insn->ops[i].kind == KC_OP_LOAD &&
		    insn->ops[i].reg == t->isa->fp)
			return true;
	return insn->flow == KC_FLOW_INDIRECT ||
	       (insn->flow == KC_FLOW_THROUGH_REGISTER && !jump_is_return(t));
}

static enum progress step(struct analyzer *t)
{
	const struct kc_region *region = t->region;
	struct kc_insn insn = {};
	u64 pc = t->at.pc;

	t->quiet_insns++;
	if (pc == region->frame_complete || is_in_frame(region, pc))
		return conclude(t, KC_PROGRAM_IN_FRAME);
	if (region->kind == KC_REGION_COMPILED && t->quiet_insns > TIMEOUT)
		return finish(t, KC_PROGRAM_IN_FRAME);
	if (region->in_frame && in_region(region, pc) &&
	    t->at.trail_count < MAX_TRAIL) {
		t->trail[t->at.trail_count] = t->at;
		t->at.trail_count++;
	}
	fetch(t, &insn);
	if (region->kind == KC_REGION_INTERPRETER) {
		if (interpreter_in_frame(t, &insn))
			return finish(t, KC_PROGRAM_IN_FRAME);
		if (insn.flow == KC_FLOW_THROUGH_REGISTER) {
			insn.flow = KC_FLOW_RETURN;
			kc_insn_add(&insn, KC_OP_ADD, KC_ISA_RETURN,
				    insn.through, 0);
		}
	}
	if (!record(t, &insn))
		return DEAD_END;
	t->at.pc += insn.length;

	switch (insn.flow) {
	case KC_FLOW_NEXT:
		return GO_ON;
	case KC_FLOW_CALL:
		return follows_listed_call(region, t->at.pc) ?
			       conclude(t, KC_PROGRAM_IN_FRAME) :
			       GO_ON;
	case KC_FLOW_BRANCH:
		fork_to(t, pc + insn.distance);
		return GO_ON;
	case KC_FLOW_JUMP:
		return jump(t, pc + insn.distance);
	case KC_FLOW_INDIRECT:
	case KC_FLOW_THROUGH_REGISTER:
		return jump_away(t);
	case KC_FLOW_RETURN:
		return conclude(t, KC_PROGRAM_RETURNS);
	default:
		return DEAD_END;
	}
}

void kc_jvm_analyze(struct kc_process *process, const struct kc_isa *isa,
		    const struct kc_region *region, u64 pc,
		    struct kc_program *program)
{
	struct analyzer t;

	memset(&t, 0, offsetof(struct analyzer, forks));
	t.process = process;
	t.isa = isa;
	t.region = region;
	t.program = program;
	t.start = pc;
	t.at.pc = pc;
	program->end = KC_PROGRAM_NONE;
	program->count = 0;
	for (size_t insns = 0; insns < MAX_INSNS; insns++) {
		enum progress progress = step(&t);

		if (progress == DONE ||
		    (progress == DEAD_END && !backtrack(&t)))
			break;
	}
}
