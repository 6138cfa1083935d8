// SPDX-License-Identifier: GPL-2.0-only
/*
 * Infers a frame's layout by a depth-first symbolic execution of x86 or arm64
 * code. A register's first value (FIRST_SP and the like) is its value where the
 * execution began. Depending on the query's goal (analyze.h), the execution
 * runs from the frame's pc towards a return, or from the function's entry to
 * that pc.
 */
#include "unwind/prologue/analyze.h"

#define MAX_FORKS 128
#define MAX_INSNS_TO_POP 16
#define MAX_TARGETS 512
#define MAX_FRAME_BYTES (1 << 30)
#define MAX_SPILLS 12

enum key {
	NOWHERE,
	FIRST_SP,
	FIRST_FP,
	FIRST_LR,
	MOVED_SP, /* sp, after it has moved by an amount that is not known */
	/* FIRST_REG + n is the first value of any other register n. */
	FIRST_REG,
};

/*
 * A symbolic value: the first value of register @key, plus @offset. Call that
 * sum A. If @loads is 1, the value is *A + @addend instead, and if @loads is 2,
 * it is *(*A + @addend).
 */
struct value {
	u8 key;
	u8 loads;
	s16 addend;
	s32 offset;
};

struct spill {
	struct value address, value;
};

struct path {
	u64 pc;
	struct value sp, fp, lr, returns_to;
	/*
	 * The other registers. Assembly that aligns its stack may keep the old
	 * sp in any of them.
	 */
	struct value others[KC_ISA_RETURN];
	struct spill fp_spill, lr_spill, spills[MAX_SPILLS];
	struct value sp_at_call; /* the highest sp at any call */
	u8 spill_count;
	bool after_call; /* the last instruction was a call */
	bool after_push; /* there was a push, and no branch or call since */
	bool sp_rose;	 /* the last change of sp was upwards */
};

struct analyzer {
	struct kc_code *code;
	const struct kc_isa *isa;
	s32 word;
	const struct kc_prologue_query *query;
	struct path at;
	struct kc_frame_layout result;
	bool saw_record, uses_fp;
	size_t fork_count, target_count;
	struct path forks[MAX_FORKS]; /* branches not taken yet */
	u64 targets[MAX_TARGETS];     /* branch targets seen so far */
};

enum progress {
	GO_ON,
	DEAD_END,
	DONE
};

static bool is_address(struct value value, enum key key)
{
	return value.key == key && !value.loads;
}

static bool same(struct value a, struct value b)
{
	return a.key && a.key == b.key && a.loads == b.loads &&
	       a.addend == b.addend && a.offset == b.offset;
}

static bool is_first(struct value value, enum key key)
{
	return is_address(value, key) && !value.offset;
}

static bool starts_at_entry(const struct analyzer *f)
{
	return f->query->goal >= KC_GOAL_POINT;
}

/*
 * The symbolic value of @reg on the current path, or NULL if @reg is not
 * tracked.
 */
static struct value *value_in(struct analyzer *f, u8 reg)
{
	const struct kc_arch *arch = f->code->arch;

	if (reg == f->isa->sp)
		return &f->at.sp;
	if (reg == f->isa->fp)
		return &f->at.fp;
	if (reg == KC_ISA_RETURN)
		return &f->at.returns_to;
	if (arch->lr && reg == arch->lr)
		return &f->at.lr;
	return reg < ARRAY_SIZE(f->at.others) ? &f->at.others[reg] : NULL;
}

static struct value plus(const struct value *base, s64 offset)
{
	struct value sum = base ? *base : (struct value){};
	bool overflows = offset;

	if (!sum.loads)
		overflows =
			__builtin_add_overflow(sum.offset, offset, &sum.offset);
	else if (sum.loads == 1)
		overflows =
			__builtin_add_overflow(sum.addend, offset, &sum.addend);
	return overflows ? (struct value){} : sum;
}

/*
 * A spill records the store of a register to the stack. fp and lr each have a
 * dedicated spill for their first store. Returns the dedicated spill of @reg,
 * or NULL if @reg has none.
 */
