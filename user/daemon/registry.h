/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Registers and finds background sessions, the processes that "kcollect start"
 * leaves running. Each has a socket in a folder that only its user may enter. A
 * socket that nobody listens on was left by a crash, and is removed the next
 * time that its user searches for sessions.
 */
#ifndef KC_DAEMON_REGISTRY_H
#define KC_DAEMON_REGISTRY_H

#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

#define KC_MAX_SESSION_NAME 32

/*
 * A session's claim to its name, in the form of its listening socket. While the
 * socket exists, no other session of the user can take the same name.
 */
struct kc_claim {
	/* The session's name; empty while the claim has no socket. */
	char name[KC_MAX_SESSION_NAME + 1];
	ino_t socket;
	int folder, listener;
};

/* A client's connection to a session. */
struct kc_contact {
	uid_t owner;
	pid_t pid; /* the session's pid, or 0 if its listen queue is full */
	int fd;
	char name[KC_MAX_SESSION_NAME + 1];
};

KC_NAMED_VEC(kc_contacts, struct kc_contact);

/* The name of @user, or else its number, as a string to free. */
char *kc_user_name(uid_t user);
bool kc_is_session_name(const char *name);

int kc_registry_claim(struct kc_claim *claim, const char *name,
		      struct kc_error *error);
/* False if the claim's socket or folder has been removed or replaced. */
bool kc_registry_is_reachable(const struct kc_claim *claim);
/*
 * Makes the claim's folder and socket anew. If another session has taken the
 * name meanwhile, the claim's name becomes NAME-PID.
 */
int kc_registry_restore(struct kc_claim *claim, struct kc_error *error);
/* Closes and removes the socket. Does nothing for a zeroed claim. */
void kc_registry_release(struct kc_claim *claim);

/*
 * kc_registry_connect() connects to each session of @owner.
 * kc_registry_connect_all() connects to the sessions of all users if we are
 * root, and otherwise to our own user's. Both append to @contacts, with each
 * user's sessions in order of name.
 */
void kc_registry_connect(struct kc_contacts *contacts, uid_t owner);
void kc_registry_connect_all(struct kc_contacts *contacts);
void kc_contacts_free(struct kc_contacts *contacts);

#endif
