// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaches kcollect's support for each language runtime (HotSpot, CPython, V8,
 * Go, and any JIT with a perf map or jitdump) to a process, and forwards calls
 * to the runtimes that are attached.
 */
#include "runtime/runtime.h"

/*
 * The runtimes, highest priority first. The priority decides which runtime
 * unwinds code that two of them claim. Also, runtimes ask for ranges of memory
 * to be copied into each sample, and the priority decides whose ranges are kept
 * if there are too many.
 */
static const struct kc_runtime_ops *const kinds[KC_RUNTIME_KINDS] = {
	&kc_hotspot_runtime, &kc_python_runtime,  &kc_v8_runtime,
	&kc_go_runtime,	     &kc_perfmap_runtime,
};

void kc_runtimes_attach(struct kc_runtimes *runtimes)
{
	bool is_imported = runtimes->env.process->host->origin;

	runtimes->generation = runtimes->env.process->generation;
	runtimes->unwinders = NULL;
	for (size_t i = KC_RUNTIME_KINDS; i--;) {
		struct kc_runtime *runtime = runtimes->attached[i];

		if (!runtime && (!is_imported || kinds[i]->name_code))
			runtime = kinds[i]->attach(&runtimes->env);
		if (!runtime)
			continue;
		*runtime = (struct kc_runtime){ { &kinds[i]->unwinder,
						  runtimes->unwinders },
						kinds[i],
						runtimes };
		runtimes->attached[i] = runtime;
		runtimes->unwinders = &runtime->unwinder;
	}
}

static void attach_after_change(struct kc_runtimes *runtimes)
{
	if (!runtimes->unwinders ||
	    runtimes->generation != runtimes->env.process->generation)
		kc_runtimes_attach(runtimes);
}

enum kc_step kc_runtimes_walk(struct kc_runtimes *runtimes,
			      struct kc_walk *walk)
{
	attach_after_change(runtimes);
	return kc_unwind(walk, runtimes->unwinders);
}

const char *kc_runtimes_thread_name(struct kc_runtimes *runtimes,
				    const struct kc_sample_view *sample)
{
	const char *name = NULL;

	kc_for_each_runtime(runtime, runtimes)
		if (!name && runtime->ops->thread_name)
			name = runtime->ops->thread_name(runtime, sample);
	return name;
}

bool kc_runtimes_lock(struct kc_runtimes *runtimes,
		      const struct kc_sample_view *sample, u32 stack,
		      struct kc_runtime_lock *lock)
{
	kc_for_each_runtime(runtime, runtimes)
		if (runtime->ops->lock &&
		    runtime->ops->lock(runtime, sample, stack, lock))
			return true;
	return false;
}

void kc_runtimes_safepoints(struct kc_runtimes *runtimes,
			    const struct kc_sample_view *sample,
			    struct kc_safepoints *out)
{
	kc_for_each_runtime(runtime, runtimes)
		if (runtime->ops->safepoints)
			runtime->ops->safepoints(runtime, sample, out);
}

void kc_runtimes_labels(struct kc_runtimes *runtimes,
			const struct kc_sample_view *sample,
			struct kc_buffer *out)
{
	kc_for_each_runtime(runtime, runtimes)
		if (runtime->ops->labels)
			runtime->ops->labels(runtime, sample, out);
}

u32 kc_runtimes_poll_parked(struct kc_runtimes *runtimes,
			    struct kc_parked_sink *sink)
{
	u32 tasks = 0;

	attach_after_change(runtimes);
	kc_for_each_runtime(runtime, runtimes)
		if (runtime->ops->poll_parked)
			tasks += runtime->ops->poll_parked(runtime, sink);
	return tasks;
}

bool kc_runtimes_prepare_for(const struct kc_runtime_host *host,
			     const char *path)
{
	for (size_t i = 0; i < KC_RUNTIME_KINDS; i++)
		if (kinds[i]->prepares_for &&
		    kinds[i]->prepares_for(host, path))
			return true;
	return false;
}

bool kc_runtimes_prepare_for_program(const struct kc_proc_status *status)
{
	for (size_t i = 0; i < KC_RUNTIME_KINDS; i++)
		if (kinds[i]->prepares_for_program &&
		    kinds[i]->prepares_for_program(status))
			return true;
	return false;
}

void kc_runtimes_prepare(struct kc_runtimes *runtimes)
{
	kc_runtimes_attach(runtimes);
	kc_for_each_runtime(runtime, runtimes)
		if (runtime->ops->prepare)
			runtime->ops->prepare(runtime);
}

void kc_runtimes_notice_map(struct kc_runtimes *runtimes, const char *path)
{
	struct kc_runtime_host *host = runtimes->env.host;
	struct kc_thread_spec spec = { .tid = runtimes->env.process->pid,
				       .flags = KC_THREAD_LOOK };

	/*
	 * Request a sample, so that the runtime attaches even if the process is
	 * idle. Each of the workers (the threads that process samples) is told
	 * of every mapping, so only worker 0 makes the request.
	 */
	if (host->records_waits && !host->worker &&
	    kc_runtimes_prepare_for(host, path))
		host->set_thread(host, &spec);
}

bool kc_runtimes_class_name(struct kc_runtimes *runtimes, u64 address,
			    struct kc_buffer *out)
{
	kc_for_each_runtime(runtime, runtimes)
		if (runtime->ops->class_name &&
		    runtime->ops->class_name(runtime, address, out))
			return true;
	return false;
}

struct kc_unwinder *kc_runtimes_with_jit_file(struct kc_runtimes *runtimes,
					      u64 address)
{
	kc_for_each_runtime(runtime, runtimes)
		if (runtime->ops->has_jit_file &&
		    runtime->ops->has_jit_file(runtime, address))
			return &runtime->unwinder;
	return NULL;
}

u32 kc_runtimes_name_code(struct kc_runtimes *runtimes, u64 address)
{
	u32 frame = 0;

	attach_after_change(runtimes);
	kc_for_each_runtime(runtime, runtimes)
		if (!frame && runtime->ops->name_code)
			frame = runtime->ops->name_code(runtime, address);
	return frame;
}

void kc_runtimes_forget_frames(struct kc_runtimes *runtimes)
{
	kc_for_each_runtime(runtime, runtimes)
		runtime->ops->forget_frames(runtime);
}

void kc_runtimes_detach(struct kc_runtimes *runtimes)
{
	for (size_t i = 0; i < KC_RUNTIME_KINDS; i++)
		if (runtimes->attached[i])
			kinds[i]->detach(runtimes->attached[i]);
	*runtimes = (struct kc_runtimes){ .env = runtimes->env };
}
