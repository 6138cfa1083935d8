// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts and stops a run, one recording of the target processes. A run opens a
 * source of samples (the kernel module, perf or a saved file), starts the
 * collector (the threads that process the samples), and polls for whatever ends
 * the recording.
 */
#include "pipeline/run.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "analysis/function/probes.h"
#include "base/file.h"
#include "base/log.h"
#include "base/machine.h"
#include "base/note_phrases.h"
#include "pipeline/uprobe.h"
#include "process/pidfd.h"
#include "process/procfs.h"
#include "profile/arguments.h"
#include "source/perf/sample.h"

#define WORKER_TIMEOUT_NS (30 * NSEC_PER_SEC)
/*
 * Once descendants have outlived the target by this long, the user is told that
 * the run is waiting for them.
 */
#define ORPHAN_MESSAGE_NS (500 * NSEC_PER_MSEC)
/* How often to check for a target's exit, if poll() cannot report it. */
#define EXIT_CHECK_MS 100

enum {
	WATCH_SIGNALS,
	WATCH_COLLECTOR,
	WATCH_STOP,
	WATCH_TARGETS
};

static void watch(struct kc_run *run, int fd)
{
	*kc_vec_add(&run->watched) =
		(struct pollfd){ .fd = fd, .events = POLLIN };
}

int kc_catch_stop_signals(sigset_t *old_mask)
{
	struct sigaction hangup;
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	/*
	 * SIGHUP, as from a dropped SSH connection, ends the run too, unless it
	 * is ignored, as under nohup.
	 */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&ending, SIGHUP);
	sigprocmask(SIG_BLOCK, &ending, old_mask);
	return signalfd(-1, &ending, SFD_CLOEXEC);
}

static void watch_target(struct kc_run *run, int pidfd)
{
	bool can_poll = pidfd < 0 || kc_pidfd_can_poll(pidfd);

	*kc_vec_add(&run->watched) =
		(struct pollfd){ .fd = pidfd, .events = can_poll ? POLLIN : 0 };
	run->checks_exits |= !can_poll;
	run->live_targets++;
}

static int watch_targets(struct kc_run *run, struct kc_error *error)
{
	kc_vec_for_each(pid, &run->settings->request.pids) {
		int fd = kc_pidfd_open(*pid);

		if (fd == -ESRCH)
			continue;
		if (fd < 0)
			return kc_fail(error, fd, "raise ulimit -n",
				       "cannot watch process %u: %s", *pid,
				       strerror(-fd));
		watch_target(run, fd);
	}
	return 0;
}

/*
 * Targets given by tid are looked up in /proc, since older kernels have no
 * pidfd for a thread.
 */
bool kc_run_has_targets(const struct kc_run *run)
{
	const struct kc_request *request = &run->settings->request;
	struct kc_proc_status status;

	kc_vec_for_each(tid, &request->tids)
		if (!kc_proc_status(*tid, &status) && !status.has_exited)
			return true;
	return run->live_targets || run->has_descendants ||
	       (!request->pids.count && !request->tids.count);
}

static int open_perf(struct kc_run *run, const char *module_remedy,
		     struct kc_error *error)
{
	run->module_remedy = kc_strdup(module_remedy);
	if (run->settings->polls_waits) {
		struct kc_event *wall = run->settings->request.events;
		int err = kc_event_parse(wall, "cpu", wall->period, error);

		if (err)
			return err;
	}
	return kc_perf_open(&run->source, &run->settings->request, error);
}

/*
 * Opens perf in place of the kernel module, unless an event needs the module.
 * On entry, @error says why the module cannot be used.
 */
