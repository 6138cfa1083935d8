// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect's support for CPython, as a struct kc_runtime (runtime.h). This file
 * finds the interpreter, and reports problems in the quality summary that
 * follows a profile. It also installs the pointer chain that copies Python's
 * frames: a short list of loads and copies that the kernel module runs in each
 * sample (runtime/chain.h).
 */
#include <errno.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/text.h"
#include "runtime/host.h"
#include "runtime/python/locks.h"
#include "runtime/python/threads.h"

/*
 * An interpreter that is still starting has no thread state, so kcollect looks
 * for one repeatedly. The delay between tries grows by this much each time.
 */
#define RETRY_STEP_NS (2 * NSEC_PER_MSEC)
#define SUPPORTED "kcollect understands CPython " KC_PY_RELEASES
#define NEEDS_MODULE "Python's frames need the kernel module"
#define NO_THREADS \
	"no thread of the interpreter was found; it may not have started, or may use a C library that kcollect does not know"

struct python {
	struct kc_runtime runtime;
	struct kc_runtime_env env;
	struct kc_py_vm vm;
	int error;	/* of kc_py_identify() */
	u64 start, end; /* the code of the interpreter's binary */

	/* @root leads from a thread pointer to the thread's PyThreadState. */
	bool has_root;
	struct kc_py_root root;
	u32 tries;
	u64 next_try;
	bool has_installed_chain;

	/* The Python frames and the stack pointer of the current sample. */
	struct kc_py_capture capture;
	u64 sp;

	struct kc_py_interleaver interleaver;
	struct kc_py_codes codes;
	struct kc_map thread_names, lock_sites;

	/*
	 * For the quality summary. @walks counts the stacks that ran Python
	 * code. Of those, @uncaptured had no copy of their Python frames, and
	 * @unnamed had a frame whose name could not be read.
	 */
	u64 walks, uncaptured, unnamed;
	/* The samples come from a source that runs no chains, such as perf. */
	bool lacks_chains;
	/* The process has a perf map or jitdump, as with -X perf. */
	bool has_perf_map;
};

#define python_of(base) container_of(base, struct python, runtime)
#define unwinder_to_python(base) \
	container_of(base, struct python, runtime.unwinder)

static bool is_named_python(const char *path)
{
	const char *name = kc_base_name(path);

	/* Leave out extension modules, whose names contain ".cpython-". */
	return strstr(name, "python") && !strstr(name, ".cpython-");
}

/*
 * Returns a mapping of the binary that contains the interpreter, or NULL.
 * Loading every library of every process would be slow, so this tries only the
 * first mapped file, which is the program, and files with "python" in their
 * names.
 */
static struct kc_mapping *find_interpreter(struct kc_process *process)
{
	bool is_first = true;

	kc_vec_for_each(mapping, &process->mappings) {
		if (!mapping->inode)
			continue;
		if ((is_first || is_named_python(mapping->path)) &&
		    kc_process_binary(process, mapping) &&
		    kc_binary_exports(mapping->binary, KC_PY_EVALUATOR))
			return mapping;
		is_first = false;
	}
	return NULL;
}

static struct kc_runtime *attach(const struct kc_runtime_env *env)
{
	struct kc_mapping *mapping = find_interpreter(env->process);
	struct python *python;

	if (!mapping)
		return NULL;
	python = kc_new(struct python);
	python->env = *env;
	python->vm.process = env->process;
	python->codes.vm = &python->vm;
	python->codes.sink = env->frames;
	python->error = kc_py_identify(&python->vm, mapping);
	python->start = mapping->start;
	kc_vec_for_each(part, &env->process->mappings)
		if (part->inode == mapping->inode &&
		    part->device == mapping->device)
			python->end = part->end;
	if (env->frames)
		kc_py_find_evaluator(&python->interleaver, env->process,
				     mapping);
	return &python->runtime;
}

static bool find_root(struct python *python)
{
	python->has_root = !python->error &&
			   kc_py_find_root(&python->vm, &python->root);
	return python->has_root;
}

static void start(struct python *python)
{
	struct kc_chain_spec chain;

	if (!find_root(python))
		return;
	kc_py_build_chain(&chain, &python->vm, &python->root,
			  python->env.host->records_waits);
	python->has_installed_chain = kc_chain_install(&python->env, &chain);
}

static bool claims(struct kc_unwinder *self, u64 address, bool leftover)
{
	const struct python *python = unwinder_to_python(self);

	return !leftover && address >= python->start && address < python->end;
}

static void begin(struct kc_unwinder *self, struct kc_walk *walk)
{
	struct python *python = unwinder_to_python(self);
	const struct kc_sample_view *sample = walk->sample;
	u64 now = sample->head->header.time;

	python->interleaver.natives.count = 0;
	python->sp = walk->first_sp;
	/*
	 * A sample without a thread pointer comes from a source that cannot run
	 * pointer chains, such as perf.
	 */
	python->lacks_chains = !sample->thread_pointer;
	if (python->has_root || python->lacks_chains || now < python->next_try)
		return;
	python->next_try = now + ++python->tries * RETRY_STEP_NS;
	start(python);
}

static enum kc_step step(struct kc_unwinder *self, struct kc_walk *walk)
{
	return kc_py_step(&unwinder_to_python(self)->interleaver, walk);
}

