// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes samples from polled waits: off-CPU waits that were found by polling
 * /proc, for lack of the kernel module (see pipeline/poller.h).
 */
#include "pipeline/polled_wait.h"

#include "base/clock.h"
#include "pipeline/intern.h"
#include "profile/attributes.h"
#include "profile/syscalls.h"

#define NOMINAL_PERIOD_NS (50 * NSEC_PER_MSEC)

static const char *const keys[KC_POLLED_STACK] = {
	[KC_POLLED_STATE] = KC_STATE,
	[KC_POLLED_SYSCALL] = KC_SYSCALL,
	[KC_POLLED_OBJECT] = KC_OBJECT,
	[KC_POLLED_OBJECT_KIND] = KC_OBJECT_KIND,
	[KC_POLLED_DEVICE] = KC_DEVICE,
};

/*
 * Returns the key (thread, stack and labels) that a CPU sample without any
 * frames would have, so that a polled wait gets the same thread and labels as a
 * CPU sample.
 */
static struct kc_sample_key bare_key(struct kc_worker *worker,
				     const struct kc_polled_wait *wait)
{
	struct kc_target *target = kc_worker_target(worker, wait->pid);
	struct kc_sample head = { .pid = wait->pid, .tid = wait->tid };
	struct kc_unwound_sample sample = { .view.head = &head,
					    .process = &target->process,
					    .end = KC_STEP_ROOT };

	memcpy(head.comm, wait->comm, sizeof(head.comm));
	kc_intern_sample(&sample, kc_target_thread(target, wait->tid),
			 &worker->frames);
	kc_labels_apply(&worker->labels, &sample);
	return sample.row.key;
}

static u32 with_kernel_frames(struct kc_profile *profile, u32 stack,
			      const char *lines)
{
	char *copy __autofree = kc_strdup(lines);
	const char *name;

	for (char *rest = copy; (name = strsep(&rest, "\n")) && *name;) {
		struct kc_frame frame = {
			.function = kc_intern_function(profile, name, NULL),
			.kind = KC_FRAME_KERNEL,
		};

		stack = kc_intern_stack(profile, stack,
					kc_intern_frame(profile, &frame));
	}
	return stack;
}

void kc_take_polled_wait(struct kc_worker *worker,
			 const struct kc_polled_wait *wait)
{
	struct kc_profile *profile = worker->profile;
	u64 end = wait->header.time;
	u64 start = min(worker->config->setup->header.time, end);
	/* A wait on a run queue may have begun before the recording did. */
	u64 duration = min(wait->duration, end - start);
	struct kc_profile_sample sample = { .key = bare_key(worker, wait),
					    .time = end - duration,
					    .duration = duration,
					    .weight = duration,
					    .cpu = KC_NO_CPU };
	u32 *set = &sample.key.attributes;
	const char *text = wait->text;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (*text)
			*set = kc_with_text(profile, *set, keys[i], text);
		text = kc_record_second_text(text);
	}
	if (wait->is_same_sleep)
		*set = kc_with_number(profile, *set, KC_SAME_CALL, 1);
	sample.key.stack = with_kernel_frames(profile, sample.key.stack, text);
	sample.key.event =
		kc_intern_event(profile, "offcpu", KC_WEIGHT_NANOSECONDS,
				KC_TALLY_MICROSECONDS, NOMINAL_PERIOD_NS);
	if (duration)
		kc_profile_add(profile, &sample);
}
