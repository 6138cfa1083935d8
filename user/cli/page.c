// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a profile as an HTML page that also shows the findings of
 * "kcollect why": what holds the profiled process back.
 */
#include "cli/page.h"

#include "format/html/html.h"
#include "report/report.h"
#include "report/why/sample_causes.h"

/*
 * The most rows in each of the page's two lists: the findings, and the waits
 * that were judged to be idle (to hold up no work).
 */
#define MAX_ROWS 50
/* The most slow operations that the timeline marks. */
#define MAX_OPERATIONS 200

static bool has_timed_waits(const struct kc_profile *profile)
{
	u32 none = profile->events.count;

	return profile->timeline.count &&
	       (kc_event_named(profile, "wall") < none ||
		kc_event_named(profile, "offcpu") < none);
}

static void write_page(struct kc_sink *out, const struct kc_profile *profile,
		       const struct kc_write_options *options)
{
	struct kc_table_style style = { .json = true, .rows = MAX_ROWS };
	struct kc_query query = { .profile = profile,
				  .tree_flags = KC_TREE_LINES };
	struct kc_sample_causes causes __cleanup(kc_sample_causes_free) = {};
	struct kc_html_reports reports = {};
	struct kc_error error;
	KC_BUFFER(findings);
	KC_BUFFER(slow);

	if (has_timed_waits(profile) &&
	    !kc_report(&findings, kc_find_view("why"), &query, style, &error) &&
	    !kc_judge_samples(&causes, profile, query.hints, &error)) {
		reports.findings = kc_buffer_text(&findings);
		reports.causes = causes.names;
		reports.are_behind = causes.are_behind;
	}
	style.rows = MAX_OPERATIONS;
	if (!kc_report(&slow, kc_find_view("slow"), &query, style, &error))
		reports.operations = kc_buffer_text(&slow);
	kc_html_write(out, profile, options, &reports);
}

const struct kc_format *kc_html_with_findings(void)
{
	static struct kc_format format;

	format = kc_format_html;
	format.write = write_page;
	return &format;
}
