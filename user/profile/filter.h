/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Filters decide which samples to keep. They are applied while samples move
 * from one profile to another; see merge.h.
 */
#ifndef KC_PROFILE_FILTER_H
#define KC_PROFILE_FILTER_H

#include <regex.h>

#include "base/error.h"
#include "profile/profile.h"

enum kc_rule_kind {
	KC_RULE_INCLUDE, /* some frame matches a regular expression */
	KC_RULE_EXCLUDE, /* no frame matches a regular expression */
	KC_RULE_THREAD,	 /* the tid matches, or the name matches a glob */
	KC_RULE_EVENT,	 /* the event has the given name */
	/*
	 * The rule is "KEY=PATTERN". KEY names an attribute of the sample, or
	 * its process or pid, and that value must match PATTERN.
	 */
	KC_RULE_WHERE,
	KC_RULE_KINDS
};

/*
 * A filter makes one test for each kind of rule, and one for the time range. A
 * set of tests is a mask of BIT(kind) and KC_TEST_TIME.
 */
#define KC_TEST_TIME BIT(KC_RULE_KINDS)
#define KC_TEST_SETS (2 * KC_TEST_TIME)

/*
 * The result of filtering a sample, as sets of tests. The sample passes if
 * @failed is empty.
 */
struct kc_verdict {
	u32 failed;
	/*
	 * The tests whose result means nothing if the sample stands for lost
	 * samples (KC_LOST). Such a sample has no real stack, and may lack a
	 * thread or attributes.
	 */
	u32 blind;
};

struct kc_rule {
	enum kc_rule_kind kind;
	const char *text; /* the rule as the user wrote it; borrowed */
	regex_t *regex;
};

/*
 * A sample must pass every kind of rule. It passes a kind if any rule of that
 * kind matches, except that no KC_RULE_EXCLUDE expression may match. Each KEY
 * of KC_RULE_WHERE counts as a separate kind. A zeroed filter keeps everything.
 * Once built, a filter may be shared by threads.
 */
struct kc_filter {
	KC_VEC(struct kc_rule) rules;
	u64 from, to; /* ns since the profile's start; @to is 0 for no end */
	/*
	 * The bounds that were given as times of day, or NULL; borrowed.
	 * kc_filter_anchor() turns them into @from and @to.
	 */
	const char *from_clock, *to_clock;
};

int kc_filter_add(struct kc_filter *filter, enum kc_rule_kind kind,
		  const char *text, struct kc_error *error);
/* Sets the start of the time range, or its end, to the time in @text. */
int kc_filter_set_bound(struct kc_filter *filter, bool is_end, const char *text,
			struct kc_error *error);
/* Must precede the use of @filter on a profile, if it has times of day. */
int kc_filter_anchor(struct kc_filter *filter, const struct kc_meta *meta,
		     struct kc_error *error);
void kc_filter_free(struct kc_filter *filter);

/*
 * Whether @filter may keep only part of an event's samples. If so, the exact
 * figures for the entire event (struct kc_count) no longer apply.
 */
bool kc_filter_splits_events(const struct kc_filter *filter);

static inline bool kc_filter_has_clock(const struct kc_filter *filter)
{
	return filter->from_clock || filter->to_clock;
}

/*
 * Whether @filter has a time range. A sample can pass such a filter only if the
 * profile has kept it individually, with its timestamp, in kc_profile.timeline.
 */
static inline bool kc_filter_needs_time(const struct kc_filter *filter)
{
	return filter->from || filter->to || kc_filter_has_clock(filter);
}

/*
 * Applies a filter to one profile, and caches the results by frame and stack.
 */
struct kc_matcher {
	const struct kc_filter *filter;
	const struct kc_profile *profile;
	struct kc_buffer frame_matches, stack_matches;
	/*
	 * The profile's @renewals when the caches were filled. A change means
	 * that the profile's rows were renumbered, and the caches are stale.
	 */
	u32 renewals;
	/*
	 * For each row of the profile's threads: whether its name, or another
	 * name that the same thread has had, matches a rule.
	 */
	struct kc_buffer thread_matches;
};

/*
 * Updates @thread_matches. Call it before kc_matcher_test() whenever the
 * profile has new or renamed threads.
 */
void kc_matcher_match_threads(struct kc_matcher *matcher);
/* Applies all tests except the time range to the sample @key. */
struct kc_verdict kc_matcher_test(struct kc_matcher *matcher,
				  const struct kc_sample_key *key);
/*
 * Calls kc_matcher_match_threads() and kc_matcher_test(), and returns whether
 * the sample passes. It visits every thread, so it is for occasional use.
 */
bool kc_matcher_keeps(struct kc_matcher *matcher,
		      const struct kc_sample_key *key);
bool kc_matcher_keeps_event(const struct kc_matcher *matcher, u32 event);
/*
 * Returns false if @sample is outside the time range. A sample with a duration
 * that is partly inside is clipped, and its weight reduced in proportion.
 */
bool kc_matcher_clip(const struct kc_matcher *matcher,
		     struct kc_profile_sample *sample);
void kc_matcher_free(struct kc_matcher *matcher);

#endif
