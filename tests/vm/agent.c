// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs commands for machine.py, which is at the other end of standard input.
 * It is the first process of a guest, and an ordinary one on the host, so that
 * a test drives both alike.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHANNEL STDIN_FILENO
#define MAX_JOBS 256
#define MAX_WORDS 4096
#define MAX_PAYLOAD (256 * 1024)

/* machine.py has the same list. */
enum kind {
	SPAWN,	 /* value: on a terminal? payload: directory, then argv */
	INPUT,	 /* payload: bytes for standard input; none closes it */
	SIGNAL,	 /* value: the signal, negated for the whole process group */
	STARTED, /* value: the pid, or a negative errno */
	STDOUT,	 /* payload: bytes */
	STDERR,
	EXITED, /* value: the wait status; all earlier output has been sent */
};

struct message {
	uint32_t kind;
	uint32_t job;
	int32_t value;
	uint32_t size;
};

/* A job keeps its slot until it has exited and its pipes are closed. */
struct job {
	uint32_t id;
	pid_t pid; /* 0 once it has exited */
	int fd[3]; /* our ends of its standard streams, or -1 */
};

struct agent {
	struct job jobs[MAX_JOBS];
	int child_signals;
	char payload[MAX_PAYLOAD + 1];
};

static bool receive(void *buffer, size_t size)
{
	for (char *next = buffer; size;) {
		ssize_t done = read(CHANNEL, next, size);

		if (done <= 0)
			return false;
		next += done;
		size -= done;
	}
	return true;
}

/* A reader that has gone is noticed by the next receive(). */
static void write_all(int fd, const void *buffer, size_t size)
{
	for (const char *next = buffer; size;) {
		ssize_t done = write(fd, next, size);

		if (done < 0)
			return;
		next += done;
		size -= done;
	}
}

static void reply(struct message message, const char *payload)
{
	write_all(CHANNEL, &message, sizeof(message));
	write_all(CHANNEL, payload, message.size);
}

static void close_stream(struct job *job, int stream)
{
	if (job->fd[stream] >= 0)
		close(job->fd[stream]);
	job->fd[stream] = -1;
}

/* Send one chunk of output, and tell whether there may be more. */
static bool forward(struct job *job, int stream)
{
	enum kind kind = stream == STDOUT_FILENO ? STDOUT : STDERR;
	char chunk[65536];
	ssize_t size;

	if (job->fd[stream] < 0)
		return false;
	size = read(job->fd[stream], chunk, sizeof(chunk));
	if (size > 0)
		reply((struct message){ kind, job->id, 0, size }, chunk);
	else if (!size || errno != EAGAIN)
		close_stream(job, stream);
	return size > 0;
}

static void open_pipes(struct job *job, int theirs[3])
{
	for (int stream = 0; stream < 3; stream++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC))
			err(1, "pipe");
		job->fd[stream] = ends[stream == STDIN_FILENO];
		theirs[stream] = ends[stream != STDIN_FILENO];
	}
}

/* All that is written to a terminal counts as standard output. */
static void open_terminal(struct job *job, int theirs[3])
{
	const struct winsize size = { .ws_row = 24, .ws_col = 120 };
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

	if (master < 0 || unlockpt(master) || ioctl(master, TIOCSWINSZ, &size))
		err(1, "terminal");
	job->fd[STDIN_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	job->fd[STDOUT_FILENO] = master;
	for (int stream = 0; stream < 3; stream++)
		theirs[stream] = ioctl(master, TIOCGPTPEER,
				       O_RDWR | O_NOCTTY | O_CLOEXEC);
}

/* Returns once the program has been executed, with an errno. */
static int execute(struct job *job, const int theirs[3], char *const *words)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	sigset_t signals;
	int error;

	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID |
						POSIX_SPAWN_SETSIGDEF |
						POSIX_SPAWN_SETSIGMASK);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attr, &signals);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attr, &signals);

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addchdir_np(&actions, words[0]);
	/* Opening a terminal by its name makes it the controlling one. */
	if (isatty(theirs[0]))
		posix_spawn_file_actions_addopen(
			&actions, STDIN_FILENO, ptsname(job->fd[0]), O_RDWR, 0);
	for (int stream = 0; stream < 3; stream++)
		posix_spawn_file_actions_adddup2(&actions, theirs[stream],
						 stream);

	error = posix_spawnp(&job->pid, words[1], &actions, &attr, words + 1,
			     environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return error;
}

