// SPDX-License-Identifier: GPL-2.0-only
/*
 * Labels an off-CPU wait with the lock that it is for, if any. If the wait's
 * stack matches the user's --idle-at or --busy-at, the wait is also labelled as
 * idle or as not idle.
 */
#include "analysis/offcpu/label.h"

#include "analysis/offcpu/holder.h"
#include "profile/attributes.h"

static u32 with_lock(struct kc_profile *profile, u32 set,
		     const struct kc_wait_reason *reason)
{
	KC_BUFFER(lock);

	kc_sprint_lock(&lock, profile, reason);
	if (!*kc_attribute_text(profile, set, KC_OBJECT_KIND)) {
		set = kc_with_text(profile, set, KC_OBJECT,
				   kc_buffer_text(&lock));
		set = kc_with_text(profile, set, KC_OBJECT_KIND,
				   KC_OBJECT_LOCK);
	}
	return kc_with_text(profile, set, KC_ON_LOCK, kc_buffer_text(&lock));
}

struct kc_sched_sample kc_label_wait(struct kc_tasks *tasks,
				     const struct kc_task_state *task,
				     const struct kc_sched_sample *sched)
{
	struct kc_sched_sample copy = *sched;
	const struct kc_task_state *holder;
	struct kc_wait_reason reason;
	const char *hint;

	if (!kc_wait_has_blocked(&sched->wait))
		return copy;
	copy.object = sched->object ?: sched->cgroup_labels;
	hint = kc_hint_for(&tasks->histories.classes, sched->stack);
	if (hint)
		copy.object = kc_with_text(tasks->profile, copy.object, KC_HINT,
					   hint);
	reason = kc_classify_wait(&tasks->classifier, sched);
	if (reason.kind != KC_WAITS_FOR_LOCK)
		return copy;

	copy.object = with_lock(tasks->profile, copy.object, &reason);
	holder = kc_find_by_inner_tid(tasks, task, reason.holder_tid);
	/*
	 * Reports normally blame a wait on the thread that woke the waiter.
	 * There is no such thread for a wait that is still going on, and often
	 * none for a wait for Python's GIL, which can end by a timeout. For
	 * these waits, record the lock's holder.
	 */
	if (holder &&
	    (kc_wait_is_ongoing(&sched->wait) || sched->lock.is_python))
		copy.object = kc_intern_attribute(tasks->profile, copy.object,
						  KC_HOLDER, KC_VALUE_THREAD,
						  holder->thread);
	return copy;
}