static int fall_back_on_perf(struct kc_run *run, struct kc_error *error)
{
	const struct kc_event *needy =
		kc_request_needs_module(&run->settings->request);
	const struct kc_error why = *error;
	int err;

	if (needy && !run->settings->polls_waits)
		return kc_fail(error, -ENODEV, why.remedy,
			       "%s needs the module, but %.600s", needy->name,
			       why.cause);
	err = open_perf(run, why.remedy, error);

	if (!err)
		kc_profile_note(
			run->profile, why.remedy,
			KC_PHRASE_WITH_PERF
			"%s; the module costs less, and copies stacks deeper than 64 KB",
			why.cause);
	return err;
}

/*
 * The kernel module does not support one of the events, as @error says on
 * entry. A run has a single source, so perf must then sample all the events.
 */
static int leave_event_to_perf(struct kc_run *run, struct kc_error *error)
{
	const struct kc_settings *settings = run->settings;
	const struct kc_error why = *error;

	if (kc_request_needs_module(&settings->request)) {
		kc_error_remedy(error, "record them in separate runs");
		return fall_back_on_perf(run, error);
	}
	if (settings->request.stack_bytes > KC_PERF_MAX_STACK_BYTES)
		return kc_fail(
			error, -ERANGE, "give --stack-size 65528 or less",
			"a --stack-size of %llu needs the module, but %.600s",
			settings->request.stack_bytes, why.cause);
	if (settings->source == KC_SOURCE_MODULE)
		return -EXDEV;
	kc_error_remedy(error, "record any other events in a run of their own");
	return fall_back_on_perf(run, error);
}

static int open_source(struct kc_run *run, struct kc_error *error)
{
	const struct kc_settings *settings = run->settings;
	int err;

	if (settings->replay)
		return kc_replay_open(&run->source, settings->replay, error);
	if (settings->source == KC_SOURCE_PERF)
		return open_perf(
			run,
			kc_module_remedy(
				"leave out --source perf; 'kcollect doctor' says how to load the module",
				"'kcollect doctor' says why this host cannot load it"),
			error);
	err = kc_module_open(&run->source, &settings->request, error);
	if (err == -ENODEV && settings->source == KC_SOURCE_AUTO)
		return fall_back_on_perf(run, error);
	return err == -EXDEV ? leave_event_to_perf(run, error) : err;
}

static int start_prober(struct kc_run *run, struct kc_error *error)
{
	const struct kc_settings *settings = run->settings;
	const struct kc_request *request = &settings->request;
	struct kc_error why;
	int err;

	if (!kc_request_memory(request))
		return 0;

	run->prober = kc_prober_create(run->source, request,
				       &settings->symbolize.debug);
	kc_trap_cost_begin(&run->trap_cost, run->source, &request->processes);
	err = kc_prober_start(run->prober,
			      request->from_exec ? settings->command[0] : NULL,
			      error);
	if (!err || err == -ENOENT ||
	    request->processes.count <=
		    request->pids.count + request->tids.count)
		return err;
	why = *error;
	kc_error_remedy(error,
			"%.200s; if a child is the cause, give --no-children",
			why.remedy);
	return err;
}

static int probe_function(struct kc_run *run, struct kc_error *error)
{
	const struct kc_settings *settings = run->settings;
	const struct kc_request *request = &settings->request;

	if (!kc_request_event(request, KC_ROLE_FUNCTION))
		return 0;
	if (kc_request_is_wide(request))
		return kc_fail_usage(
			error,
			"give --pid, --name or -- COMMAND; or give --op to 'kcollect report'",
			"--op slows the calls of its targets, so it is not for --all or --cgroup");
	kc_trap_cost_begin(&run->trap_cost, run->source, &request->processes);
	return kc_probe_function(run->source, request,
				 request->from_exec ? settings->command[0] :
						      NULL,
				 &settings->symbolize.debug, error);
}

