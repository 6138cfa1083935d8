// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handles one request to the root service ("kcollect serve"), in a process of
 * its own. It checks that the caller, the user who connected, may trace the
 * target process, and then records the target and sends back the profile.
 */
#include "broker/handler.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "broker/access_filter.h"
#include "daemon/interval.h"
#include "process/pidfd.h"

#define REQUEST_TIMEOUT_NS (5 * NSEC_PER_SEC)
#define SEND_TIMEOUT_NS (30 * NSEC_PER_SEC)
#define MERGE_MS 2000
#define TIMELINE_LIMIT (KC_TIMELINE_LIMIT / 4)
#define MAX_ROWS BIT(22)
/*
 * Limits the records that wait for the unwinding thread. Records of mappings
 * and tasks are queued even while samples are dropped, so the queue would grow
 * without bound if that thread hung.
 */
#define MAX_QUEUED_BYTES BIT(27)

static int describe(struct kc_handler *handler, struct kc_error *error)
{
	struct kc_request *request = &handler->settings.request;
	const struct kc_ask *ask = &handler->ask;
	int err = 0;

	for (u32 i = 0; i < KC_ASK_EVENTS && !err; i++)
		if (ask->events & BIT(i))
			err = kc_event_parse(
				&request->events[request->event_count++],
				kc_ask_events[i], NSEC_PER_SEC / ask->hz,
				error);
	*kc_vec_add(&request->pids) = ask->pid;
	*kc_vec_add(&request->processes) = ask->pid;
	request->no_children = ask->no_children;
	request->command_line = "kcollect ask";
	handler->settings.duration_ns = ask->duration_ns;
	handler->settings.workers = 1;
	handler->settings.symbolize.debug.lines = ask->lines;
	return err;
}

/*
 * A process that does not exist is refused with the same message as a forbidden
 * one, since /proc's hidepid option may be hiding which processes exist.
 */
static int refuse_target(const struct kc_handler *handler,
			 struct kc_error *error)
{
	return kc_fail(
		error, -EACCES,
		"ask for a running process with your uid and gid that is dumpable, not setuid, and has no capabilities",
		"you may not trace process %llu", handler->ask.pid);
}

static int check_target(const struct kc_handler *handler,
			struct kc_error *error)
{
	/*
	 * If the target still lives after the check, its pid was not reused, so
	 * the check was of the right process.
	 */
	if (kc_may_trace(handler->ask.pid) || kc_pidfd_check(handler->pidfd))
		return refuse_target(handler, error);
	return 0;
}

/*
 * Checks access to the target in a child process that takes on the caller's
 * ids. The check must come before /dev/kcollect is opened, so that no sampling
 * is set up for a caller who is refused. A child is needed because this process
 * must stay root to open that device.
 */
static int try_as_caller(const struct kc_handler *handler,
			 struct kc_error *error)
{
	int status = -1;
	pid_t child = fork();

	if (!child)
		_exit(kc_caller_become(handler->caller, error) ?
			      0 :
			      !!check_target(handler, error));
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return kc_fail(error, -errno, "try again later",
			       "the service cannot start a process: %m");
	return status ? refuse_target(handler, error) : 0;
}

/*
 * Puts the target's pid into the name of this process, so that "kcollect
 * status" can show what the caller asked for. It shows other sessions by their
 * command lines, but this process has the command line of the service.
 */
static void name_process(u32 target)
{
	char *name __autofree = kc_asprintf(KC_HANDLER_NAME "%u", target);

	prctl(PR_SET_NAME, name);
}

static int open_source(struct kc_handler *handler, int caller_pidfd,
		       struct kc_error *error)
{
	struct kc_settings *settings = &handler->settings;
	struct kc_run *run = &handler->run;
	u32 pid = handler->ask.pid;
	char name[KC_NAME_LEN];
	int err;

