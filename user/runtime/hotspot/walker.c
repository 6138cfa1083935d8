// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds a JVM thread's stack, with validation and backtracking. Most frames
 * are unwound by the rule for their address (pc_cache.h), which gives their
 * methods and how to reach the caller. The result is then validated: the
 * caller's return address must follow a call that the compiler recorded, and a
 * bytecode pointer must lie in its method. For a frame that may be half built
 * there are several strategies (frames.h). They are tried in turn, and a
 * strategy is accepted only if the callers that it finds are valid too.
 *
 * The cursor, walk->at, is the frame that unwinding has reached.
 */
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/gaps.h"
#include "runtime/hotspot/mounted.h"

#define MAX_NESTING 1024 /* nested calls of walk_from() */
#define MAX_RETRIES 32
/*
 * This many valid frames in a row show that unwinding has chosen the right
 * caller.
 */
#define CONVINCING_FRAMES 3
#define STACK_ALIGNMENT 16
#define MAX_THAW_BYTES BIT(17)

/*
 * The kind of frame that the cursor has just left, which limits what its caller
 * can be.
 */
enum callee {
	JAVA_METHOD,
	HELPER, /* a stub, or a part of the interpreter */
	NATIVE_CODE,
	UNKNOWN_CODE, /* the cursor comes from a JavaFrameAnchor */
};

/* A saved state that unwinding can backtrack to. */
struct attempt {
	struct kc_cursor cursor;
	u32 validated;
	bool fell_back;
};

static enum kc_step walk_from(struct kc_jvm_walker *walker, enum callee callee);

static void begin(const struct kc_jvm_walker *walker, struct attempt *attempt)
{
	attempt->cursor = walker->walk->at;
	attempt->validated = walker->validated;
	attempt->fell_back = walker->fell_back;
}

/*
 * Whether to keep the frames that were unwound since @attempt was saved. If at
 * least CONVINCING_FRAMES of them are valid, they are kept even if @step says
 * that unwinding then failed.
 */
static bool holds(const struct kc_jvm_walker *walker,
		  const struct attempt *attempt, enum kc_step step)
{
	return step == KC_STEP_ROOT ||
	       walker->validated >= attempt->validated + CONVINCING_FRAMES;
}

/* Rewinds to @attempt. False if no more retries are allowed. */
static bool undo(struct kc_jvm_walker *walker, const struct attempt *attempt)
{
	walker->walk->at = attempt->cursor;
	walker->validated = attempt->validated;
	walker->fell_back = attempt->fell_back;
	return walker->retries++ < MAX_RETRIES;
}

static bool is_generated(const struct kc_jvm_walker *walker, u64 pc)
{
	return kc_span_has(walker->cache->code.span, pc);
}

/*
 * The strategies for a frame, the likeliest first. A 0 (KC_JVM_NO_STRATEGY)
 * ends the list.
 */
static const u8 *strategies_for(const struct kc_jvm_rule *rule,
				bool interrupted)
{
	static const u8 of_method[] = { KC_JVM_BY_PROGRAM, KC_JVM_BY_FRAME, 0 };
	static const u8 of_adapter[] = { KC_JVM_BY_SENDER, KC_JVM_BY_PROGRAM,
					 KC_JVM_BY_POINTER, 0 };
	/*
	 * KC_JVM_BY_FRAME, which assumes a complete frame, is not tried for an
	 * interrupted runtime stub, whose frame may be half built. Adding the
	 * full frame size to sp could then skip some callers, and still land on
	 * a valid frame.
	 */
	static const u8 of_stub[] = { KC_JVM_BY_PROGRAM, KC_JVM_BY_POINTER, 0 };
	static const u8 of_calling_stub[] = { KC_JVM_BY_FRAME,
					      KC_JVM_BY_PROGRAM,
					      KC_JVM_BY_POINTER, 0 };
	bool lacks_program = rule->program_end == KC_PROGRAM_NONE;

	if (rule->kind == KC_JVM_RULE_IN_COMPILED ||
	    rule->kind == KC_JVM_RULE_IN_INTERPRETER)
		return of_method + lacks_program;
	if (rule->is_adapter)
		return of_adapter;
	if (rule->frame_bytes && !interrupted)
		return of_calling_stub;
	return of_stub + lacks_program;
}

