// SPDX-License-Identifier: GPL-2.0-only
/*
 * The quality view of 'kcollect report': where a profile comes from, and how
 * far it can be trusted.
 */
#include "profile/quality.h"

#include <time.h>

#include "base/clock.h"
#include "profile/loss.h"
#include "profile/sprint.h"
#include "report/json.h"
#include "report/report.h"

static u64 to_integer(double count)
{
	return count < 0x1p64 ? (u64)count : UINT64_MAX;
}

static void add_field(struct kc_printer *printer, const char *key,
		      const char *text)
{
	if (printer->style.json)
		kc_json_text(printer->out, key, text);
	else if (*text)
		kc_printer_line(printer, "%-8s %s", key, text);
}

static void add_provenance(struct kc_printer *printer,
			   const struct kc_profile *profile)
{
	const struct kc_meta *meta = &profile->meta;
	time_t seconds = meta->start_epoch / NSEC_PER_SEC;
	char start[32] = "";
	struct tm utc;

	if (seconds)
		strftime(start, sizeof(start), "%FT%TZ",
			 gmtime_r(&seconds, &utc));
	add_field(printer, "target", kc_string(profile, meta->target));
	add_field(printer, "command", kc_string(profile, meta->command));
	add_field(printer, "host", kc_string(profile, meta->host));
	add_field(printer, "kernel", kc_string(profile, meta->kernel));
	add_field(printer, "source", kc_string(profile, meta->source));
	add_field(printer, "start", start);
}

static void add_json_figures(struct kc_buffer *out,
			     const struct kc_profile *profile,
			     const struct kc_quality *quality)
{
	bool unknown = quality->uncounted;

	kc_json_number(out, "duration", profile->meta.duration);
	kc_json_count(out, "samples", quality->samples, unknown);
	kc_json_number(out, "lost", quality->lost);
	kc_json_real(out, "lost_share", kc_lost_share(profile, NULL));
	kc_json_count(out, "complete", quality->complete,
		      unknown || quality->unchecked);
	kc_json_count(out, "truncated", quality->truncated, unknown);
	kc_json_count(out, "broken", quality->broken, unknown);
	kc_json_count(out, "frames", to_integer(quality->frames), unknown);
	kc_json_count(out, "named_frames", to_integer(quality->named_frames),
		      unknown);
	kc_json_number(out, "timeline_overflow", profile->timeline_overflow);
	kc_json_open(out, "notes", '[');
	for (u32 id = 1; id < profile->notes.count; id++) {
		const struct kc_note *note = &profile->notes.items[id];

		kc_json_open(out, NULL, '{');
		kc_json_text(out, "text", kc_string(profile, note->text));
		kc_json_text(out, "remedy", kc_string(profile, note->remedy));
		kc_json_close(out, '}');
	}
	kc_json_close(out, ']');
}

static void cell_lost_share(struct kc_printer *printer, double share)
{
	char *percent __autofree = kc_asprintf("%.1f%%", 100 * share);

	if (printer->style.json)
		kc_json_real(&printer->line, "lost_share", share);
	else
		kc_cell_text(printer, "lost_share", percent, 10);
}

static void add_events(struct kc_printer *printer,
		       const struct kc_profile *profile)
{
	struct kc_event_sum *sums __autofree = kc_sum_events(profile);

	kc_printer_table(printer, "events", NULL);
	for (u32 id = 0; id < profile->events.count; id++) {
		const struct kc_profile_event *event =
			&profile->events.items[id];

		if (!kc_printer_row(printer))
			continue;
		kc_cell_optional(printer, "samples", sums[id].whole.samples,
				 event->uncounted, 9);
		kc_cell_number(printer, "weight", sums[id].whole.weight, 14);
		kc_cell_number(printer, "lost", sums[id].lost.samples, 7);
		kc_cell_number(printer, "lost_weight", sums[id].lost.weight,
			       12);
		cell_lost_share(printer, kc_lost_fraction(&sums[id]));
		kc_cell_number(printer, "period", event->period, 10);
		kc_cell_text(printer, "unit", kc_unit_name(event->unit), -11);
		kc_cell_text(printer, "event", kc_string(profile, event->name),
			     0);
	}
}

static void add_unnamed(struct kc_printer *printer,
			const struct kc_profile *profile,
			const struct kc_quality *quality)
{
	kc_printer_table(printer, "unnamed", "Frames without names:");
	kc_vec_for_each(row, &quality->unnamed) {
		const struct kc_profile_binary *binary =
			&profile->binaries.items[row->binary];

		if (!kc_printer_row(printer))
			continue;
		kc_cell_optional(printer, "frames", to_integer(row->frames),
				 quality->uncounted, 7);
		kc_cell_text(printer, "build_id",
			     kc_string(profile, binary->build_id), -40);
		kc_cell_text(printer, "binary",
			     binary->path ? kc_string(profile, binary->path) :
					    "[unknown]",
			     0);
	}
}

int kc_view_quality(struct kc_printer *printer, const struct kc_query *query,
		    struct kc_error *error)
{
	struct kc_quality quality __cleanup(kc_quality_free) = {};

	kc_quality_measure(&quality, query->profile);
	add_provenance(printer, query->profile);
	if (printer->style.json)
		add_json_figures(printer->out, query->profile, &quality);
	else
		kc_quality_summary(printer->out, query->profile);
	add_events(printer, query->profile);
	if (quality.unnamed.count || printer->style.json)
		add_unnamed(printer, query->profile, &quality);
	return 0;
}
