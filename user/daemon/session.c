// SPDX-License-Identifier: GPL-2.0-only
/*
 * A background session, as begun by "kcollect start". It samples in runs. A run
 * (struct kc_run) is one recording of the target processes. There is a single
 * run or, with --follow, another each time that the targets restart. Every few
 * seconds the session moves the run's new samples into a profile of their own,
 * an interval, and gives the interval to the exporters, which keep it in
 * memory, write it to files or push it to a server. The trigger (trigger.h)
 * watches the samples for a reason to dump them to a file.
 */
#include "daemon/session.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "daemon/exporters.h"
#include "daemon/follow.h"

#define SHORTEST_INTERVAL_NS (250 * NSEC_PER_MSEC)
#define LONGEST_INTERVAL_NS (5 * NSEC_PER_SEC)
#define INTERVALS_PER_KEEP 10

enum state {
	RUNNING,
	WAITING, /* for the target to come back */
	ENDED,
};

struct kc_session {
	struct kc_session_options *options;
	enum state state;
	bool has_failed;
	u64 started_at, ends_at;
	struct kc_exporters exporters;
	struct kc_follower follower;
	struct kc_trigger trigger;

	struct kc_run run;
	ino_t cgroup; /* the inode that the run's cgroup had at its start */
	struct kc_timer interval_timer;
	u64 interval_start;
	/*
	 * How many of the timestamped samples in run.profile->timeline the
	 * trigger has scanned.
	 */
	size_t scanned;
	/*
	 * The baseline for keep_tables_small(): the number of rows in the run's
	 * tables of stacks and names. It is 0 when the run begins and when the
	 * tables are renewed (emptied of unused rows), and is measured once new
	 * samples have arrived.
	 */
	u64 first_rows;
	/* The run's number of samples when its tables were last renewed. */
	u64 samples_at_renewal;
	bool has_hung_worker;

	/* The fields below are reported to "kcollect status". */
	char *target, *source;
	/* The samples that were lost in the runs that have ended. */
	struct kc_loss loss;
	u64 samples, renewals;
};

static void replace_text(char **copy, const char *text)
{
	free(*copy);
	*copy = kc_strdup(text);
}

static int begin_run(struct kc_session *session, struct kc_error *error)
{
	struct kc_settings *settings = &session->options->settings;
	struct kc_profile *live = kc_profile_create(KC_TIMELINE_LIMIT);
	int err;

	session->run = (struct kc_run){ .settings = settings,
					.profile = live,
					.is_ongoing = true };
	if (session->options->trigger.stall_ns)
		session->run.watcher = &session->trigger.watcher;
	if (session->ends_at)
		settings->duration_ns =
			max((s64)(session->ends_at - kc_now()), (s64)1);
	session->cgroup = kc_cgroup_inode(&settings->request);
	err = kc_run_start(&session->run, error);
	if (err)
		return err;
	session->state = RUNNING;
	session->interval_start = live->meta.start_clock;
	session->first_rows = 0;
	session->samples_at_renewal = 0;
	kc_follower_begin(&session->follower, &settings->request);
	replace_text(&session->target, settings->request.target);
	replace_text(&session->source, kc_string(live, live->meta.source));
	return 0;
}

static void scan_for_trigger(struct kc_session *session)
{
	const struct kc_profile *live = session->run.profile;

	kc_trigger_scan(&session->trigger, live, session->scanned);
	session->scanned = live->timeline.count;
}

/*
 * Ends the current interval, and gives it to the exporters.
 *
 * A thread that is still blocked normally gets its off-CPU sample only when it
 * wakes. kc_collector_account_ongoing() counts the wait so far, but that splits
 * the wait in two, and the first part cannot name the waking thread. That
 * function is therefore called in only two cases: if the interval is about to
 * be written (@is_written), and with --keep, which holds the latest intervals
 * in memory, so that this one may later be dumped without those that follow.
 */
static void export_interval(struct kc_session *session, bool is_written)
{
	struct kc_profile *interval __autoprofile = NULL;
	struct kc_collector *collector = session->run.collector;
	struct kc_profile *live = session->run.profile;
	u64 since = session->interval_start, until = kc_now();

	if (session->state != RUNNING)
		return;
	if (collector)
		kc_collector_merge(collector);
	else
		until = max(since,
			    live->meta.start_clock + live->meta.duration);
	if (collector && (is_written || session->options->keep_ns))
		kc_collector_account_ongoing(collector);
	scan_for_trigger(session);
	interval = kc_interval_take(live, since, until);
	session->interval_start = until;
	session->scanned = 0;
	session->samples += interval->samples;
	kc_exporters_add(&session->exporters, interval);
}