static struct spill *own_spill(struct path *at, const struct value *reg)
{
	if (reg == &at->fp)
		return &at->fp_spill;
	return reg == &at->lr || reg == &at->returns_to ? &at->lr_spill : NULL;
}

static struct spill *spill_at(struct path *at, struct value address)
{
	for (size_t i = 0; i < at->spill_count; i++)
		if (same(at->spills[i].address, address))
			return &at->spills[i];
	return NULL;
}

static struct value load(struct path *at, const struct value *reg,
			 struct value address)
{
	struct spill *spill = own_spill(at, reg);

	if (spill && same(spill->address, address)) {
		spill->address.key = NOWHERE;
		return spill->value;
	}
	spill = spill_at(at, address);
	if (spill)
		return spill->value;
	return address.loads++ < 2 ? address : (struct value){};
}

static void store(struct path *at, const struct value *reg,
		  struct value address)
{
	struct spill *spill = own_spill(at, reg);

	if (spill) {
		if (!spill->address.key)
			*spill = (struct spill){ address, *reg };
		return;
	}
	spill = spill_at(at, address);
	if (!spill && at->spill_count < MAX_SPILLS && address.key &&
	    address.key < FIRST_REG)
		spill = &at->spills[at->spill_count++];
	if (spill)
		*spill = (struct spill){ address, *reg };
}

static void apply(struct analyzer *f, const struct kc_op *op)
{
	struct path *at = &f->at;
	struct value *reg = value_in(f, op->reg);
	struct value operand = plus(value_in(f, op->base), op->operand);

	at->after_push |= op->kind == KC_OP_STORE && op->base == f->isa->sp &&
			  op->operand < 0;
	f->uses_fp |= op->base == f->isa->fp && is_first(at->fp, FIRST_FP) &&
		      (reg == &at->sp || op->kind == KC_OP_LOAD ||
		       op->kind == KC_OP_STORE);
	if (!reg)
		return;
	if (op->kind == KC_OP_STORE) {
		store(at, reg, operand);
		return;
	}
	if (reg == &at->sp)
		at->sp_rose = op->base != op->reg || op->operand > 0;
	/*
	 * On arm64, assume that setting fp from sp points fp at a frame record
	 * (the saved fp and lr), even if the value of sp has become unknown.
	 */
	if (reg == &at->fp && op->kind == KC_OP_ADD && op->base == f->isa->sp &&
	    f->code->arch->lr)
		f->saw_record = true;
	if (op->kind == KC_OP_LOAD)
		*reg = load(at, reg, operand);
	else
		*reg = op->kind == KC_OP_ADD ? operand : (struct value){};
	if (!at->sp.key)
		at->sp = (struct value){ .key = MOVED_SP };
}

static void apply_all(struct analyzer *f, const struct kc_insn *insn)
{
	for (size_t i = 0; i < insn->op_count; i++)
		apply(f, &insn->ops[i]);
}

/* Whether fp points at the slot that holds its own first value. */
static bool has_record(const struct path *at)
{
	return is_address(at->fp, FIRST_SP) &&
	       same(at->fp, at->fp_spill.address) &&
	       is_first(at->fp_spill.value, FIRST_FP);
}

/*
 * @value is a register's value at a return. Sets @offset to the offset from
 * @cfa of the stack slot that it was loaded from, or to 0 if the register still
 * has its first value, @first. False if neither is so.
 */
static bool find_slot(struct value value, enum key first, struct value cfa,
		      s32 *offset)
{
	s64 distance = cfa.loads ? value.addend - cfa.addend :
				   (s64)value.offset - cfa.offset;

	*offset = value.loads ? (s32)distance : 0;
	if (!value.loads)
		return is_first(value, first);
	return value.key == cfa.key && value.loads == cfa.loads + 1 &&
	       (cfa.loads ? value.offset == cfa.offset : !value.addend) &&
	       distance < 0 && distance > -MAX_FRAME_BYTES;
}

static bool describe_cfa(const struct analyzer *f, struct value cfa,
			 struct kc_frame_layout *layout)
{
	bool is_other = cfa.key >= FIRST_REG;

