// SPDX-License-Identifier: GPL-2.0-only
/*
 * Infers frame layouts for code without CFI: chooses which analysis of
 * analyze.h to run, and recognizes the code of outermost frames (roots) and of
 * signal trampolines. Patterns are machine code in hex; a dot is any digit.
 */
#include "unwind/prologue/layout.h"

#include "unwind/arm32/prologue.h"
#include "unwind/prologue/analyze.h"

#define MAX_INSNS 4096
#define MAX_GUESSED_INSNS 256
#define MAX_LEAF_INSNS 512
#define MAX_GENERATED_INSNS 12
#define MAX_ENTRY_INSNS 48
#define MAX_FIBER_EXIT_INSNS 12
#define GUESS_REACH 1024
#define FUNCTION_ALIGNMENT 16

#define X86_SIGRETURN "48c7c00f0000000f05"
#define ARM_SIGRETURN "681180d2010000d4"
/* glibc's clone() after the system call: test, jl, je, ret, the child's xor. */
#define GLIBC_CLONE "4885c07c..7401c331ed"
/*
 * musl's clone() after the system call: test, jne, and the child's xor, pop and
 * call.
 */
#define MUSL_CLONE "85c075..31ed5f41ffd1"
/*
 * The child's side of glibc's clone() in Thumb code, which lies beyond the end
 * of that symbol: ldr, ldr, blx, and then the exit system call.
 */
#define THUMB_CLONE "01985df808cbe0474ff0010700df"
/* glibc's __startcontext: mov x0, x19; cbnz x0, setcontext; b exit */
#define ARM_STARTCONTEXT "e00313aa.0....b5......1."
/* gcc's main: lea 4(%esp),%ecx; and $-N,%esp; push -4(%ecx) */
#define I386_REALIGNMENT "8d4c240483e4..ff71fc"

/* Known instruction sequences whose layouts cannot be found by analysis. */
static const struct idiom {
	const struct kc_arch *arch;
	const char *code;
	/* A bit for each offset in @code to which @kind applies. */
	u32 offsets;
	enum kc_layout_kind kind;
} idioms[] = {
	{ &kc_x86_64, X86_SIGRETURN, BIT(0) | BIT(7), KC_LAYOUT_SIGNAL },
	{ &kc_arm64, ARM_SIGRETURN, BIT(0) | BIT(4), KC_LAYOUT_SIGNAL },
	{ &kc_x86_64, GLIBC_CLONE, BIT(0) | BIT(3) | BIT(5),
	  KC_LAYOUT_AFTER_CLONE },
	{ &kc_x86_64, MUSL_CLONE, BIT(0) | BIT(2), KC_LAYOUT_AFTER_CLONE },
	{ &kc_x86_64, MUSL_CLONE, BIT(4) | BIT(6) | BIT(7) | BIT(10),
	  KC_LAYOUT_ROOT },
	{ &kc_arm32, THUMB_CLONE, BIT(0) | BIT(2) | BIT(6) | BIT(8),
	  KC_LAYOUT_ROOT },
};

static const struct trampoline {
	const struct kc_arch *arch;
	const char *code;
} trampolines[] = {
	{ &kc_x86_64, X86_SIGRETURN },
	{ &kc_arm64, ARM_SIGRETURN },
	{ &kc_i386, "58b877000000cd80" },
	{ &kc_i386, "b8ad000000cd80" },
};

/* Whether a signal trampoline starts at @address or, if @ends, ends there. */
static bool has_trampoline(struct kc_code *code, u64 address, bool ends)
{
	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++) {
		const char *pattern = trampolines[i].code;
		u64 start = address - (ends ? strlen(pattern) / 2 : 0);

		if (trampolines[i].arch == code->arch &&
		    kc_code_matches(code, start, pattern))
			return true;
	}
	return false;
}

bool kc_is_signal_trampoline(struct kc_code *code, u64 address)
{
	return has_trampoline(code, address, false);
}

static enum kc_layout_kind idiom_at(struct kc_code *code, u64 pc)
{
	for (size_t i = 0; i < ARRAY_SIZE(idioms); i++) {
		const struct idiom *idiom = &idioms[i];

		for (u32 left = idiom->arch == code->arch ? idiom->offsets : 0;
		     left; left &= left - 1)
			if (kc_code_matches(code, pc - __builtin_ctz(left),
					    idiom->code))
				return idiom->kind;
	}
	return KC_LAYOUT_UNKNOWN;
}

static bool is_near_entry(const struct kc_code *code, u64 pc)
{
	const struct kc_mapping *mapping = code->mapping;
	u64 in_file;

	return kc_binary_address(mapping->binary,
				 pc - mapping->start + mapping->offset,
				 &in_file) &&
	       kc_binary_near_entry(mapping->binary, in_file);
}

/*
 * Whether @address is in the function at the program's entry point, @entry. The
 * unwinder takes a frame in that function for a root if fp (r11) is null. But
 * Thumb code never sets fp, so fp may be null in other functions too, and this
 * check must exclude them.
 */
