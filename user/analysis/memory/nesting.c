// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides whether a sampled allocation was made inside another allocator call,
 * like the mmap() that malloc() makes. The sample lists the allocator calls
 * that its thread has entered (struct kc_caller). Some of those may have
 * returned since, so each is checked against the unwound stack.
 */
#include "analysis/memory/nesting.h"

#include "analysis/memory/allocators.h"

/*
 * Whether @frame is in the function whose entry is at the address @function, or
 * in allocator code to which that function may have made a tail call.
 */
static bool is_in_function(struct kc_process *process,
			   const struct kc_raw_frame *frame, u64 function)
{
	struct kc_mapping *mapping = kc_process_mapping(process, function);
	struct kc_binary *binary = kc_process_binary(process, mapping);
	const struct kc_symbol *symbol = NULL;
	u64 entry, address;

	if (binary && kc_binary_address(binary, frame->offset, &address) &&
	    kc_binary_address(binary,
			      function - mapping->start + mapping->offset,
			      &entry))
		symbol = kc_binary_function(binary, address);
	return symbol &&
	       (symbol->start == entry || kc_is_inside_allocator(symbol->name));
}

static bool is_same_file(struct kc_raw_frame a, struct kc_raw_frame b)
{
	return a.path == b.path && a.identity == b.identity;
}

/*
 * Whether the allocator call that @caller describes is still running. Its call
 * site must be on the stack. But an indirect call site may be calling something
 * else by now, so the callee's frame must also be in the allocator's file.
 *
 * If the call site is in that file too, as with static linking, the file proves
 * nothing, so the callee's frame must also pass is_in_function(). That test is
 * skipped for a sample of mmap() or mremap(): allocators map memory in internal
 * functions, and after a tail call to one of those, is_in_function() would
 * usually not recognize the frame.
 */
static bool is_running(const struct kc_frame_table *frames,
		       const struct kc_unwound_sample *sample,
		       const struct kc_caller *caller)
{
	bool maps = sample->view.allocation->header.flags & KC_ALLOCATION_MAPS;
	struct kc_walk *walk = sample->walk;
	struct kc_unwind_rule call = *kc_rule_cache_find(
		walk->rules, walk->arch, caller->return_address - 1);
	struct kc_unwind_rule callee =
		*kc_rule_cache_find(walk->rules, walk->arch, caller->function);
	struct kc_raw_frame allocator;

	if (call.kind == KC_RULE_GENERATED || callee.kind == KC_RULE_GENERATED)
		return false;

	allocator = kc_raw_frame_of(frames, callee.frame);
	for (u32 depth = 2; depth < walk->at.depth; depth++) {
		struct kc_raw_frame next =
			kc_raw_frame_of(frames, walk->frames[depth - 1]);

		if (walk->frames[depth] == call.frame &&
		    is_same_file(next, allocator) &&
		    (maps ||
		     !is_same_file(kc_raw_frame_of(frames, call.frame),
				   allocator) ||
		     is_in_function(sample->process, &next, caller->function)))
			return true;
	}
	return false;
}

bool kc_allocation_is_nested(const struct kc_frame_table *frames,
			     const struct kc_unwound_sample *sample)
{
	for (u32 i = 0; i < sample->view.caller_count; i++) {
		const struct kc_caller *caller = &sample->view.callers[i];

		if (caller->sp <= sample->walk->first_sp)
			continue;
		/*
		 * A listed call with a uretprobe has not returned, so it is
		 * running unless longjmp() has jumped out of it. Only the stack
		 * can show such a jump. If unwinding failed, assume that the
		 * call is running.
		 */
		if (caller->flags & KC_CALLER_PROBED &&
		    sample->end == KC_STEP_BROKEN)
			return true;
		if (is_running(frames, sample, caller))
			return true;
	}
	return false;
}