static int start_collector(struct kc_run *run, struct kc_error *error)
{
	const struct kc_settings *settings = run->settings;
	struct kc_request *request = &run->settings->request;
	struct kc_collect_options options = {
		.source = run->source,
		.request = request,
		.is_ongoing = run->is_ongoing,
		.pids = &request->processes,
		.duration_ns = settings->duration_ns,
		.timeout_ns = WORKER_TIMEOUT_NS,
		.workers = settings->workers ?: kc_request_workers(request),
		.filter = &settings->filter,
		.hints = &settings->hints,
		.slow_ns = settings->slow_ns,
		.raw = run->raw,
		.prober = run->prober,
		.watcher = run->watcher,
		.last = &run->last,
		.polling_remedy = settings->polls_waits ? run->module_remedy :
							  NULL,
		.jvm_precise = settings->jvm_precise,
		.symbolize = settings->symbolize,
		.result = run->profile,
	};
	int err;

	/*
	 * With --all or --cgroup, the source reports only processes that start
	 * later, so list those that exist now.
	 */
	kc_targets_refresh(request);
	run->has_descendants = request->pids.count && !request->tids.count &&
			       !request->no_children;
	run->started_at = kc_now();
	err = kc_collector_start(&run->collector, &options, error);
	if (!err)
		run->watched.items[WATCH_COLLECTOR].fd =
			kc_collector_ended_fd(run->collector);
	return err;
}

/*
 * At the same priority as its targets, kcollect gets no more CPU than any one
 * of their threads, and so loses samples when they are busy. The threads that
 * kcollect starts later inherit the raised priority. A priority that the user
 * has chosen is kept.
 */