static enum kc_step walk_uncertain(struct kc_jvm_walker *walker,
				   const struct kc_jvm_rule *rule)
{
	const u8 *strategies =
		strategies_for(rule, walker->walk->at.interrupted);
	enum callee callee = rule->kind == KC_JVM_RULE_IN_COMPILED ||
					     rule->kind ==
						     KC_JVM_RULE_IN_WRAPPER ?
				     JAVA_METHOD :
				     HELPER;
	enum kc_step failure = KC_STEP_BROKEN;
	struct attempt attempt;

	begin(walker, &attempt);
	for (const u8 *strategy = strategies; *strategy; strategy++) {
		enum kc_step step = kc_jvm_step_by(walker, rule, *strategy);

		walker->rebuilding = rule->rebuilds_callers;
		if (step == KC_STEP_MORE)
			step = walk_from(walker, callee);
		if (holds(walker, &attempt, step)) {
			walker->fell_back |= strategy > strategies;
			return step;
		}
		if (strategy == strategies)
			failure = step;
		if (!undo(walker, &attempt))
			break;
	}
	return kc_jvm_push_rule(walker->walk, rule) ? failure :
						      KC_STEP_TRUNCATED;
}

static bool returns_to_carrier(struct kc_jvm_walker *walker, u64 pc, u64 fp)
{
	const struct kc_jvm_rule *rule = kc_jvm_return_rule(walker->cache, pc);

	if (rule && rule->kind == KC_JVM_RULE_INTERPRETER)
		rule = kc_jvm_interpreted_rule(walker, fp);
	return rule && rule->runs_continuation;
}

/*
 * Continues with the frames of a virtual thread's carrier. They resume at an
 * unknown distance above the virtual thread's frames on the stack, so scan the
 * stack for a return into Continuation.run().
 */
static enum kc_step walk_carrier(struct kc_jvm_walker *walker)
{
	struct kc_walk *walk = walker->walk;
	u64 start = walk->at.sp, fp = 0, word;

	for (u64 slot = start; slot - start < MAX_THAW_BYTES; slot += 8) {
		u64 pc;

		if (!kc_walk_read(walk, slot, &word))
			return kc_walk_unreadable(walk, slot);
		pc = kc_walk_strip(walk, word);
		if (slot % STACK_ALIGNMENT && is_generated(walker, pc) &&
		    returns_to_carrier(walker, pc, fp)) {
			kc_walk_jump(walk, pc, slot + sizeof(word), fp);
			return walk_from(walker, JAVA_METHOD);
		}
		fp = word;
	}
	return KC_STEP_BROKEN;
}

/*
 * Continues from @stub, the JVM's code that thaws a virtual thread's frozen
 * frames: it moves them from the heap back to the stack. If Java code will
 * return to the stub, the stub only stands in for the frozen caller, and is not
 * shown. Otherwise the stub is thawing frames right now, and is shown.
 */
static enum kc_step walk_frozen(struct kc_jvm_walker *walker,
				const struct kc_jvm_rule *stub,
				enum callee callee)
{
	bool is_thawing = callee != JAVA_METHOD && callee != HELPER;
	struct kc_walk *walk = walker->walk;

	walker->met_frozen = true;
	if ((is_thawing && !kc_jvm_push_rule(walk, stub)) ||
	    !kc_jvm_mounted_push(walker->mounted, walker->cache, walk,
				 is_thawing))
		return KC_STEP_TRUNCATED;
	return walk_carrier(walker);
}

