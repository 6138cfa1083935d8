// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds (walks) a sample's user stack from the copy that the kernel made.
 * Depending on how the walk ends, this file tells the user why a stack is
 * truncated, or corrects how much of that thread's stack the kernel module
 * copies in later samples.
 */
#include "pipeline/unwind.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "pipeline/callchain.h"
#include "runtime/host.h"
#include "unwind/prologue/code.h"

#define PERF_COPIES_LESS \
	"perf copies 64 KB at most, and the module up to 1 MB with --stack-size"
#define STACK_SEARCH_INTERVAL_NS NSEC_PER_SEC
/*
 * How much stack to copy above the sp of a thread's outermost frame, which may
 * keep the thread's arguments there.
 */
#define ROOT_FRAME_BYTES 32
#define FAULT_IN_TRIES 16
#define ARM64_ASKS_FOR_EXIT "a80b80d2" /* mov x8, #93 (__NR_exit) */

static void set_stack(const struct kc_unwound_sample *sample,
		      struct kc_thread *thread, u64 bottom, u64 top)
{
	struct kc_runtime_host *host = sample->runtimes->env.host;
	struct kc_thread_spec spec = { .tid = sample->view.head->tid,
				       .flags = KC_THREAD_STACK,
				       .stack_bottom = bottom,
				       .stack_top = top };

	thread->stack_top = top;
	host->set_thread(host, &spec);
}

/*
 * The kernel module copies little of a stack whose top it does not know, such
 * as a coroutine's. So give the module the bounds of the mapping that holds the
 * stack pointer.
 */
static void find_stack_top(const struct kc_unwound_sample *sample,
			   struct kc_thread *thread)
{
	const struct kc_host *host = sample->process->host;
	const struct kc_sample *head = sample->view.head;
	struct kc_map_record map;

	if (host->replay_log ||
	    head->header.time <
		    thread->stack_sought_at + STACK_SEARCH_INTERVAL_NS)
		return;
	thread->stack_sought_at = head->header.time;
	if (!kc_source_would_hang(host->reader, head->pid) &&
	    !kc_proc_mapping_around(head->tid, sample->walk->first_sp, &map))
		set_stack(sample, thread, map.start, map.end);
}

static bool is_c_library(const struct kc_mapping *mapping)
{
	const char *name = kc_base_name(mapping->path);

	return kc_starts_with(name, "libc.so") ||
	       kc_starts_with(name, "libc-2.") ||
	       kc_starts_with(name, "ld-musl");
}

/*
 * Whether the walk ended in the C library's clone(), the real root of a thread.
 * A walk can also end at the root of a coroutine, whose stack may lie within
 * its thread's stack. To rule that out, the last return address must be in the
 * C library, must follow a call instruction, and on arm64 must lead to the exit
 * system call.
 */
static bool ended_in_clone(const struct kc_walk *walk)
{
	struct kc_code code;

	if (walk->at.interrupted || walk->at.sp_guessed)
		return false;
	kc_code_open(&code, walk->rules->process, walk->arch,
		     kc_walk_address(walk));
	return code.mapping && is_c_library(code.mapping) &&
	       kc_code_follows_call(&code, walk->at.pc) > 0 &&
	       (walk->arch != &kc_arm64 ||
		kc_code_matches(&code, walk->at.pc, ARM64_ASKS_FOR_EXIT));
}

/*
 * For a thread that began before sampling did, the kernel module copies the
 * stack up to the thread pointer. On x86 that includes all of the thread-local
 * storage. So after the first complete walk, give the module the real top of
 * the stack.
 */
static void trim_stack(const struct kc_unwound_sample *sample,
		       struct kc_thread *thread)
{
	const struct kc_sample *head = sample->view.head;

	thread->stack_trimmed = true;
	if (head->tid != head->pid && ended_in_clone(sample->walk))
		set_stack(sample, thread, 0,
			  sample->walk->at.sp + ROOT_FRAME_BYTES);
}

/*
 * Called when a walk of Go code has ended on the thread's system stack, because
 * the sample has no copy of the goroutine's stack. Warns only if the sample is
 * from perf (walk->stops_at_gaps is set for those). The kernel module's samples
 * lack that copy only early in a process's life, until kcollect has asked the
 * module to make it, and the user can do nothing about that.
 */
static void note_cut_off(const struct kc_unwound_sample *sample,
			 struct kc_profile *notes)
{
	if (sample->walk->stops_at_gaps)
		kc_profile_note(
			notes, "the module copies both stacks",
			"some Go stacks are cut off from their goroutine, as perf copies only the thread's system stack");
}

static const char *how_to_copy_more(const struct kc_unwound_sample *sample)
{
	if (sample->process->host->origin)
		return "perf record copies 8 KB, or up to 64 KB with --call-graph dwarf,65528";
	return sample->walk->stops_at_gaps ? PERF_COPIES_LESS :
					     "raise --stack-size";
}

