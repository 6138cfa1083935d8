// SPDX-License-Identifier: GPL-2.0-only
/*
 * The view "why" of 'kcollect report': what holds the profiled processes back.
 * It ranks the findings, each a cause with the time that it cost (findings.h).
 * Then it lists the waits that were taken as idle, so that the user can correct
 * a wrong guess.
 */
#include "profile/attributes.h"
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/grouping.h"
#include "report/json.h"
#include "report/report.h"
#include "report/why/tally.h"
#include "report/why/wording.h"

#define DEFAULT_FINDINGS 5
#define DEFAULT_IDLE_ROWS 8
#define IDLE_CALLERS 3
#define TEXT_WIDTH 100
#define INDENT "   "
/*
 * In JSON, a finding's "chain" leaves out waiters (groups of threads; see
 * struct kc_waiters) with less than this fraction of the finding's time. Also,
 * a warning is printed if lost samples stand for more than this fraction of the
 * threads' busy and idle time.
 */
#define LEAST_PART 0.005

struct view {
	struct kc_printer *printer;
	const struct kc_profile *profile;
	bool lines;
	struct kc_findings findings;
};

static double share_of(const struct view *view, double weight)
{
	return 100 * weight / view->findings.causes.busy;
}

static void json_string(const struct view *view, const char *key, u32 string)
{
	if (string)
		kc_json_text(view->printer->out, key,
			     kc_string(view->profile, string));
}

/* Appends who @waiters are, and where they wait. */
static void sprint_who_and_where(struct kc_buffer *out, const struct view *view,
				 const struct kc_waiters *waiters)
{
	kc_sprint_waiters(out, view->profile, waiters);
	kc_buffer_add_text(out, " in ");
	kc_sprint_callers(out, view->profile, waiters->span->stack,
			  IDLE_CALLERS);
}

static void json_waiters(const struct view *view,
			 const struct kc_waiters *waiters)
{
	static const char *const keys[][2] = { { "lock", KC_ON_LOCK },
					       { "object", KC_OBJECT },
					       { KC_PINNED, KC_PINNED } };
	const struct kc_profile *profile = view->profile;
	const struct kc_span *span = waiters->span;
	struct kc_buffer *out = view->printer->out;
	KC_BUFFER(pool);
	KC_BUFFER(text);

	sprint_who_and_where(&text, view, waiters);
	kc_json_text(out, "text", kc_buffer_text(&text));
	kc_sprint_pool_or_thread(&pool, profile, span->thread, false);
	kc_json_text(out, "pool", kc_buffer_text(&pool));
	kc_json_number(out, "threads", waiters->tids.count);
	kc_json_number(out, "ns", waiters->weight);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_string(view, keys[i][0],
			    kc_attribute_value(profile, span->attributes,
					       keys[i][1], KC_VALUE_STRING));
	kc_json_stack(out, profile,
		      kc_heaviest_path(profile, &waiters->stacks, 0).id,
		      view->lines);
}

static void json_chain(const struct view *view,
		       const struct kc_finding *finding)
{
	struct kc_buffer *out = view->printer->out;

	kc_json_open(out, "chain", '[');
	kc_vec_for_each(waiters, &finding->chain) {
		if ((*waiters)->weight < LEAST_PART * finding->weight)
			break;
		kc_json_open(out, NULL, '{');
		json_waiters(view, *waiters);
		kc_json_real(out, "share", share_of(view, (*waiters)->weight));
		kc_json_bool(out, "behind", (*waiters)->are_behind);
		kc_json_close(out, '}');
	}
	kc_json_close(out, ']');
}

static void json_finding(const struct view *view,
			 const struct kc_finding *finding)
{
	struct kc_buffer *out = view->printer->out;
	KC_BUFFER(text);

	kc_sprint_finding(&text, view->profile, &view->findings, finding);
	kc_json_open(out, NULL, '{');
	kc_json_text(out, "cause", kc_cause_name(finding->cause));
	kc_json_real(out, "share", share_of(view, finding->weight));
	kc_json_number(out, "ns", finding->weight);
	json_string(view, "object", kc_finding_object(finding));
	json_string(view, "device", kc_tally_heaviest(&finding->devices).id);
	json_string(view, "syscall", kc_tally_heaviest(&finding->syscalls).id);
	if (finding->count >= 0.5) {
		kc_json_number(out, "count", kc_round_count(finding->count));
		kc_json_number(out, "mean_ns",
			       finding->length / finding->count);
		kc_json_number(out, "longest_ns", finding->longest);
	}
	kc_json_text(out, "text", kc_buffer_text(&text));
	kc_json_stack(out, view->profile,
		      kc_finding_stack(view->profile, finding), view->lines);
	json_chain(view, finding);
	kc_json_close(out, '}');
}

