/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Forks "kcollect start" into a background process, called a session, and
 * routes its log messages. The parent, the command that the user ran, waits
 * until the session has started or failed. Until then, messages also go to the
 * user's stderr.
 */
#ifndef KC_DAEMON_DAEMON_H
#define KC_DAEMON_DAEMON_H

#include "daemon/options.h"

/*
 * Where a session's messages go. Zero it and set @options, then call
 * kc_daemon_begin(), which initializes the descriptors.
 */
struct kc_daemon {
	const struct kc_session_options *options;

	/* If not NULL, each log message is also appended to this buffer. */
	struct kc_buffer *echo;
	/*
	 * Descriptors of the user's stderr, the log file, and a socket to the
	 * waiting parent. Each is -1 while not open.
	 */
	int terminal, log, ready;
};

/*
 * Forks, and returns only in the child. With --foreground or on a failure, it
 * returns without forking. Call it before starting any thread.
 */
int kc_daemon_begin(struct kc_daemon *daemon, struct kc_error *error);
/* Lets the waiting parent exit with @status. */
void kc_daemon_ready(struct kc_daemon *daemon, u8 status);
/*
 * Stops routing log messages, and closes the log. Call it only after
 * kc_daemon_begin() has succeeded.
 */
void kc_daemon_end(struct kc_daemon *daemon);

#endif
