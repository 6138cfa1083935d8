/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes an HTML page with a profile and, optionally, what 'kcollect report'
 * has worked out from it.
 */
#ifndef KC_FORMAT_HTML_HTML_H
#define KC_FORMAT_HTML_HTML_H

#include "format/format.h"

/* Any member may be NULL. */
struct kc_html_reports {
	const char *findings;	/* the JSON of 'kcollect report --view why' */
	const char *operations; /* the JSON of 'kcollect report --view slow' */
	/*
	 * For each sample of the timeline: the name of its cause, or NULL; and
	 * whether that cause is in another thread. Give both or neither.
	 */
	const char *const *causes;
	const bool *are_behind;
};

/* Like kc_format_html.write(). */
void kc_html_write(struct kc_sink *out, const struct kc_profile *profile,
		   const struct kc_write_options *options,
		   const struct kc_html_reports *reports);

#endif
