// SPDX-License-Identifier: GPL-2.0-only
/* Creates and frees the state for unwinding one profiled process. */
#include "pipeline/target.h"

struct kc_target *kc_target_create(struct kc_host *host, u32 pid,
				   struct kc_frame_sink *frames,
				   struct kc_runtime_host *runtime_host)
{
	struct kc_target *target = kc_new(struct kc_target);

	kc_process_init(&target->process, host, pid);
	kc_rule_cache_init(&target->rules, &target->process, frames);
	target->runtimes.env = (struct kc_runtime_env){ &target->process,
							frames, runtime_host };
	return target;
}

static void free_thread(void *value)
{
	struct kc_thread *thread = value;

	if (!thread)
		return;
	kc_vec_free(&thread->last_stack);
	free(thread->name);
	free(thread);
}

void kc_target_destroy(struct kc_target *target)
{
	if (!target)
		return;
	kc_runtimes_detach(&target->runtimes);
	kc_map_free(&target->threads, free_thread);
	kc_rule_cache_free(&target->rules);
	kc_process_free(&target->process);
	free(target);
}

void kc_target_translate(struct kc_target *target, struct kc_merge *carry)
{
	struct kc_thread *thread;

	kc_runtimes_forget_frames(&target->runtimes);
	kc_rule_cache_free(&target->rules);
	kc_rule_cache_init(&target->rules, &target->process,
			   target->runtimes.env.frames);
	kc_map_for_each(thread, &target->threads) {
		thread->id = kc_merge_thread(carry, thread->id);
		kc_vec_free(&thread->last_stack);
	}
}

struct kc_thread *kc_target_thread(struct kc_target *target, u32 tid)
{
	return kc_map_get_or_add(&target->threads, tid,
				 sizeof(struct kc_thread));
}

void kc_target_forget_thread(struct kc_target *target, u32 tid)
{
	free_thread(kc_map_remove(&target->threads, tid));
}
