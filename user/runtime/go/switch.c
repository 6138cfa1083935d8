// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds the functions of Go's runtime that switch between a goroutine's stack
 * and its thread's system stack. In Go's terms, a g is a goroutine and an m is
 * a thread. The cursor, walk->at, is the frame that unwinding has reached. Each
 * leave_*() function moves the cursor to the frame's caller, or ends the
 * unwinding. It calls kc_walk_cut_off() if the caller cannot be reached.
 */
#include "runtime/go/switch.h"

#include "unwind/no_cfi.h"

#define MAX_CALLBACKS 64
#define CGO_FRAMES "[cgo frames]"
/* A function that aligns sp for C code lowers it by less than this. */
#define MAX_REALIGNMENT 96
/* The register in which Go's callers of the vDSO keep their original sp. */
#define X86_VDSO_SP_REGISTER 12
#define ARM_VDSO_SP_REGISTER 20
/* On arm64, the register in which morestack receives its caller's lr. */
#define ARM_MORESTACK_LR_REGISTER 3

/*
 * The frame at the cursor. Its function is one that switches stacks. The frame
 * has already been added to the unwound stack.
 */
struct frame {
	struct kc_go_walk *state;
	struct kc_go_thread *thread;
	struct kc_go_g *goroutine;
	struct kc_walk *walk;
	const struct kc_go_claim *function;
	/*
	 * The frame's size: the distance from sp to the CFA, on the stack on
	 * which the function was called.
	 */
	u32 size;
};

static bool is_on_goroutine(const struct frame *frame)
{
	return kc_go_is_on_stack(frame->goroutine, frame->walk->at.sp);
}

static enum kc_step go_to_caller(const struct frame *frame, u64 pc, u64 sp)
{
	return kc_step_to_caller(frame->walk, pc, sp, frame->walk->at.fp);
}

/*
 * Reads the frame's return address into @pc, or returns false. @sp is the
 * frame's sp on the stack on which its function was called.
 */
static bool read_return(const struct frame *frame, u64 sp, u64 *pc)
{
	struct kc_walk *walk = frame->walk;

	if (!walk->arch->lr)
		return kc_walk_read(walk, sp + frame->size - sizeof(u64), pc);
	*pc = walk->at.regs[walk->arch->lr];
	return frame->size ? kc_walk_read(walk, sp, pc) : walk->at.interrupted;
}

static enum kc_step leave_at(const struct frame *frame, u64 sp)
{
	u64 pc;

	if (!read_return(frame, sp, &pc))
		return kc_walk_cut_off(frame->walk);
	return go_to_caller(frame, pc, sp + frame->size);
}

/* Leaves a function that is still on the stack on which it was called. */
static enum kc_step leave_unswitched(const struct frame *frame)
{
	return leave_at(frame, frame->walk->at.sp);
}

/*
 * Leaves a function that has switched to the system stack, and has saved its
 * own sp in the g.
 */
static enum kc_step leave_switched(const struct frame *frame)
{
	u64 sp = frame->goroutine->saved_sp;

	frame->goroutine->saved_sp = 0;
	return kc_go_is_on_stack(frame->goroutine, sp) ?
		       leave_at(frame, sp) :
		       kc_walk_cut_off(frame->walk);
}

/*
 * The saved pc is the entry point if the goroutine has not started, and
 * otherwise a return address. On arm64, the goroutine may have stopped in a
 * function that has no frame, whose return address is then the saved lr.
 */
void kc_go_resume(struct kc_walk *walk, const struct kc_go_g *g)
{
	kc_walk_jump(walk, g->saved_pc, g->saved_sp, 0);
	walk->at.interrupted = !kc_is_return_address(walk, g->saved_pc);
	if (walk->arch->lr && g->saved_lr) {
		walk->at.interrupted = true;
		kc_keep_register(walk, walk->arch->lr, g->saved_lr);
	}
}

/* Leaves a function that has saved its caller's registers in the g. */
static enum kc_step resume(const struct frame *frame)
{
	struct kc_go_g *g = frame->goroutine;

	if (!kc_go_is_on_stack(g, g->saved_sp) ||
	    !kc_sample_find(frame->walk->sample, g->saved_sp, sizeof(u64)))
		return kc_walk_cut_off(frame->walk);
	kc_go_resume(frame->walk, g);
	g->saved_sp = 0;
	return KC_STEP_MORE;
}

/*
 * When systemstack is called on the system stack, it makes a tail call and
 * leaves no frame. So a systemstack frame on the system stack has normally
 * switched from the goroutine's stack. The exception is a frame that was
 * interrupted before that tail call. Its sp differs from thread->system_sp, the
 * sp that every switch to the system stack sets.
 */