	*layout = (struct kc_frame_layout){
		.kind = cfa.key == FIRST_SP ? KC_LAYOUT_FROM_SP :
					      KC_LAYOUT_FROM_FP,
		.base = cfa.key == FIRST_SP ? f->code->arch->sp :
					      f->code->arch->fp,
		.cfa_is_saved = cfa.loads,
		.saved_at = cfa.offset,
		.cfa_offset = cfa.loads ? cfa.addend : cfa.offset,
	};
	if (is_other || cfa.loads)
		layout->kind = KC_LAYOUT_INDIRECT;
	/*
	 * The i386 decoder numbers registers as x86-64 does, while the unwinder
	 * uses i386's own numbers. So on i386 a base other than sp or fp is
	 * refused below.
	 */
	if (is_other)
		layout->base = cfa.key - FIRST_REG;
	return (is_other ? f->code->arch != &kc_i386 :
			   cfa.key == FIRST_SP || cfa.key == FIRST_FP) &&
	       cfa.loads < 2 && (u32)layout->cfa_offset <= MAX_FRAME_BYTES;
}

/*
 * At a return, sp is the CFA, and the symbolic values of fp and of the return
 * address show where they were saved.
 */
static bool describe_return(struct analyzer *f)
{
	const struct path *at = &f->at;
	struct kc_frame_layout layout;

	if (!describe_cfa(f, at->sp, &layout) ||
	    !find_slot(at->returns_to, FIRST_LR, at->sp,
		       &layout.return_offset) ||
	    !find_slot(at->fp, FIRST_FP, at->sp, &layout.fp_offset))
		return false;
	/*
	 * A function that makes calls has a frame. If this path shows none, one
	 * of its calls does not return, and the path has run into the next
	 * function.
	 */
	if (at->sp_at_call.key == at->sp.key && !at->sp.loads &&
	    (s64)at->sp.offset - at->sp_at_call.offset < 2 * f->word)
		return false;
	f->result = layout;
	return true;
}

static enum progress describe_new_record(struct analyzer *f)
{
	f->result =
		(struct kc_frame_layout){ .kind = KC_LAYOUT_FROM_SP,
					  .fp_is_callers = f->code->arch->lr,
					  .cfa_offset = (s64)f->at.fp.offset +
							2 * f->word,
					  .return_offset = -f->word,
					  .fp_offset = -2 * f->word };
	if (same(f->at.fp, f->at.fp_spill.address)) {
		f->result.fp_offset = 0;
		if (f->code->arch->lr)
			f->result.return_offset = 0;
	}
	return DONE;
}

/* The offset from the CFA at which a register's first value is saved, or 0. */
static s32 spill_offset(const struct spill *spill, enum key first, s64 cfa)
{
	return is_first(spill->value, first) &&
			       is_address(spill->address, FIRST_SP) ?
		       spill->address.offset - cfa :
		       0;
}

static enum progress describe_point(struct analyzer *f)
{
	const struct path *at = &f->at;
	s64 cfa = f->code->arch->lr ? 0 : f->word;
	struct value base = has_record(at) ? at->fp : at->sp;

	if (!is_address(base, FIRST_SP) ||
	    -(u64)base.offset > MAX_FRAME_BYTES ||
	    (!f->query->point.interrupted && !at->after_call))
		return DEAD_END;
	f->result = (struct kc_frame_layout){
		.kind = has_record(at) ? KC_LAYOUT_FROM_FP : KC_LAYOUT_FROM_SP,
		.cfa_offset = cfa - base.offset,
		.return_offset =
			cfa ? -f->word :
			      spill_offset(&at->lr_spill, FIRST_LR, cfa),
		.fp_offset = spill_offset(&at->fp_spill, FIRST_FP, cfa),
	};
	return DONE;
}

/*
 * The first entry of a PLT jumps to the dynamic linker's symbol resolver. If
 * the jump at @pc is that one, returns how many bytes the PLT has pushed for
 * the resolver. Otherwise returns 0.
 */