static void count_uncaptured(struct python *python)
{
	bool runs_python = false;

	kc_vec_for_each(native, &python->interleaver.natives)
		runs_python |= native->is_evaluator;
	if (runs_python && python->lacks_chains && !python->walks)
		python->has_perf_map =
			kc_runtimes_with_jit_file(python->runtime.set, 0);
	python->walks += runs_python;
	python->uncaptured += runs_python;
}

static enum kc_step end(struct kc_unwinder *self, struct kc_walk *walk,
			enum kc_step result)
{
	struct python *python = unwinder_to_python(self);

	if (!python->has_root ||
	    !kc_py_read_capture(&python->capture, &python->vm, &python->root,
				python->env.host->records_waits,
				walk->sample)) {
		count_uncaptured(python);
		/*
		 * A wait that was sampled before the chain was installed would
		 * otherwise have no Python frames until it ends.
		 */
		if (python->has_installed_chain &&
		    !(walk->sample->head->header.flags & KC_SAMPLE_CHAIN_CUT))
			kc_resample_if_blocked(python->env.host, walk->sample);
		return result;
	}
	result = kc_py_interleave(&python->interleaver, &python->codes,
				  &python->capture, walk, result);
	python->walks += !!python->capture.frames.count;
	python->unnamed += python->interleaver.met_unknown;
	return result;
}

static const char *thread_name(struct kc_runtime *runtime,
			       const struct kc_sample_view *sample)
{
	struct python *python = python_of(runtime);

	return kc_py_thread_name(&python->thread_names, &python->codes,
				 &python->capture);
}

static bool find_lock(struct kc_runtime *runtime,
		      const struct kc_sample_view *sample, u32 stack,
		      struct kc_runtime_lock *lock)
{
	struct python *python = python_of(runtime);
	struct kc_py_wait wait = { sample, &python->capture,
				   &python->interleaver, python->sp, stack };

	return kc_py_lock_of(&python->lock_sites, &python->codes, &wait, lock);
}

static bool prepares_for(const struct kc_runtime_host *host, const char *path)
{
	return is_named_python(path);
}

static void prepare(struct kc_runtime *runtime)
{
	start(python_of(runtime));
}

static enum kc_runtime_support describe(struct kc_runtime *runtime,
					struct kc_buffer *text)
{
	struct python *python = python_of(runtime);

	kc_buffer_printf(text, "it is CPython %s, ", python->vm.release);
	if (python->error) {
		kc_buffer_add_text(text,
				   "and gets only native frames; " SUPPORTED);
		return KC_SUPPORT_NONE;
	}
	if (!find_root(python)) {
		kc_buffer_add_text(text, "but " NO_THREADS);
		return KC_SUPPORT_NONE;
	}
	if (!python->env.host->from_module) {
		kc_buffer_add_text(text, "but " NEEDS_MODULE);
		return KC_SUPPORT_PARTIAL;
	}
	kc_buffer_add_text(text, "whose stacks can be read as it is");
	return KC_SUPPORT_FULL;
}

/*
 * Adds this process's problems to the quality summary. The notes have no pid,
 * so that the many processes of a server share one line.
 */
static void note_quality(const struct python *python)
{
	const struct kc_runtime *runtime = &python->runtime;

	if (python->error == -ENOTSUP)
		kc_runtime_note(runtime, SUPPORTED,
				"CPython %s has only native frames",
				python->vm.release);
	else if (python->lacks_chains)
		kc_runtime_note(
			runtime,
			kc_module_remedy(
				"load the module of this release, or start Python 3.12 or later with -X perf",
				"start Python 3.12 or later with -X perf"),
			NEEDS_MODULE);
	else if (python->error == -EACCES || python->error == -EPERM)
		kc_runtime_note(
			runtime, "run kcollect as root, or with CAP_SYS_PTRACE",
			"Python's frames are missing, since its memory may not be read");
	else if (!python->has_root)
		kc_runtime_note(
			runtime,
			"profile a longer run, or see kcollect doctor --pid",
			"the frames of a Python process are missing, since it had exited or its threads were not found");
	else if (python->uncaptured * 100 > python->walks)
		kc_runtime_note(
			runtime, "profile a longer run, or attach with --pid",
			"the first stacks of a Python process, before its interpreter was found, have only native frames");
	if (python->unnamed * 100 > python->walks)
		kc_runtime_note(
			runtime,
			"if they are many, give the collector more CPU time",
			"some Python functions are unknown, since their code was freed before it was read");
}

static void forget_frames(struct kc_runtime *runtime)
{
	kc_py_codes_forget_frames(&python_of(runtime)->codes);
	kc_map_free(&python_of(runtime)->lock_sites, free);
}

static void detach(struct kc_runtime *runtime)
{
	struct python *python = python_of(runtime);

	if (python->walks && !python->has_perf_map)
		note_quality(python);
	kc_vec_free(&python->capture.frames);
	kc_py_interleaver_free(&python->interleaver);
	kc_py_codes_free(&python->codes);
	kc_py_thread_names_free(&python->thread_names);
	kc_map_free(&python->lock_sites, free);
	free(python);
}

const struct kc_runtime_ops kc_python_runtime = {
	.unwinder = { claims, begin, step, end },
	.attach = attach,
	.thread_name = thread_name,
	.lock = find_lock,
	.prepares_for = prepares_for,
	.prepare = prepare,
	.describe = describe,
	.forget_frames = forget_frames,
	.detach = detach,
};