static enum kc_step leave_systemstack(const struct frame *frame)
{
	const struct kc_cursor *at = &frame->walk->at;

	if (!frame->thread->is_known)
		return kc_walk_cut_off(frame->walk);
	return is_on_goroutine(frame) || (at->interrupted &&
					  at->sp != frame->thread->system_sp) ?
		       leave_unswitched(frame) :
		       leave_switched(frame);
}

/*
 * Whether lr no longer holds the frame's return address. On arm64, mcall and
 * morestack have no frame, so their first call overwrites that address. They
 * have saved it in the g by then.
 */
static bool has_lost_lr(const struct frame *frame)
{
	const struct kc_walk *walk = frame->walk;
	u64 lr = walk->at.regs[walk->arch->lr];

	return walk->arch->lr &&
	       (!walk->at.interrupted ||
		(lr > frame->function->start && lr <= frame->function->end));
}

static enum kc_step leave_mcall(const struct frame *frame)
{
	if (is_on_goroutine(frame))
		return has_lost_lr(frame) ? resume(frame) :
					    leave_unswitched(frame);
	return frame->thread->is_known || !frame->walk->at.interrupted ?
		       KC_STEP_ROOT :
		       kc_walk_cut_off(frame->walk);
}

/*
 * morestack may preempt the goroutine that called it. The thread then has no
 * goroutine, or has the next one that the scheduler has chosen, so the stack
 * ends at morestack.
 */
static enum kc_step leave_morestack(const struct frame *frame)
{
	struct kc_walk *walk = frame->walk;
	struct kc_go_g caller = { .saved_sp = walk->at.sp };

	if (frame->state->in_scheduler ||
	    (frame->thread->is_known && !frame->goroutine->m))
		return KC_STEP_ROOT;
	if (!is_on_goroutine(frame) || has_lost_lr(frame))
		return resume(frame);
	if (!walk->arch->lr)
		return leave_unswitched(frame);
	caller.saved_pc = walk->at.regs[walk->arch->lr];
	caller.saved_lr = walk->at.regs[ARM_MORESTACK_LR_REGISTER];
	kc_go_resume(walk, &caller);
	return KC_STEP_MORE;
}

/*
 * gogo resumes a goroutine, and clears the g's saved sp and lr once it has
 * loaded them. So on the goroutine's stack, the cleared values are taken from
 * the registers. On arm64, gogo makes a call while it is still on the system
 * stack, and saves its own return address nowhere, so its callers are lost.
 */
static enum kc_step leave_gogo(const struct frame *frame)
{
	struct kc_walk *walk = frame->walk;
	struct kc_go_g *g = frame->goroutine;

	if (!frame->thread->is_known)
		return kc_walk_cut_off(walk);
	if (!is_on_goroutine(frame))
		return has_lost_lr(frame) ? kc_walk_cut_off(walk) :
					    leave_unswitched(frame);
	g->saved_sp = walk->at.sp;
	if (walk->arch->lr && !g->saved_lr)
		g->saved_lr = walk->at.regs[walk->arch->lr];
	return resume(frame);
}

/*
 * asmcgocall keeps two words on the system stack. If it has switched stacks,
 * they are the g and the depth of the goroutine's stack. If it was called on
 * the system stack, they are 0 and its original sp.
 */
static enum kc_step leave_cgo_call(const struct frame *frame)
{
	struct kc_walk *walk = frame->walk;
	u32 reserved = frame->thread->program->cgo_frame_bytes;
	u64 sp = walk->at.sp, words = sp + (reserved > 16 ? 40 : 0), g, old_sp;
	bool is_arm = walk->arch->lr;

	if (is_on_goroutine(frame))
		return leave_unswitched(frame);
	if (frame->thread->system_sp - sp < reserved + 16)
		return leave_switched(frame);
	if (!kc_walk_read(walk, words + (is_arm ? 0 : 8), &g) ||
	    !kc_walk_read(walk, words + (is_arm ? 8 : 0), &old_sp))
		return kc_walk_cut_off(walk);
	if (!g && old_sp - sp < MAX_REALIGNMENT)
		return leave_at(frame, old_sp);
	if (!walk->at.interrupted)
		return leave_switched(frame);
	return frame->thread->is_known ? leave_unswitched(frame) :
					 kc_walk_cut_off(walk);
}

/*
 * Unwinds the C code that has called back into Go, and all of that code's
 * callers. cgocallback has a frame on each stack: @frame is on the goroutine's
 * stack, and the other frame is at thread->system_sp on the system stack. That
 * other frame holds the value that system_sp had before the callback.
 */
static enum kc_step walk_c_callers(const struct frame *frame)
{
	struct kc_go_thread *thread = frame->thread;
	struct kc_walk *walk = frame->walk;
	u64 sp = thread->system_sp;
	enum kc_step step;