static void print_json(const struct view *view)
{
	const struct kc_findings *findings = &view->findings;
	size_t rows = view->printer->style.rows ?: KC_ALL_ROWS;
	struct kc_buffer *out = view->printer->out;

	kc_json_number(out, "duration_ns", findings->timeline.duration);
	kc_json_number(out, "busy_ns", findings->causes.busy);
	kc_json_number(out, "idle_ns", findings->causes.idle.weight);
	kc_json_number(out, "lost_ns", findings->timeline.lost);
	kc_json_bool(out, "has_all_waits",
		     findings->timeline.has_waits &&
			     !findings->timeline.is_polled);
	kc_json_open(out, "findings", '[');
	for (size_t i = 0; i < min(rows, findings->ranked.count); i++)
		json_finding(view, findings->ranked.items[i]);
	kc_json_close(out, ']');
	kc_json_open(out, "idle", '[');
	for (size_t i = 0; i < min(rows, findings->causes.idle.chain.count);
	     i++) {
		kc_json_open(out, NULL, '{');
		kc_json_text(
			out, "reason",
			kc_idle_evidence(findings->causes.idle.chain.items[i]));
		json_waiters(view, findings->causes.idle.chain.items[i]);
		kc_json_close(out, '}');
	}
	kc_json_close(out, ']');
}

/*
 * Prints @text indented, and broken at spaces, with each clause on a new line.
 */
static void print_wrapped(struct kc_printer *printer, const char *text)
{
	size_t room =
		min(printer->style.width ?: TEXT_WIDTH, (size_t)TEXT_WIDTH);

	room -= min(room - 1, strlen(INDENT));
	while (*text) {
		const char *clause = strstr(text, "; ");
		size_t length = clause ? (size_t)(clause - text) + 1 :
					 strlen(text);

		if (length > room) {
			const char *space = memrchr(text, ' ', room);

			length = space ? (size_t)(space - text) :
					 strcspn(text, " ");
		}
		kc_printer_line(printer, INDENT "%.*s", (int)length, text);
		text += length + strspn(text + length, " ");
	}
}

static void print_finding(const struct view *view, size_t index)
{
	const struct kc_finding *finding = view->findings.ranked.items[index];
	KC_BUFFER(text);

	kc_printer_line(view->printer, "%s", "");
	kc_printer_line(view->printer, "%zu. %s: %.0f%%", index + 1,
			kc_cause_name(finding->cause),
			share_of(view, finding->weight));
	kc_sprint_finding(&text, view->profile, &view->findings, finding);
	print_wrapped(view->printer, kc_buffer_text(&text));
}

static bool is_mostly_stopped(const struct kc_finding *idle)
{
	double stopped = 0;

	kc_vec_for_each(waiters, &idle->chain)
		if ((*waiters)->span->class.is_stopped)
			stopped += (*waiters)->weight;
	return stopped > idle->weight / 2;
}

static const char *verdict_without_findings(const struct kc_findings *findings)
{
	const struct kc_timeline *timeline = &findings->timeline;
	double noticeable = timeline->duration / 20.0;

	if (is_mostly_stopped(&findings->causes.idle))
		return "The target is stopped, by a signal, a debugger or the freezer.";
	if (findings->causes.busy > timeline->duration / 4.0)
		return "No single cause stands out.";
	if (!timeline->has_waits || timeline->is_polled ||
	    timeline->lost > noticeable)
		return "The target is idle, or is stuck in waits that this profile does not show.";
	return findings->causes.busy > noticeable ?
		       "The target is idle, or lightly loaded." :
		       "The target is idle.";
}

