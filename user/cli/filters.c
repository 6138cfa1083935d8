// SPDX-License-Identifier: GPL-2.0-only
#include "cli/filters.h"

#include "base/clock.h"
#include "base/quantity.h"

static enum kc_exit add_rule(struct kc_filter *filter, enum kc_rule_kind kind,
			     const char *text)
{
	struct kc_error error;

	return kc_filter_add(filter, kind, text, &error) ? kc_complain(&error) :
							   KC_EXIT_DONE;
}

static enum kc_exit set_include(void *filter, const char *value)
{
	return add_rule(filter, KC_RULE_INCLUDE, value);
}

static enum kc_exit set_exclude(void *filter, const char *value)
{
	return add_rule(filter, KC_RULE_EXCLUDE, value);
}

static enum kc_exit set_thread(void *filter, const char *value)
{
	return add_rule(filter, KC_RULE_THREAD, value);
}

static enum kc_exit set_where(void *filter, const char *value)
{
	return add_rule(filter, KC_RULE_WHERE, value);
}

static enum kc_exit set_event(void *filter, const char *value)
{
	return add_rule(filter, KC_RULE_EVENT, value);
}

static enum kc_exit set_bound(struct kc_filter *filter, u64 *bound,
			      const char *value)
{
	if (!kc_parse_duration(value, NSEC_PER_SEC, bound))
		return kc_misuse(
			"give the time since the profile's start, such as 1.5s or 2m",
			"'%s' is not a time", value);
	if ((filter->to || bound == &filter->to) && filter->to <= filter->from)
		return kc_misuse("make --to later than --from",
				 "the range of time is empty");
	return KC_EXIT_DONE;
}

static enum kc_exit set_from(void *settings, const char *value)
{
	struct kc_filter *filter = settings;

	return set_bound(filter, &filter->from, value);
}

static enum kc_exit set_to(void *settings, const char *value)
{
	struct kc_filter *filter = settings;

	return set_bound(filter, &filter->to, value);
}

const struct kc_option kc_filter_options[] = {
	{ "include", 0, "REGEX", "keep only stacks with a frame that matches",
	  set_include },
	{ "exclude", 0, "REGEX", "drop stacks with a frame that matches",
	  set_exclude },
	{ "thread", 0, "NAME|TID",
	  "keep only these threads; NAME may have * and ?", set_thread },
	{ "where", 0, "KEY=VALUE", "keep only samples with this attribute",
	  set_where },
	{ "from", 0, "TIME", "drop samples before this time since the start",
	  set_from },
	{ "to", 0, "TIME", "drop samples from this time on", set_to },
	{},
};

const struct kc_option kc_event_filter_options[] = {
	{ "event", 'e', "NAME", "keep only this event", set_event },
	{},
};