static void raise_priority(struct kc_run *run)
{
	run->has_priority = !run->settings->replay &&
			    !getpriority(PRIO_PROCESS, 0) &&
			    !setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

void kc_raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int fork_command(struct kc_run *run, const sigset_t *mask,
			struct kc_error *error)
{
	struct kc_settings *settings = run->settings;
	int err = kc_child_prepare(
		&run->child, settings->command, mask,
		settings->uses_stdout ? STDERR_FILENO : STDOUT_FILENO, error);

	if (err)
		return err;
	*kc_vec_add(&settings->request.pids) = run->child.pid;
	*kc_vec_add(&settings->request.processes) = run->child.pid;
	settings->request.from_exec = true;
	return 0;
}

/* Fills the slots of @run->watched that come before those of the targets. */
static void watch_stops(struct kc_run *run, sigset_t *old_mask, int stop_fd)
{
	watch(run, kc_catch_stop_signals(old_mask));
	watch(run, -1);
	watch(run, stop_fd);
}

int kc_run_start(struct kc_run *run, struct kc_error *error)
{
	struct kc_settings *settings = run->settings;
	struct kc_request *request = &settings->request;
	sigset_t old_mask;
	int err;

	watch_stops(run, &old_mask, -1);
	err = settings->command ? fork_command(run, &old_mask, error) : 0;
	/*
	 * Raise the limit only after the fork, so that the command does not
	 * inherit the raised limit.
	 */
	kc_raise_descriptor_limit();
	err = err ?: watch_targets(run, error);
	err = err ?: kc_resolve_uprobes(request, run->profile, error);
	err = err ?: open_source(run, error);
	err = err ?: kc_source_add_descendants(run->source, request, error);
	err = err ?: start_prober(run, error);
	err = err ?: probe_function(run, error);
	if (err)
		return err;
	raise_priority(run);
	err = start_collector(run, error);
	if (err)
		return err;
	if (settings->replay && !settings->keep_args)
		kc_redact_profile(run->profile);
	return settings->command ? kc_child_release(&run->child, error) : 0;
}

int kc_run_start_on_source(struct kc_run *run, int pidfd, int stop_fd,
			   struct kc_error *error)
{
	watch_stops(run, NULL, stop_fd);
	watch_target(run, pidfd);
	run->has_logged_orphans = true;
	return start_collector(run, error);
}

/*
 * Once the named targets have exited, the run lasts as long as their
 * descendants do. Only the collector tracks descendants, so it is asked to end
 * the run when the last one exits. The exception is a cgroup that kcollect
 * polls for new processes (the request's @polled_cgroup): the run goes on while
 * that cgroup exists, since any process that joins it becomes a target.
 */
static void follow_orphans(struct kc_run *run)
{
	const char *polled = run->settings->request.polled_cgroup;

	if (run->live_targets || !run->has_descendants ||
	    (polled && !access(polled, F_OK)))
		return;
	kc_collector_end_with_targets(run->collector);
	run->has_descendants =
		!kc_collector_progress(run->collector).targets_ended;
	run->orphaned_at = run->orphaned_at ?: kc_now();
	if (!run->has_descendants || run->has_logged_orphans ||
	    kc_now() < run->orphaned_at + ORPHAN_MESSAGE_NS)
		return;
	run->has_logged_orphans = true;
	kc_log("%s has exited, and the run goes on until its descendants have too",
	       run->settings->request.target);
}

/*
 * An added process is treated as a descendant of the targets: the collector
 * tracks its exit, and follow_orphans() keeps the run going until then.
 */
void kc_run_add_process(struct kc_run *run, u32 pid)
{
	kc_collector_add_process(run->collector, pid);
	run->has_descendants = true;
	run->has_logged_orphans = true;
}

/* Stops watching the targets that have exited, and says if there were any. */
static bool drop_exited(struct kc_run *run)
{
	size_t before = run->live_targets;

	for (size_t i = WATCH_TARGETS; i < run->watched.count; i++) {
		struct pollfd *target = &run->watched.items[i];

		if (target->fd < 0 ||
		    !(target->events ? target->revents :
				       kc_pidfd_check(target->fd) == -ESRCH))
			continue;
		kc_close(&target->fd);
		run->live_targets--;
	}
	return run->live_targets < before;
}

/* Waits for up to @ms, and says if poll() has found a descriptor ready. */
static bool wait_for_watched(struct kc_run *run, int ms)
{
	int step = run->checks_exits ? min(ms, EXIT_CHECK_MS) : ms;
	int ready;

	do {
		ready = poll(run->watched.items, run->watched.count,
			     min(ms, step));
		ms -= step;
	} while (!drop_exited(run) && !ready && ms > 0);
	return ready > 0;
}

bool kc_run_goes_on(struct kc_run *run, int ms)
{
	struct pollfd *watched = run->watched.items;
	bool is_ready;

	kc_trap_cost_check(&run->trap_cost, run->profile);
	is_ready = wait_for_watched(run, ms);
	follow_orphans(run);
	run->was_signalled = is_ready && watched[WATCH_SIGNALS].revents;
	return kc_run_has_targets(run) && !run->was_signalled &&
	       !(is_ready && (watched[WATCH_COLLECTOR].revents ||
			      watched[WATCH_STOP].revents));
}

void kc_run_stop(struct kc_run *run)
{
	if (run->collector) {
		if (!kc_collector_finish(run->collector)) {
			run->source = NULL;
			run->prober = NULL;
		}
		if (run->prober)
			kc_prober_finish(run->prober, run->profile);
	}
	if (run->has_priority)
		setpriority(PRIO_PROCESS, 0, 0);
	run->has_priority = false;
	kc_prober_destroy(run->prober);
	kc_source_close(run->source);
	free(run->module_remedy);
	run->module_remedy = NULL;
	run->trap_cost = (struct kc_trap_cost){};
	run->prober = NULL;
	run->collector = NULL;
	run->source = NULL;
}

void kc_run_finish(struct kc_run *run)
{
	kc_run_stop(run);
	if (!kc_run_has_targets(run) && !run->settings->command)
		kc_log("the target has exited; its profile runs up to then");
}

void kc_run_free(struct kc_run *run)
{
	kc_run_stop(run);
	kc_child_finish(&run->child);
	for (size_t i = 0; i < run->watched.count; i++)
		if (i == WATCH_SIGNALS || i >= WATCH_TARGETS)
			kc_close(&run->watched.items[i].fd);
	kc_vec_free(&run->watched);
}
