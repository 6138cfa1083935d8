// SPDX-License-Identifier: GPL-2.0-only
/*
 * The main process of the root service, "kcollect serve". It accepts
 * connections, and forks a process (a handler) for each caller that it admits.
 * The handler records the profile that the caller asks for, and sends it back.
 */
#include "broker/listener.h"

#include <errno.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/text.h"
#include "broker/handler.h"
#include "daemon/registry.h"

/*
 * How long a handler may live beyond the longest recording allowed: time to
 * read the request, to give up on a hung unwinding thread, and to send the
 * reply.
 */
#define GRACE_SECONDS 120
#define ACCEPT_RETRY_US 100000

static char *describe(const struct kc_peer *caller)
{
	char *user __autofree = kc_user_name(caller->ids.uid);
	char name[KC_NAME_LEN];

	kc_task_name(caller->ids.pid, name, sizeof(name));
	return kc_asprintf("%s (uid %u, pid %d, %s)", user, caller->ids.uid,
			   caller->ids.pid, name);
}

static void log_start(const struct kc_handler *handler, const char *who)
{
	KC_BUFFER(events);

	for (u32 i = 0; i < handler->settings.request.event_count; i++)
		kc_buffer_printf(&events, " %s",
				 handler->settings.request.events[i].name);
	kc_log("%s profiles %s:%s at %llu Hz for up to %g s, in process %d",
	       who, handler->settings.request.target, kc_buffer_text(&events),
	       handler->ask.hz, (double)handler->ask.duration_ns / NSEC_PER_SEC,
	       getpid());
}

static void handle(struct kc_service *service, int fd,
		   const struct kc_peer *caller)
{
	struct kc_handler handler __cleanup(kc_handler_free) = {
		.fd = fd,
		.caller = caller,
		.limits = service->limits,
		.ignores_yama = service->ignores_yama,
	};
	char *who __autofree = describe(caller);
	pid_t parent = getppid();
	struct kc_error error;

	/*
	 * SIGALRM ends this process, even if the caller or a profiled process
	 * stalls it.
	 */
	alarm(service->limits.duration_ns / NSEC_PER_SEC + GRACE_SECONDS);
	if (kc_handler_start(&handler, &error)) {
		kc_log("refused %s: %s", who, error.cause);
		kc_wire_send_error(fd, &error);
		return;
	}
	/*
	 * Stop if the main process dies. The parent-death signal is set only
	 * now, since kc_handler_start() changes our credentials, and the kernel
	 * clears the setting on such a change.
	 */
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent)
		kill(getpid(), SIGTERM);
	log_start(&handler, who);
	if (kc_handler_finish(&handler, &error))
		kc_log("%s: %s", who, error.cause);
	else
		kc_log("%s got %llu samples of %s", who,
		       handler.run.profile->samples,
		       handler.settings.request.target);
}

static int start_process(struct kc_service *service, int fd,
			 const struct kc_peer *caller, struct kc_error *error)
{
	pid_t process = fork();

	if (process < 0)
		return kc_fail(error, -errno, "try again later",
			       "the service cannot start a process: %m");
	if (process) {
		*kc_vec_add(&service->admission.handlers) =
			(struct kc_handler_process){ process, caller->ids.uid };
		return 0;
	}
	close(service->listener);
	close(service->signals);
	/*
	 * SIGINT, SIGTERM and SIGHUP stay blocked in the child, which reads
	 * them from a signalfd of its own while it samples.
	 */
	handle(service, fd, caller);
	_exit(EXIT_SUCCESS);
}

static void reap(struct kc_service *service, int flags)
{
	pid_t process;
	int status;

	while ((process = waitpid(-1, &status, flags)) > 0) {
		kc_admission_forget(&service->admission, process);
		if (WIFSIGNALED(status))
			kc_log("process %d was ended by signal %d (%s)",
			       process, WTERMSIG(status),
			       strsignal(WTERMSIG(status)));
	}
}

