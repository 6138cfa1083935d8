// SPDX-License-Identifier: GPL-2.0-only
/*
 * Merges a sample's Python frames with its native ones. The Python frames
 * replace the calls of the evaluator, _PyEval_EvalFrameDefault(), that ran
 * them.
 *
 * From 3.11 on, one call runs many Python frames. Each frame then has an anchor
 * (capture.h), an address in that call's stack frame, by which the call is
 * found. Before 3.11, each Python frame has a call of its own, so frames and
 * calls are paired in order.
 */
#include "runtime/python/interleave.h"

#include "base/markers.h"
#include "elf/cfi.h"

#define MAX_EVALUATOR_BYTES BIT(20)
#define JCC_BYTES 6 /* x86's conditional jump with a 32-bit displacement */
/*
 * find_cold_code() needs this many jumps out of the evaluator. Fewer may just
 * be bytes of other instructions that look like jumps.
 */
#define MIN_COLD_JUMPS 8

/* The state of one merge. */
struct merge {
	struct kc_py_interleaver *interleaver;
	struct kc_walk *walk;
	/* The interpreter's native frames that the merge has not reached. */
	const struct kc_py_native *next, *end;
	const struct kc_py_native *last; /* the last one replaced, or NULL */
	u32 copied; /* how many of @walk->frames are copied or replaced */
};

static bool range_has(const struct kc_user_range *range, u64 address)
{
	return address - range->address < range->length;
}

/*
 * Returns an address in the cold part that gcc has split off the evaluator,
 * whose main part is @hot; or 0. In a stripped binary the cold part has no
 * symbol. But most of the conditional jumps out of @hot lead there, so the
 * median of their targets does too. Only x86's jumps are decoded, since gcc
 * does not split functions on arm64.
 */
static u64 find_cold_code(struct kc_process *process,
			  const struct kc_mapping *mapping,
			  const struct kc_user_range *hot)
{
	u8 *code __autofree = kc_calloc(hot->length + 1, 1);
	KC_VEC(u64) targets = {};
	u64 median = 0;

	if (kc_process_read(process, hot->address, code, hot->length))
		return 0;
	for (u64 at = 0; at + JCC_BYTES <= hot->length; at++) {
		u64 target = hot->address + at + JCC_BYTES;
		s32 displacement;

		if (code[at] != 0x0f || code[at + 1] >> 4 != 8)
			continue;
		memcpy(&displacement, code + at + 2, sizeof(displacement));
		target += displacement;
		if (!range_has(hot, target) && target >= mapping->start &&
		    target < mapping->end)
			*kc_vec_add(&targets) = target;
	}
	kc_vec_sort(&targets, kc_compare_keys);
	if (targets.count >= MIN_COLD_JUMPS)
		median = targets.items[targets.count / 2];
	kc_vec_free(&targets);
	return median;
}

static struct kc_user_range function_around(const struct kc_mapping *mapping,
					    u64 address)
{
	u64 bias, start, length;

	if (!address ||
	    !kc_binary_bias(mapping->binary, mapping->start, mapping->offset,
			    &bias) ||
	    !kc_binary_cfi_extent(mapping->binary, address - bias, &start,
				  &length) ||
	    length > MAX_EVALUATOR_BYTES)
		return (struct kc_user_range){};
	return (struct kc_user_range){ start + bias, length };
}

void kc_py_find_evaluator(struct kc_py_interleaver *interleaver,
			  struct kc_process *process,
			  struct kc_mapping *mapping)
{
	struct kc_user_range *parts = interleaver->evaluator;

	parts[0] = function_around(mapping, kc_process_symbol(process, mapping,
							      KC_PY_EVALUATOR));
	parts[1] = function_around(mapping,
				   find_cold_code(process, mapping, &parts[0]));
}

/*
 * Forgets the native frames at @depth and beyond. The unwinder of another
 * runtime may have backtracked, and then those frames are no longer in the
 * stack.
 */
static void rewind_to(struct kc_py_interleaver *interleaver, u32 depth)
{
	size_t *count = &interleaver->natives.count;

	while (*count && interleaver->natives.items[*count - 1].depth >= depth)
		--*count;
}

enum kc_step kc_py_step(struct kc_py_interleaver *interleaver,
			struct kc_walk *walk)
{
	u64 address = kc_walk_address(walk);
	struct kc_py_native native = {
		walk->at.depth, walk->at.sp,
		.is_evaluator =
			range_has(&interleaver->evaluator[0], address) ||
			range_has(&interleaver->evaluator[1], address)
	};
	enum kc_step result;