static s64 resolver_bytes(struct kc_code *code, u64 pc)
{
	bool is_first_entry =
		code->arch->lr ?
			kc_code_matches(code, pc - 16, "f07bbfa9") :
			kc_code_matches(code, pc - 6, "ff35") ||
				kc_code_matches(code, pc - 6, "ffb304000000");

	return is_first_entry ? 2 * code->arch->word : 0;
}

static bool is_plt_jump(struct kc_code *code, u64 pc)
{
	if (code->arch->lr) /* br x17, br x16 */
		return kc_code_matches(code, pc, "20021fd6") ||
		       kc_code_matches(code, pc, "00021fd6");
	return kc_code_matches(code, pc, "ff25") ||
	       kc_code_matches(code, pc, "f2ff25") ||
	       (code->arch == &kc_i386 && kc_code_matches(code, pc, "ffa3"));
}

/*
 * An indirect jump in a PLT or after an epilogue is taken for a tail call: keep
 * the layout that it implies, but go on searching for a real return. Any other
 * indirect jump is taken for a switch statement, whose first case follows the
 * jump.
 */
static enum progress jump_away(struct analyzer *f, u64 pc)
{
	bool in_plt = is_plt_jump(f->code, pc);

	if (!in_plt && !f->at.sp_rose)
		return f->query->goal == KC_GOAL_RETURN &&
				       f->at.pc != f->query->end ?
			       GO_ON :
			       DEAD_END;
	if (starts_at_entry(f) || f->result.kind)
		return DEAD_END;
	if (in_plt)
		f->at.sp = plus(&f->at.sp, resolver_bytes(f->code, pc));
	apply_all(f, &f->isa->ret);
	describe_return(f);
	return DEAD_END;
}

static bool is_new_target(struct analyzer *f, u64 target)
{
	const struct kc_prologue_query *query = f->query;

	if (f->target_count == MAX_TARGETS ||
	    (starts_at_entry(f) &&
	     (target < query->start || target >= query->end)))
		return false;
	for (size_t i = 0; i < f->target_count; i++)
		if (f->targets[i] == target)
			return false;
	f->targets[f->target_count++] = target;
	return true;
}

static void fork_to(struct analyzer *f, u64 target)
{
	if (f->fork_count == MAX_FORKS || !is_new_target(f, target))
		return;
	f->forks[f->fork_count] = f->at;
	f->forks[f->fork_count].after_push = false;
	f->forks[f->fork_count++].pc = target;
}

static void note_call(struct path *at)
{
	if (!at->sp_at_call.key || at->sp.offset > at->sp_at_call.offset)
		at->sp_at_call = at->sp;
	at->sp_rose = false;
}

/* Whether the code raises sp before its next branch or call. */
static bool pops_soon(struct analyzer *f)
{
	u64 pc = f->at.pc;

	for (int i = 0; i < MAX_INSNS_TO_POP; i++) {
		struct kc_insn insn = kc_code_decode(f->code, pc);

		if (insn.flow != KC_FLOW_NEXT)
			break;
		if (insn.op_count &&
		    insn.ops[insn.op_count - 1].reg == f->isa->sp)
			return insn.ops[insn.op_count - 1].operand > 0;
		pc += insn.length;
	}
	return false;
}

/*
 * The code after a call that does not return belongs to another path, whose
 * frame may differ. Two things hint that a call does not return: padding after
 * it, and on i386, pushed arguments that nothing pops.
 */
static bool may_not_return(struct analyzer *f)
{
	return kc_is_padding(f->code, f->at.pc) ||
	       (f->code->arch == &kc_i386 && f->at.after_push && !pops_soon(f));
}

/* Defers the current path until all others have been tried. */
static enum progress put_off(struct analyzer *f)
{
	if (f->fork_count == MAX_FORKS)
		return DEAD_END;
	memmove(f->forks + 1, f->forks, f->fork_count++ * sizeof(*f->forks));
	f->forks[0] = f->at;
	f->forks[0].after_push = false;
	return DEAD_END;
}

/*
 * Checks a guessed entry point: a real function pops only what it has pushed,
 * and has set up its entire frame before it makes a call.
 */
static bool acts_like_function(const struct path *at)
{
	return is_address(at->sp, FIRST_SP) && at->sp.offset <= 0 &&
	       (!at->sp_at_call.key || at->sp.offset >= at->sp_at_call.offset);
}

