// SPDX-License-Identifier: GPL-2.0-only
/*
 * Applies the rules of the root service ("kcollect serve") on who may connect,
 * and how often.
 */
#include "broker/admission.h"

#include <errno.h>

#include "base/clock.h"

#define MINUTE_NS (60 * NSEC_PER_SEC)

static u64 count_request(struct kc_admission *admission, uid_t user)
{
	struct kc_request_count *all = admission->request_counts.items;
	u64 now = kc_now();

	for (size_t i = admission->request_counts.count; i--;) {
		if (now - all[i].since >= MINUTE_NS)
			all[i] = all[--admission->request_counts.count];
		else if (all[i].user == user)
			return ++all[i].requests;
	}
	*kc_vec_add(&admission->request_counts) =
		(struct kc_request_count){ user, now, 1 };
	return 1;
}

int kc_admit(struct kc_admission *admission, const struct kc_peer *caller,
	     struct kc_error *error)
{
	u64 requests = count_request(admission, caller->ids.uid), own = 0;

	if (requests > admission->max_per_minute)
		return kc_fail(
			error,
			requests > admission->max_per_minute + 1 ? -EALREADY :
								   -EBUSY,
			"wait a minute",
			"the limit is %llu requests a minute for each user",
			admission->max_per_minute);
	if (!kc_caller_is_in(caller, admission->group))
		return kc_fail(error, -EACCES,
			       "have root add you to it, and log in again",
			       "the caller is not in the group %s",
			       admission->group_name);
	kc_vec_for_each(handler, &admission->handlers)
		own += handler->user == caller->ids.uid;
	if (own >= admission->max_per_user)
		return kc_fail(
			error, -EBUSY, "wait for one to end",
			"the limit is %llu sessions at once for each user",
			admission->max_per_user);
	if (admission->handlers.count >= admission->max_sessions)
		return kc_fail(error, -EBUSY, "try again later",
			       "the service is at its limit of %llu sessions",
			       admission->max_sessions);
	return 0;
}

void kc_admission_forget(struct kc_admission *admission, pid_t process)
{
	struct kc_handler_process *handlers = admission->handlers.items;

	for (size_t i = admission->handlers.count; i--;)
		if (handlers[i].process == process)
			handlers[i] = handlers[--admission->handlers.count];
}

void kc_admission_free(struct kc_admission *admission)
{
	kc_vec_free(&admission->handlers);
	kc_vec_free(&admission->request_counts);
}
