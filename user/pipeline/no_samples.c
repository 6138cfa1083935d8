// SPDX-License-Identifier: GPL-2.0-only
/* Works out why a profile is empty, and says so in a note with a remedy. */
#include "pipeline/no_samples.h"

#include "base/file.h"
#include "base/machine.h"
#include "base/note_phrases.h"
#include "profile/sprint.h"

#define NO_SAMPLES KC_PHRASE_NO_SAMPLES ", since "
#define BRIEF_RUN_NS (500 * NSEC_PER_MSEC)

/*
 * How many of the processes and threads that the user named are in each state,
 * at the end of the recording.
 */
struct states {
	size_t live, stopped, blocked;
	u32 one_stopped;
};

static void count_state(struct states *states, u32 id,
			const struct kc_task_stat *stat)
{
	if (stat->has_exited)
		return;
	states->live++;
	states->blocked += stat->state == 'D';
	if (stat->state == 'T' || stat->state == 't') {
		states->stopped++;
		states->one_stopped = id;
	}
}

static struct states read_states(const struct kc_request *request)
{
	struct states states = {};
	struct kc_task_stat stat;

	kc_vec_for_each(pid, &request->pids)
		if (!kc_process_stat(*pid, &stat))
			count_state(&states, *pid, &stat);
	kc_vec_for_each(tid, &request->tids)
		if (!kc_thread_stat(*tid, &stat))
			count_state(&states, *tid, &stat);
	return states;
}

static bool explain_cgroup(const char *folder, struct kc_record_sink *sink)
{
	KC_BUFFER(events);

	kc_read_path(&events, BIT(12), "%s/cgroup.events", folder);
	if (strstr(kc_buffer_text(&events), "frozen 1"))
		kc_put_note(sink, "thaw it, as with 'docker unpause'",
			    NO_SAMPLES "the cgroup is frozen");
	else if (!strstr(kc_buffer_text(&events), "populated 1"))
		kc_put_note(sink, "check the path, and that its service runs",
			    NO_SAMPLES "the cgroup has no processes");
	else
		return false;
	return true;
}

static bool explain_children(const struct kc_request *request,
			     struct kc_record_sink *sink)
{
	struct kc_ids children __cleanup(kc_ids_free) = {};

	if (request->no_children)
		kc_find_descendants(&request->pids, &children);
	if (children.count)
		kc_put_note(
			sink, "leave out --no-children",
			NO_SAMPLES
			"the target itself did too little, and its descendants (%zu) were left out",
			children.count);
	return children.count;
}

static void explain_event(const struct kc_event *event, const char *duration,
			  bool has_exited, struct kc_record_sink *sink)
{
	const char *end = has_exited ? ", when it exited" : "";
	KC_BUFFER(period);

	kc_sprint_weight(&period,
			 kc_event_is_timed(event) ? KC_WEIGHT_NANOSECONDS :
			 event->mechanism == KC_BY_ALLOCATOR ? KC_WEIGHT_BYTES :
							       KC_WEIGHT_COUNT,
			 event->period);
	if (event->period == 1)
		kc_put_note(
			sink,
			"check that this is the event and the target you mean, and put it under load",
			NO_SAMPLES "%s never fired for the target in %s%s",
			event->name, duration, end);
	else
		kc_put_note(
			sink,
			"put it under load, or give a shorter period: EVENT@N",
			NO_SAMPLES
			"%s did not reach its period of %s for the target in %s%s",
			event->name, kc_buffer_text(&period), duration, end);
}

static void explain_timer(const struct kc_empty_run *run,
			  const struct states *states, const char *duration,
			  bool has_exited, struct kc_record_sink *sink)
{
	const char *remedy = kc_module_remedy(
		"put it under load, or see where it waits with -e wall",
		"put it under load");
	const char *what = "was idle for";
	KC_BUFFER(period);
	KC_BUFFER(used);

	if (has_exited && !run->used && run->duration > BRIEF_RUN_NS) {
		what = "was idle until it exited after";
	} else if (has_exited) {
		what = "exited after";
		remedy = "give it more work, or raise -F";
	} else if (run->used) {
		what = "ran too little in";
		remedy = "record for longer, or raise -F";
	} else if (states->live && states->blocked == states->live) {
		what = "was blocked in the kernel (state D) after";
		remedy = kc_module_remedy(
			"see where with -e wall, or in /proc/PID/stack",
			"see where in /proc/PID/stack");
	} else if (run->user_only) {
		what = "was idle, or in the kernel, for";
		remedy = "put it under load, or run kcollect with sudo";
	}
	kc_sprint_weight(&period, KC_WEIGHT_NANOSECONDS, run->timer->period);
	kc_buffer_add_text(&used, run->used ? "about " : "under ");
	kc_sprint_weight(&used, KC_WEIGHT_NANOSECONDS,
			 run->used ?: 2 * KC_STAT_TICK_NS);
	kc_put_note(
		sink, remedy,
		NO_SAMPLES
		"the target %s %s: it used %s of %sCPU time, and a sample is taken for every %s",
		what, duration, kc_buffer_text(&used),
		run->user_only ? "user " : "", kc_buffer_text(&period));
}

void kc_explain_no_samples(const struct kc_empty_run *run,
			   struct kc_record_sink *sink)
{
	const struct kc_request *request = run->request;
	struct states states = read_states(request);
	bool has_exited = !kc_request_is_wide(request) && !states.live;
	KC_BUFFER(duration);

	if ((request->cgroup && explain_cgroup(request->cgroup, sink)) ||
	    explain_children(request, sink))
		return;
	kc_sprint_weight(&duration, KC_WEIGHT_NANOSECONDS, run->duration);
	if (states.live && states.stopped == states.live)
		kc_put_note(sink,
			    "continue it with 'kill -CONT', or in its debugger",
			    NO_SAMPLES "process %u is stopped",
			    states.one_stopped);
	else if (run->has_polled_waits)
		return;
	else if (run->timer)
		explain_timer(run, &states, kc_buffer_text(&duration),
			      has_exited, sink);
	else
		explain_event(&request->events[0], kc_buffer_text(&duration),
			      has_exited, sink);
}

void kc_explain_none_kept(struct kc_profile *profile,
			  const struct kc_setup_record *setup,
			  const struct kc_filter *filter)
{
	enum kc_role role = setup->events[0].role;

	if (filter && (filter->rules.count || kc_filter_needs_time(filter)))
		kc_profile_note(
			profile,
			"record without them, and try them on the .kcr file with 'kcollect report'",
			NO_SAMPLES "none passed the filters");
	else if (role == KC_ROLE_LEAKS)
		kc_profile_note(
			profile,
			"for a slow leak, record for longer, or give a shorter period: nativemem@N; a leak in the heap of Java or Node takes a heap dump",
			NO_SAMPLES "every sampled block was freed");
	else if (role == KC_ROLE_LOCK)
		kc_profile_note(profile, "see all waits with -e wall",
				NO_SAMPLES "no thread waited for a lock");
	else if (role == KC_ROLE_OFFCPU)
		kc_profile_note(profile, "see where it runs with -e cpu",
				NO_SAMPLES "the target hardly left the CPU");
}