static void end_run(struct kc_session *session)
{
	if (session->state == RUNNING) {
		kc_run_finish(&session->run);
		kc_loss_add(&session->loss, &session->run.last.loss);
		export_interval(session, false);
		session->state = WAITING;
	}
	kc_run_free(&session->run);
	kc_profile_destroy(session->run.profile);
	session->run = (struct kc_run){};
}

/*
 * Does the dumps, file rotations and pushes that are due. If @is_last, the
 * session is ending, and all that are pending count as due.
 */
static int flush(struct kc_session *session, bool is_last)
{
	struct kc_trigger *trigger = &session->trigger;
	bool dumps = trigger->due && (is_last || kc_now() >= trigger->due);

	if (kc_exporters_poll(&session->exporters, is_last) || dumps)
		export_interval(session, true);
	if (dumps)
		kc_exporters_dump(&session->exporters, trigger);
	return kc_exporters_flush(&session->exporters, is_last);
}

bool kc_session_write(struct kc_session *session)
{
	struct kc_profile *profile __autoprofile =
		kc_recorder_join(&session->exporters.recorder);

	return session->options->write_profile(session->options, profile);
}

bool kc_session_end(struct kc_session *session)
{
	if (session->state == ENDED)
		return !session->has_failed;
	end_run(session);
	session->state = ENDED;
	session->has_failed = flush(session, true);
	if (session->options->file_count && !kc_session_write(session))
		session->has_failed = true;
	return !session->has_failed;
}

static void lose_target(struct kc_session *session)
{
	if (!session->options->follow) {
		kc_session_end(session);
		return;
	}
	end_run(session);
	session->follower.timer.due = kc_now();
	kc_log("waiting for the target to come back");
}

static void await_target(struct kc_session *session)
{
	struct kc_timer *timer = &session->follower.timer;
	struct kc_error error;

	if (!kc_timer_expired(timer) ||
	    !kc_settings_find_again(&session->options->settings))
		return;
	if (!begin_run(session, &error)) {
		kc_log("following %s", session->target);
		return;
	}
	kc_log_error(&error);
	end_run(session);
	/* Retry slowly, so that the same error does not fill the log. */
	timer->due = kc_now() + 20 * timer->period;
}

static void follow_new_instances(struct kc_session *session)
{
	struct kc_profile *live = session->run.profile;
	KC_BUFFER(text);

	if (!session->options->follow ||
	    !kc_follower_add_instances(&session->follower, &session->run,
				       &text))
		return;
	replace_text(&session->target, kc_buffer_text(&text));
	live->meta.target = kc_intern_string(live, session->target);
	kc_log("following %s", session->target);
}

/*
 * A run's tables of stacks, names and threads only grow, so with --keep they
 * are emptied of unused rows (renewed) once they are over --memory. Renewing
 * would gain little if the tables refilled at once, so they may always grow to
 * twice the size that they had soon after the run began or they were last
 * renewed. @session->first_rows holds that earlier size.
 */
static void keep_tables_small(struct kc_session *session,
			      const struct kc_progress *progress)
{
	u64 limit = session->options->memory_bytes / KC_BYTES_PER_ROW;

	if (!session->first_rows &&
	    progress->samples > session->samples_at_renewal)
		session->first_rows = progress->rows;
	if (!session->options->keep_ns || !session->first_rows ||
	    progress->rows <= max(limit, 2 * session->first_rows))
		return;
	kc_collector_renew(session->run.collector);
	session->renewals++;
	session->first_rows = 0;
	session->samples_at_renewal = progress->samples;
}

static void check_collector(struct kc_session *session)
{
	struct kc_progress progress =
		kc_collector_progress(session->run.collector);

	if (progress.hung_workers && !session->has_hung_worker)
		kc_log("%s; %s",
		       "reading the target's files or memory hangs, so samples are held up, and may be lost",
		       "check for a stalled file system under the target");
	session->has_hung_worker = progress.hung_workers;
	keep_tables_small(session, &progress);
}

static void tick_run(struct kc_session *session)
{
	struct kc_run *run = &session->run;

	follow_new_instances(session);
	if (!kc_run_goes_on(run, 0)) {
		if (kc_run_has_targets(run))
			kc_session_end(session);
		else
			lose_target(session);
	} else if (kc_cgroup_inode(&run->settings->request) !=
		   session->cgroup) {
		lose_target(session);
	} else if (kc_timer_expired(&session->interval_timer)) {
		export_interval(session, false);
		check_collector(session);
	} else if (kc_trigger_is_set(&session->options->trigger)) {
		kc_collector_merge(run->collector);
		scan_for_trigger(session);
	}
}

