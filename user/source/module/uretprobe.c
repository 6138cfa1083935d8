// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds out whether seccomp filters see the system call that a uretprobe makes
 * in the probed thread. A filter that sees the call could kill that thread.
 */
#include "source/module/uretprobe.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define X86_64_URETPROBE 335
/*
 * The child that tries the system call exits with this number plus its result,
 * an enum kc_uretprobe_trial.
 */
#define FIRST_STATUS 64

static volatile sig_atomic_t has_run;

static void note_run(int signal)
{
	has_run = true;
}

/*
 * Whether the kernel runs the uretprobe system call. Outside a uretprobe's
 * trampoline the call only raises SIGILL, so that signal shows that it ran.
 */
static bool call_runs(void)
{
	has_run = false;
	syscall(X86_64_URETPROBE);
	return has_run;
}

static bool refuse_call(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, X86_64_URETPROBE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(rules), rules };

	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static enum kc_uretprobe_trial try_in_child(void)
{
	struct sigaction action = { .sa_handler = note_run };

	/*
	 * An inherited seccomp filter may kill this child, so turn off core
	 * dumps.
	 */
	if (prctl(PR_SET_DUMPABLE, 0) || sigaction(SIGILL, &action, NULL) ||
	    sigprocmask(SIG_SETMASK, &action.sa_mask, NULL))
		return KC_URETPROBE_UNKNOWN;
	/*
	 * An inherited filter may return ENOSYS for a call that exists, so
	 * ENOSYS is trusted only if there is no filter.
	 */
	if (!call_runs())
		return errno != ENOSYS || prctl(PR_GET_SECCOMP) > 0 ?
			       KC_URETPROBE_UNKNOWN :
			       KC_URETPROBE_MISSING;
	if (!refuse_call())
		return KC_URETPROBE_UNKNOWN;
	return call_runs() ? KC_URETPROBE_UNFILTERED : KC_URETPROBE_FILTERED;
}

enum kc_uretprobe_trial kc_uretprobe_try(void)
{
	pid_t child = fork();
	u32 trial;
	int status;

	if (!child)
		_exit(FIRST_STATUS + try_in_child());
	if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		return KC_URETPROBE_UNKNOWN;
	trial = WEXITSTATUS(status) - FIRST_STATUS;
	return trial <= KC_URETPROBE_UNFILTERED ? trial : KC_URETPROBE_UNKNOWN;
}

bool kc_returns_meet_seccomp(enum kc_uretprobe_trial trial, const char *release)
{
	unsigned long numbers[3] = {};
	char *rest;

	if (trial != KC_URETPROBE_UNKNOWN)
		return trial == KC_URETPROBE_FILTERED;
	for (size_t i = 0; i < ARRAY_SIZE(numbers);
	     i++, release = rest + (*rest == '.'))
		numbers[i] = strtoul(release, &rest, 10);

	/*
	 * Linux 6.11 added the system call. Linux 6.14 exempted it from
	 * seccomp, as did the stable releases 6.12.14 and 6.13.3.
	 */
	return numbers[0] == 6 &&
	       (numbers[1] == 11 || (numbers[1] == 12 && numbers[2] < 14) ||
		(numbers[1] == 13 && numbers[2] < 3));
}

bool kc_seccomp_sees_returns(void)
{
	struct utsname system = {};

	uname(&system);
	return !strcmp(system.machine, "x86_64") &&
	       kc_returns_meet_seccomp(kc_uretprobe_try(), system.release);
}