	if (frame->state->callbacks++ >= MAX_CALLBACKS ||
	    !kc_walk_read(walk, sp + (walk->arch->lr ? 16 : 0),
			  &thread->system_sp))
		return KC_STEP_BROKEN;
	frame->goroutine->saved_sp = walk->at.sp + frame->size;
	step = leave_at(frame, sp);
	return step == KC_STEP_MORE ? kc_unwind_others(walk, NULL) : step;
}

/*
 * cgocallback's frame on the goroutine's stack returns straight to the Go code
 * that called C. If the C frames in between cannot be unwound, that return
 * address is used, and the marker CGO_FRAMES stands for the C frames.
 */
static enum kc_step leave_cgo_callback(const struct frame *frame)
{
	struct kc_walk *walk = frame->walk;
	struct kc_cursor at = walk->at;
	u64 pc;

	if (frame->thread->is_known && !is_on_goroutine(frame))
		return leave_unswitched(frame);
	if (frame->thread->is_known && walk_c_callers(frame) == KC_STEP_ROOT)
		return KC_STEP_ROOT;
	walk->at = at;
	walk->cut_off = false;
	frame->state->callbacks = MAX_CALLBACKS;
	if (!read_return(frame, at.sp, &pc))
		return kc_walk_unreadable(walk, at.sp);
	if (!frame->thread->is_known && at.interrupted)
		return kc_walk_cut_off(walk);
	if (!kc_walk_push_marker(walk, CGO_FRAMES))
		return KC_STEP_TRUNCATED;
	/*
	 * On x86-64, this return address may be a fake one, which Go sets to
	 * the first byte of runtime.systemstack_switch. Add 1, since a return
	 * address is looked up at the byte before it.
	 */
	kc_walk_jump(walk, pc + !walk->arch->lr, at.sp + frame->size, at.fp);
	return KC_STEP_MORE;
}

/*
 * A function that calls the vDSO saves its caller's sp and pc in the m. If the
 * sample has no copy of the m, the caller can be found only if the function has
 * not switched stacks.
 */
static enum kc_step leave_vdso_call(const struct frame *frame)
{
	struct kc_go_thread *thread = frame->thread;
	struct kc_walk *walk = frame->walk;
	u64 sp = thread->vdso_sp;

	thread->vdso_sp = 0;
	if (sp && kc_sample_find(walk->sample, sp, sizeof(u64)))
		return go_to_caller(frame, thread->vdso_pc, sp);
	if (thread->is_known && !sp && walk->at.interrupted)
		return leave_unswitched(frame);
	if (kc_walk_register(walk,
			     walk->arch->lr ? ARM_VDSO_SP_REGISTER :
					      X86_VDSO_SP_REGISTER,
			     &sp) &&
	    sp - walk->at.sp < MAX_REALIGNMENT)
		return leave_at(frame, sp);
	return kc_walk_cut_off(walk);
}

enum kc_step kc_go_step(struct kc_go_walk *state, struct kc_walk *walk)
{
	static enum kc_step (*const leave[])(const struct frame *frame) = {
		[KC_GO_SYSTEMSTACK] = leave_systemstack,
		[KC_GO_MORESTACK] = leave_morestack,
		[KC_GO_MCALL] = leave_mcall,
		[KC_GO_GOGO] = leave_gogo,
		[KC_GO_CGO_CALL] = leave_cgo_call,
		[KC_GO_CGO_CALLBACK] = leave_cgo_callback,
		[KC_GO_VDSO] = leave_vdso_call,
	};
	const struct kc_unwind_rule *rule = kc_walk_rule(walk);
	struct frame frame = {
		.state = state,
		.thread = &state->thread,
		.goroutine = &state->thread.goroutine,
		.walk = walk,
		.function = kc_go_claim_at(state->thread.program,
					   kc_walk_address(walk)),
	};

	if (rule->kind == KC_RULE_GENERATED)
		return kc_walk_unnamed(walk);
	if (!kc_walk_spend(walk) || !kc_walk_push_virtual(walk, rule->frame))
		return KC_STEP_TRUNCATED;
	state->in_scheduler |= !frame.function->kind;
	/*
	 * Two kinds of function get here although they do not switch stacks,
	 * and are unwound as ordinary frames. One is runtime.schedule, which
	 * comes here only to set @state->in_scheduler. The other is a wrapper
	 * that Go generates to adapt an assembly function's calling convention,
	 * and that has the same name as that function.
	 */
	if (rule->kind != KC_RULE_SWITCH || !frame.function->kind)
		return kc_walk_leave_native(walk);
	frame.size = rule->row->cfa.offset;
	return leave[frame.function->kind](&frame);
}