	rewind_to(interleaver, native.depth);
	/*
	 * The interpreter's library may have been unloaded, and its addresses
	 * reused for JIT code. The frame is then not the interpreter's.
	 */
	if (kc_walk_rule(walk)->kind == KC_RULE_GENERATED)
		return kc_walk_unnamed(walk);
	if (!kc_walk_push(walk, kc_walk_rule(walk)->frame))
		return KC_STEP_TRUNCATED;
	result = kc_walk_leave_native(walk);
	native.end = walk->at.sp;
	*kc_vec_add(&interleaver->natives) = native;
	return result;
}

static void copy_native_frames(struct merge *merge, u32 until)
{
	while (merge->copied < until)
		*kc_vec_add(&merge->interleaver->merged) =
			merge->walk->frames[merge->copied++];
}

static void replace(struct merge *merge, const struct kc_py_native *native)
{
	copy_native_frames(merge, native->depth);
	merge->copied++;
	merge->last = native;
	merge->next = native + 1;
}

static bool holds(const struct kc_py_native *native, u64 anchor)
{
	return anchor >= native->start && anchor < native->end;
}

/*
 * Returns the next native frame whose stack space contains @anchor or, if
 * @anchor is 0, the next call of the evaluator. NULL if there is none.
 */
static const struct kc_py_native *find_native(const struct merge *merge,
					      u64 anchor)
{
	for (const struct kc_py_native *at = merge->next; at < merge->end; at++)
		if (anchor ? holds(at, anchor) : at->is_evaluator)
			return at;
	return NULL;
}

/*
 * Leaves the innermost call of the evaluator unpaired if there is one more call
 * than there are Python frames: a call has no Python frame while it starts or
 * returns. The counts show that only if both stacks are complete.
 */
static void skip_idle_evaluator(struct merge *merge, size_t frame_count)
{
	size_t count = 0;

	for (const struct kc_py_native *at = merge->next; at < merge->end; at++)
		count += at->is_evaluator;
	if (count == frame_count + 1)
		merge->next = find_native(merge, 0) + 1;
}

/*
 * Advances the merge to where the Python frames with @anchor belong: copies the
 * native frames up to their call of the evaluator, and drops that call.
 *
 * If no call is left, the Python frames directly follow the previous Python
 * frames. But if no call has been replaced yet, or if @result says that the
 * native stack is incomplete, they follow all of the native frames.
 */
static void move_to(struct merge *merge, u64 anchor, enum kc_step result)
{
	const struct kc_py_native *native = find_native(merge, anchor) ?:
						    find_native(merge, 0);

	if (native)
		replace(merge, native);
	else if (result != KC_STEP_ROOT || !merge->last)
		copy_native_frames(merge, merge->walk->at.depth);
}

static void add_python_frame(struct kc_py_interleaver *interleaver,
			     struct kc_py_codes *codes,
			     const struct kc_py_frame *frame)
{
	struct kc_py_code *code = kc_py_code_of(codes, frame);

	interleaver->met_unknown |= !code->name;
	if (!code->is_hidden)
		*kc_vec_add(&interleaver->merged) =
			code->name ?
				kc_py_frame_id(codes, code, frame) :
				kc_marker_frame(codes->sink, KC_UNKNOWN_METHOD);
}

enum kc_step kc_py_interleave(struct kc_py_interleaver *interleaver,
			      struct kc_py_codes *codes,
			      const struct kc_py_capture *capture,
			      struct kc_walk *walk, enum kc_step result)
{
	bool pairs = codes->vm->layout.frame.position_unit;
	struct merge merge = { .interleaver = interleaver, .walk = walk };

	interleaver->met_unknown = false;
	interleaver->merged.count = 0;
	kc_vec_reserve(&interleaver->natives, 1);
	rewind_to(interleaver, walk->at.depth);
	merge.next = interleaver->natives.items;
	merge.end = merge.next + interleaver->natives.count;
	if (pairs && capture->is_whole && result == KC_STEP_ROOT)
		skip_idle_evaluator(&merge, capture->frames.count);

	kc_vec_for_each(frame, &capture->frames) {
		if (pairs || frame == capture->frames.items ||
		    frame->anchor != frame[-1].anchor)
			move_to(&merge, frame->anchor, result);
		add_python_frame(interleaver, codes, frame);
	}
	/*
	 * If the outer Python frames are missing, drop the remaining native
	 * frames too. Those would make the stack look complete.
	 */
	if (capture->is_whole || !capture->frames.count)
		copy_native_frames(&merge, walk->at.depth);
	walk->at.depth = min(interleaver->merged.count, (size_t)KC_MAX_DEPTH);
	for (u32 i = 0; i < walk->at.depth; i++)
		walk->frames[i] = interleaver->merged.items[i];
	return capture->is_whole && walk->at.depth < KC_MAX_DEPTH ?
		       result :
		       KC_STEP_TRUNCATED;
}

void kc_py_interleaver_free(struct kc_py_interleaver *interleaver)
{
	kc_vec_free(&interleaver->natives);
	kc_vec_free(&interleaver->merged);
}
