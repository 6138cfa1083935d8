/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The main loop of a background session, the process that "kcollect start"
 * leaves running. The loop does the session's periodic work, and answers
 * "kcollect status", "dump" and "stop" on the session's socket.
 */
#ifndef KC_DAEMON_CONTROL_H
#define KC_DAEMON_CONTROL_H

#include "daemon/daemon.h"
#include "daemon/registry.h"
#include "daemon/session.h"

/*
 * The state of the main loop. Zero it, and set up @session, @daemon and @claim
 * (the session's listening socket).
 */
struct kc_control {
	/* The session to run. Call kc_session_start() on it first. */
	struct kc_session *session;
	struct kc_daemon daemon;
	struct kc_claim claim;

	/* The socket's file was deleted, and could not be created again. */
	bool is_unreachable;
	bool is_over;
};

/* Returns once the session is over: false if writing its outputs failed. */
bool kc_control_run(struct kc_control *control);

#endif
