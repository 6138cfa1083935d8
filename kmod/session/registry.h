/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The open sessions. Nothing waits under the registry's lock: the kernel opens
 * every misc device under one mutex, so a wait in our open would hold up all.
 */
#ifndef KC_REGISTRY_H
#define KC_REGISTRY_H

#include "session/session.h"

void kc_registry_init(void);

/* Gives @session its id and its waker. -EUSERS: there are too many. */
int kc_registry_add(struct kc_session *session);
void kc_registry_remove(struct kc_session *session);

/* A reference to the session with the lowest id from @id onwards, or NULL. */
struct kc_session *kc_registry_get_from(u64 id);

#endif
