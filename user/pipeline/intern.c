// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interns an unwound sample's thread and its stack, user and kernel, in a
 * profile.
 */
#include "pipeline/intern.h"

#include "base/markers.h"

#define KERNEL_GAP "[missing kernel frames]"
#define KERNEL_FRAMES_AT_ONCE 64

/* A stack that is being interned, from its root inwards. */
struct builder {
	struct kc_profile *profile;
	struct kc_thread *thread;
	size_t depth;
	u32 stack;
};

/*
 * Adds @count frames, which are innermost first, in place of the rest of the
 * thread's previous stack.
 */
static void add_changed_frames(struct builder *builder, const u32 *frames,
			       size_t count)
{
	struct kc_profile *profile = builder->profile;
	struct kc_thread *thread = builder->thread;
	u32 stack = builder->stack;
	struct kc_level *level;

	kc_vec_reserve(&thread->last_stack, builder->depth + count);
	level = thread->last_stack.items + builder->depth;
	builder->depth += count;
	thread->last_stack.count = builder->depth;
	while (count--) {
		stack = kc_intern_stack(profile, stack, frames[count]);
		*level++ = (struct kc_level){ frames[count], stack };
	}
	builder->stack = stack;
}

/*
 * Adds @count frames, which are innermost first. Most samples share their outer
 * frames with the thread's previous sample, so the ids of that shared part are
 * reused.
 */
static void add_frames(struct builder *builder, const u32 *frames, size_t count)
{
	const struct kc_level *known = builder->thread->last_stack.items;
	const u32 *frame = frames + count;
	size_t depth = builder->depth;
	size_t end = min(builder->thread->last_stack.count, depth + count);

	/*
	 * Skip the shared frames four at a time, which takes half as many
	 * instructions as comparing them one by one.
	 */
	for (; depth + 4 <= end && known[depth].frame == frame[-1] &&
	       known[depth + 1].frame == frame[-2] &&
	       known[depth + 2].frame == frame[-3] &&
	       known[depth + 3].frame == frame[-4];
	     depth += 4)
		frame -= 4;
	for (; depth < end && known[depth].frame == frame[-1]; depth++)
		frame--;
	builder->depth = depth;
	builder->stack = depth ? known[depth - 1].stack : 0;
	if (frame > frames)
		add_changed_frames(builder, frames, frame - frames);
}

static void add_frame(struct builder *builder, u32 frame)
{
	add_frames(builder, &frame, 1);
}

static const char *root_marker(const struct kc_sample_view *view,
			       enum kc_step end)
{
	if (kc_sample_is_stackless(view->head))
		return KC_LOST;
	if (end == KC_STEP_BROKEN)
		return KC_BROKEN;
	if (end != KC_STEP_ROOT ||
	    view->head->header.flags & KC_SAMPLE_KERNEL_CUT)
		return KC_TRUNCATED;
	/*
	 * A wakeup sample shows who woke a thread. If the waker was an
	 * interrupt, the sample has tid 0 and is not expected to have a user
	 * stack, so it does not get the KC_NO_USER_STACK frame.
	 */
	return view->regs || (view->wakeup && !view->head->tid) ?
		       NULL :
		       KC_NO_USER_STACK;
}

static void add_kernel_stack(struct builder *builder,
			     const struct kc_sample_view *view,
			     struct kc_frame_table *frames)
{
	if (view->regs && view->head->header.flags & KC_SAMPLE_KERNEL_CUT)
		add_frame(builder,
			  kc_intern_marker(frames->profile, KERNEL_GAP));
	for (u32 left = view->kernel_depth; left;) {
		u32 count = min(left, (u32)KERNEL_FRAMES_AT_ONCE);
		u32 ids[KERNEL_FRAMES_AT_ONCE];

		for (u32 i = count; i--;) {
			left--;
			ids[i] = kc_frame_table_kernel(frames,
						       view->kernel[left],
						       left > 0,
						       view->head->header.time);
		}
		add_frames(builder, ids, count);
	}
}

/*
 * In a precise sample, the hardware (PEBS or IBS) recorded a pc shortly before
 * the interrupt. Returns the frame of that pc, or 0 if the pc is unknown or the
 * interrupt's stack ends at it anyway. Also returns 0 for JIT code, since a
 * language runtime symbolizes such code only while unwinding it.
 */