static bool read_anchor(struct kc_jvm_walker *walker, u64 anchor,
			enum kc_jvm_field field, u64 *value)
{
	return kc_walk_read(walker->walk,
			    anchor + kc_jvm_at(walker->cache->vm, field),
			    value);
}

/*
 * Jumps over native frames that could not be unwound, to the Java frame that
 * the JavaFrameAnchor at @anchor records. @sp is the anchor's sp.
 */
static enum kc_step walk_anchored(struct kc_jvm_walker *walker, u64 anchor,
				  u64 sp)
{
	struct kc_walk *walk = walker->walk;
	u64 pc, fp;

	if (!read_anchor(walker, anchor, JVM_ANCHOR_FP, &fp) ||
	    !read_anchor(walker, anchor, JVM_ANCHOR_PC, &pc) ||
	    (!pc && !kc_walk_read(walk, sp - sizeof(pc), &pc)))
		return KC_STEP_BROKEN;
	if (!kc_walk_push_gap(walker->walk))
		return KC_STEP_TRUNCATED;
	kc_walk_jump(walk, pc, sp, fp);
	walker->fell_back = true;
	return walk_from(walker, UNKNOWN_CODE);
}

/*
 * Continues in the JVM's generated code, after native frames have been unwound.
 * @native_sp is the sp of the innermost of those frames.
 */
static enum kc_step walk_above_native(struct kc_jvm_walker *walker,
				      u64 native_sp)
{
	enum kc_step step;

	if (!kc_jvm_has_skipped(walker))
		return walk_from(walker, NATIVE_CODE);
	step = kc_jvm_step_skipped(walker, native_sp);
	return step == KC_STEP_MORE ? walk_from(walker, JAVA_METHOD) : step;
}

/*
 * Continues after the unwinding of non-Java code that Java called. @start is
 * the sp of that code's innermost frame, @first_depth is the number of frames
 * in the stack trace up to and including that frame, and @step is how the
 * unwinding ended. The JavaFrameAnchor at @anchor, if not 0, says where the
 * Java frames resume. The anchor is used to check the result, and to find those
 * frames after a failure.
 */
static enum kc_step resume_java(struct kc_jvm_walker *walker, u64 anchor,
				u64 start, u32 first_depth, enum kc_step step)
{
	struct kc_walk *walk = walker->walk;
	struct attempt attempt;
	u64 java_sp = 0, word;

	if (!anchor || !read_anchor(walker, anchor, JVM_ANCHOR_SP, &java_sp) ||
	    java_sp <= start || !kc_walk_read(walk, java_sp, &word))
		return step == KC_STEP_CLAIMED ?
			       walk_above_native(walker, start) :
			       step;
	/*
	 * If native unwinding has gone past the Java frames, it must have
	 * followed a stale frame pointer. Keep only the innermost native frame
	 * then.
	 */
	if (step == KC_STEP_ROOT || walk->at.sp > java_sp) {
		walk->at.depth = min(walk->at.depth, first_depth);
		step = KC_STEP_BROKEN;
	}
	begin(walker, &attempt);
	if (step == KC_STEP_CLAIMED) {
		step = walk_from(walker, NATIVE_CODE);
		if (holds(walker, &attempt, step) ||
		    step == KC_STEP_TRUNCATED || !undo(walker, &attempt))
			return step;
	}
	step = walk_anchored(walker, anchor, java_sp);
	if (holds(walker, &attempt, step))
		return step;
	undo(walker, &attempt);
	return KC_STEP_BROKEN;
}

static enum kc_step walk_native(struct kc_jvm_walker *walker, u64 anchor)
{
	u64 start = walker->walk->at.sp;
	u32 first_depth = walker->walk->at.depth + 1;

	return resume_java(walker, anchor, start, first_depth,
			   kc_unwind_others(walker->walk, walker->unwinder));
}

static const struct kc_jvm_rule *first_rule(struct kc_jvm_walker *walker,
					    enum callee callee)
{
	const struct kc_cursor *at = &walker->walk->at;
	const struct kc_jvm_rule *rule;

