/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Queries the background sessions (the processes begun by "kcollect start") for
 * "kcollect status", and formats their answers.
 */
#ifndef KC_DAEMON_STATUS_H
#define KC_DAEMON_STATUS_H

#include "daemon/client.h"

/*
 * One client for each session. A client's @answer is the session's status, or
 * empty if the session did not reply.
 */
KC_NAMED_VEC(kc_background, struct kc_client);

void kc_background_ask(struct kc_background *background);
void kc_background_as_text(struct kc_buffer *out,
			   const struct kc_background *background);
/* Appends the member "sessions" to the JSON object that is open in @out. */
void kc_background_as_json(struct kc_buffer *out,
			   const struct kc_background *background);
void kc_background_free(struct kc_background *background);

/*
 * Appends an event and its period in words, such as "cpu at 99 Hz". @name is
 * the name of an event, or of a source in the module.
 */
void kc_sprint_event(struct kc_buffer *out, const char *name, u64 period);

#endif
