/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * "kcollect doctor" diagnoses why a host cannot give a good profile, and
 * changes nothing on the host. Each result of a check is called a finding.
 */
#ifndef KC_DOCTOR_DOCTOR_H
#define KC_DOCTOR_DOCTOR_H

#include "base/error.h"
#include "base/vec.h"

enum kc_check_verdict {
	KC_VERDICT_OK,
	KC_VERDICT_NOTE,    /* worth knowing */
	KC_VERDICT_WARNING, /* profiles will be worse */
	/*
	 * Something does not work at all, such as kcollect's kernel module, or
	 * reading a process's memory or Java stacks.
	 */
	KC_VERDICT_PROBLEM,
};

struct kc_doctor_finding {
	const char *check;
	/* The finding's stable name, as listed in kcollect-doctor(1). */
	const char *id;
	enum kc_check_verdict verdict;
	char *text;
	/* A shell command to suggest, such as a fix; or NULL. */
	char *command;
};

/* A vector for the macros of base/vec.h. It owns the findings' strings. */
KC_NAMED_VEC(kc_doctor_findings, struct kc_doctor_finding);

/*
 * Checks the host whose files are under @root ("" for this host), and also the
 * process @pid unless that is 0. Fails only if there is no such process.
 */
int kc_doctor_run(const char *root, u32 pid,
		  struct kc_doctor_findings *findings, struct kc_error *error);
void kc_doctor_findings_free(struct kc_doctor_findings *findings);

#endif
