// SPDX-License-Identifier: GPL-2.0-only
/*
 * The options that choose which samples to keep, and which of a thread's waits
 * count as idle, meaning that they held up no work.
 */
#include "cli/options.h"
#include "report/why/wait_class.h"

static enum kc_exit add_rule(struct kc_filter *filter, enum kc_rule_kind kind,
			     const char *text)
{
	struct kc_error error;

	return kc_filter_add(filter, kind, text, &error) ? kc_complain(&error) :
							   KC_EXIT_DONE;
}

KC_SETTER(include, struct kc_filter, add_rule(self, KC_RULE_INCLUDE, value))
KC_SETTER(exclude, struct kc_filter, add_rule(self, KC_RULE_EXCLUDE, value))
KC_SETTER(thread, struct kc_filter, add_rule(self, KC_RULE_THREAD, value))
KC_SETTER(where, struct kc_filter, add_rule(self, KC_RULE_WHERE, value))
KC_SETTER(event, struct kc_filter, add_rule(self, KC_RULE_EVENT, value))

static enum kc_exit set_bound(struct kc_filter *filter, bool is_end,
			      const char *text)
{
	struct kc_error error;

	if (kc_filter_set_bound(filter, is_end, text, &error))
		return kc_complain(&error);
	return KC_EXIT_DONE;
}

KC_SETTER(from, struct kc_filter, set_bound(self, false, value))
KC_SETTER(to, struct kc_filter, set_bound(self, true, value))

const struct kc_option kc_filter_options[] = {
	{ "include", 0, "REGEX", "keep only stacks with a frame that matches",
	  set_include },
	{ "exclude", 0, "REGEX", "drop stacks with a frame that matches",
	  set_exclude },
	{ "thread", 0, "NAME|TID",
	  "keep only these threads; NAME may have * and ?", set_thread },
	{ "where", 0, "KEY=VALUE", "keep only samples with this attribute",
	  set_where },
	{ "from", 0, "TIME", "drop samples before this: 10s, or 22:30:00",
	  set_from },
	{ "to", 0, "TIME", "drop samples from this time on", set_to },
	{},
};

const struct kc_option kc_event_filter_options[] = {
	{ "event", 'e', "NAME", "keep only this event", set_event },
	{},
};

KC_SETTER(idle_at, struct kc_idle_hints,
	  add_rule(&self->idle, KC_RULE_INCLUDE, value))
KC_SETTER(busy_at, struct kc_idle_hints,
	  add_rule(&self->busy, KC_RULE_INCLUDE, value))

const struct kc_option kc_idle_hint_options[] = {
	{ "idle-at", 0, "REGEX", "waits with a frame that matches are idle",
	  set_idle_at },
	{ "busy-at", 0, "REGEX", "waits with a frame that matches are not",
	  set_busy_at },
	{},
};
