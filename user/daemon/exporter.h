/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An exporter is a destination for the samples of a background session
 * ("kcollect start"): a buffer in memory, .kcr files that are kept up to date,
 * rotated files, or a server. Every few seconds the session passes its new
 * samples, as one read-only profile (an interval), to each exporter's add(),
 * which copies what it needs.
 */
#ifndef KC_DAEMON_EXPORTER_H
#define KC_DAEMON_EXPORTER_H

#include "base/log.h"
#include "daemon/timer.h"
#include "daemon/wire.h"
#include "profile/profile.h"

struct kc_exporter {
	const struct kc_exporter_ops *ops;
	/* Expires when flush() should write; never, if its period is 0. */
	struct kc_timer timer;
	bool is_due; /* the timer has expired, or the session ends */
};

struct kc_exporter_ops {
	void (*add)(struct kc_exporter *exporter,
		    const struct kc_profile *interval);
	/*
	 * Optional. Called several times a second; if @exporter->is_due, it
	 * writes out what add() has collected. @is_last is set when the session
	 * ends, and only that call's result is used: an error means that
	 * samples could not be written.
	 */
	int (*flush)(struct kc_exporter *exporter, bool is_last);
	/*
	 * Optional: adds the exporter's fields to the reply to "kcollect
	 * status".
	 */
	void (*status)(struct kc_exporter *exporter, struct kc_message *reply);
	void (*close)(struct kc_exporter *exporter);
};

/* A failure that may last, such as a full disk. */
struct kc_problem {
	const char *when_gone; /* logged when the problem ends */
	/* The latest error; @error.cause is empty while all is well. */
	struct kc_error error;
};

/*
 * Records @now, the result of the latest attempt; @now->cause is empty on
 * success. An error is logged only if its remedy (the advice to the user)
 * differs from that of the previous attempt, so that a lasting failure is
 * logged once. The first success after an error logs @problem->when_gone.
 */
static inline void kc_problem_update(struct kc_problem *problem,
				     const struct kc_error *now)
{
	if (problem->error.cause[0] && !now->cause[0])
		kc_log("%s", problem->when_gone);
	else if (now->cause[0] &&
		 strcmp(problem->error.remedy, now->remedy) != 0)
		kc_log_error(now);
	problem->error = *now;
}

#endif