static void accept_caller(struct kc_service *service)
{
	int fd __autoclose =
		accept4(service->listener, NULL, NULL, SOCK_CLOEXEC);
	struct kc_peer caller = {};
	char *who __autofree = NULL;
	struct kc_error error;
	int err;

	if (fd < 0) {
		usleep(ACCEPT_RETRY_US);
		return;
	}
	reap(service, WNOHANG);
	err = kc_caller_identify(&caller, fd, &error);
	err = err ?: kc_admit(&service->admission, &caller, &error);
	err = err ?: start_process(service, fd, &caller, &error);
	if (err && err != -EALREADY) {
		who = describe(&caller);
		kc_log("refused %s: %s", who, error.cause);
	}
	if (err)
		kc_wire_send_error(fd, &error);
	kc_ids_free(&caller.groups);
}

static bool got_stop_signal(struct kc_service *service)
{
	struct signalfd_siginfo signal;

	if (read(service->signals, &signal, sizeof(signal)) != sizeof(signal))
		return false;
	reap(service, WNOHANG);
	return signal.ssi_signo != SIGCHLD;
}

static void serve(struct kc_service *service)
{
	struct pollfd watched[] = { { service->signals, POLLIN, 0 },
				    { service->listener, POLLIN, 0 } };

	kc_log("serving the group %s at %s", service->admission.group_name,
	       service->socket);
	do {
		poll(watched, ARRAY_SIZE(watched), -1);
		if (watched[1].revents)
			accept_caller(service);
	} while (!watched[0].revents || !got_stop_signal(service));
	unlink(service->socket);
	close(service->listener);
	/* On SIGTERM each handler sends its caller the samples that it has. */
	kc_vec_for_each(handler, &service->admission.handlers)
		kill(handler->process, SIGTERM);
	reap(service, 0);
	close(service->signals);
}

static int find_group(struct kc_admission *admission, struct kc_error *error)
{
	u64 number;
#ifndef KC_STATIC
	const struct group *entry = getgrnam(admission->group_name);

	if (entry) {
		admission->group = entry->gr_gid;
		return 0;
	}
#endif
	if (!kc_parse_number(admission->group_name, &number) ||
	    number >= UINT32_MAX)
		return kc_fail(
			error, -ENOENT,
			"make it with 'groupadd --system', or give its number to --group",
			"there is no group %s", admission->group_name);
	admission->group = number;
	return 0;
}

static int listen_for_group(struct kc_service *service, struct kc_error *error)
{
	const char *path = service->socket;
	char *folder __autofree = kc_strndup(path, kc_base_name(path) - path);
	int other __autoclose = kc_wire_connect(path);
	struct stat status;

	if (other >= 0 || other == -EAGAIN)
		return kc_fail(error, -EADDRINUSE, "stop that one first",
			       "another service listens at %s", path);
	if (other == -ECONNREFUSED && !lstat(path, &status) &&
	    S_ISSOCK(status.st_mode))
		unlink(path);
	umask(0);
	mkdir(folder, 0755);
	umask(0117);
	service->listener = kc_wire_listen(path);
	if (service->listener < 0 || lchown(path, 0, service->admission.group))
		return kc_fail(error, -EIO, "give another --socket",
			       "cannot listen at %s: %s", path,
			       strerror(service->listener < 0 ?
						-service->listener :
						errno));
	return 0;
}

static int set_up(struct kc_service *service, struct kc_error *error)
{
	sigset_t blocked;

	if (getuid() || geteuid())
		return kc_fail(
			error, -EPERM,
			"run it with sudo, or with 'systemctl start kcollect'",
			"the service must run as root");
	kc_raise_descriptor_limit();
	signal(SIGCHLD, SIG_DFL);
	service->signals = kc_catch_stop_signals(NULL);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	sigaddset(&blocked, SIGCHLD);
	sigdelset(&blocked, SIGALRM);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	signalfd(service->signals, &blocked, 0);
	return find_group(&service->admission, error) ?:
		       listen_for_group(service, error);
}

int kc_service_run(struct kc_service *service, struct kc_error *error)
{
	int err = set_up(service, error);

	if (!err)
		serve(service);
	kc_admission_free(&service->admission);
	return err;
}
