// SPDX-License-Identifier: GPL-2.0-only
/* Prints the tables of a report as text or as JSON. */
#include "report/printer.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "profile/loss.h"
#include "profile/quality.h"
#include "profile/sprint.h"
#include "report/json.h"

#define JSON_VERSION 1
#define MAX_INDENT 64
#define COUNT_WIDTH 8
#define TIME_WIDTH 10

static void add_line(struct kc_printer *printer, struct kc_buffer *line)
{
	size_t size = 0, columns = 0, width = printer->style.width ?: SIZE_MAX;

	for (; size < line->size; size++)
		if ((line->bytes[size] & 0xc0) != 0x80 && ++columns > width)
			break;
	while (size && line->bytes[size - 1] == ' ')
		size--;
	kc_buffer_add(printer->out, line->bytes, size);
	kc_buffer_add_byte(printer->out, '\n');
	line->size = 0;
}

void kc_printer_end_row(struct kc_printer *printer)
{
	if (!printer->rows || !printer->line.size)
		return;
	if (printer->style.json) {
		kc_json_close(&printer->line, '}');
		if (printer->rows > 1)
			kc_buffer_add_byte(printer->out, ',');
		kc_buffer_add(printer->out, printer->line.bytes,
			      printer->line.size);
		printer->line.size = 0;
		return;
	}
	if (printer->heading.size)
		add_line(printer, &printer->heading);
	add_line(printer, &printer->line);
}

static void end_table(struct kc_printer *printer)
{
	size_t omitted = max(printer->rows, printer->limit) - printer->limit;

	if (!printer->table)
		return;
	kc_printer_end_row(printer);
	if (printer->style.json) {
		char *key __autofree =
			kc_asprintf("%s_omitted", printer->table);

		kc_json_close(printer->out, ']');
		kc_json_number(printer->out, key, omitted);
	} else if (omitted) {
		kc_printer_line(printer, "(%zu more)", omitted);
	} else if (!printer->rows) {
		kc_printer_line(printer, "(none)");
	}
	printer->table = NULL;
}

void kc_printer_begin(struct kc_printer *printer, const char *view)
{
	if (!printer->style.json)
		return;
	kc_json_open(printer->out, NULL, '{');
	kc_json_number(printer->out, "version", JSON_VERSION);
	kc_json_text(printer->out, "view", view);
}

void kc_printer_end(struct kc_printer *printer)
{
	end_table(printer);
	if (printer->style.json)
		kc_buffer_add_text(printer->out, "}\n");
	kc_buffer_free(&printer->heading);
	kc_buffer_free(&printer->line);
}

void kc_printer_line(struct kc_printer *printer, const char *format, ...)
{
	char *text __autofree = kc_format_arguments(format);
	KC_BUFFER(line);

	if (printer->style.json)
		return;
	kc_text_add_printable(&line, text, strlen(text));
	add_line(printer, &line);
}

void kc_json_event(struct kc_buffer *out, const struct kc_profile *profile,
		   u32 event)
{
	struct kc_event_sum sum = kc_sum_event(profile, event);

	kc_json_count(out, "samples", sum.whole.samples,
		      kc_is_uncounted(profile, event));
	kc_json_number(out, "weight", sum.whole.weight);
	kc_json_number(out, "lost", sum.lost.samples);
	kc_json_number(out, "lost_weight", sum.lost.weight);
	kc_json_real(out, "lost_share", kc_lost_fraction(&sum));
}

void kc_sprint_event_samples(struct kc_buffer *out,
			     const struct kc_profile *profile, u32 event)
{
	struct kc_event_sum sum = kc_sum_event(profile, event);

	kc_sprint_samples(out, sum.whole.samples,
			  kc_is_uncounted(profile, event));
	if (!sum.lost.samples && !sum.lost.weight)
		return;
	kc_buffer_add_text(out, ", ");
	kc_sprint_loss(out, sum.lost.samples, kc_lost_fraction(&sum),
		       profile->events.items[event].unit);
}