	handler->pidfd = kc_pidfd_open(pid);
	err = try_as_caller(handler, error);
	if (!err && !handler->ignores_yama)
		err = kc_caller_check_yama(handler->caller, pid, error);
	/*
	 * The Yama check used the caller's pid. If the caller has exited, that
	 * pid may have been reused, so the check cannot be trusted.
	 */
	if (!err && kc_pidfd_check(caller_pidfd))
		err = refuse_target(handler, error);
	if (err)
		return err;
	kc_task_name(pid, name, sizeof(name));
	kc_buffer_printf(&settings->target, "%s (pid %u)", name, pid);
	settings->request.target = kc_buffer_text(&settings->target);
	name_process(pid);
	err = kc_module_open(&run->source, &settings->request, error);
	if (err)
		return err;
	run->source = kc_access_filter_open(run->source);
	err = kc_caller_become(handler->caller, error);
	err = err ?: check_target(handler, error);
	if (err)
		return err;
	/*
	 * Search for descendants only now, with the caller's ids, so that the
	 * caller does not learn of processes that /proc hides from them.
	 */
	return kc_source_add_descendants(run->source, &settings->request,
					 error);
}

int kc_handler_start(struct kc_handler *handler, struct kc_error *error)
{
	int caller_pidfd __autoclose = kc_pidfd_open(handler->caller->ids.pid);
	int err;

	handler->pidfd = -1;
	handler->run.settings = &handler->settings;
	handler->run.profile = kc_profile_create(TIMELINE_LIMIT);
	err = kc_caller_check(handler->caller, handler->fd, error);
	if (err)
		return err;
	err = kc_ask_receive(&handler->ask, handler->fd, &handler->limits,
			     kc_now() + REQUEST_TIMEOUT_NS, error);
	err = err ?: describe(handler, error);
	err = err ?: open_source(handler, caller_pidfd, error);
	if (err)
		return err;
	err = kc_run_start_on_source(&handler->run, handler->pidfd, handler->fd,
				     error);
	handler->pidfd = -1;
	return err;
}

static void run_within_limits(struct kc_handler *handler)
{
	struct kc_run *run = &handler->run;
	const char *why = NULL;

	while (!why && kc_run_goes_on(run, MERGE_MS)) {
		struct kc_progress progress;

		kc_collector_merge(run->collector);
		progress = kc_collector_progress(run->collector);
		if (progress.rows > MAX_ROWS)
			why = "it had reached its limit on stacks and names";
		if (progress.queued_bytes > MAX_QUEUED_BYTES)
			why = "it could not keep up with the target";
	}
	if (kc_now() - run->profile->meta.start_clock >=
	    handler->limits.duration_ns)
		why = "it had reached its limit on length";
	if (run->was_signalled)
		why = "it was itself stopped";
	if (why)
		kc_profile_note(run->profile, "ask again for more",
				"the service ended the run, as %s", why);
}

int kc_handler_finish(struct kc_handler *handler, struct kc_error *error)
{
	KC_MESSAGE(reply, KC_MSG_PROFILE);
	int err = kc_wire_send_bare(handler->fd, KC_MSG_STARTED, 0);
	u64 deadline;

	if (!err)
		run_within_limits(handler);
	kc_run_stop(&handler->run);
	kc_interval_pack(&reply.body, handler->run.profile);
	deadline = kc_now() + SEND_TIMEOUT_NS;
	err = err ?: kc_wire_send(handler->fd, &reply, deadline);
	err = err ?: kc_wire_send_bare(handler->fd, KC_MSG_DONE, deadline);
	if (err)
		return kc_fail(error, err, "",
			       "the caller did not take its profile: %s",
			       strerror(-err));
	return 0;
}

void kc_handler_free(struct kc_handler *handler)
{
	kc_run_free(&handler->run);
	kc_profile_destroy(handler->run.profile);
	kc_settings_free(&handler->settings);
	kc_close(&handler->pidfd);
}
