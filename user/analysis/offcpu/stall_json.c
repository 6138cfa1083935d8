// SPDX-License-Identifier: GPL-2.0-only
/*
 * Formats a stall, a time when a thread was stuck (stall.h), as a line of JSON.
 * kcollect-formats(5) lists the fields.
 */
#include "analysis/offcpu/stall_json.h"

#include <stdio.h>

#include "base/clock.h"
#include "profile/attributes.h"
#include "profile/sprint.h"
#include "profile/syscalls.h"
#include "report/json.h"

static void json_frames(const struct kc_stall_format *format, const char *key,
			u32 stack, bool kernel)
{
	const struct kc_profile *profile = format->profile;
	KC_BUFFER(name);

	kc_json_open(format->out, key, '[');
	for (; stack; stack = profile->stacks.items[stack].parent) {
		if (kc_kind_is_kernel(kc_leaf_frame(profile, stack)->kind) !=
		    kernel)
			continue;
		name.size = 0;
		kc_sprint_leaf(&name, profile, stack, format->lines);
		kc_json_text(format->out, NULL, kc_buffer_text(&name));
	}
	kc_json_close(format->out, ']');
}

static void json_stack(const struct kc_stall_format *format, u32 stack)
{
	json_frames(format, "kernel", stack, true);
	json_frames(format, "user", stack, false);
}

static void json_thread(struct kc_buffer *out, const struct kc_profile *profile,
			u32 id)
{
	const struct kc_profile_thread *thread = &profile->threads.items[id];

	kc_json_number(out, "pid", thread->pid);
	kc_json_number(out, "tid", thread->tid);
	kc_json_text(out, "thread", kc_string(profile, thread->name));
}

static void json_lock(struct kc_buffer *out, const struct kc_profile *profile,
		      const struct kc_stall *stall)
{
	const struct kc_wait_reason *lock = &stall->reason;
	char address[32];

	kc_json_open(out, "lock", '{');
	snprintf(address, sizeof(address), "%#llx", lock->address);
	if (lock->address)
		kc_json_text(out, "address", address);
	if (lock->class)
		kc_json_text(out, "class", kc_string(profile, lock->class));
	kc_json_text(out, "kind", lock->lock_kind);
	kc_json_text(out, "holder", stall->holder.source);
	kc_json_close(out, '}');
}

static void json_holder(const struct kc_stall_format *format, const char *key,
			const struct kc_holder *holder)
{
	struct kc_buffer *out = format->out;

	kc_json_open(out, key, '{');
	json_thread(out, format->profile, holder->thread);
	if (holder->meanwhile.stack)
		kc_json_text(out, "state", holder->meanwhile.state);
	json_stack(format, holder->meanwhile.stack);
	if (holder->release_stack) {
		kc_json_open(out, "release", '{');
		json_stack(format, holder->release_stack);
		kc_json_close(out, '}');
	}
	kc_json_close(out, '}');
}

static void json_cycle(struct kc_buffer *out, const struct kc_profile *profile,
		       const struct kc_stall *stall)
{
	kc_json_open(out, "deadlock", '[');
	for (unsigned int i = 0; i < stall->cycle_length; i++)
		kc_json_number(out, NULL,
			       profile->threads.items[stall->cycle[i]].tid);
	kc_json_close(out, ']');
}

static void json_object(struct kc_buffer *out, const struct kc_profile *profile,
			const struct kc_stall *stall)
{
	static const char *const keys[] = { KC_DEVICE, KC_SYSCALL, KC_PINNED,
					    KC_VIRTUAL_THREAD,
					    KC_VIRTUAL_THREAD_ID };
	KC_BUFFER(object);

	kc_buffer_add_text(&object, kc_stall_object(profile, stall));
	if (!object.size && stall->reason.kind == KC_WAITS_FOR_LOCK)
		kc_sprint_lock(&object, profile, &stall->reason);
	if (object.size)
		kc_json_text(out, KC_OBJECT, kc_buffer_text(&object));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *text =
			kc_attribute_text(profile, stall->attributes, keys[i]);

		if (*text)
			kc_json_text(out, keys[i], text);
	}
}

void kc_stall_as_json(const struct kc_stall_format *format,
		      const struct kc_stall *stall)
{
	bool on_lock = stall->reason.kind == KC_WAITS_FOR_LOCK;
	struct kc_buffer *out = format->out;
	KC_BUFFER(time);

	kc_sprint_clock(&time, format->meta, stall->start);
	kc_json_open(out, NULL, '{');
	kc_json_text(out, "kind", kc_stall_kind_name(stall->kind));
	kc_json_text(out, "time", kc_buffer_text(&time));
	json_thread(out, format->profile, stall->thread);
	kc_json_real(out, "ms", (double)stall->length / NSEC_PER_MSEC);
	kc_json_bool(out, "ongoing", stall->ongoing);
	if (stall->end_unseen)
		kc_json_bool(out, "at_least", true);
	kc_json_text(out, "state", stall->state);
	json_object(out, format->profile, stall);
	if (stall->time_to_safepoint)
		kc_json_real(out, "time_to_safepoint_ms",
			     (double)stall->time_to_safepoint / NSEC_PER_MSEC);
	json_stack(format, stall->stack);
	if (on_lock)
		json_lock(out, format->profile, stall);
	if (stall->holder.thread)
		json_holder(format, on_lock ? "holder" : "waker",
			    &stall->holder);
	if (stall->cycle_length)
		json_cycle(out, format->profile, stall);
	kc_json_close(out, '}');
	kc_buffer_add_byte(out, '\n');
}