void kc_printer_sized_table(struct kc_printer *printer, const char *key,
			    const char *title, size_t default_rows)
{
	end_table(printer);
	printer->table = key;
	printer->rows = 0;
	printer->limit = printer->style.json ? KC_ALL_ROWS : default_rows;
	if (printer->style.rows)
		printer->limit = printer->style.rows;
	if (printer->style.json)
		kc_json_open(printer->out, key, '[');
	else
		kc_buffer_add_byte(printer->out, '\n');
	if (title)
		kc_printer_line(printer, "%s", title);
}

void kc_printer_table(struct kc_printer *printer, const char *key,
		      const char *title)
{
	kc_printer_sized_table(printer, key, title, KC_DEFAULT_ROWS);
}

bool kc_printer_row(struct kc_printer *printer)
{
	kc_printer_end_row(printer);
	if (++printer->rows > printer->limit)
		return false;
	if (printer->style.json)
		kc_json_open(&printer->line, NULL, '{');
	return true;
}

void kc_printer_omit_rows(struct kc_printer *printer, size_t count)
{
	kc_printer_end_row(printer);
	printer->limit = min(printer->limit, printer->rows);
	printer->rows += count;
}

/* A negative @width aligns to the left. */
static void add_heading(struct kc_printer *printer, const char *key, int width)
{
	size_t at = printer->heading.size;

	if (printer->rows > 1)
		return;
	kc_buffer_printf(&printer->heading, "%*s  ", width, key);
	for (; at < printer->heading.size; at++)
		printer->heading.bytes[at] =
			toupper(printer->heading.bytes[at]);
}

static double share_of_all(const struct kc_printer *printer,
			   struct kc_cost cost)
{
	return (double)cost.weight / printer->unfiltered;
}

static void add_json_share(struct kc_printer *printer, const char *key,
			   struct kc_cost cost)
{
	kc_json_open(&printer->line, key, '{');
	kc_json_real(&printer->line, "share",
		     kc_fraction(cost, printer->whole));
	kc_json_real(&printer->line, "margin",
		     kc_margin(cost, printer->whole, printer->accuracy));
	kc_json_count(&printer->line, "samples", cost.samples,
		      printer->accuracy.uncounted);
	kc_json_number(&printer->line, "weight", cost.weight);
	if (printer->unfiltered)
		kc_json_real(&printer->line, "share_of_all",
			     share_of_all(printer, cost));
	kc_json_close(&printer->line, '}');
}

static void add_percent(struct kc_printer *printer, const char *key,
			double fraction)
{
	int width = max((int)strlen(key), 6);

	add_heading(printer, key, width);
	kc_buffer_printf(&printer->line, "%*.1f%%  ", width - 1,
			 100 * fraction);
}

static void add_share(struct kc_printer *printer, const char *key,
		      struct kc_cost cost, double margin)
{
	if (printer->style.json) {
		add_json_share(printer, key, cost);
		return;
	}
	add_percent(printer, key, kc_fraction(cost, printer->whole));
	if (!isnan(margin)) {
		printer->line.size--;
		kc_buffer_printf(&printer->line, "±%-4.*f ",
				 margin < 0.095 ? 2 : 1, margin);
		add_heading(printer, "", 3);
	}
	/* To save width, the columns that split up a total get no second one.
	 */
	if (printer->unfiltered &&
	    (!strcmp(key, "total") || !strcmp(key, "self")))
		add_percent(printer, "of all", share_of_all(printer, cost));
}

void kc_cell_share(struct kc_printer *printer, const char *key,
		   struct kc_cost cost)
{
	add_share(printer, key, cost,
		  100 * kc_margin(cost, printer->whole, printer->accuracy));
}

void kc_cell_part(struct kc_printer *printer, const char *key,
		  struct kc_cost cost)
{
	add_share(printer, key, cost, NAN);
}