static struct job *unused_job(struct agent *agent)
{
	for (struct job *job = agent->jobs; job < agent->jobs + MAX_JOBS; job++)
		if (!job->pid && job->fd[1] < 0 && job->fd[2] < 0)
			return job;
	return NULL;
}

static int spawn(struct agent *agent, const struct message *request)
{
	struct job *job = unused_job(agent);
	char *words[MAX_WORDS + 1] = { 0 };
	int theirs[3], count = 0, error;

	for (char *word = agent->payload; word < agent->payload + request->size;
	     word += strlen(word) + 1) {
		if (count == MAX_WORDS)
			return -E2BIG;
		words[count++] = word;
	}
	if (count < 2)
		return -EINVAL;
	if (!job)
		return -EAGAIN;

	job->id = request->job;
	if (request->value)
		open_terminal(job, theirs);
	else
		open_pipes(job, theirs);
	error = execute(job, theirs, words);
	for (int stream = 0; stream < 3; stream++) {
		close(theirs[stream]);
		if (error)
			close_stream(job, stream);
		else if (stream != STDIN_FILENO && job->fd[stream] >= 0)
			fcntl(job->fd[stream], F_SETFL, O_NONBLOCK);
	}
	return error ? -error : job->pid;
}

static void control(struct job *job, const struct message *request,
		    const char *payload)
{
	if (request->kind == SIGNAL)
		kill(request->value < 0 ? -job->pid : job->pid,
		     abs(request->value));
	else if (request->size)
		write_all(job->fd[STDIN_FILENO], payload, request->size);
	else
		close_stream(job, STDIN_FILENO);
}

static bool serve_request(struct agent *agent)
{
	struct message request;

	if (!receive(&request, sizeof(request)) || request.size > MAX_PAYLOAD ||
	    !receive(agent->payload, request.size))
		return false;
	agent->payload[request.size] = '\0';

	if (request.kind == SPAWN) {
		int pid = spawn(agent, &request);

		reply((struct message){ STARTED, request.job, pid, 0 }, NULL);
		return true;
	}
	for (struct job *job = agent->jobs; job < agent->jobs + MAX_JOBS; job++)
		if (job->pid && job->id == request.job)
			control(job, &request, agent->payload);
	return true;
}

static void finish(struct job *job, int status)
{
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		while (forward(job, stream))
			;
	close_stream(job, STDIN_FILENO);
	job->pid = 0;
	reply((struct message){ EXITED, job->id, status, 0 }, NULL);
}

/* In a guest this reaps the orphans too. */
static void reap(struct agent *agent)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(agent->child_signals, &info, sizeof(info)) < 0)
		err(1, "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (int i = 0; i < MAX_JOBS; i++)
			if (agent->jobs[i].pid == pid)
				finish(&agent->jobs[i], status);
}

/* Wait for something to do and do it. False when the other end has gone. */
static bool serve(struct agent *agent)
{
	struct pollfd fds[2 + 2 * MAX_JOBS] = {
		{ .fd = CHANNEL, .events = POLLIN },
		{ .fd = agent->child_signals, .events = POLLIN },
	};
	struct pollfd *outputs = fds + 2;

	for (int i = 0; i < 2 * MAX_JOBS; i++) {
		outputs[i].fd = agent->jobs[i / 2].fd[1 + i % 2];
		outputs[i].events = POLLIN;
	}
	if (poll(fds, 2 + 2 * MAX_JOBS, -1) < 0)
		return errno == EINTR;

	for (int i = 0; i < 2 * MAX_JOBS; i++)
		if (outputs[i].revents)
			forward(&agent->jobs[i / 2], 1 + i % 2);
	if (fds[1].revents)
		reap(agent);
	return !fds[0].revents || serve_request(agent);
}

int main(void)
{
	static struct agent agent;
	sigset_t blocked;

	for (int i = 0; i < MAX_JOBS; i++)
		agent.jobs[i] = (struct job){ .fd = { -1, -1, -1 } };
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	agent.child_signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	if (agent.child_signals < 0)
		err(1, "signalfd");

	while (serve(&agent))
		;

	for (int i = 0; i < MAX_JOBS; i++)
		if (agent.jobs[i].pid)
			kill(-agent.jobs[i].pid, SIGKILL);
	return 0;
}