static u32 precise_frame(const struct kc_unwound_sample *sample,
			 struct kc_frame_table *frames)
{
	const struct kc_sample_view *view = &sample->view;
	u64 pc = view->precise->pc;
	struct kc_mapping *mapping;

	if (view->precise->header.flags & KC_PRECISE_KERNEL)
		return !pc || (view->kernel_depth && view->kernel[0] == pc) ?
			       0 :
			       kc_frame_table_kernel(frames, pc, false,
						     view->head->header.time);
	if (view->regs && view->regs->pc == pc)
		return 0;
	mapping = kc_process_mapping(sample->process, pc);
	if (!mapping || !kc_process_binary(sample->process, mapping))
		return 0;
	return frames->sink.native(&frames->sink, mapping, pc);
}

/*
 * Adds the innermost frames of a precise sample: the kernel's frames, and then
 * the marker frame KC_SKID ("[skid]") and the frame of the recorded pc. If that
 * pc is in user code, the kernel's frames are left out, because the thread
 * entered the kernel only after the pc was recorded.
 */
static void add_precise(struct builder *builder,
			const struct kc_unwound_sample *sample,
			struct kc_frame_table *frames)
{
	u32 frame = precise_frame(sample, frames);

	if (sample->view.precise->header.flags & KC_PRECISE_KERNEL)
		add_kernel_stack(builder, &sample->view, frames);
	if (!frame)
		return;
	add_frame(builder, kc_intern_marker(frames->profile, KC_SKID));
	add_frame(builder, frame);
}

static u32 intern_stack(struct kc_unwound_sample *sample,
			struct kc_thread *thread, struct kc_frame_table *frames)
{
	struct builder builder = { frames->profile, .thread = thread };
	const struct kc_sample_view *view = &sample->view;
	const char *marker = root_marker(view, sample->end);
	struct kc_walk *walk = sample->walk;

	if (marker)
		add_frame(&builder, kc_intern_marker(frames->profile, marker));
	if (view->regs && frames->symbolizer->offsets)
		kc_frame_table_mark_calls(frames, walk->frames, walk->at.depth);
	if (view->regs)
		add_frames(&builder, walk->frames, walk->at.depth);
	if (view->precise && !kc_sample_is_stackless(view->head))
		add_precise(&builder, sample, frames);
	else
		add_kernel_stack(&builder, view, frames);
	return builder.stack;
}

static void rename_thread(const struct kc_unwound_sample *sample,
			  struct kc_thread *thread,
			  struct kc_frame_table *frames, const char *name)
{
	const struct kc_sample *head = sample->view.head;
	const char *process = sample->process->name;
	struct kc_profile *profile = frames->profile;
	size_t strings = kc_strings_count(&profile->strings);
	u32 old = thread->id;

	free(thread->name);
	thread->name = kc_strdup(name);
	thread->id = kc_intern_thread(profile, head->pid, head->tid, name,
				      *process ? process : name);
	kc_rename_thread(profile, old, thread->id);
	if (thread->has_runtime_name &&
	    kc_strings_count(&profile->strings) > strings)
		frames->name_bytes += strlen(name);
}

static u32 intern_thread(const struct kc_unwound_sample *sample,
			 struct kc_thread *thread,
			 struct kc_frame_table *frames)
{
	char comm[KC_NAME_LEN + 1] = "";
	const char *name = NULL;

	if (sample->view.regs)
		name = kc_runtimes_thread_name(sample->runtimes, &sample->view);
	if (name && !kc_frame_table_has_room(frames))
		name = NULL;
	/*
	 * Keep a name that came from a language runtime, such as a Java
	 * thread's. The kernel's comm is only a truncated or stale copy of it.
	 */
	if (!name && thread->has_runtime_name)
		return thread->id;
	thread->has_runtime_name = name;
	if (!name)
		name = memcpy(comm, sample->view.head->comm, KC_NAME_LEN);
	if (!thread->name || strcmp(thread->name, name) != 0)
		rename_thread(sample, thread, frames, name);
	return thread->id;
}

void kc_intern_sample(struct kc_unwound_sample *sample,
		      struct kc_thread *thread, struct kc_frame_table *frames)
{
	sample->row.key.thread = intern_thread(sample, thread, frames);
	sample->row.key.stack = intern_stack(sample, thread, frames);
}
