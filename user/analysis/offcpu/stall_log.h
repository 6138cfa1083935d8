/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Formats the stalls that "kcollect watch" prints, as text or as JSON lines. A
 * stall is a time when a thread was stuck (stall.h).
 */
#ifndef KC_ANALYSIS_OFFCPU_STALL_LOG_H
#define KC_ANALYSIS_OFFCPU_STALL_LOG_H

#include "analysis/offcpu/stall_json.h"
#include "analysis/offcpu/stall_text.h"
#include "profile/filter.h"

/*
 * A receiver of stalls that formats them into @out. Zero it, and set the fields
 * above @out.
 */
struct kc_stall_log {
	struct kc_watcher watcher; /* set .report to kc_stall_log_add */
	bool json, lines;
	const struct kc_filter *filter;
	const struct kc_meta *meta;

	struct kc_buffer out; /* for the caller to print and empty */
	u64 stalls;	      /* how many stalls have ended */
	struct kc_matcher matcher;
	/* For text output, which groups similar stalls to avoid repeats. */
	struct kc_stall_groups groups;

	/*
	 * JSON output is limited to a number of lines per second. @second is
	 * the latest stall's time in whole seconds, and @in_second counts the
	 * lines for that second.
	 */
	u64 second, in_second;
	u64 left_out; /* lines that were over the limit */
};

/* Appends @stall to the log's output, if it passes the filter. */
void kc_stall_log_add(struct kc_watcher *watcher,
		      const struct kc_profile *profile,
		      const struct kc_stall *stall);
void kc_stall_log_free(struct kc_stall_log *log);

#endif
