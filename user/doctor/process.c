// SPDX-License-Identifier: GPL-2.0-only
#include "doctor/checks.h"

void kc_check_process(struct kc_exam *exam)
{
	const struct kc_proc_status *status = &exam->process.access.status;

	if (!exam->pid)
		return;
	if (exam->is_readable)
		kc_find(exam, KC_VERDICT_OK, "process-readable", NULL,
			"process %u (%s) can be read", exam->pid, status->name);
	else if (!status->has_memory)
		kc_find(exam, KC_VERDICT_OK, "kernel-thread", NULL,
			"%u (%s) is a kernel thread, and has kernel frames alone",
			exam->pid, status->name);
	else
		kc_find(exam, KC_VERDICT_PROBLEM, "process-refused",
			exam->in_container ?
				"docker run --cap-add SYS_PTRACE IMAGE" :
				kc_exam_with_sudo(exam),
			"you may not read the memory of process %u (%s)",
			exam->pid, status->name);
}
