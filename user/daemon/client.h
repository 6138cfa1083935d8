/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The client's end of a connection to a background session (a process begun by
 * "kcollect start"), or to the service "kcollect serve".
 */
#ifndef KC_DAEMON_CLIENT_H
#define KC_DAEMON_CLIENT_H

#include "daemon/registry.h"
#include "daemon/wire.h"
#include "profile/profile.h"

/*
 * A connection, and what has been received on it. Zero it, and call
 * kc_client_free() even after a failure.
 */
struct kc_client {
	/*
	 * The session to reach, from --session; NULL if the user has only one
	 * session, and that one is meant.
	 */
	const char *name;

	struct kc_contact contact;
	struct kc_message answer; /* the last message that was received */
	struct kc_profile *profile;
};

/* Whether a signal such as SIGSTOP keeps the session from answering. */
bool kc_contact_is_suspended(const struct kc_contact *contact);
/*
 * Connects to the session, and reads its status into @client->answer. Call it
 * before kc_client_request(), so that no request is left queued at a session
 * that does not answer. A suspended session is sent SIGCONT if @resumes is set,
 * and is an error otherwise.
 */
int kc_client_status(struct kc_client *client, bool resumes,
		     struct kc_error *error);
/* Connects to the session, sends @request, and calls kc_client_receive(). */
int kc_client_request(struct kc_client *client,
		      const struct kc_message *request, struct kc_error *error);
/*
 * Merges the KC_MSG_PROFILE messages that arrive into a new @client->profile.
 * It stops at the first message of another type, which is left in
 * @client->answer.
 */
int kc_client_receive(struct kc_client *client, struct kc_error *error);
/*
 * Lets the session exit, and waits until the session's name is free again. Call
 * it after a KC_MSG_STOP request, once the received profile has been written.
 */
void kc_client_dismiss(struct kc_client *client);
void kc_client_free(struct kc_client *client);

#endif
