// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect's support for V8, the JavaScript engine of Node, as a struct
 * kc_runtime (runtime.h). This file finds V8 in a process, and reports problems
 * in the profile's quality summary and to "kcollect doctor".
 */
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/host.h"
#include "runtime/v8/walker.h"

/*
 * A program that is not named node is searched for V8 if it has a mapping of
 * code this large.
 */
#define MIN_PROGRAM_BYTES BIT(24)
#define RETRY_NS (10 * NSEC_PER_MSEC)
#define MAX_TRIES 16
#define USE_PERF_MAP "run it with --perf-basic-prof"

struct v8 {
	struct kc_v8_walker walker;
	int error; /* of kc_v8_layout_read(); -EFAULT before the first try */
	u32 tries;
	u64 next_try;
	bool saw_builtins;
};

#define v8_of(base) container_of(base, struct v8, walker.runtime)
#define unwinder_to_v8(base) \
	container_of(base, struct v8, walker.runtime.unwinder)

static bool may_have_v8(const struct kc_mapping *mapping)
{
	const char *name = kc_base_name(mapping->path);

	return mapping->inode &&
	       (kc_starts_with(name, "node") ||
		kc_starts_with(name, "libnode.") ||
		(mapping->end - mapping->start >= MIN_PROGRAM_BYTES &&
		 !strstr(name, ".so")));
}

static struct kc_runtime *attach(const struct kc_runtime_env *env)
{
	kc_vec_for_each(mapping, &env->process->mappings) {
		struct kc_v8_builtins builtins;
		struct v8 *v8;

		if (!may_have_v8(mapping) ||
		    !kc_process_symbol(env->process, mapping, KC_V8_SYMBOL))
			continue;
		kc_v8_builtins_find(&builtins, env->process, mapping);
		/*
		 * V8 may map the part of its binary that holds the builtins a
		 * second time. Skip that mapping, which starts with a builtin,
		 * since it would give wrong addresses for V8's symbols.
		 */
		if (kc_v8_builtin_offset(&builtins, mapping, mapping->start))
			continue;
		v8 = kc_new(struct v8);
		v8->error = -EFAULT;
		v8->walker.sink = env->frames;
		v8->walker.cache.memory.process = env->process;
		v8->walker.builtins = builtins;
		return &v8->walker.runtime;
	}
	return NULL;
}

static void read_layout(struct v8 *v8)
{
	struct kc_v8_walker *walker = &v8->walker;
	struct kc_v8_memory *memory = &walker->cache.memory;
	struct kc_mapping *text =
		kc_process_mapping(memory->process, walker->builtins.text);

	if (text)
		v8->error = kc_v8_layout_read(&memory->layout, memory->process,
					      text);
	if (!v8->error && walker->builtins.start == walker->builtins.end)
		v8->error = -ENOEXEC;
	walker->knows_layout = !v8->error;
}

/*
 * Runs before each sample is unwound, and reads V8's layout (the offsets of the
 * fields in its objects) if that is not known yet. The read is retried, since a
 * new process may not have mapped V8's data at the first try.
 */
static void begin(struct kc_unwinder *self, struct kc_walk *walk)
{
	struct v8 *v8 = unwinder_to_v8(self);
	u64 now = walk->sample->head->header.time;

	v8->walker.cache.memory.isa = walk->arch->isa;
	if (walk->arch->word != sizeof(u64)) {
		v8->error = -ENOEXEC;
		v8->walker.knows_layout = false;
		v8->walker.builtins.end = v8->walker.builtins.start;
	} else if (v8->error == -EFAULT && v8->tries < MAX_TRIES &&
		   now >= v8->next_try) {
		v8->next_try = now + ++v8->tries * RETRY_NS;
		read_layout(v8);
	}
}

static bool claims(struct kc_unwinder *self, u64 address, bool leftover)
{
	struct kc_v8_walker *walker = &unwinder_to_v8(self)->walker;
	const struct kc_mapping *mapping;

	if (leftover)
		return walker->knows_layout;
	mapping = kc_process_mapping(walker->builtins.process, address);
	return mapping &&
	       kc_v8_builtin_offset(&walker->builtins, mapping, address);
}

static enum kc_step step(struct kc_unwinder *self, struct kc_walk *walk)
{
	struct v8 *v8 = unwinder_to_v8(self);

	v8->saw_builtins = true;
	return kc_v8_walk(&v8->walker, walk);
}

/* Appends to @text why V8 cannot be read, and returns the remedy. */
static const char *explain(const struct v8 *v8, struct kc_buffer *text)
{
	const struct kc_v8_layout *layout = &v8->walker.cache.memory.layout;

	switch (v8->error) {
	case -ENOTSUP:
		kc_buffer_printf(text, "kcollect does not know its V8, %u.%u",
				 layout->major, layout->minor);
		return "use one of Node " KC_V8_RELEASES ", or " USE_PERF_MAP;
	case -ENOEXEC:
		kc_buffer_add_text(
			text,
			"its V8 is 32-bit, compresses pointers, or lacks metadata");
		return USE_PERF_MAP;
	case -EACCES:
	case -EPERM:
		kc_buffer_add_text(text, "its memory may not be read");
		return "run kcollect as root, or with CAP_SYS_PTRACE";
	default:
		kc_buffer_add_text(text, "it exited before it could be read");
		return "profile a longer run";
	}
}

static enum kc_runtime_support describe(struct kc_runtime *runtime,
					struct kc_buffer *text)
{
	struct v8 *v8 = v8_of(runtime);
	const struct kc_v8_layout *layout = &v8->walker.cache.memory.layout;

	read_layout(v8);
	if (v8->error) {
		kc_buffer_add_text(
			text,
			"it is Node, but its JavaScript frames need a perf map, since ");
		explain(v8, text);
		return KC_SUPPORT_NONE;
	}
	kc_buffer_printf(
		text,
		"it is Node %u (V8 %u.%u), whose stacks can be read as it is",
		layout->release->node, layout->major, layout->minor);
	if (layout->bytecode_sizes[0])
		return KC_SUPPORT_FULL;
	kc_buffer_add_text(
		text,
		", but its binary is stripped, so baseline code has no lines");
	return KC_SUPPORT_PARTIAL;
}

static void note_quality(const struct v8 *v8)
{
	const struct kc_v8_walker *walker = &v8->walker;
	u32 pid = walker->builtins.process->pid;
	KC_BUFFER(cause);

	if (v8->error && (v8->saw_builtins || v8->error == -ENOEXEC)) {
		const char *remedy = explain(v8, &cause);

		kc_runtime_note(
			&walker->runtime, remedy,
			"JavaScript frames in process %u are named only by a perf map or jitdump, since %s",
			pid, kc_buffer_text(&cause));
	} else if (walker->unnamed > walker->frames / 100) {
		kc_runtime_note(
			&walker->runtime,
			"profile a longer run, or give the collector more CPU time",
			"%llu of %llu JavaScript frames in process %u have no name, since a full garbage collection or its exit came before they could be read",
			walker->unnamed, walker->frames, pid);
	}
}

static void forget_frames(struct kc_runtime *runtime)
{
	kc_v8_walker_forget_frames(&v8_of(runtime)->walker);
}

static void detach(struct kc_runtime *runtime)
{
	struct v8 *v8 = v8_of(runtime);

	note_quality(v8);
	kc_v8_walker_free(&v8->walker);
	free(v8);
}

const struct kc_runtime_ops kc_v8_runtime = {
	.unwinder = { .claims = claims, .begin = begin, .step = step },
	.attach = attach,
	.describe = describe,
	.forget_frames = forget_frames,
	.detach = detach,
};