bool kc_session_tick(struct kc_session *session)
{
	if (session->state == ENDED)
		return false;
	if (session->state == RUNNING)
		tick_run(session);
	else if (session->ends_at && kc_now() >= session->ends_at)
		kc_session_end(session);
	else
		await_target(session);
	if (session->state != ENDED)
		flush(session, false);
	return session->state == ENDED;
}

int kc_session_open(struct kc_session **opened,
		    struct kc_session_options *options, struct kc_error *error)
{
	struct kc_session *session = kc_new(struct kc_session);

	session->options = options;
	session->state = WAITING;
	kc_trigger_init(&session->trigger, &options->trigger);
	*opened = session;
	return kc_exporters_open(&session->exporters, options, error);
}

int kc_session_start(struct kc_session *session, struct kc_error *error)
{
	const struct kc_session_options *options = session->options;
	u64 share = (options->keep_ns ?: UINT64_MAX) / INTERVALS_PER_KEEP;
	u64 period = min(max(share, SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);
	int err = begin_run(session, error);
	u64 start = session->interval_start;

	if (err)
		return err;
	session->started_at = start;
	if (options->settings.duration_ns)
		session->ends_at = start + options->settings.duration_ns;
	session->interval_timer = (struct kc_timer){ period, start + period };
	kc_exporters_start_timers(&session->exporters, start);
	kc_log("the session '%s' samples %s with %s%s, as process %d",
	       options->name, session->target,
	       strcmp(session->source, "perf") ? "the " : "", session->source,
	       getpid());
	return 0;
}

static void add_counts(struct kc_session *session, struct kc_message *reply)
{
	struct kc_progress progress = {};
	u64 samples = session->samples;

	if (session->state == RUNNING) {
		kc_collector_merge(session->run.collector);
		progress = kc_collector_progress(session->run.collector);
		samples += session->run.profile->samples;
	}
	kc_loss_add(&progress.loss, &session->loss);
	kc_message_add_number(reply, KC_TAG_SAMPLES, samples);
	kc_message_add_number(reply, KC_TAG_LOST, progress.loss.samples);
	kc_message_add_number(reply, KC_TAG_LOST_PPM,
			      ceil(1e6 * kc_loss_share(&progress.loss)));
	kc_message_add_number(reply, KC_TAG_ELAPSED_MS,
			      (kc_now() - session->started_at) / NSEC_PER_MSEC);
	kc_message_add_number(reply, KC_TAG_CPU_MS,
			      kc_clock_ns(CLOCK_PROCESS_CPUTIME_ID) /
				      NSEC_PER_MSEC);
	kc_message_add_number(reply, KC_TAG_RESTARTS,
			      session->follower.restarts);
	kc_message_add_number(reply, KC_TAG_RENEWALS, session->renewals);
}

void kc_session_status(struct kc_session *session, struct kc_message *reply)
{
	static const char *const states[] = {
		[RUNNING] = "running",
		[WAITING] = "waiting",
		[ENDED] = "ended",
	};
	const struct kc_request *request = &session->options->settings.request;
	KC_BUFFER(events);

	for (u32 i = 0; i < request->event_count; i++)
		kc_buffer_printf(&events, "%s%s@%llu", i ? " " : "",
				 request->events[i].name,
				 request->events[i].period);
	kc_message_add_text(reply, KC_TAG_EVENT_NAMES, kc_buffer_text(&events));
	kc_message_add_text(reply, KC_TAG_STATE, states[session->state]);
	kc_message_add_text(reply, KC_TAG_TARGET, session->target);
	kc_message_add_text(reply, KC_TAG_SOURCE, session->source);
	kc_message_add_number(reply, KC_TAG_HAS_OUTPUTS,
			      kc_has_outputs(session->options));
	add_counts(session, reply);
	kc_exporters_status(&session->exporters, reply);
}

int kc_session_send(struct kc_session *session, int fd, u64 deadline)
{
	if (session->options->settings.leaks && session->state == RUNNING)
		return -EBUSY;
	export_interval(session, true);
	return kc_recorder_send(&session->exporters.recorder, fd, deadline);
}

void kc_session_free(struct kc_session *session)
{
	if (!session)
		return;
	end_run(session);
	kc_exporters_close(&session->exporters);
	kc_ids_free(&session->follower.instances);
	free(session->target);
	free(session->source);
	free(session);
}
