// SPDX-License-Identifier: GPL-2.0-only
/*
 * The pauses view of 'kcollect report': a JVM's pauses summed by cause, and
 * then one by one.
 */
#include <errno.h>

#include "base/clock.h"
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/grouping.h"
#include "report/json.h"

#define KIND_WIDTH 9
#define CAUSE_WIDTH 26

static bool records_waits(const struct kc_profile *profile)
{
	static const char *const events[] = { "wall", "offcpu", "lock", "watch",
					      KC_PAUSE_EVENT };

	if (!strcmp(kc_string(profile, profile->meta.source), "perf"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (kc_event_named(profile, events[i]) < profile->events.count)
			return true;
	return false;
}

/* The text of the attribute @key, or NULL if it is absent. */
static const char *text_of(const struct kc_grouping *grouping, u32 total,
			   const char *key)
{
	const char *text = kc_text_of(grouping, total, key);

	return *text ? text : NULL;
}

static void name_cause(struct kc_buffer *out,
		       const struct kc_grouping *grouping, u32 total)
{
	kc_buffer_printf(out, "%s %s",
			 kc_text_of(grouping, total, KC_PAUSE_KIND),
			 kc_text_of(grouping, total, KC_OBJECT));
}

static void add_cause_cells(struct kc_printer *printer,
			    const struct kc_grouping *grouping, u32 total,
			    int width)
{
	kc_cell_text(printer, "kind", text_of(grouping, total, KC_PAUSE_KIND),
		     -KIND_WIDTH);
	kc_cell_text(printer, "object", text_of(grouping, total, KC_OBJECT),
		     width);
}

static void summarize(struct kc_printer *printer,
		      const struct kc_grouping *grouping)
{
	u64 duration = grouping->profile->meta.duration;
	struct kc_cost all = grouping->all.cost;
	KC_BUFFER(text);

	if (printer->style.json) {
		kc_json_number(printer->out, "count", all.samples);
		kc_json_number(printer->out, "paused", all.weight);
		return;
	}
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS, all.weight);
	if (duration)
		kc_buffer_printf(&text, ", or %.1f%% of the recording",
				 100.0 * all.weight / duration);
	if (all.samples)
		kc_printer_line(printer, "%llu JVM pause%s took %s",
				all.samples, all.samples == 1 ? "" : "s",
				kc_buffer_text(&text));
	else
		kc_printer_line(printer, "No JVM pause was recorded.");
}

static void list_causes(struct kc_printer *printer,
			const struct kc_grouping *grouping)
{
	struct kc_groups causes __autogroups =
		kc_split(grouping, &grouping->all, name_cause);

	kc_printer_table(printer, "causes", "By GC cause or VM operation:");
	kc_vec_for_each(cause, &causes.rows) {
		u64 slowest_sync = 0;

		if (!kc_printer_row(printer))
			continue;
		kc_vec_for_each(total, &cause->totals)
			slowest_sync = max(slowest_sync,
					   kc_number_of(grouping, *total,
							KC_TIME_TO_SAFEPOINT));
		kc_cell_time(printer, "total", cause->cost.weight);
		kc_cell_count(printer, "count", cause->cost.samples);
		kc_cell_time(printer, "mean",
			     cause->cost.weight / (cause->cost.samples ?: 1));
		kc_cell_time(printer, "longest",
			     kc_count_waits(grouping, cause).longest);
		kc_cell_time(printer, "max_ttsp", slowest_sync);
		add_cause_cells(printer, grouping, cause->heaviest, 0);
	}
}

static bool knows_last_thread(const struct kc_profile *profile, u32 stack)
{
	return stack &&
	       !kc_is_marker(profile, profile->stacks.items[stack].frame,
			     KC_PAUSE_NO_STACK);
}

static void add_json(struct kc_printer *printer,
		     const struct kc_grouping *grouping,
		     const struct kc_timeline_sample *pause)
{
	const struct kc_profile *profile = grouping->profile;
	const struct kc_sample_key *key =
		kc_sample_key_of(grouping, pause->total);
	const struct kc_profile_thread *thread =
		kc_thread_row(profile, key->thread);
	const struct kc_meta *meta = &profile->meta;
	struct kc_buffer *out = &printer->line;
	KC_BUFFER(time);

	kc_sprint_clock(&time, meta, pause->time);
	kc_json_text(out, "time", kc_buffer_text(&time));
	kc_json_number(out, "start",
		       pause->time - min(pause->time, meta->start_clock));
	kc_json_real(out, "ms", (double)pause->weight / NSEC_PER_MSEC);
	kc_cell_time(printer, KC_TIME_TO_SAFEPOINT,
		     kc_number_of(grouping, pause->total,
				  KC_TIME_TO_SAFEPOINT));
	kc_json_text(out, "length",
		     text_of(grouping, pause->total, KC_PAUSE_LENGTH) ?:
									"exact");
	add_cause_cells(printer, grouping, pause->total, 0);
	kc_cell_text(printer, KC_VM_OPERATION,
		     text_of(grouping, pause->total, KC_VM_OPERATION), 0);
	kc_json_number(out, "pid", thread->pid);
	if (!knows_last_thread(profile, key->stack))
		return;
	kc_json_number(out, "tid", thread->tid);
	kc_json_text(out, "thread", kc_string(profile, thread->name));
	kc_json_stack(out, profile, key->stack, true);
}

static void add_text(struct kc_printer *printer,
		     const struct kc_grouping *grouping,
		     const struct kc_timeline_sample *pause)
{
	const struct kc_profile *profile = grouping->profile;
	const struct kc_sample_key *key =
		kc_sample_key_of(grouping, pause->total);
	const struct kc_profile_thread *thread =
		kc_thread_row(profile, key->thread);
	const char *inexact = text_of(grouping, pause->total, KC_PAUSE_LENGTH);
	u64 at = pause->time - min(pause->time, profile->meta.start_clock);
	KC_BUFFER(start);
	KC_BUFFER(length);
	KC_BUFFER(last);

	kc_buffer_printf(&start, "%.3f s", (double)at / NSEC_PER_SEC);
	if (inexact)
		kc_buffer_add_byte(&length,
				   strcmp(inexact, KC_PAUSE_MEAN) ? '>' : '~');
	kc_sprint_weight(&length, KC_WEIGHT_NANOSECONDS, pause->weight);
	if (knows_last_thread(profile, key->stack)) {
		kc_buffer_printf(&last, "%s in ",
				 kc_string(profile, thread->name));
		kc_sprint_call_site(&last, profile,
				    kc_call_site_of(profile, key->stack));
	}
	kc_cell_text(printer, "start", kc_buffer_text(&start), 10);
	kc_cell_text(printer, "length", kc_buffer_text(&length), 10);
	kc_cell_time(printer, "ttsp",
		     kc_number_of(grouping, pause->total,
				  KC_TIME_TO_SAFEPOINT));
	kc_cell_number(printer, "pid", thread->pid, 7);
	add_cause_cells(printer, grouping, pause->total, -CAUSE_WIDTH);
	kc_cell_text(printer, "last_thread",
		     last.size ? kc_buffer_text(&last) : NULL, 0);
}

static int longest_first(const void *a, const void *b)
{
	const struct kc_timeline_sample *left = a, *right = b;

	return kc_compare(right->weight, left->weight) ?: kc_compare_keys(a, b);
}

/*
 * Text output has room for few pauses, so it lists the longest first. JSON
 * lists pauses in order of time.
 */
static void list_pauses(struct kc_printer *printer,
			const struct kc_grouping *grouping, u32 event)
{
	KC_VEC(struct kc_timeline_sample) pauses = {};
	bool json = printer->style.json;

	kc_vec_for_each(timed, &grouping->profile->timeline)
		if (kc_sample_key_of(grouping, timed->total)->event == event)
			*kc_vec_add(&pauses) = *timed;
	kc_vec_sort(&pauses, json ? kc_compare_keys : longest_first);
	kc_printer_table(printer, "pauses",
			 "The longest; ttsp is the time to safepoint:");
	kc_vec_for_each(pause, &pauses)
		if (kc_printer_row(printer))
			(json ? add_json : add_text)(printer, grouping, pause);
	kc_vec_free(&pauses);
}

int kc_view_pauses(struct kc_printer *printer, const struct kc_query *query,
		   struct kc_error *error)
{
	struct kc_grouping grouping __cleanup(kc_grouping_free) = {};
	struct kc_query own = *query;

	if (!records_waits(query->profile))
		return kc_fail(
			error, -ENODATA,
			"record with '-e wall -o FILE.kcr', which needs the module",
			"--view pauses needs the module's event wall, offcpu or lock, which this profile lacks");
	own.event = kc_event_named(query->profile, KC_PAUSE_EVENT);
	grouping = kc_grouping_of(&own);
	summarize(printer, &grouping);
	if (!grouping.all.cost.samples && !printer->style.json)
		return 0;
	kc_grouping_warn(&grouping, printer);
	list_causes(printer, &grouping);
	list_pauses(printer, &grouping, own.event);
	return 0;
}
