// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tracks a thread into and out of an allocator's functions, and samples some
 * calls. All of this runs in the thread's process context, from a uprobe, and
 * may sleep unless interrupts are off.
 *
 * Each thread has a list of its open calls: those that it has entered and may
 * not have left yet (struct kc_calls). To undo a return probe is to put the
 * true return address back on the stack, because the probe's trampoline would
 * crash a program that throws an exception or switches stacks (see returns.c).
 */
#include <linux/mman.h>
#include <linux/seccomp.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "target/table.h"
#include "capture/arch.h"
#include "source/memory/calls.h"
#include "source/memory/returns.h"

/* One hit of a uprobe or of a return probe. */
struct kc_trap {
	const struct kc_event *event;
	const struct kc_probe_spec *spec;
	struct pt_regs *regs;
	u64 call; /* the sp at the function's entry */
	u32 pid;
	u32 tid;
	/*
	 * The thread's open calls. NULL unless the event is "nativemem", which
	 * samples malloc(), mmap() and the like.
	 */
	struct kc_calls *calls;
};

/*
 * What a call asks of the allocator: @size new bytes, in place of @block.
 * @length is how much of @block is unmapped, if @block is a mapping.
 */
struct kc_request {
	u64 size;
	u64 block;
	u64 length;
	enum kc_block_news block_kind; /* what the call does to @block */
};

/*
 * Counts the trap, and fills in @trap. Returns whether current is a profiled
 * thread that runs 64-bit code. trap->calls stays valid, because a thread keeps
 * its entry in the thread table (target/table.h) while it runs in a handler.
 */
static bool kc_trap_begin(struct kc_trap *trap,
			  struct uprobe_consumer *consumer,
			  struct pt_regs *regs)
{
	struct kc_probe *probe = kc_probe_of(consumer);
	const struct kc_event *event = probe->uprobe.event;
	struct kc_thread *thread;
	bool sampled;

	*trap = (struct kc_trap){ event, &probe->spec, regs,
				  user_stack_pointer(regs) };
	kc_count(event, traps);
	local_irq_disable();
	thread = kc_thread_find(&event->scope->threads, current);
	sampled = thread && kc_thread_is_sampled(thread);
	if (sampled) {
		trap->pid = thread->info.pid;
		trap->tid = thread->info.tid;
		trap->calls = kc_calls_nest(event) ? kc_thread_calls(thread) :
						     NULL;
	}
	local_irq_enable();
	return sampled && !kc_arch_is_compat(regs);
}

static void kc_emit_block(const struct kc_trap *trap, enum kc_block_news kind,
			  u64 address, u64 length)
{
	struct kc_block block = {
		.header = { sizeof(block), KC_RECORD_BLOCK, kind },
		.pid = trap->pid,
		.tid = trap->tid,
		.call = trap->call,
		.address = address,
		.length = length,
	};
	struct kc_event_cpu *cpu;
	bool written;

	if (!(trap->event->spec.flags & KC_EVENT_BLOCKS) ||
	    !READ_ONCE(trap->event->running))
		return;

	local_irq_disable();
	cpu = kc_event_this_cpu(trap->event);
	written = cpu && kc_stream_emit(cpu->stream, &block.header);
	local_irq_enable();
	if (written)
		return;
	if (kind == KC_BLOCK_RETURNED || kind == KC_BLOCK_KEPT)
		kc_count(trap->event, lost_results);
	else
		kc_count(trap->event, lost_frees);
}

static u64 kc_argument(const struct kc_trap *trap, unsigned int number)
{
	return kc_arch_argument(trap->regs, number);
}

/*
 * For a function such as strdup(): the size of its string argument with the
 * NUL, or 0 for a NULL pointer.
 *
 * The string is taken to end at its first absent page. A fault on that page
 * could wait for ever, on FUSE or userfaultfd. A handler that waits blocks the
 * uprobe's removal, which in turn blocks every thread that hits the uprobe.
 */
