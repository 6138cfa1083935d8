// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect's support for Go, as a struct kc_runtime (runtime/runtime.h). The
 * native unwinder handles most Go frames, by Go's pclntab. This file adds the
 * features that need the structs of Go's runtime: unwinding across switches of
 * stacks, pprof labels, and the stacks of parked goroutines.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/go/labels.h"
#include "runtime/go/parked.h"
#include "runtime/go/switch.h"
#include "runtime/host.h"

/*
 * The search for the layout of Go's structs is repeated, since a new process
 * may be sampled before the dynamic loader has relocated it.
 */
#define MAX_TRIES 5
#define RETRY_NS (100 * NSEC_PER_MSEC)
#define LEAST_CAUGHT_SIGNALS 40

struct go {
	struct kc_runtime runtime;
	struct kc_go_program program;
	struct kc_go_parked parked;
	struct kc_go_walk walk;
	u32 tries; /* attempts so far to find the layout */
	u64 next_try;
};

static struct go *go_of(struct kc_runtime *runtime)
{
	return container_of(runtime, struct go, runtime);
}

static struct go *go_of_unwinder(struct kc_unwinder *unwinder)
{
	return container_of(unwinder, struct go, runtime.unwinder);
}

/*
 * Only the executable is checked for Go code, so that kcollect need not load
 * every shared library just for that check.
 */
static struct kc_runtime *attach(const struct kc_runtime_env *env)
{
	struct kc_mapping *mapping = kc_process_program(env->process);
	struct kc_go_program program;
	struct go *go;

	if (!mapping || !kc_go_open(&program, env->process, mapping))
		return NULL;
	go = kc_new(struct go);
	go->program = program;
	return &go->runtime;
}

static void note_failure(struct go *go)
{
	const struct kc_go_program *program = &go->program;
	u8 byte;

	if (!program->layout.release)
		kc_runtime_note(
			&go->runtime, "use a newer kcollect",
			"Go release '%s' is not known, so some stacks are cut off from their goroutine, and labels and parked goroutines are missing",
			program->version);
	else if (kc_process_read(program->process, program->claims[0].start,
				 &byte, 1) != -ESRCH)
		kc_runtime_note(
			&go->runtime, "run 'kcollect doctor --pid' on it",
			"the structs of a Go program could not be read, so some stacks are cut off from their goroutine, and labels and parked goroutines are missing");
}

/*
 * Tries to find the layout of Go's structs, if it is unknown and a try is due.
 * On success, installs the pointer chain: the loads and copies by which the
 * kernel module adds the current goroutine to each sample. Returns whether the
 * layout is known.
 */
static bool set_up(struct go *go)
{
	struct kc_go_program *program = &go->program;
	const struct kc_runtime_env *env = &go->runtime.set->env;
	struct kc_chain_spec chain;

	if (likely(program->has_layout) || !env->host->from_module ||
	    go->tries == MAX_TRIES || env->process->time < go->next_try)
		return program->has_layout;
	go->next_try = env->process->time + RETRY_NS;
	go->tries = program->layout.release ? go->tries + 1 : MAX_TRIES;
	if (!kc_go_find_layout(program)) {
		if (go->tries == MAX_TRIES)
			note_failure(go);
		return false;
	}
	kc_go_build_chain(program, &chain);
	kc_chain_install(env, &chain);
	return true;
}

static bool claims(struct kc_unwinder *unwinder, u64 address, bool leftover)
{
	return kc_go_claim_at(&go_of_unwinder(unwinder)->program, address);
}

static void begin(struct kc_unwinder *unwinder, struct kc_walk *walk)
{
	struct go *go = go_of_unwinder(unwinder);

	set_up(go);
	go->walk.in_scheduler = false;
	go->walk.callbacks = 0;
	kc_go_read_thread(&go->walk.thread, &go->program, walk->sample);
}

static enum kc_step step(struct kc_unwinder *unwinder, struct kc_walk *walk)
{
	return kc_go_step(&go_of_unwinder(unwinder)->walk, walk);
}

static void labels(struct kc_runtime *runtime,
		   const struct kc_sample_view *sample, struct kc_buffer *out)
{
	struct go *go = go_of(runtime);
	struct kc_go_thread *thread = &go->walk.thread;

	if (thread->goroutine.labels && !go->walk.in_scheduler)
		kc_go_read_labels(&go->program.layout, &thread->memory,
				  thread->goroutine.labels, out);
	/*
	 * Clear the labels, so that the next sample cannot inherit them.
	 * begin() normally overwrites them, but is not called for a sample that
	 * cannot be unwound because its register ABI is unknown.
	 */
	thread->goroutine.labels = 0;
}

static u32 poll_parked(struct kc_runtime *runtime, struct kc_parked_sink *sink)
{
	struct go *go = go_of(runtime);

	if (!set_up(go) || !kc_go_find_goroutines(&go->parked, &go->program))
		return 0;
	return kc_go_poll(&go->parked, &go->program, runtime->set->unwinders,
			  sink);
}

/*
 * Guesses whether a process is a Go program. Go's runtime has handlers for
 * nearly every signal, which few other programs do. Counting the handlers
 * avoids opening every executable on the machine before sampling starts.
 */
static bool prepares_for_program(const struct kc_proc_status *status)
{
	return __builtin_popcountll(status->caught_signals) >=
	       LEAST_CAUGHT_SIGNALS;
}

static void prepare(struct kc_runtime *runtime)
{
	set_up(go_of(runtime));
}

static enum kc_runtime_support describe(struct kc_runtime *runtime,
					struct kc_buffer *text)
{
	struct go *go = go_of(runtime);
	struct kc_go_program *program = &go->program;
	const char *lack = NULL;

	kc_buffer_add_text(text, "it is a Go program, built by ");
	kc_text_add_printable(text, program->version, strlen(program->version));
	if (!program->layout.release)
		lack = "this kcollect does not know that release";
	else if (!kc_go_find_layout(program) ||
		 !kc_go_find_goroutines(&go->parked, program))
		lack = "its runtime's structs cannot be read";
	else if (!runtime->set->env.host->from_module)
		lack = "the module is not loaded";
	if (!lack) {
		kc_buffer_add_text(
			text,
			", whose stacks, labels and parked goroutines can be read as it is");
		return KC_SUPPORT_FULL;
	}
	kc_buffer_printf(
		text,
		", but %s, so some stacks will be cut off from their goroutine, and labels and parked goroutines will be missing",
		lack);
	return program->has_layout ? KC_SUPPORT_PARTIAL : KC_SUPPORT_NONE;
}

/*
 * This file caches no frame ids, so it has none to forget. Go's frames are
 * native frames, whose ids are cached only by unwind/rule_cache.c.
 */
static void forget_frames(struct kc_runtime *runtime)
{
}

static void detach(struct kc_runtime *runtime)
{
	kc_go_parked_free(&go_of(runtime)->parked);
	free(go_of(runtime));
}

const struct kc_runtime_ops kc_go_runtime = {
	.unwinder = { .claims = claims, .begin = begin, .step = step },
	.attach = attach,
	.labels = labels,
	.poll_parked = poll_parked,
	.prepares_for_program = prepares_for_program,
	.prepare = prepare,
	.describe = describe,
	.forget_frames = forget_frames,
	.detach = detach,
};