static bool starts_arm32_program(struct kc_code *code, u64 entry, u64 address)
{
	struct kc_symbol function;
	u64 pc = entry & ~1ULL;

	if (kc_code_function(code, address, &function))
		return function.start <= pc;
	while (pc <= address) {
		struct kc_arm32_insn insn =
			kc_code_decode_arm32(code, pc, entry & 1);

		pc += insn.length;
		if (pc <= address && insn.flow != KC_ARM32_NEXT &&
		    insn.flow != KC_ARM32_CALL && insn.flow != KC_ARM32_BRANCH)
			return false;
	}
	return true;
}

/*
 * Whether execution runs straight from the program's entry point to @address,
 * with no unconditional jump or return in between.
 */
static bool starts_program(struct kc_code *code, u64 address)
{
	/* An entry point in Thumb code is odd. */
	u64 pc = address | (code->arch == &kc_arm32);

	if (!is_near_entry(code, pc))
		return false;
	while (is_near_entry(code, pc - 1))
		pc--;
	if (code->arch == &kc_arm32)
		return starts_arm32_program(code, pc, address);
	for (int i = 0; i < MAX_ENTRY_INSNS; i++) {
		struct kc_insn insn = kc_code_decode(code, pc);

		pc += insn.length;
		if (insn.length && pc > address)
			break;
		if (insn.flow != KC_FLOW_NEXT && insn.flow != KC_FLOW_CALL &&
		    insn.flow != KC_FLOW_BRANCH)
			return false;
	}
	return true;
}

/*
 * x86-64: whether a function's last instruction, or padding, may end at
 * @address.
 */
static bool may_follow_function(struct kc_code *code, u64 address)
{
	static const char *const ends[] = {
		"c3",	"90",	"cc",	      "00",	   "0f0b",
		"eb..", "ffe.", "e8........", "e9........"
	};

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (kc_code_matches(code, address - strlen(ends[i]) / 2,
				    ends[i]))
			return true;
	return false;
}

/*
 * Finds the layout at @point by guessing where its function starts. This is for
 * a function that has no symbol and never returns, such as musl's callers of
 * main() and of each thread's start routine. A guess is accepted if the code
 * leads from there to @point, and leaves the stack aligned to 16 bytes. The
 * farthest guesses are tried first, so that all of the prologue is included.
 */
static struct kc_frame_layout guess_start(struct kc_code *code,
					  struct kc_frame_pc point)
{
	struct kc_prologue_query query = {
		.goal = KC_GOAL_POINT_BY_GUESS,
		.point = point,
		.start = ALIGN(point.pc - GUESS_REACH, FUNCTION_ALIGNMENT),
		.end = point.pc + GUESS_REACH,
		.max_insns = MAX_GUESSED_INSNS
	};

	for (; query.start < point.pc; query.start += FUNCTION_ALIGNMENT) {
		struct kc_frame_layout layout = {};

		if (may_follow_function(code, query.start))
			layout = kc_analyze(code, &query);
		if (layout.kind && !(layout.cfa_offset % 16))
			return layout;
	}
	return (struct kc_frame_layout){};
}

static bool has_offsets(const struct kc_frame_layout *layout)
{
	return layout->kind == KC_LAYOUT_FROM_SP ||
	       layout->kind == KC_LAYOUT_FROM_FP;
}

/*
 * Finds the layout at the pc @point, by analyzing forward to a return. If that
 * fails, analyzes from the function's entry to @point. On i386 the order is
 * reversed. There, arguments are pushed before a call, and are not popped if
 * the call does not return. A forward analysis that runs past such a call gets
 * sp wrong.
 */
static struct kc_frame_layout analyze_function(struct kc_code *code,
					       struct kc_frame_pc point,
					       const struct kc_symbol *function)
{
	struct kc_prologue_query forward = { KC_GOAL_RETURN, point,
					     function->start, function->end,
					     MAX_INSNS };
	struct kc_prologue_query from_start = forward;
	bool is_i386 = code->arch == &kc_i386;
	struct kc_frame_layout first, second;

	/*
	 * A function's .cold part is entered with the frame already set up, so
	 * it cannot be analyzed from its start.
	 */
	if (strstr(function->name, ".cold"))
		return kc_analyze(code, &forward);
	from_start.goal = KC_GOAL_POINT;
	first = kc_analyze(code, is_i386 ? &from_start : &forward);
	if (has_offsets(&first))
		return first;
	second = kc_analyze(code, is_i386 ? &forward : &from_start);
	if (!has_offsets(&second) &&
	    kc_code_matches(code, function->start, I386_REALIGNMENT))
		return (struct kc_frame_layout){ .kind = KC_LAYOUT_REALIGNED };
	if (first.kind == KC_LAYOUT_INDIRECT && !has_offsets(&second))
		return first;
	second.owns_record |= first.owns_record;
	second.starts_fiber = !is_i386 && !first.kind && !point.interrupted &&
			      second.kind == KC_LAYOUT_FROM_SP &&
			      second.cfa_offset <= code->arch->word;
	return second.kind || !first.kind ? second : first;
}