static u64 kc_string_size(const struct kc_trap *trap)
{
	const struct kc_probe_spec *spec = trap->spec;
	u64 string = kc_argument(trap, spec->string_arg);
	u64 most = KC_MAX_STRING_BYTES, done, step, size;

	if (!string)
		return 0;
	if (spec->size_arg)
		most = min(most, kc_argument(trap, spec->size_arg));

	for (done = 0; done < most; done += step) {
		step = min_t(u64, most - done,
			     PAGE_SIZE - offset_in_page(string + done));
		pagefault_disable();
		size = strnlen_user(u64_to_user_ptr(string + done), step);
		pagefault_enable();
		/* @size is 0 after a fault, and above @step if no NUL came. */
		if (size <= step)
			return done + (size ?: 1);
		cond_resched();
	}
	return most + 1;
}

static struct kc_request kc_block_request(const struct kc_trap *trap)
{
	const struct kc_probe_spec *spec = trap->spec;
	u64 count = spec->count_arg ? kc_argument(trap, spec->count_arg) : 1;
	struct kc_request request = { .block = kc_argument(trap,
							   spec->block_arg) };

	if (spec->string_arg)
		request.size = kc_string_size(trap);
	else if (check_mul_overflow(kc_argument(trap, spec->size_arg), count,
				    &request.size))
		request.size = U64_MAX;
	request.block_kind = request.size ? KC_BLOCK_RESIZING : KC_BLOCK_FREED;
	return request;
}

static struct kc_request kc_request_of(const struct kc_trap *trap)
{
	struct kc_request request = { .block = kc_argument(trap, 1),
				      .length = kc_argument(trap, 2),
				      .block_kind = KC_BLOCK_UNMAPPED };
	u32 flags = kc_argument(trap, 4);

	switch (trap->spec->kind) {
	case KC_PROBE_MMAP:
		if ((flags & MAP_ANONYMOUS) && (u32)kc_argument(trap, 3))
			request.size = request.length;
		if (!(flags & MAP_FIXED))
			request.block = 0;
		return request;
	case KC_PROBE_MREMAP:
		request.size = kc_argument(trap, 3);
		return request;
	case KC_PROBE_MUNMAP:
		return request;
	default:
		return kc_block_request(trap);
	}
}

static bool kc_is_mapping(const struct kc_trap *trap)
{
	return trap->spec->kind != KC_PROBE_ALLOCATE;
}

/* Interrupts must be off. */
static void kc_take_sample(const struct kc_trap *trap, struct kc_event_cpu *cpu,
			   u64 size)
{
	const struct kc_event *event = trap->event;
	struct kc_allocation allocation = {
		.header = { sizeof(allocation), KC_SECTION_ALLOCATION,
			    kc_is_mapping(trap) ? KC_ALLOCATION_MAPS : 0 },
		.size = size,
	};
	struct kc_trigger trigger = {
		.regs = trap->regs,
		.time = ktime_get_mono_fast_ns(),
		.weight = max(size, cpu->period),
		.detail = trap->spec->tag,
		.section = &allocation.header,
		.event = event->spec.id,
		.throttled = cpu->period > event->spec.period,
		.synchronous = true,
	};

	if ((event->spec.flags & KC_EVENT_BLOCKS) &&
	    kc_ring_is_half_full(&cpu->stream->ring))
		kc_stream_lose(cpu->stream, &trigger);
	else
		kc_event_fire(cpu, &trigger, false);
	kc_event_throttle(cpu, trigger.time, kc_event_min_interval(event));
}

static bool kc_maybe_sample(const struct kc_trap *trap, u64 size)
{
	struct kc_event_cpu *cpu;
	bool chosen;

	if (!size || size > KC_MAX_PERIOD || !READ_ONCE(trap->event->running))
		return false;

	local_irq_disable();
	cpu = kc_event_this_cpu(trap->event);
	chosen = cpu && kc_event_random(cpu, cpu->period) < size;
	if (chosen)
		kc_take_sample(trap, cpu, size);
	local_irq_enable();
	return chosen;
}

/*
 * Returns the open call whose sp is that of @trap, or NULL. Calls with a lower
 * sp are dropped from the list first, since they have usually returned. But
 * such a call is still under way if it was interrupted by a signal handler
 * whose stack is at a higher address. So the return probe of each dropped call
 * is undone.
 */
static struct kc_allocator_call *kc_call_at(const struct kc_trap *trap)
{
	struct kc_calls *calls = trap->calls;
	struct kc_allocator_call *top;

