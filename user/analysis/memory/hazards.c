// SPDX-License-Identifier: GPL-2.0-only
/* Checks /proc for threads that the uretprobes of --leaks could kill. */
#include "analysis/memory/hazards.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/tasks.h"
#include "source/module/uretprobe.h"

#define MAX_STATUS_BYTES BIT(20)

int kc_refuse_leaks(struct kc_error *error, const char *subject,
		    const char *reason)
{
	return kc_fail(
		error, -EPERM,
		"leave out --leaks: -e nativemem alone sets no return probe",
		"--leaks could crash the target, since %s %s", subject, reason);
}

static bool has_shadow_stack(const char *status)
{
	const char *line = strstr(status, "\nx86_Thread_features:");

	return line && memmem(line, strcspn(line + 1, "\n") + 1, "shstk",
			      strlen("shstk"));
}

static int check_thread(u32 pid, u32 tid, bool fears_seccomp,
			struct kc_error *error)
{
	char *who __autofree = kc_asprintf("process %u", pid);
	const char *status;
	KC_BUFFER(text);

	kc_read_path(&text, MAX_STATUS_BYTES, "/proc/%u/task/%u/status", pid,
		     tid);
	status = kc_buffer_text(&text);
	if (has_shadow_stack(status))
		return kc_refuse_leaks(
			error, who,
			"has a shadow stack, on which a return probe cannot be undone");
	if (fears_seccomp && strstr(status, "\nSeccomp:\t") &&
	    !strstr(status, "\nSeccomp:\t0"))
		return kc_refuse_leaks(
			error, who,
			"has a seccomp filter, which sees return probes on this kernel");
	return 0;
}

static int check_process(u32 pid, bool fears_seccomp, struct kc_error *error)
{
	struct kc_ids threads __cleanup(kc_ids_free) = {};
	int err = 0;

	kc_task_list(pid, &threads);
	for (size_t i = 0; i < threads.count && !err; i++)
		err = check_thread(pid, threads.items[i], fears_seccomp, error);
	return err;
}

int kc_check_returns_are_safe(const struct kc_ids *pids, struct kc_error *error)
{
	bool fears_seccomp = kc_seccomp_sees_returns();
	int err = 0;

	for (size_t i = 0; i < pids->count && !err; i++)
		err = check_process(pids->items[i], fears_seccomp, error);
	return err;
}
