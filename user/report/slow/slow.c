// SPDX-License-Identifier: GPL-2.0-only
/*
 * The view "slow" of 'kcollect report': how long operations took, what the slow
 * ones have in common, and the parts of the slowest.
 */
#include <math.h>

#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/json.h"
#include "report/report.h"
#include "report/slow/breakdown.h"
#include "report/slow/groups.h"
#include "report/why/wording.h"

#define DEFAULT_GROUPS 10
#define DEFAULT_OPERATIONS 5
#define BAR "########################################"
/* An operation's length is known only if it spans this many periods. */
#define MEASURED_PERIODS 2

struct view {
	struct kc_printer *printer;
	const struct kc_profile *profile;
	bool lines;
	struct kc_operations operations;
};

/*
 * Bucket 0 has the operations that are shorter than @least, most of which were
 * not sampled. Bucket N has those from @least << (N - 1) to twice that.
 */
struct histogram {
	u64 least, total;
	u64 counts[65];
	unsigned int buckets;
};

static struct histogram histogram_of(const struct kc_operations *operations)
{
	u64 measurable =
		MEASURED_PERIODS * operations->timeline.histories.period;
	struct histogram histogram = { .least = operations->threshold,
				       .buckets = 1 };
	double requests = 0;

	while (histogram.least / 2 >= measurable)
		histogram.least /= 2;
	kc_vec_for_each(length, &operations->lengths) {
		unsigned int bucket = 0;

		for (u64 rest = *length / histogram.least; rest; rest /= 2)
			bucket++;
		histogram.counts[bucket]++;
		histogram.buckets = max(histogram.buckets, bucket + 1);
	}
	kc_vec_for_each(thread, &operations->threads)
		requests += thread->requests;
	histogram.total = max((u64)requests, (u64)operations->lengths.count);
	histogram.counts[0] += histogram.total - operations->lengths.count;
	return histogram;
}

static void print_summary(const struct view *view, u64 total)
{
	const struct kc_operations *operations = &view->operations;
	struct kc_printer *printer = view->printer;
	KC_BUFFER(text);

	if (printer->style.json) {
		kc_json_number(printer->out, "duration_ns",
			       operations->timeline.duration);
		kc_json_number(printer->out, "threshold_ns",
			       operations->threshold);
		kc_json_number(printer->out, "period_ns",
			       operations->timeline.histories.period);
		kc_json_number(printer->out, "lost_ns",
			       operations->timeline.lost);
		kc_json_number(printer->out, "estimated_operations", total);
		return;
	}
	kc_buffer_add_text(&text, "In ");
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS,
			 operations->timeline.duration);
	kc_buffer_printf(&text, ", %zu of about %llu operations took ",
			 operations->slow.count, total);
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS, operations->threshold);
	kc_buffer_add_text(&text, " or more. Lengths are good to about ");
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS,
			 operations->timeline.histories.period);
	kc_printer_line(printer, "%s.", kc_buffer_text(&text));
	if (operations->busy.count)
		kc_printer_line(
			printer,
			"Busy periods of that length, which may be slow operations too: %zu. They are listed last.",
			operations->busy.count);
	if (operations->timeline.lost)
		kc_printer_line(
			printer,
			"Samples were lost, so operations may be missing.");
	if (view->profile->timeline_overflow)
		kc_printer_line(
			printer,
			"Only the first %zu samples have times, and only those count here.",
			view->profile->timeline.count);
}

static void print_histogram(struct kc_printer *printer,
			    const struct histogram *histogram)
{
	size_t rows = printer->style.rows;

	/* --limit must not cut off the slowest buckets. */
	printer->style.rows = KC_ALL_ROWS;
	kc_printer_table(printer, "histogram",
			 "Latency; the bars are logarithmic:");
	printer->style.rows = rows;
	for (unsigned int i = 0; i < histogram->buckets; i++) {
		double part = log1p(histogram->counts[i]) /
			      log1p(histogram->total ?: 1);

		kc_printer_row(printer);
		kc_cell_time(printer, "under", histogram->least << i);
		kc_cell_number(printer, "count", histogram->counts[i], 10);
		if (!printer->style.json)
			kc_cell_text(printer, "",
				     &BAR[(size_t)((1 - part) * strlen(BAR))],
				     -1);
	}
}

static void cell_percent(struct kc_printer *printer, const char *key,
			 double fraction)
{
	char *text __autofree = kc_asprintf("%.0f%%", 100 * fraction);

	if (printer->style.json)
		kc_json_real(&printer->line, key, 100 * fraction);
	else
		kc_cell_text(printer, key, text, 7);
}