static void print_verdict(const struct view *view)
{
	const struct kc_findings *findings = &view->findings;
	KC_BUFFER(text);

	kc_buffer_add_text(&text, "In ");
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS,
			 findings->timeline.duration);
	kc_buffer_add_text(&text, ", threads worked or were held up for ");
	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS, findings->causes.busy);
	kc_printer_line(view->printer, "%s%s", kc_buffer_text(&text),
			findings->ranked.count ?
				". The shares are of that time." :
				".");
	if (findings->ranked.count)
		return;
	kc_printer_line(view->printer, "%s",
			verdict_without_findings(findings));
}

static void warn_of_unused_hints(struct kc_printer *printer,
				 const struct kc_wait_classes *classes)
{
	const struct kc_idle_hints *hints = classes->hints;

	if (hints && ((hints->idle.rules.count && !classes->has_idle_match) ||
		      (hints->busy.rules.count && !classes->has_busy_match)))
		kc_printer_line(
			printer,
			"An --idle-at or --busy-at matched no wait; give a function's name, without its line.");
}

static void print_caveats(const struct view *view)
{
	const struct kc_timeline *timeline = &view->findings.timeline;
	const struct kc_findings *findings = &view->findings;

	if (!timeline->has_waits || timeline->is_polled)
		kc_printer_line(
			view->printer,
			"Waits for locks and peers are missing; 'kcollect why' records them with the module.");
	if (timeline->lost >
	    LEAST_PART * (findings->causes.busy + findings->causes.idle.weight))
		kc_printer_line(
			view->printer,
			"%.0f%% of all time has no stack, so it may hide a cause.",
			100 * timeline->lost /
				max((double)timeline->lost,
				    findings->causes.busy +
					    findings->causes.idle.weight));
	warn_of_unused_hints(view->printer, &timeline->histories.classes);
	if (view->profile->timeline_overflow)
		kc_printer_line(
			view->printer,
			"Only the first %zu samples have times, and only those count here.",
			view->profile->timeline.count);
}

/* Adds "summary" to JSON: the lines that text output has above the findings. */
static void json_summary(const struct view *view)
{
	struct kc_buffer *out = view->printer->out;
	struct view as_text = *view;
	KC_BUFFER(text);
	char *rest;

	as_text.printer = &(struct kc_printer){ .out = &text };
	print_verdict(&as_text);
	print_caveats(&as_text);
	kc_json_open(out, "summary", '[');
	for (char *line = strtok_r(kc_buffer_text(&text), "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		kc_json_text(out, NULL, line);
	kc_json_close(out, ']');
}

static void print_idle(const struct view *view)
{
	struct kc_printer *printer = view->printer;

	if (!view->findings.causes.idle.chain.count)
		return;
	kc_printer_sized_table(printer, "idle",
			       "Taken as idle (--busy-at REGEX corrects that)",
			       DEFAULT_IDLE_ROWS);
	kc_vec_for_each(each, &view->findings.causes.idle.chain) {
		const struct kc_waiters *waiters = *each;
		KC_BUFFER(where);

		if (!kc_printer_row(printer))
			continue;
		sprint_who_and_where(&where, view, waiters);
		kc_cell_time(printer, "time", waiters->weight);
		kc_cell_text(printer, "reason", kc_idle_evidence(waiters), -28);
		kc_cell_text(printer, "where", kc_buffer_text(&where), -1);
	}
}

static void print_text(const struct view *view)
{
	size_t count = view->findings.ranked.count;
	size_t rows = min(view->printer->style.rows ?: DEFAULT_FINDINGS, count);

	print_verdict(view);
	print_caveats(view);
	for (size_t i = 0; i < rows; i++)
		print_finding(view, i);
	if (rows < count)
		kc_printer_line(view->printer, "(%zu more)", count - rows);
	print_idle(view);
}

int kc_view_why(struct kc_printer *printer, const struct kc_query *query,
		struct kc_error *error)
{
	struct view view = { .printer = printer,
			     .profile = query->profile,
			     .lines = query->tree_flags & KC_TREE_LINES };
	int err = kc_find_causes(&view.findings, query->profile, query->hints,
				 error);

	if (!err && printer->style.json) {
		json_summary(&view);
		print_json(&view);
	} else if (!err) {
		print_text(&view);
	}
	kc_findings_free(&view.findings);
	return err;
}
