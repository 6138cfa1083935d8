// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a view, which is one of the reports that 'kcollect report --view' can
 * show: chooses the event to report on, and prints the heading.
 */
#include "report/report.h"

#include <errno.h>

#include "profile/attributes.h"
#include "profile/loss.h"
#include "profile/sprint.h"
#include "profile/syscalls.h"
#include "report/json.h"
#include "report/slow/operations.h"

#define VIEW_ROW(name, needs_function, summary) \
	{ #name, summary, needs_function, kc_view_##name },
const struct kc_view kc_views[] = { KC_VIEWS(VIEW_ROW){} };

const struct kc_view *kc_find_view(const char *name)
{
	for (const struct kc_view *view = kc_views; view->name; view++)
		if (!strcmp(view->name, name))
			return view;
	return NULL;
}

const struct kc_view *kc_default_view(const struct kc_profile *profile,
				      u32 event)
{
	kc_vec_for_each(total, &profile->totals) {
		u32 set = total->key.attributes;

		if (total->key.event == event &&
		    (*kc_attribute_text(profile, set, KC_STATE) ||
		     *kc_attribute_text(profile, set, KC_LOCK_KIND)))
			return kc_find_view("sites");
	}
	return kc_find_view("top");
}

/*
 * For each view that needs a particular event: the events that it can use, in
 * order of preference, and an attribute that their samples must have.
 */
static const struct wait_view {
	const char *name, *events[3], *key;
} wait_views[] = {
	{ "states", { "wall", "offcpu" }, KC_STATE },
	{ "wakeups", { "offcpu", "wall" }, KC_STATE },
	{ "locks", { "lock" }, KC_LOCK_KIND },
	{ "syscalls", { "syscall" }, KC_SYSCALL },
	{ "io", { "syscall", "offcpu", "wall" }, KC_OBJECT_KIND },
};

static const struct wait_view *as_wait_view(const struct kc_view *view)
{
	for (size_t i = 0; i < ARRAY_SIZE(wait_views); i++)
		if (!strcmp(wait_views[i].name, view->name))
			return &wait_views[i];
	return NULL;
}

bool kc_view_chooses_event(const struct kc_view *view)
{
	return as_wait_view(view) || view->fill == kc_view_memory ||
	       view->fill == kc_view_pauses || view->fill == kc_view_why ||
	       view->fill == kc_view_slow;
}

bool kc_view_shows_frames(const struct kc_view *view)
{
	return view->needs_function || view->fill == kc_view_top ||
	       view->fill == kc_view_tree;
}

/*
 * Whether some sample of @event has the attribute @key, or @event has no
 * samples. The event's name is not enough, since other tools' profiles have
 * events of the same names without kcollect's attributes.
 */
static bool suits(const struct kc_profile *profile, u32 event, const char *key)
{
	bool *lost __autofree = kc_lost_totals(profile);
	bool is_empty = true;

	kc_vec_for_each(total, &profile->totals) {
		if (total->key.event != event ||
		    lost[total - profile->totals.items])
			continue;
		if (*kc_attribute_text(profile, total->key.attributes, key))
			return true;
		is_empty = false;
	}
	return is_empty;
}

static bool choose_event(const struct wait_view *view, struct kc_query *query)
{
	const struct kc_profile *profile = query->profile;

	for (size_t i = 0; i < ARRAY_SIZE(view->events) && view->events[i];
	     i++) {
		for (u32 id = 0; id < profile->events.count; id++) {
			const char *name = kc_event_name(profile, id);

			if (strcmp(name, view->events[i]) != 0 ||
			    !suits(profile, id, view->key))
				continue;
			query->event = id;
			return true;
		}
	}
	return false;
}

static int explain_lack(const struct wait_view *view, struct kc_error *error)
{
	char *remedy __autofree = kc_asprintf(
		"record with '-e %s -o FILE.kcr', which needs the module",
		view->events[0]);

	if (!strcmp(view->key, KC_OBJECT_KIND))
		return kc_fail(
			error, -ENODATA, remedy,
			"--view %s needs system calls or waits on files, sockets or pipes, which this profile lacks",
			view->name);
	return kc_fail(
		error, -ENODATA, remedy,
		"--view %s needs kcollect's event %s%s%s, which this profile lacks",
		view->name, view->events[0], view->events[1] ? " or " : "",
		view->events[1] ?: "");
}

static const char *explain_margins(struct kc_accuracy accuracy)
{
	if (accuracy.uncounted)
		return ", so no margin of error";
	return accuracy.lost ?
		       "; ± is the margin of error, at 95%, with that loss" :
		       "; ± is the margin of error, at 95%";
}

void kc_printer_use_event(struct kc_printer *printer,
			  const struct kc_query *query)
{
	const struct kc_profile *profile = query->profile;

	printer->whole = kc_sum_event(profile, query->event).whole;
	printer->accuracy = kc_accuracy_of(profile, query->event);
	printer->unfiltered =
		query->unfiltered && query->event < profile->events.count ?
			query->unfiltered[query->event] :
			0;
}

static void introduce_unfiltered(struct kc_printer *printer)
{
	KC_BUFFER(all);

	if (!printer->unfiltered)
		return;
	if (printer->style.json)
		kc_json_number(printer->out, "unfiltered_weight",
			       printer->unfiltered);
	kc_sprint_weight(&all, printer->unit, printer->unfiltered);
	kc_printer_line(printer, "That is %.1f%% of all %s before the filters",
			100.0 * printer->whole.weight / printer->unfiltered,
			kc_buffer_text(&all));
}

static void introduce_event(struct kc_printer *printer,
			    const struct kc_query *query, bool has_margins)
{
	const struct kc_profile *profile = query->profile;
	const char *name = "";
	KC_BUFFER(text);

	if (query->event < profile->events.count) {
		name = kc_event_name(profile, query->event);
		printer->unit = profile->events.items[query->event].unit;
	}
	kc_printer_use_event(printer, query);
	if (printer->style.json) {
		kc_json_text(printer->out, "event", name);
		kc_json_text(printer->out, "unit", kc_unit_name(printer->unit));
		kc_json_event(printer->out, profile, query->event);
		return;
	}
	if (*name && strcmp(name, "samples") != 0)
		kc_buffer_printf(&text, "%s: ", name);
	if (text.size || printer->accuracy.uncounted) {
		kc_sprint_weight(&text, printer->unit, printer->whole.weight);
		kc_buffer_add_text(&text, " in ");
	}
	kc_sprint_event_samples(&text, profile, query->event);
	kc_printer_line(printer, "%s%s", kc_buffer_text(&text),
			has_margins ? explain_margins(printer->accuracy) : "");
}

static int write_view(struct kc_buffer *out, const struct kc_view *view,
		      const struct kc_query *query, struct kc_table_style style,
		      struct kc_error *error)
{
	struct kc_printer printer __cleanup(
		kc_printer_end) = { .out = out, .style = style };
	bool *lost __autofree = kc_lost_totals(query->profile);
	struct kc_query own = *query;

	own.lost = lost;
	kc_printer_begin(&printer, view->name);
	/*
	 * Most views begin with a heading that sums up one event's samples. The
	 * exceptions are "quality", "why" and "slow", which cover several
	 * events, and "pauses", which has exact counts instead of samples.
	 */
	if (view->fill != kc_view_quality && view->fill != kc_view_why &&
	    view->fill != kc_view_slow && view->fill != kc_view_pauses)
		introduce_event(&printer, query,
				!kc_view_chooses_event(view) &&
					view->fill != kc_view_sites);
	introduce_unfiltered(&printer);
	return view->fill(&printer, &own, error);
}

/*
 * Writes the memory view for each event that is measured in bytes, including
 * those of other tools. JSON output is a single object, so it covers only the
 * first such event.
 */
static int report_memory(struct kc_buffer *out, struct kc_query query,
			 struct kc_table_style style, struct kc_error *error)
{
	const struct kc_profile *profile = query.profile;
	size_t start = out->size;

	for (u32 id = 0; id < profile->events.count; id++) {
		query.event = id;
		if (profile->events.items[id].unit != KC_WEIGHT_BYTES ||
		    (style.json && out->size > start))
			continue;
		if (out->size)
			kc_buffer_add_byte(out, '\n');
		write_view(out, kc_find_view("memory"), &query, style, error);
	}
	if (out->size > start)
		return 0;
	return kc_fail(
		error, -ENODATA,
		"record with '-e alloc' or '-e nativemem', which need the module",
		"--view memory needs an event in bytes, which this profile lacks");
}

int kc_report(struct kc_buffer *out, const struct kc_view *view,
	      const struct kc_query *query, struct kc_table_style style,
	      struct kc_error *error)
{
	const struct wait_view *wait_view = as_wait_view(view);
	struct kc_query own = *query;

	if (view->fill == kc_view_memory)
		return report_memory(out, own, style, error);
	if (wait_view && !choose_event(wait_view, &own))
		return explain_lack(wait_view, error);
	return write_view(out, view, &own, style, error);
}

void kc_report_hottest(struct kc_buffer *out, const struct kc_profile *profile,
		       size_t rows, size_t width)
{
	struct kc_query query = { .profile = profile,
				  .event = kc_main_event(profile) };

	write_view(out, kc_default_view(profile, query.event), &query,
		   (struct kc_table_style){ .rows = rows, .width = width },
		   NULL);
}

/*
 * Appends a blank line and the view @name, as text. @rows is the most rows to
 * show in each table, or 0 for the table's default.
 */
static void add_view(struct kc_buffer *out, const char *name,
		     const struct kc_query *query, size_t rows)
{
	struct kc_error ignored;

	kc_buffer_add_byte(out, '\n');
	write_view(out, kc_find_view(name), query,
		   (struct kc_table_style){ .rows = rows }, &ignored);
}

void kc_report_everything(struct kc_buffer *out,
			  const struct kc_profile *profile,
			  unsigned int tree_flags)
{
	struct kc_query query = { .profile = profile,
				  .tree_flags = tree_flags };
	struct kc_table_style unlimited = { .rows = KC_ALL_ROWS };

	write_view(out, kc_find_view("quality"), &query, unlimited, NULL);
	if (kc_event_named(profile, "wall") < profile->events.count &&
	    profile->timeline.count)
		add_view(out, "why", &query, 0);
	if (kc_recorded_slow_ns(profile) && profile->timeline.count)
		add_view(out, "slow", &query, 0);
	for (; query.event < profile->events.count; query.event++) {
		const struct kc_view *first =
			kc_default_view(profile, query.event);

		if (kc_is_side_event(profile, query.event))
			continue;
		if (first->fill != kc_view_top)
			add_view(out, first->name, &query, KC_ALL_ROWS);
		add_view(out, "top", &query, KC_ALL_ROWS);
		if (profile->threads.count != 1)
			add_view(out, "threads", &query, KC_ALL_ROWS);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wait_views); i++)
		if (choose_event(&wait_views[i], &query))
			add_view(out, wait_views[i].name, &query, KC_ALL_ROWS);
	if (kc_event_named(profile, KC_PAUSE_EVENT) < profile->events.count)
		add_view(out, "pauses", &query, 0);
	report_memory(out, query, unlimited, &(struct kc_error){});
}