static void handle_truncation(struct kc_unwound_sample *sample,
			      struct kc_thread *thread,
			      struct kc_profile *notes)
{
	u16 flags = sample->view.head->header.flags;
	struct kc_walk *walk = sample->walk;

	if (walk->cut_off) {
		note_cut_off(sample, notes);
	} else if (walk->at.off_the_copy) {
		kc_profile_note(
			notes,
			"the module copies both stacks of a 64-bit thread",
			"some signal handlers ran on a stack of their own, and only that was copied");
	} else if (flags & KC_SAMPLE_FOREIGN_STACK) {
		find_stack_top(sample, thread);
	} else if (flags & KC_SAMPLE_STACK_CUT) {
		kc_profile_note(notes, how_to_copy_more(sample),
				"some stacks were deeper than their copy");
	} else if (walk->beyond_gap) {
		kc_walk_fill_gap(walk);
		kc_profile_note(
			notes, "the module copies past such pages",
			"perf's copy of some stacks ended at a page that their thread had not touched yet, or that NUMA balancing had unmapped");
	}
}

/*
 * The kernel module cannot copy a page that is in swap or is being migrated. A
 * thread may never touch the pages of its outer frames again, so such a page
 * could be missing from all later samples. This function therefore reads from
 * the page that the walk lacked, to fault it in.
 *
 * The module normally samples a thread only once while it stays blocked. So if
 * the thread is still waiting, the module is asked for a new sample. That
 * sample may lead here again, but the same page is not read twice in a row,
 * except for a limited number of retries after -EBUSY.
 */
static void fault_in_stack(const struct kc_unwound_sample *sample,
			   struct kc_thread *thread)
{
	u64 page = kc_walk_absent_page(sample->walk);
	int err;
	u8 byte;

	if (!page || page == thread->stack_top)
		return;
	if (page != thread->absent_page)
		thread->tries_left = FAULT_IN_TRIES;
	thread->absent_page = page;
	if (!thread->tries_left)
		return;

	/*
	 * The read fails with -EBUSY while the process holds its mmap_lock, as
	 * during any mmap(), so that error is worth a retry.
	 */
	err = kc_process_read(sample->process, page, &byte, sizeof(byte));
	thread->tries_left = err == -EBUSY ? thread->tries_left - 1 : 0;
	if (!err || err == -EBUSY)
		kc_resample_if_blocked(sample->runtimes->env.host,
				       &sample->view);
}

static void handle_incomplete(struct kc_unwound_sample *sample,
			      struct kc_target *target,
			      struct kc_thread *thread,
			      struct kc_profile *notes)
{
	struct kc_walk *walk = sample->walk;

	if (walk->at.other_stack &&
	    kc_ask_for_other_stack(&target->other_stacks, &thread->stack_anchor,
				   &target->runtimes.env, walk))
		return;
	if (sample->end == KC_STEP_TRUNCATED)
		handle_truncation(sample, thread, notes);
	if (!walk->stops_at_gaps && !walk->cut_off && !walk->at.off_the_copy &&
	    !(sample->view.head->header.flags & KC_SAMPLE_FOREIGN_STACK))
		fault_in_stack(sample, thread);
}

/* During an exec, perf still gives the user registers of the old program. */
static bool has_old_registers(struct kc_target *target,
			      const struct kc_sample_view *view)
{
	if (unlikely(target->in_exec))
		target->in_exec =
			view->kernel_depth &&
			!kc_process_mapping(&target->process, view->regs->pc);
	return target->in_exec;
}

void kc_unwind_sample(struct kc_unwound_sample *sample,
		      struct kc_target *target, struct kc_thread *thread,
		      struct kc_profile *notes)
{
	struct kc_sample_view *view = &sample->view;
	struct kc_walk *walk = sample->walk;

	sample->end = KC_STEP_ROOT;
	if (!view->regs || has_old_registers(target, view)) {
		view->regs = NULL;
		return;
	}
	if (!kc_walk_start(walk, &target->rules, view)) {
		sample->end = KC_STEP_BROKEN;
		kc_profile_note(
			notes, "use a newer kcollect",
			"some samples have registers of an unknown kind");
	} else if (likely(!view->callchain)) {
		sample->end = kc_runtimes_walk(&target->runtimes, walk);
	} else {
		sample->end = kc_follow_callchain(target, walk);
		return;
	}
	if (walk->torn) {
		view->regs = NULL;
		sample->end = KC_STEP_ROOT;
	} else if (sample->end != KC_STEP_ROOT) {
		handle_incomplete(sample, target, thread, notes);
	} else {
		thread->absent_page = 0;
		if (unlikely(!thread->stack_trimmed))
			trim_stack(sample, thread);
	}
}
