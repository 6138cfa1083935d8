/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs the command that follows "--" on kcollect's command line. The child is
 * forked first, and calls exec only once sampling has started, so that the
 * command's first instructions are sampled too.
 */
#ifndef KC_PIPELINE_CHILD_H
#define KC_PIPELINE_CHILD_H

#include <signal.h>

#include "base/error.h"

struct kc_child {
	pid_t pid; /* 0 if there is no child */
	char **argv;
	/*
	 * A socket to the child. Sending a byte lets the child call exec. If
	 * the exec fails, the child sends back its errno.
	 */
	int sync_fd;
};

/*
 * Forks the child, which waits for kc_child_release() before it runs @argv.
 * Call this before starting any thread. The command gets the signal mask @mask,
 * and the descriptor @output as its standard output.
 */
int kc_child_prepare(struct kc_child *child, char **argv, const sigset_t *mask,
		     int output, struct kc_error *error);
/* Lets the child call exec, and waits to learn whether the exec succeeded. */
int kc_child_release(struct kc_child *child, struct kc_error *error);
/*
 * Sends SIGTERM to the child if it still runs. If it has already ended with a
 * failure, logs its exit status or signal.
 */
void kc_child_finish(struct kc_child *child);

#endif
