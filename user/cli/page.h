/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a profile as an HTML page that also shows the findings of
 * "kcollect why": what holds the profiled process back.
 */
#ifndef KC_CLI_PAGE_H
#define KC_CLI_PAGE_H

#include "format/format.h"

/*
 * Returns kc_format_html, extended to show the findings of "kcollect why" if
 * the profile has a "wall" or "offcpu" event and its samples have timestamps.
 * The function is defined here and not in format/, since it uses report/, on
 * which format/ may not depend.
 */
const struct kc_format *kc_html_with_findings(void);

#endif
