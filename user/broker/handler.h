/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Handles one request for a profile that a user (the caller) has sent to the
 * root service, "kcollect serve". A handler needs a process of its own, since
 * it switches to the caller's user and groups, and never switches back.
 */
#ifndef KC_BROKER_HANDLER_H
#define KC_BROKER_HANDLER_H

#include "broker/ask.h"
#include "broker/caller.h"
#include "pipeline/run.h"

/*
 * The name of a handler's process is this prefix, followed by the pid of the
 * process to profile.
 */
#define KC_HANDLER_NAME "kc-ask "

/*
 * The state of one request. Zero it, set the fields above @ask, and call
 * kc_handler_free() even after a failure.
 */
struct kc_handler {
	int fd; /* the connection; borrowed */
	const struct kc_peer *caller;
	struct kc_ask_limits limits;
	bool ignores_yama;

	struct kc_ask ask;
	/*
	 * A descriptor of the process to profile, from kc_pidfd_open(); -1 once
	 * @run owns the descriptor.
	 */
	int pidfd;
	struct kc_settings settings;
	struct kc_run run;
};

/* Reads the request, and refuses it or starts sampling. */
int kc_handler_start(struct kc_handler *handler, struct kc_error *error);
/*
 * Samples until a limit is reached, the target exits, the caller sends anything
 * or hangs up, or SIGINT, SIGTERM or SIGHUP arrives. Then sends the profile to
 * the caller.
 */
int kc_handler_finish(struct kc_handler *handler, struct kc_error *error);
void kc_handler_free(struct kc_handler *handler);

#endif
