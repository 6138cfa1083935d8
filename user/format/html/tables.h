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

#include "profile/profile.h"

struct kc_html_source {
	const struct kc_profile *profile;
	const char *name;
	u32 event; /* the event to show first */
};

/*
 * Appends three JSON members to @out: "strings", "end" (the time at which the
 * last sample ends) and "tables", which describes each table's columns. The
 * numbers in the columns go to @planes, as HTML elements (see column.h).
 *
 * If @count is 2, @sources are the sides of a diff. Each side then contributes
 * only its @event, renumbered to 0, and only sums: no single samples with their
 * times.
 */
void kc_html_add_tables(struct kc_buffer *out, struct kc_buffer *planes,
			const struct kc_html_source *sources, size_t count);

#endif
