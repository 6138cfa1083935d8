/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prints tables as text or as JSON, so that the code of each report is written
 * only once. Each kc_cell_*() function adds a cell to the current row. Its @key
 * is the cell's field in JSON, and its column's heading in text. A negative
 * @width aligns text to the left.
 */
#ifndef KC_REPORT_PRINTER_H
#define KC_REPORT_PRINTER_H

#include "profile/diff.h"

#define KC_ALL_ROWS SIZE_MAX
/*
 * The most rows that a table has in text, unless struct kc_table_style sets
 * another limit.
 */
#define KC_DEFAULT_ROWS 30

struct kc_table_style {
	bool json;
	/*
	 * The most rows in each table. With 0, text uses each table's default,
	 * and JSON has all rows.
	 */
	size_t rows;
	/* The most characters in a line of text; 0 for no limit. */
	size_t width;
};

/*
 * The state of a report that is being printed. The caller sets the fields from
 * @out to @unit, and zeroes the rest.
 */
struct kc_printer {
	struct kc_buffer *out;
	struct kc_table_style style;
	struct kc_cost whole; /* the total that counts as 100% */
	/*
	 * The weight that @whole had before it was filtered, or 0. If it is
	 * set, costs are also shown as shares of that.
	 */
	u64 unfiltered;
	struct kc_accuracy accuracy;
	enum kc_weight_unit unit;

	const char *table;
	size_t rows, limit;
	struct kc_buffer heading, line;
};

/* Begins a report. Every call must be matched by kc_printer_end(). */
void kc_printer_begin(struct kc_printer *printer, const char *view);
void kc_printer_end(struct kc_printer *printer);
/* Prints one line of text, truncated to the width; nothing in JSON. */
void kc_printer_line(struct kc_printer *printer, const char *format, ...)
	__printf(2, 3);

/*
 * Adds JSON fields for the number and the total weight of @event's samples, and
 * the same for its samples that were lost while recording.
 */
void kc_json_event(struct kc_buffer *out, const struct kc_profile *profile,
		   u32 event);
/*
 * Appends the number of samples of @event, and how much of it was lost while
 * recording, if anything.
 */
void kc_sprint_event_samples(struct kc_buffer *out,
			     const struct kc_profile *profile, u32 event);

/*
 * Starts a table, and ends any previous one. @key names the table in JSON.
 * @title is its heading in text, and may be NULL.
 */
void kc_printer_table(struct kc_printer *printer, const char *key,
		      const char *title);
/* The same, with @default_rows in place of KC_DEFAULT_ROWS. */
void kc_printer_sized_table(struct kc_printer *printer, const char *key,
			    const char *title, size_t default_rows);
/*
 * Starts a row. If the table is full, counts the row as omitted and returns
 * false.
 */
bool kc_printer_row(struct kc_printer *printer);
/*
 * Ends the row early, so that kc_printer_line() can write below it. Otherwise
 * the next row ends it.
 */
void kc_printer_end_row(struct kc_printer *printer);
void kc_printer_omit_rows(struct kc_printer *printer, size_t count);

/*
 * Shows @cost, some samples and their weight, as a share of @printer->whole,
 * with its margin of error if that is known.
 */
void kc_cell_share(struct kc_printer *printer, const char *key,
		   struct kc_cost cost);
/* Like kc_cell_share(), but text leaves out the margin, to save width. */
void kc_cell_part(struct kc_printer *printer, const char *key,
		  struct kc_cost cost);
/*
 * Shows the weight of @cost, in text only: in JSON every share includes its
 * weight.
 */
void kc_cell_weight(struct kc_printer *printer, struct kc_cost cost);
void kc_cell_change(struct kc_printer *printer, const char *key,
		    struct kc_change change);
void kc_cell_number(struct kc_printer *printer, const char *key, u64 value,
		    int width);
void kc_cell_optional(struct kc_printer *printer, const char *key, u64 value,
		      bool is_unknown, int width);
/* These two take 0 for unknown, which is "-" in text and null in JSON. */
void kc_cell_count(struct kc_printer *printer, const char *key, u64 count);
void kc_cell_time(struct kc_printer *printer, const char *key, u64 ns);
/* A NULL @text means unknown, and is shown likewise as "-" or null. */
void kc_cell_text(struct kc_printer *printer, const char *key, const char *text,
		  int width);
/*
 * Shows a function, and must be the last cell of its row. @depth is the depth
 * in a call tree, or 0 outside a tree. Text shows the depth by indenting.
 */
void kc_cell_function(struct kc_printer *printer, const char *name,
		      enum kc_frame_kind kind, size_t depth);

#endif