	if (at->interrupted) {
		rule = kc_jvm_instruction_rule(walker->cache, at->pc);
		walker->saw_compiled_top |=
			rule && rule->kind == KC_JVM_RULE_IN_COMPILED;
		return rule;
	}
	rule = kc_jvm_return_rule(walker->cache, at->pc);
	/*
	 * The interpreter may call native code while it builds or drops a
	 * frame, and a JavaFrameAnchor's pc need not follow a call. In both
	 * cases, analyze the code as if it had been interrupted.
	 */
	if (rule ? rule->kind == KC_JVM_RULE_INTERPRETER &&
			    callee == NATIVE_CODE :
		   callee == UNKNOWN_CODE)
		return kc_jvm_instruction_rule(walker->cache, at->pc);
	if (rule && rule->kind == KC_JVM_RULE_CALL && at->sp % STACK_ALIGNMENT)
		return NULL;
	return rule;
}

static enum kc_step walk_generated(struct kc_jvm_walker *walker,
				   enum callee callee)
{
	const struct kc_jvm_rule *first = first_rule(walker, callee);
	const struct kc_jvm_rule *rule = first;
	enum kc_step step;
	u64 anchor = 0;

	step = rule ? kc_jvm_step_calls(walker, &rule) : KC_STEP_BROKEN;
	if (step != KC_STEP_MORE)
		return step;
	if (rule != first)
		callee = JAVA_METHOD;
	if (rule->kind == KC_JVM_RULE_ENTRY) {
		step = kc_jvm_step_entry(walker, rule, &anchor);
		return step == KC_STEP_MORE ? walk_native(walker, anchor) :
					      step;
	}
	if (rule->kind == KC_JVM_RULE_CONTINUATION)
		return walk_frozen(walker, rule, callee);
	/*
	 * The compiler records every call of a Java method, but it has no
	 * record of this return address, so the address must be wrong.
	 */
	if (rule->kind == KC_JVM_RULE_IN_COMPILED && callee == JAVA_METHOD)
		return KC_STEP_BROKEN;
	return walk_uncertain(walker, rule);
}

static enum kc_step walk_from(struct kc_jvm_walker *walker, enum callee callee)
{
	enum kc_step step = KC_STEP_BROKEN;

	if (walker->nesting == MAX_NESTING)
		return KC_STEP_TRUNCATED;
	walker->nesting++;
	if (is_generated(walker, walker->walk->at.pc))
		step = walk_generated(walker, callee);
	else if (callee == HELPER)
		step = walk_native(walker, 0);
	walker->nesting--;
	return step;
}

static enum kc_step walk_past_lost(struct kc_jvm_walker *walker)
{
	struct attempt attempt;
	enum kc_step step;

	walker->met_lost_code = true;
	if (!kc_walk_push_gap(walker->walk))
		return KC_STEP_TRUNCATED;
	begin(walker, &attempt);
	step = kc_jvm_step_lost(walker);
	if (step == KC_STEP_MORE)
		step = walk_from(walker, JAVA_METHOD);
	if (step == KC_STEP_BROKEN && walker->walk->at.sp > attempt.cursor.sp &&
	    walker->retries++ < MAX_RETRIES && kc_jvm_is_lost(walker))
		step = walk_past_lost(walker);
	if (holds(walker, &attempt, step))
		return step;
	undo(walker, &attempt);
	return KC_STEP_BROKEN;
}

enum kc_step kc_jvm_walk(struct kc_jvm_walker *walker, enum kc_step step)
{
	if (is_generated(walker, walker->top_pc))
		step = walk_from(walker, NATIVE_CODE);
	else
		step = resume_java(walker, walker->anchor, walker->top_sp, 1,
				   step);
	if (step == KC_STEP_BROKEN && kc_jvm_is_lost(walker))
		return walk_past_lost(walker);
	return step;
}
