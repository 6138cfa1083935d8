// SPDX-License-Identifier: GPL-2.0-only
/*
 * The view "slow" of 'kcollect report': how long operations took, what the slow
 * ones have in common, and the parts of the slowest.
 */
#include <math.h>

#include "profile/calls.h"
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
 * Bucket N has the operations under @threshold * 2^(N - @halvings), and no
 * earlier bucket's. Unless calls were timed, most of those in bucket 0 were not
 * sampled.
 */
struct histogram {
	u64 threshold, total;
	u64 counts[64 + KC_LENGTH_BUCKETS];
	unsigned int halvings, first, buckets;
};

static u64 bucket_limit(const struct histogram *histogram, unsigned int bucket)
{
	if (bucket < histogram->halvings)
		return histogram->threshold >> (histogram->halvings - bucket);
	bucket -= histogram->halvings;
	return bucket < (unsigned int)__builtin_clzll(histogram->threshold) ?
		       histogram->threshold << bucket :
		       UINT64_MAX;
}

static struct histogram empty_histogram(const struct kc_operations *operations)
{
	u64 measurable =
		MEASURED_PERIODS * operations->timeline.histories.period;
	struct histogram histogram = { .threshold = operations->threshold,
				       .buckets = 1 };

	/* Short calls were counted in buckets of the recording's threshold. */
	if (operations->is_exact)
		histogram.threshold = operations->search.profile->events
					      .items[operations->event]
					      .period;
	while (histogram.halvings + 1 < KC_LENGTH_BUCKETS &&
	       (operations->is_exact ||
		histogram.threshold >> (histogram.halvings + 1) >= measurable))
		histogram.halvings++;
	return histogram;
}

static struct histogram histogram_of(const struct kc_operations *operations)
{
	struct histogram histogram = empty_histogram(operations);
	double requests = 0;

	kc_vec_for_each(length, &operations->lengths) {
		unsigned int bucket = 0;

		while (bucket_limit(&histogram, bucket) <=
		       min(length->ns, UINT64_MAX - 1))
			bucket++;
		histogram.counts[bucket] += length->count;
		histogram.total += length->count;
		histogram.buckets = max(histogram.buckets, bucket + 1);
	}
	if (!operations->function)
		kc_vec_for_each(thread, &operations->threads)
			requests += thread->requests;
	if (requests > histogram.total) {
		histogram.counts[0] += (u64)requests - histogram.total;
		histogram.total = requests;
	}
	while (operations->is_exact &&
	       histogram.first + 1 < histogram.buckets &&
	       !histogram.counts[histogram.first])
		histogram.first++;
	return histogram;
}

static void json_summary(struct kc_buffer *out,
			 const struct kc_operations *operations, u64 total)
{
	kc_json_number(out, "duration_ns", operations->timeline.duration);
	kc_json_number(out, "threshold_ns", operations->threshold);
	kc_json_number(out, "period_ns", operations->timeline.histories.period);
	kc_json_number(out, "lost_ns", operations->timeline.lost);
	kc_json_number(out, "estimated_operations", total);
	if (operations->function)
		kc_json_text(out, "function", operations->function);
	kc_json_bool(out, "exact", operations->is_exact);
	if (!operations->is_exact)
		return;
	kc_json_number(out, "calls", total);
	kc_json_number(out, "untimed_calls", operations->untimed);
}

static void print_headline(const struct view *view, u64 total)
{
	const struct kc_operations *operations = &view->operations;
	KC_BUFFER(text);

	kc_buffer_add_text(&text, "In ");
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS,
			 operations->timeline.duration);
	kc_buffer_printf(&text, ", %zu of ", operations->slow.count);
	if (operations->function)
		kc_buffer_printf(&text, "%llu %scalls of %s", total,
				 operations->is_exact ? "" : "sampled ",
				 operations->function);
	else
		kc_buffer_printf(&text, "about %llu operations", total);
	kc_buffer_add_text(&text, operations->busy.count ?
					  " are known to have taken " :
					  " took ");
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS, operations->threshold);
	kc_buffer_add_text(&text, " or more");
	if (!operations->is_exact) {
		kc_buffer_add_text(&text, ". Lengths are good to about ");
		kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS,
				 operations->timeline.histories.period);
	}
	kc_printer_line(view->printer, "%s.", kc_buffer_text(&text));
}

static void print_summary(const struct view *view, u64 timed)
{
	const struct kc_operations *operations = &view->operations;
	u64 total = kc_add_capped(timed, operations->untimed);
	struct kc_printer *printer = view->printer;

	if (printer->style.json) {
		json_summary(printer->out, operations, total);
		return;
	}
	print_headline(view, total);
	if (operations->untimed)
		kc_printer_line(printer,
				"Calls whose ends were not seen: %llu.",
				operations->untimed);
	if (operations->namesakes[1] && !operations->is_exact)
		kc_printer_line(
			printer,
			"Several functions have that name, such as '%s' and '%s'; --op takes a longer one.",
			operations->namesakes[0], operations->namesakes[1]);
	if (operations->function && !operations->is_exact)
		kc_printer_line(
			printer,
			"Calls that follow each other within one request, with no sample between them, count as one.");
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
	for (unsigned int i = histogram->first; i < histogram->buckets; i++) {
		double part = log1p(histogram->counts[i]) /
			      log1p(histogram->total ?: 1);

		kc_printer_row(printer);
		kc_cell_time(printer, "under", bucket_limit(histogram, i));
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

static void print_groups(struct view *view, const char *key, const char *title,
			 const struct kc_operation_list *list)
{
	struct kc_slow_groups groups =
		kc_slow_groups_of(&view->operations, list);

	kc_printer_sized_table(view->printer, key, title, DEFAULT_GROUPS);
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
	u32 id = operation->thread_id;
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
				     query->op, query->hints, error);
	struct histogram histogram;

	if (!err) {
		histogram = histogram_of(operations);
		print_summary(&view, histogram.total);
		print_histogram(printer, &histogram);
		print_groups(
			&view, "groups",
			"Slow operations by cause, with its share of their time and of the other operations':",
			&operations->slow);
		print_list(&view, "operations",
			   "The slowest:", &operations->slow);
		if (operations->busy.count || printer->style.json)
			print_groups(
				&view, "busy_groups",
				"Busy periods by cause:", &operations->busy);
		print_list(
			&view, "busy_periods",
			"Not counted, since each may be several operations back to back, or a periodic job:",
			&operations->busy);
	}
	kc_operations_free(operations);
	return err;
}