static struct kc_frame_layout analyze_either_way(struct kc_code *code,
						 struct kc_frame_pc point)
{
	const struct kc_prologue_query forward = { KC_GOAL_RETURN, point, 0, 0,
						   MAX_INSNS };
	struct kc_frame_layout layout, guess;
	struct kc_symbol function;

	if (kc_code_function(code, point.pc - !point.interrupted, &function))
		return analyze_function(code, point, &function);
	layout = kc_analyze(code, &forward);
	if (layout.kind || code->arch != &kc_x86_64)
		return layout;
	guess = guess_start(code, point);
	return guess.kind ? guess : layout;
}

struct kc_frame_layout kc_layout_of(struct kc_code *code,
				    struct kc_frame_pc point)
{
	struct kc_frame_layout layout = { .kind = idiom_at(code, point.pc) };

	if (!layout.kind)
		layout = code->arch->isa ? analyze_either_way(code, point) :
					   kc_analyze_arm32(code, point);
	layout.starts_program =
		starts_program(code, point.pc - !point.interrupted);
	layout.after_sigreturn = point.interrupted &&
				 has_trampoline(code, point.pc, true);
	return layout;
}

struct kc_frame_layout kc_layout_of_generated(struct kc_code *code,
					      struct kc_frame_pc point)
{
	const struct kc_prologue_query query = {
		.goal = KC_GOAL_RETURN_OR_RECORD,
		.point = point,
		.max_insns = MAX_GENERATED_INSNS
	};

	return code->arch->isa ? kc_analyze(code, &query) :
				 (struct kc_frame_layout){};
}

struct kc_frame_layout kc_analyze_generated(struct kc_code *code,
					    struct kc_frame_pc point)
{
	const struct kc_prologue_query query = {
		.goal = KC_GOAL_RETURN_OR_USE_OF_FP,
		.point = point,
		.max_insns = MAX_INSNS
	};

	return code->arch->isa ?
		       kc_analyze(code, &query) :
		       (struct kc_frame_layout){ .owns_record = true };
}

static bool shows_frame(struct kc_code *code, struct kc_prologue_query *query,
			enum kc_goal goal)
{
	s32 empty = code->arch->lr ? 0 : code->arch->word;
	struct kc_frame_layout layout;

	query->goal = goal;
	layout = kc_analyze(code, query);
	return has_offsets(&layout) && layout.cfa_offset > empty;
}

/*
 * Whether the function has set up a stack frame at @point. Only a code path
 * without calls proves that, since a call might not return. If no such path
 * leads from @point to a return, one may lead from the function's entry to
 * @point. Finding the entry needs the symbol table, so that second analysis is
 * tried only if a path with calls suggests a frame.
 */
bool kc_has_frame(struct kc_code *code, struct kc_frame_pc point)
{
	struct kc_prologue_query query = { .point = point,
					   .max_insns = MAX_LEAF_INSNS };
	struct kc_symbol function;

	if (shows_frame(code, &query, KC_GOAL_RETURN_WITHOUT_CALL))
		return true;
	if (!point.interrupted || !shows_frame(code, &query, KC_GOAL_RETURN) ||
	    !kc_code_function(code, point.pc, &function))
		return false;
	query.start = function.start;
	query.end = function.end;
	return shows_frame(code, &query, KC_GOAL_POINT_WITHOUT_CALL);
}

bool kc_never_returns(struct kc_code *code, struct kc_frame_pc point)
{
	struct kc_symbol function = {};
	struct kc_frame_layout layout;

	if (!code->arch->isa)
		return false;
	kc_code_function(code, point.pc - !point.interrupted, &function);
	layout = kc_analyze(code, &(struct kc_prologue_query){
					  KC_GOAL_RETURN, point, function.start,
					  function.end, MAX_INSNS });
	return !has_offsets(&layout);
}

/*
 * Whether the code at @pc soon makes a call, without lowering sp first. A real
 * function lowers sp before its first call, if only to align the stack.
 */
static bool calls_without_frame(struct kc_code *code, u64 pc)
{
	for (int i = 0; i < MAX_FIBER_EXIT_INSNS; i++) {
		struct kc_insn insn = kc_code_decode(code, pc);

		if (insn.flow != KC_FLOW_NEXT && insn.flow != KC_FLOW_BRANCH)
			return insn.flow == KC_FLOW_CALL;
		for (size_t op = 0; op < insn.op_count; op++)
			if (insn.ops[op].reg == code->arch->isa->sp &&
			    insn.ops[op].operand < 0)
				return false;
		pc += insn.length;
	}
	return false;
}

/*
 * A fiber exit is the code that the first function of a fiber returns to. It
 * follows no call, and never returns. Unlike a real function, it makes a call
 * without setting up a frame.
 */
bool kc_is_fiber_exit(struct kc_code *code, u64 address)
{
	if (!code->arch->isa || kc_code_follows_call(code, address))
		return false;
	if (code->arch == &kc_arm64 &&
	    kc_code_matches(code, address, ARM_STARTCONTEXT))
		return true;
	return calls_without_frame(code, address) &&
	       kc_never_returns(code, (struct kc_frame_pc){ address, true });
}
