/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Converts profiles to the tables that viewer/data.js, a script in the HTML
 * output, reads. The layout can change freely, since each page carries its own
 * copy of that script.
 *
 * The tables mirror those of struct kc_profile. With two profiles, the rows of
 * the second follow those of the first. Frame 0 and stack 0 are a root that all
 * profiles share. Text is stored as an index into the JSON array "strings".
 */
#ifndef KC_FORMAT_HTML_TABLES_H
#define KC_FORMAT_HTML_TABLES_H

#include "format/html/html.h"

struct kc_html_source {
	const struct kc_profile *profile;
	const char *name;
	/* The ids of the events that the page has, in the page's order. */
	KC_VEC(u32) events;
};

/*
 * Appends four JSON members to @out: "strings", "causes" (their names), "end"
 * (the time at which the last sample ends) and "tables", which describes each
 * table's columns. The numbers in the columns go to @planes, as HTML elements
 * (see column.h).
 *
 * If @count is 2, @sources are the sides of a diff. Each side then contributes
 * only its @events, renumbered from 0, and only sums: no single samples with
 * their times.
 */
void kc_html_add_tables(struct kc_buffer *out, struct kc_buffer *planes,
			const struct kc_html_source *sources, size_t count,
			const struct kc_html_reports *reports);

#endif
