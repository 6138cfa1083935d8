// SPDX-License-Identifier: GPL-2.0-only
#include <linux/spinlock.h>

#include "session/registry.h"

/*
 * The wakers outlive their sessions because, on some PREEMPT_RT kernels, an
 * irq_work is touched once more after irq_work_sync() has returned.
 */
static struct kc_slot {
	struct kc_session *session;
	struct kc_waker waker;
} kc_slots[KC_MAX_SESSIONS];

static DEFINE_SPINLOCK(kc_registry_lock);
static u64 kc_last_id;

void kc_registry_init(void)
{
	unsigned int i;

	for (i = 0; i < KC_MAX_SESSIONS; i++)
		kc_waker_init(&kc_slots[i].waker);
}

int kc_registry_add(struct kc_session *session)
{
	struct kc_slot *slot;

	spin_lock(&kc_registry_lock);
	for (slot = kc_slots; slot < kc_slots + KC_MAX_SESSIONS; slot++) {
		if (!slot->session) {
			slot->session = session;
			session->waker = &slot->waker;
			session->id = ++kc_last_id;
			break;
		}
	}
	spin_unlock(&kc_registry_lock);
	return session->waker ? 0 : -EUSERS;
}

void kc_registry_remove(struct kc_session *session)
{
	spin_lock(&kc_registry_lock);
	container_of(session->waker, struct kc_slot, waker)->session = NULL;
	spin_unlock(&kc_registry_lock);
}

struct kc_session *kc_registry_get_from(u64 id)
{
	struct kc_session *session, *first = NULL;
	unsigned int i;

	spin_lock(&kc_registry_lock);
	for (i = 0; i < KC_MAX_SESSIONS; i++) {
		session = kc_slots[i].session;
		if (session && session->id >= id &&
		    (!first || session->id < first->id))
			first = session;
	}
	if (first)
		kref_get(&first->references);
	spin_unlock(&kc_registry_lock);
	return first;
}
