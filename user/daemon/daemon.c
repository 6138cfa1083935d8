// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the process of "kcollect start" into a daemon, and routes its log
 * messages. Such a daemon is called a session.
 */
#include "daemon/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <syslog.h>

#include "base/file.h"
#include "base/tasks.h"

static void write_line(void *context, const char *line)
{
	const struct kc_daemon *daemon = context;
	time_t now = time(NULL);
	char stamp[32] = "";
	struct tm parts;

	if (gmtime_r(&now, &parts))
		strftime(stamp, sizeof(stamp), "%FT%TZ", &parts);
	if (daemon->terminal >= 0)
		kc_write_all(daemon->terminal, line, strlen(line));
	if (daemon->log >= 0)
		dprintf(daemon->log, "%s %s", stamp, line);
	else if (daemon->terminal < 0)
		syslog(LOG_DAEMON | LOG_NOTICE, "session %s: %s",
		       daemon->options->name, line);
	if (daemon->echo)
		kc_buffer_add_text(daemon->echo, line);
}

/*
 * Runs in the parent, and exits with the status that the session, @child, sends
 * over the socket @ready. If Ctrl-C kills the parent first, kc_daemon_ready()
 * notices, and ends the session too.
 */
static void __noreturn await_start(int ready, pid_t child)
{
	u8 status;

	if (read(ready, &status, sizeof(status)) != sizeof(status)) {
		kc_log("the session died as it started; run it with --foreground to see why");
		status = EXIT_FAILURE;
	}
	if (status)
		waitpid(child, NULL, 0);
	_exit(status);
}

/*
 * An inherited descriptor could keep other processes waiting for the end of a
 * pipe, or for a file lock, for as long as the session runs.
 */
static void close_inherited_descriptors(const struct kc_daemon *daemon)
{
	struct kc_ids open_ones __cleanup(kc_ids_free) = {};
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, STDIN_FILENO);
	dup2(daemon->log >= 0 ? daemon->log : null, STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	kc_descriptor_list(&open_ones);
	for (size_t i = 0; i < open_ones.count; i++) {
		int fd = open_ones.items[i];

		if (fd > STDERR_FILENO && fd != daemon->log &&
		    fd != daemon->terminal && fd != daemon->ready)
			close(fd);
	}
}

static int detach(struct kc_daemon *daemon, struct kc_error *error)
{
	pid_t child = -1;
	int ends[2];

	if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		child = fork();
	if (child < 0)
		return kc_fail(error, -errno, "raise ulimit -u and -n",
			       "cannot go into the background: %m");
	close(ends[!!child]);
	if (child)
		await_start(ends[0], child);
	daemon->ready = ends[1];
	setsid();
	close_inherited_descriptors(daemon);
	return 0;
}

/*
 * Opens /dev/null on any of descriptors 0 to 2 that is closed. Otherwise one of
 * our files could get such a number, and be replaced on detaching.
 */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	kc_close(&fd);
}

int kc_daemon_begin(struct kc_daemon *daemon, struct kc_error *error)
{
	const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
	const char *path = daemon->options->log_path;
	int err;

	fill_standard_descriptors();
	daemon->ready = -1;
	daemon->log = path ? open(path, flags, 0666) : -1;
	if (path && daemon->log < 0)
		return kc_fail(
			error, -errno,
			"choose a path in a folder that you can write to",
			"cannot write %s: %m", path);
	daemon->terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	err = daemon->options->foreground ? 0 : detach(daemon, error);
	if (!err)
		kc_log_set_callback(write_line, daemon);
	return err;
}

void kc_daemon_ready(struct kc_daemon *daemon, u8 status)
{
	if (daemon->ready < 0)
		return;
	kc_close(&daemon->terminal);
	/*
	 * If the parent, which waits for @status, is gone, the user does not
	 * know that this session exists, so end it.
	 */
	if (send(daemon->ready, &status, 1, MSG_NOSIGNAL) != 1)
		kill(getpid(), SIGTERM);
	kc_close(&daemon->ready);
}

void kc_daemon_end(struct kc_daemon *daemon)
{
	kc_log_set_callback(NULL, NULL);
	kc_close(&daemon->terminal);
	kc_close(&daemon->log);
}