static void add_group(const struct view *view,
		      const struct kc_slow_group *group)
{
	const char *object = kc_string(view->profile, group->object);
	struct kc_printer *printer = view->printer;
	KC_BUFFER(where);

	kc_cell_count(printer, "count", group->count);
	kc_cell_time(printer, "mean", group->total / group->count);
	kc_cell_time(printer, "longest", group->longest);
	cell_percent(printer, "of_slow", group->of_slow);
	cell_percent(printer, "of_rest", group->of_rest);
	kc_cell_text(printer, "cause", kc_cause_name(group->cause), -10);
	if (printer->style.json) {
		kc_cell_text(printer, "object", *object ? object : NULL, 0);
		kc_json_stack(&printer->line, view->profile, group->stack,
			      view->lines);
		return;
	}
	if (group->stack)
		kc_sprint_callers(&where, view->profile, group->stack,
				  KC_SLOW_CALLERS);
	if (*object)
		kc_buffer_printf(&where, "%s%s", where.size ? ", on " : "",
				 object);
	kc_cell_text(printer, "where", kc_buffer_text(&where), -1);
}

static void print_groups(struct view *view)
{
	struct kc_slow_groups groups = kc_slow_groups_of(&view->operations);

	kc_printer_sized_table(
		view->printer, "groups",
		"Slow operations by cause, with its share of their time and of the other operations':",
		DEFAULT_GROUPS);
	kc_vec_for_each(group, &groups)
		if (kc_printer_row(view->printer))
			add_group(view, group);
	kc_vec_free(&groups);
}

static void add_operation(struct view *view,
			  const struct kc_operation *operation)
{
	struct kc_breakdown breakdown __cleanup(kc_breakdown_free) =
		kc_breakdown_of(&view->operations, operation);
	const struct kc_profile *profile = view->profile;
	u32 id = operation->last->span->thread;
	const struct kc_profile_thread *thread = kc_thread_row(profile, id);
	u64 start = operation->from -
		    min(operation->from, profile->meta.start_clock);
	struct kc_buffer *json = &view->printer->line;
	KC_BUFFER(time);
	KC_BUFFER(text);

	kc_sprint_clock(&time, &profile->meta, operation->from);
	if (view->printer->style.json) {
		kc_json_number(json, "pid", thread->pid);
		kc_json_number(json, "tid", thread->tid);
		kc_json_text(json, "thread", kc_string(profile, thread->name));
		kc_json_text(json, "time", kc_buffer_text(&time));
		kc_json_number(json, "start", start);
		kc_json_real(json, "ms",
			     (double)kc_operation_length(operation) /
				     NSEC_PER_MSEC);
		kc_json_bool(json, "truncated", operation->is_truncated);
		kc_json_bool(json, "assumes_shared_queue",
			     operation->assumes_shared_queue);
		kc_breakdown_json(json, &breakdown, view->lines);
		return;
	}
	kc_buffer_add_text(&text, operation->is_truncated ? "At least " : "");
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS,
			 kc_operation_length(operation));
	kc_buffer_add_text(&text, " in ");
	kc_sprint_thread(&text, profile, id);
	kc_printer_line(view->printer, "%s, from %s%s", kc_buffer_text(&text),
			kc_buffer_text(&time),
			operation->assumes_shared_queue ?
				", if its pool shares one queue" :
				"");
	kc_breakdown_print(view->printer, &breakdown);
}

static void print_list(struct view *view, const char *key, const char *title,
		       const struct kc_operation_list *list)
{
	if (!list->count && !view->printer->style.json)
		return;
	kc_printer_sized_table(view->printer, key, title, DEFAULT_OPERATIONS);
	kc_vec_for_each(operation, list)
		if (kc_printer_row(view->printer))
			add_operation(view, operation);
}

int kc_view_slow(struct kc_printer *printer, const struct kc_query *query,
		 struct kc_error *error)
{
	struct view view = { .printer = printer,
			     .profile = query->profile,
			     .lines = query->tree_flags & KC_TREE_LINES };
	struct kc_operations *operations = &view.operations;
	int err = kc_operations_find(operations, query->profile, query->slow_ns,
				     query->hints, error);
	struct histogram histogram;

	if (!err) {
		histogram = histogram_of(operations);
		print_summary(&view, histogram.total);
		print_histogram(printer, &histogram);
		print_groups(&view);
		print_list(&view, "operations",
			   "The slowest:", &operations->slow);
		print_list(
			&view, "busy_periods",
			"Not counted, since each may be several operations back to back, or a periodic job:",
			&operations->busy);
	}
	kc_operations_free(operations);
	return err;
}
