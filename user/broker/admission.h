/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides which callers the root service ("kcollect serve") accepts: by their
 * group, by the number of profiles being recorded at once (sessions), and by
 * the rate of requests. This code reads nothing that a caller sends.
 */
#ifndef KC_BROKER_ADMISSION_H
#define KC_BROKER_ADMISSION_H

#include "base/vec.h"
#include "broker/caller.h"

/* A child process of the service, which handles one request of @user. */
struct kc_handler_process {
	pid_t process; /* the child's pid */
	uid_t user;
};

struct kc_request_count {
	uid_t user;
	/* When @user's current minute began, and the requests in it so far. */
	u64 since, requests;
};

/*
 * The service's limits, and the current use that counts against them. Zero it,
 * and set the fields above @handlers.
 */
struct kc_admission {
	gid_t group;
	const char *group_name;
	u64 max_sessions, max_per_user, max_per_minute;

	/* One for each running session; listener.c adds them as it forks. */
	KC_VEC(struct kc_handler_process) handlers;
	KC_VEC(struct kc_request_count) request_counts;
};

/*
 * Counts a request of @caller, and returns 0 if it may go ahead. A user who is
 * over @max_per_minute gets -EBUSY once, and then -EALREADY, so that the
 * service can avoid logging each refusal.
 */
int kc_admit(struct kc_admission *admission, const struct kc_peer *caller,
	     struct kc_error *error);
void kc_admission_forget(struct kc_admission *admission, pid_t process);
void kc_admission_free(struct kc_admission *admission);

#endif