	while (calls->count) {
		top = &calls->open[calls->count - 1];
		if (top->caller.sp >= trap->call)
			return top->caller.sp == trap->call ? top : NULL;
		kc_return_undo(&top->caller, trap->call);
		WRITE_ONCE(calls->count, calls->count - 1);
	}
	return NULL;
}

/*
 * Whether @call asks for the same allocation as @outer, as a tail call would.
 */
static bool kc_asks_the_same(const struct kc_allocator_call *outer,
			     const struct kc_allocator_call *call)
{
	if (call->resized != outer->resized)
		return false;
	if (outer->forwards)
		return call->size == outer->size ||
		       call->size == PAGE_ALIGN(outer->size);
	return call->size == outer->size && call->counted == outer->counted;
}

/*
 * Whether @outer has made a tail call to @call, as realloc() does to malloc().
 * If @outer has a return probe, the answer is certain: after a tail call, the
 * return address is still the probe's trampoline.
 *
 * Without a return probe, @outer may just as well have returned to a call site
 * that calls both functions through a pointer. So this guesses from the
 * arguments.
 */
static bool kc_is_tail_call(const struct kc_allocator_call *outer,
			    const struct kc_allocator_call *call)
{
	if (outer->caller.flags & KC_CALLER_PROBED)
		return kc_is_trampoline(call->caller.return_address);
	return call->caller.return_address == outer->caller.return_address &&
	       call->caller.function != outer->caller.function &&
	       call->caller.function != outer->jumped_to &&
	       kc_asks_the_same(outer, call);
}

/*
 * Adds the call to the thread's open calls, and drops the outermost if the list
 * is full. Returns NULL for a tail call, which must not be counted again.
 */
static struct kc_allocator_call *kc_call_open(const struct kc_trap *trap,
					      const struct kc_request *request)
{
	struct kc_allocator_call *slot = kc_call_at(trap);
	struct kc_allocator_call call = {
		.caller = { trap->call, kc_arch_return_address(trap->regs),
			    instruction_pointer(trap->regs) },
		.size = request->size,
		.result_at = kc_argument(trap, trap->spec->result_arg),
		.resized = request->block_kind == KC_BLOCK_RESIZING ?
				   request->block :
				   0,
		.counted = trap->spec->count_arg,
		.forwards = trap->spec->flags & KC_PROBE_FORWARDS,
	};
	struct kc_calls *calls = trap->calls;

	if (slot && kc_is_tail_call(slot, &call)) {
		slot->jumped_to = call.caller.function;
		slot->forwards |= call.forwards;
		return NULL;
	}
	if (!slot && calls->count == KC_MAX_CALLERS) {
		kc_return_undo(&calls->open[0].caller, trap->call);
		memmove(calls->open, calls->open + 1,
			sizeof(calls->open) - sizeof(call));
	} else if (!slot) {
		WRITE_ONCE(calls->count, calls->count + 1);
	}
	slot = &calls->open[calls->count - 1];
	*slot = call;
	return slot;
}

/*
 * Handles the entry of a function that "nativemem" probes: reports any block
 * that the call gives up, and may sample the call. Returns the uprobe handler's
 * result, which tells the kernel whether to probe the call's return.
 */
static int kc_enter_allocator(const struct kc_trap *trap, bool has_return_probe)
{
	struct kc_request request = kc_request_of(trap);
	struct kc_allocator_call *call = NULL;

	if (trap->spec->kind != KC_PROBE_FREE &&
	    trap->spec->kind != KC_PROBE_MUNMAP) {
		call = kc_call_open(trap, &request);
		if (!call)
			return KC_UPROBE_SKIP_RETURN;
	}
	if (request.block)
		kc_emit_block(trap, request.block_kind, request.block,
			      request.length);
	if (!call)
		return 0;

	call->sampled = kc_maybe_sample(trap, request.size);
	if (!has_return_probe ||
	    (!KC_UPROBE_FORCES_RETURNS && !call->sampled && !call->resized))
		return KC_UPROBE_SKIP_RETURN;
	call->caller.flags = KC_CALLER_PROBED;
	return 0;
}

static void kc_undo_open_calls(const struct kc_trap *trap)
{
	u32 i;

	for (i = 0; i < trap->calls->count; i++)
		kc_return_undo(&trap->calls->open[i].caller, trap->call);
}

