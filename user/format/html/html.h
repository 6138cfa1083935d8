/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes an HTML page with a profile and, optionally, the findings of 'kcollect
 * report --view why', which say what held the profiled program back.
 */
#ifndef KC_FORMAT_HTML_HTML_H
#define KC_FORMAT_HTML_HTML_H

#include "format/format.h"

/*
 * Like kc_format_html.write(). @findings is NULL, or the JSON of 'kcollect
 * report --view why'. A page that has findings shows them when it is opened.
 */
void kc_html_write(struct kc_sink *out, const struct kc_profile *profile,
		   const struct kc_write_options *options,
		   const char *findings);

#endif
