// SPDX-License-Identifier: GPL-2.0-only
/* Decides which samples of a profile pass the user's filter; see filter.h. */
#include "profile/filter.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/time_of_day.h"
#include "profile/attributes.h"
#include "profile/sprint.h"

static int compile(struct kc_rule *rule, struct kc_error *error)
{
	regex_t *regex = kc_new(regex_t);
	int code = regcomp(regex, rule->text, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (!code) {
		rule->regex = regex;
		return 0;
	}
	regerror(code, regex, reason, sizeof(reason));
	free(regex);
	return kc_fail_usage(
		error,
		*rule->text == '*' ?
			"leave out the *, since any part of a name may match" :
			"put a backslash before a character that is meant literally",
		"'%s' is not a regular expression (%s)", rule->text, reason);
}

int kc_filter_add(struct kc_filter *filter, enum kc_rule_kind kind,
		  const char *text, struct kc_error *error)
{
	struct kc_rule rule = { .kind = kind, .text = text };
	int err = 0;

	if (kind == KC_RULE_INCLUDE || kind == KC_RULE_EXCLUDE)
		err = compile(&rule, error);
	else if (kind == KC_RULE_WHERE && !strchr(text, '='))
		err = kc_fail_usage(error,
				    "write KEY=VALUE, such as context=softirq",
				    "'%s' names no value", text);
	if (!err)
		*kc_vec_add(&filter->rules) = rule;
	return err;
}

static int fail_empty_range(struct kc_error *error)
{
	return kc_fail_usage(error, "make --to later than --from",
			     "the range of time is empty");
}

int kc_filter_set_bound(struct kc_filter *filter, bool is_end, const char *text,
			struct kc_error *error)
{
	const char **clock = is_end ? &filter->to_clock : &filter->from_clock;
	u64 *bound = is_end ? &filter->to : &filter->from, ignored;

	*bound = 0;
	*clock = kc_parse_time_of_day(text, 0, 0, &ignored) ? text : NULL;
	if (*clock)
		return 0;
	if (!kc_parse_duration(text, NSEC_PER_SEC, bound))
		return kc_fail_usage(
			error,
			"give the time since the profile's start, such as 1.5s or 2m, or a time of day, such as 22:30:00",
			"'%s' is not a time", text);
	if ((filter->to || is_end) && filter->to <= filter->from)
		return fail_empty_range(error);
	return 0;
}

static void add_local_time(struct kc_buffer *out, u64 epoch)
{
	time_t seconds = epoch / NSEC_PER_SEC;
	struct tm local;
	char text[64];

	strftime(text, sizeof(text), "%F %T %z", localtime_r(&seconds, &local));
	kc_buffer_add_text(out, text);
}

static int fail_outside(const struct kc_meta *meta, const char *clock,
			struct kc_error *error)
{
	KC_BUFFER(span);

	add_local_time(&span, meta->start_epoch);
	kc_buffer_add_text(&span, " to ");
	add_local_time(&span, kc_add_capped(meta->start_epoch, meta->duration));
	return kc_fail(error, -ERANGE,
		       "give a time within it, with Z at the end for UTC",
		       "%s is outside the profile, which runs from %s", clock,
		       kc_buffer_text(&span));
}

int kc_filter_anchor(struct kc_filter *filter, const struct kc_meta *meta,
		     struct kc_error *error)
{
	u64 start = meta->start_epoch, epoch = 0;
	u64 end = meta->duration ? kc_add_capped(start, meta->duration) :
				   UINT64_MAX;

	if (kc_filter_has_clock(filter) && !start)
		return kc_fail(error, -ENODATA,
			       "give the time since its start, such as 1.5s",
			       "the profile does not say when it began");
	if (filter->from_clock) {
		kc_parse_time_of_day(filter->from_clock, start, end, &epoch);
		if (epoch > end)
			return fail_outside(meta, filter->from_clock, error);
		filter->from = max(epoch, start) - start;
	}
	if (filter->to_clock) {
		kc_parse_time_of_day(filter->to_clock,
				     kc_add_capped(start, filter->from), end,
				     &epoch);
		if (epoch <= start)
			return fail_outside(meta, filter->to_clock, error);
		filter->to = epoch - start;
	}
	return filter->to && filter->to <= filter->from ?
		       fail_empty_range(error) :
		       0;
}

void kc_filter_free(struct kc_filter *filter)
{
	kc_vec_for_each(rule, &filter->rules) {
		if (rule->regex)
			regfree(rule->regex);
		free(rule->regex);
	}
	kc_vec_free(&filter->rules);
}

bool kc_filter_splits_events(const struct kc_filter *filter)
{
	kc_vec_for_each(rule, &filter->rules)
		if (rule->kind != KC_RULE_EVENT)
			return true;
	return kc_filter_needs_time(filter);
}

static bool text_matches(const char *pattern, const char *text)
{
	return !strcmp(pattern, text) || !fnmatch(pattern, text, 0);
}

static u8 match_name(const struct kc_filter *filter, struct kc_buffer *name)
{
	u8 kinds = 0;

	kc_vec_for_each(rule, &filter->rules)
		if (rule->regex &&
		    !regexec(rule->regex, kc_buffer_text(name), 0, NULL, 0))
			kinds |= BIT(rule->kind);
	return kinds;
}

/*
 * Returns a bit for each enum kc_rule_kind that has a rule matching @frame. The
 * frame's name is tried with and without its line number, and with and without
 * its kind's suffix, such as "_[k]".
 */
static u8 match_frame(const struct kc_matcher *matcher,
		      const struct kc_frame *frame)
{
	const char *suffix = kc_kind_suffix(frame->kind);
	u8 kinds = 0;

	for (int line = 0; line <= !!frame->line; line++) {
		KC_BUFFER(name);

		kc_sprint_frame(&name, matcher->profile, frame, line);
		kinds |= match_name(matcher->filter, &name);
		kc_buffer_add_text(&name, suffix);
		if (suffix[0])
			kinds |= match_name(matcher->filter, &name);
	}
	return kinds;
}

static u8 match_stack(struct kc_matcher *matcher, u32 id)
{
	struct kc_buffer *frames = &matcher->frame_matches;
	struct kc_buffer *stacks = &matcher->stack_matches;
	const struct kc_profile *profile = matcher->profile;

	while (frames->size < profile->frames.count)
		kc_buffer_add_byte(
			frames,
			match_frame(matcher,
				    &profile->frames.items[frames->size]));
	if (!stacks->size)
		kc_buffer_add_byte(stacks, 0);
	while (stacks->size <= id) {
		const struct kc_stack *stack =
			&profile->stacks.items[stacks->size];

		kc_buffer_add_byte(stacks, stacks->bytes[stack->parent] |
						   frames->bytes[stack->frame]);
	}
	return stacks->bytes[id];
}

static bool match_thread(const struct kc_profile *profile, u32 id,
			 const char *pattern)
{
	const struct kc_profile_thread *thread = &profile->threads.items[id];
	u64 tid;

	if (kc_parse_number(pattern, &tid) && tid == thread->tid)
		return true;
	return text_matches(pattern, kc_string(profile, thread->name));
}

/*
 * The bits of kc_matcher.thread_matches. A renamed thread has one row in the
 * profile for each of its names. OWN_NAME means that this row matches a rule.
 * ANY_NAME means that some row of the thread does, and is set only in the
 * thread's oldest row.
 */
#define OWN_NAME 1
#define ANY_NAME 2

void kc_matcher_match_threads(struct kc_matcher *matcher)
{
	const struct kc_profile *profile = matcher->profile;
	struct kc_buffer *matches = &matcher->thread_matches;

	if (matcher->renewals != profile->renewals)
		kc_matcher_free(matcher);
	matcher->renewals = profile->renewals;
	for (u32 id = matches->size; id < profile->threads.count; id++) {
		bool any = false;

		kc_vec_for_each(rule, &matcher->filter->rules)
			any |= rule->kind == KC_RULE_THREAD &&
			       match_thread(profile, id, rule->text);
		kc_buffer_add_byte(matches, any ? OWN_NAME : 0);
	}
	for (u32 id = 0; id < profile->threads.count; id++)
		if (matches->bytes[id] & OWN_NAME)
			matches->bytes[kc_oldest_thread(profile, id)] |=
				ANY_NAME;
}

static bool keeps_thread(const struct kc_matcher *matcher, u32 id)
{
	const u8 *matches = matcher->thread_matches.bytes;

	if (kc_thread_alternates(matcher->profile, id))
		return matches[id] & OWN_NAME;
	return matches[kc_oldest_thread(matcher->profile, id)] & ANY_NAME;
}

static const struct kc_profile_attribute *
find_key(const struct kc_profile *profile, u32 set, const char *rule)
{
	char *key __autofree = kc_strndup(rule, strcspn(rule, "="));
	const struct kc_profile_attribute *attribute = NULL;

	for (int type = 0; type < KC_VALUE_TYPES && !attribute; type++)
		attribute = kc_find_attribute(profile, set, key, type);
	return attribute;
}

/*
 * Whether @set, a sample's attributes (key-value pairs), matches @rule, which
 * is KEY=PATTERN. If @set has no KEY, only an empty PATTERN matches.
 */
static bool match_attribute(const struct kc_profile *profile, u32 set,
			    const char *rule)
{
	const struct kc_profile_attribute *attribute =
		find_key(profile, set, rule);
	const char *pattern = strchr(rule, '=') + 1;
	KC_BUFFER(value);

	if (!attribute)
		return !*pattern;
	if (attribute->type == KC_VALUE_NUMBER && kc_starts_with(pattern, "0x"))
		kc_buffer_printf(&value, "0x%llx", attribute->value);
	else
		kc_sprint_value(&value, profile, attribute);
	return text_matches(pattern, kc_buffer_text(&value));
}

static bool match_where(const struct kc_profile *profile,
			const struct kc_sample_key *key, const char *rule)
{
	const struct kc_profile_thread *thread =
		kc_thread_row(profile, key->thread);
	const char *value = strchr(rule, '=') + 1;
	u64 pid;

	if (kc_starts_with(rule, KC_PROCESS "="))
		return text_matches(value, kc_string(profile, thread->process));
	if (kc_starts_with(rule, KC_PID "="))
		return kc_parse_number(value, &pid) && pid == thread->pid;
	return match_attribute(profile, key->attributes, rule);
}

/*
 * Whether the sample @key matches any KEY=PATTERN rule that has the same KEY as
 * @rule.
 */
static bool match_key(const struct kc_matcher *matcher,
		      const struct kc_sample_key *key, const char *rule)
{
	size_t length = strcspn(rule, "=") + 1;

	kc_vec_for_each(other, &matcher->filter->rules)
		if (other->kind == KC_RULE_WHERE &&
		    !strncmp(other->text, rule, length) &&
		    match_where(matcher->profile, key, other->text))
			return true;
	return false;
}

static bool has_key(const struct kc_profile *profile,
		    const struct kc_sample_key *key, const char *rule)
{
	if (kc_starts_with(rule, KC_PROCESS "=") ||
	    kc_starts_with(rule, KC_PID "="))
		return key->thread;
	return find_key(profile, key->attributes, rule);
}

static bool passes(struct kc_matcher *matcher, const struct kc_rule *rule,
		   const struct kc_sample_key *key)
{
	switch (rule->kind) {
	case KC_RULE_THREAD:
		return keeps_thread(matcher, key->thread);
	case KC_RULE_EVENT:
		return kc_matcher_keeps_event(matcher, key->event);
	case KC_RULE_WHERE:
		return match_key(matcher, key, rule->text);
	case KC_RULE_EXCLUDE:
		return !(match_stack(matcher, key->stack) & BIT(rule->kind));
	default:
		return match_stack(matcher, key->stack) & BIT(rule->kind);
	}
}

struct kc_verdict kc_matcher_test(struct kc_matcher *matcher,
				  const struct kc_sample_key *key)
{
	struct kc_verdict verdict = {
		.blind = BIT(KC_RULE_INCLUDE) | BIT(KC_RULE_EXCLUDE) |
			 (key->thread ? 0 : BIT(KC_RULE_THREAD)),
	};
	bool has_other_value = false;

	kc_vec_for_each(rule, &matcher->filter->rules) {
		if (passes(matcher, rule, key))
			continue;
		verdict.failed |= BIT(rule->kind);
		has_other_value |= rule->kind == KC_RULE_WHERE &&
				   has_key(matcher->profile, key, rule->text);
	}
	if (!has_other_value)
		verdict.blind |= verdict.failed & BIT(KC_RULE_WHERE);
	return verdict;
}

bool kc_matcher_keeps(struct kc_matcher *matcher,
		      const struct kc_sample_key *key)
{
	kc_matcher_match_threads(matcher);
	return !kc_matcher_test(matcher, key).failed;
}

bool kc_matcher_keeps_event(const struct kc_matcher *matcher, u32 event)
{
	bool keep = true;

	kc_vec_for_each(rule, &matcher->filter->rules) {
		if (rule->kind != KC_RULE_EVENT)
			continue;
		if (!strcasecmp(rule->text,
				kc_event_name(matcher->profile, event)))
			return true;
		keep = false;
	}
	return keep;
}

static bool keeps_time(const struct kc_matcher *matcher, u64 time)
{
	u64 start = matcher->profile->meta.start_clock;
	u64 elapsed = time > start ? time - start : 0;

	return elapsed >= matcher->filter->from &&
	       (!matcher->filter->to || elapsed < matcher->filter->to);
}

bool kc_matcher_clip(const struct kc_matcher *matcher,
		     struct kc_profile_sample *sample)
{
	const struct kc_filter *filter = matcher->filter;
	u64 start = matcher->profile->meta.start_clock;
	u64 from = sample->time, to = kc_add_capped(from, sample->duration);

	if (!sample->duration)
		return keeps_time(matcher, from);
	if (filter->from)
		from = max(from, kc_add_capped(start, filter->from));
	if (filter->to)
		to = min(to, kc_add_capped(start, filter->to));
	if (from >= to)
		return false;
	sample->weight =
		(__uint128_t)sample->weight * (to - from) / sample->duration;
	sample->time = from;
	sample->duration = to - from;
	return true;
}

void kc_matcher_free(struct kc_matcher *matcher)
{
	kc_buffer_free(&matcher->frame_matches);
	kc_buffer_free(&matcher->stack_matches);
	kc_buffer_free(&matcher->thread_matches);
}