static enum progress go_on(struct analyzer *f, const struct kc_insn *insn,
			   u64 pc)
{
	switch (insn->flow) {
	case KC_FLOW_NEXT:
		return GO_ON;
	case KC_FLOW_CALL:
		if (f->query->goal == KC_GOAL_RETURN_WITHOUT_CALL ||
		    f->query->goal == KC_GOAL_POINT_WITHOUT_CALL)
			return DEAD_END;
		note_call(&f->at);
		return may_not_return(f) ? put_off(f) : GO_ON;
	case KC_FLOW_BRANCH:
		fork_to(f, pc + insn->distance);
		return GO_ON;
	case KC_FLOW_JUMP:
		f->at.pc = pc + insn->distance;
		return is_new_target(f, f->at.pc) ? GO_ON : DEAD_END;
	case KC_FLOW_INDIRECT:
	case KC_FLOW_THROUGH_REGISTER:
		return jump_away(f, pc);
	case KC_FLOW_RETURN:
		return !starts_at_entry(f) && describe_return(f) ? DONE :
								   DEAD_END;
	default:
		return DEAD_END;
	}
}

static enum progress step(struct analyzer *f)
{
	const struct kc_prologue_query *query = f->query;
	struct path *at = &f->at;
	enum progress progress;
	struct kc_insn insn;
	u64 pc = at->pc;

	if (starts_at_entry(f) && pc == query->point.pc)
		return describe_point(f);
	if (pc == query->end && (at->after_call || starts_at_entry(f)))
		return DEAD_END;
	insn = kc_code_decode(f->code, pc);
	apply_all(f, &insn);
	at->pc += insn.length;
	at->after_call = insn.flow == KC_FLOW_CALL;
	f->saw_record |= has_record(at);
	if (query->goal == KC_GOAL_RETURN_OR_RECORD &&
	    is_address(at->fp, FIRST_SP))
		return same(at->fp, at->sp) ? describe_new_record(f) : DEAD_END;
	if (query->goal == KC_GOAL_RETURN_OR_USE_OF_FP && f->uses_fp)
		return DONE;
	if (query->goal == KC_GOAL_POINT_BY_GUESS && !acts_like_function(at))
		return DEAD_END;
	progress = go_on(f, &insn, pc);
	at->after_push &= insn.flow == KC_FLOW_NEXT;
	return progress;
}

static void start(struct analyzer *f, struct kc_code *code,
		  const struct kc_prologue_query *query)
{
	f->code = code;
	f->isa = code->arch->isa;
	f->word = code->arch->word;
	f->query = query;
	f->result = (struct kc_frame_layout){};
	f->saw_record = false;
	f->uses_fp = false;
	f->fork_count = 0;
	f->target_count = 0;
	f->at = (struct path){ .pc = starts_at_entry(f) ? query->start :
							  query->point.pc,
			       .sp.key = FIRST_SP,
			       .fp.key = FIRST_FP,
			       .lr.key = FIRST_LR };
	for (size_t i = 0; i < ARRAY_SIZE(f->at.others); i++)
		f->at.others[i].key = FIRST_REG + i;
	if (starts_at_entry(f) || query->point.interrupted)
		return;
	note_call(&f->at);
	f->at.after_call = true;
	f->at.lr.key = NOWHERE;
}

struct kc_frame_layout kc_analyze(struct kc_code *code,
				  const struct kc_prologue_query *query)
{
	struct analyzer f;

	start(&f, code, query);
	for (unsigned int insns = 0; insns < query->max_insns; insns++) {
		enum progress progress = step(&f);

		if (progress == DONE || (progress == DEAD_END && !f.fork_count))
			break;
		if (progress == DEAD_END)
			f.at = f.forks[--f.fork_count];
	}
	if (query->goal == KC_GOAL_POINT && !f.result.kind && !f.saw_record)
		f.result.kind = KC_LAYOUT_NO_RECORD;
	f.result.owns_record = starts_at_entry(&f) ? f.saw_record : f.uses_fp;
	return f.result;
}