void kc_cell_weight(struct kc_printer *printer, struct kc_cost cost)
{
	static const char *const headings[KC_WEIGHT_UNITS] = {
		[KC_WEIGHT_COUNT] = "count",
		[KC_WEIGHT_NANOSECONDS] = "time",
		[KC_WEIGHT_BYTES] = "size",
	};
	KC_BUFFER(text);

	if (printer->style.json)
		return;
	kc_sprint_weight(&text, printer->unit, cost.weight);
	kc_cell_text(printer, headings[printer->unit], kc_buffer_text(&text),
		     10);
}

void kc_cell_change(struct kc_printer *printer, const char *key,
		    struct kc_change change)
{
	struct kc_buffer *line = &printer->line;
	bool is_real = kc_change_is_real(&change);

	if (printer->style.json) {
		kc_json_open(line, key, '{');
		kc_json_real(line, "before", change.before);
		kc_json_real(line, "after", change.after);
		kc_json_real(line, "change", change.after - change.before);
		kc_json_real(line, "noise", change.noise);
		kc_json_bool(line, "significant", is_real);
		kc_json_close(line, '}');
		return;
	}
	add_heading(printer, key, 6);
	kc_buffer_printf(line, "%+6.1f%c ",
			 100 * (change.after - change.before),
			 is_real ? '*' : ' ');
	if (!isnan(change.noise)) {
		add_heading(printer, "noise", 6);
		kc_buffer_printf(line, " ±%-4.1f  ", 100 * change.noise);
	}
	add_heading(printer, "before", 6);
	add_heading(printer, "after", 6);
	kc_buffer_printf(line, "%5.1f%%  %5.1f%%  ", 100 * change.before,
			 100 * change.after);
}

void kc_cell_number(struct kc_printer *printer, const char *key, u64 value,
		    int width)
{
	char *text __autofree = kc_asprintf("%llu", value);

	if (printer->style.json)
		kc_json_number(&printer->line, key, value);
	else
		kc_cell_text(printer, key, text, width);
}

void kc_cell_optional(struct kc_printer *printer, const char *key, u64 value,
		      bool is_unknown, int width)
{
	if (is_unknown)
		kc_cell_text(printer, key, NULL, width);
	else
		kc_cell_number(printer, key, value, width);
}

void kc_cell_count(struct kc_printer *printer, const char *key, u64 count)
{
	kc_cell_optional(printer, key, count, !count, COUNT_WIDTH);
}

void kc_cell_time(struct kc_printer *printer, const char *key, u64 ns)
{
	KC_BUFFER(text);

	kc_sprint_weight(&text, KC_WEIGHT_NANOSECONDS, ns);
	if (ns && printer->style.json)
		kc_json_number(&printer->line, key, ns);
	else
		kc_cell_text(printer, key, ns ? kc_buffer_text(&text) : NULL,
			     TIME_WIDTH);
}

void kc_cell_text(struct kc_printer *printer, const char *key, const char *text,
		  int width)
{
	if (printer->style.json) {
		if (text)
			kc_json_text(&printer->line, key, text);
		else
			kc_json_null(&printer->line, key);
		return;
	}
	add_heading(printer, key, width);
	kc_buffer_printf(&printer->line, "%*s  ", width, text ?: "-");
}

void kc_cell_function(struct kc_printer *printer, const char *name,
		      enum kc_frame_kind kind, size_t depth)
{
	struct kc_buffer *line = &printer->line;

	if (printer->style.json) {
		kc_json_text(line, "function", name);
		kc_json_text(line, "kind", kc_kind_name(kind));
		if (depth)
			kc_json_number(line, "depth", depth);
		return;
	}
	add_heading(printer, "function", 0);
	if (depth)
		kc_buffer_printf(line, "%*s",
				 (int)min(depth - 1, (size_t)MAX_INDENT), "");
	if (depth > MAX_INDENT)
		kc_buffer_printf(line, "%zu: ", depth);
	kc_buffer_printf(line, "%s%s", name,
			 kc_kind_is_kernel(kind) ? kc_kind_suffix(kind) : "");
}