/*
 * Handles a trap in a thread that is not being profiled. Before Linux 6.13 the
 * kernel probes that thread's returns all the same. The module has no list of
 * the thread's open calls, so it finds the return probes to undo in the
 * kernel's own list of pending returns. Returns the uprobe handler's result.
 */
static int kc_ignore_trap(const struct kc_trap *trap,
			  const struct kc_uprobe *uprobe)
{
	bool leaves = trap->spec->kind == KC_PROBE_LEAVE;

	if (KC_UPROBE_FORCES_RETURNS &&
	    (trap->event->spec.flags & KC_EVENT_BLOCKS))
		kc_returns_undo_below(leaves ? U64_MAX : trap->call,
				      trap->call);
	return kc_uprobe_ignore(uprobe);
}

/*
 * Whether a return probe could kill current. A return probe cannot be undone on
 * a shadow stack, and on some kernels it makes a system call that seccomp sees.
 * A thread can turn on a shadow stack or seccomp at any time, so this is
 * decided at each call.
 */
static bool kc_return_probe_is_unsafe(const struct kc_event *event)
{
	return kc_has_shadow_stack() ||
	       ((event->spec.flags & KC_EVENT_SKIP_SECCOMP) &&
		seccomp_mode(&current->seccomp));
}

/*
 * Handles a call whose return cannot be probed. The block that the call
 * allocates goes unrecorded, but a block that it replaces is still reported as
 * freed.
 */
static void kc_skip_call(const struct kc_trap *trap)
{
	struct kc_request request = kc_request_of(trap);

	if (request.block)
		kc_emit_block(trap, request.block_kind, request.block,
			      request.length);
	if (kc_has_shadow_stack())
		kc_count(trap->event, skipped_shadow_stack);
	else
		kc_count(trap->event, skipped_seccomp);
}

int kc_memory_enter(struct uprobe_consumer *consumer, KC_UPROBE_HANDLER_PROTO())
{
	struct kc_trap trap;
	bool sampled = kc_trap_begin(&trap, consumer, regs);
	bool unsafe = consumer->ret_handler &&
		      kc_return_probe_is_unsafe(trap.event);

	if (!sampled) {
		int verdict = kc_ignore_trap(&trap, kc_uprobe_of(consumer));

		/* Only a result of 0 lets the kernel probe the return. */
		return !verdict && unsafe ? KC_UPROBE_REFUSE_RETURN : verdict;
	}
	if (unsafe) {
		kc_skip_call(&trap);
		return KC_UPROBE_REFUSE_RETURN;
	}

	if (!trap.calls)
		kc_maybe_sample(&trap, kc_block_request(&trap).size);
	else if (trap.spec->kind == KC_PROBE_LEAVE)
		kc_undo_open_calls(&trap);
	else
		return kc_enter_allocator(&trap, consumer->ret_handler);
	return 0;
}

/* The address of the block that @call has allocated, or 0 if it failed. */
static u64 kc_result_of(const struct kc_trap *trap,
			const struct kc_allocator_call *call)
{
	u64 result = regs_return_value(trap->regs);

	if (kc_is_mapping(trap))
		return result == U64_MAX ? 0 : result;
	if (!trap->spec->result_arg)
		return result;
	if ((u32)result || get_user(result, (u64 __user *)call->result_at))
		return 0;
	return result;
}

int kc_memory_return(struct uprobe_consumer *consumer, unsigned long function,
		     KC_UPROBE_HANDLER_PROTO())
{
	struct kc_allocator_call *call;
	struct kc_trap trap;
	u64 result;

	if (!kc_trap_begin(&trap, consumer, regs))
		return 0;

	trap.call -= KC_CALL_PUSHES;
	call = kc_call_at(&trap);
	if (!call || call->caller.function != function)
		return 0;

	result = kc_result_of(&trap, call);
	if (result && call->sampled)
		kc_emit_block(&trap, KC_BLOCK_RETURNED, result, 0);
	if (!result && call->resized)
		kc_emit_block(&trap, KC_BLOCK_KEPT, call->resized, 0);
	WRITE_ONCE(trap.calls->count, trap.calls->count - 1);
	return 0;
}
