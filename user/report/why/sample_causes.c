// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the span (history.h) that each sample is part of, follows that span to
 * its causes (causes.h), and gives the sample the heaviest of them.
 */
#include "report/why/sample_causes.h"

#include "profile/attributes.h"
#include "report/why/causes.h"

#define CAUSES (KC_CAUSE_IDLE + 1)

struct verdict {
	enum kc_cause cause : 8;
	bool is_behind : 1;
};

struct judge {
	struct kc_search search;
	const struct kc_profile *profile;
	struct kc_timeline timeline;
	/* The struct verdict of each span that several samples are part of. */
	struct kc_map joined;
	/* For each sleep that held others up, a double: for how long in all. */
	struct kc_map blamed;

	/*
	 * The weight by cause of the span that is being followed, and the part
	 * of that weight whose chains end in another thread.
	 */
	double weights[CAUSES], behind[CAUSES];
};

static void weigh(struct kc_search *search, enum kc_cause cause,
		  const struct kc_overlap *end,
		  const struct kc_timed_pause *pause)
{
	struct judge *judge = container_of(search, struct judge, search);

	judge->weights[cause] += end->weight;
	if (end->span == search->origin || cause == KC_CAUSE_IDLE)
		return;
	judge->behind[cause] += end->weight;
	if (cause == KC_CAUSE_SLEEP)
		*(double *)kc_map_get_or_add(&judge->blamed,
					     (uintptr_t)end->span,
					     sizeof(double)) += end->weight;
}

static struct verdict judge_span(struct judge *judge,
				 struct kc_history *history,
				 const struct kc_span *span)
{
	enum kc_cause heaviest = 0;

	memset(judge->weights, 0, sizeof(judge->weights));
	memset(judge->behind, 0, sizeof(judge->behind));
	kc_search_follow(&judge->search, history, span, NULL);
	for (enum kc_cause cause = 0; cause < CAUSES; cause++)
		if (judge->weights[cause] > judge->weights[heaviest])
			heaviest = cause;
	return (struct verdict){ heaviest, 2 * judge->behind[heaviest] >
						   judge->weights[heaviest] };
}

static struct kc_history *history_for(const struct judge *judge,
				      const struct kc_timeline_sample *sample)
{
	const struct kc_profile *profile = judge->profile;
	u32 thread = profile->totals.items[sample->total].key.thread;

	return kc_history_of(&judge->timeline.histories,
			     profile->threads.items[thread].tid);
}

/* Returns the span in @spans that @sample is part of, or NULL. */
static const struct kc_span *span_of(const struct kc_spans *spans,
				     const struct kc_timeline_sample *sample)
{
	u64 end = kc_add_capped(sample->time, sample->duration);
	size_t at = kc_vec_count_up_to(spans, end - 1);

	if (at == spans->count || spans->items[at].from >= end)
		return NULL;
	return &spans->items[at];
}

/* Returns false if @sample is in no span. */
static bool judge_sample(struct judge *judge,
			 const struct kc_timeline_sample *sample, bool is_wait,
			 struct verdict *verdict)
{
	struct kc_history *history = history_for(judge, sample);
	const struct verdict *known;
	const struct kc_span *span;

	if (!history)
		return false;
	span = span_of(is_wait ? &history->waits : &history->active, sample);
	if (!span)
		return false;
	known = kc_map_get(&judge->joined, (uintptr_t)span);
	*verdict = known ? *known : judge_span(judge, history, span);
	if (!known && span->weight != sample->weight)
		kc_map_put(&judge->joined, (uintptr_t)span,
			   kc_memdup(verdict, sizeof(*verdict)));
	return true;
}

/*
 * A thread that sleeps while it holds a lock may seem idle on its own. Gives
 * such a sleep the cause that it has for the threads behind it.
 */
static void blame_sleeps(const struct judge *judge, const char **names)
{
	const struct kc_profile *profile = judge->profile;

	for (size_t i = 0; judge->blamed.count && i < profile->timeline.count;
	     i++) {
		const struct kc_timeline_sample *sample =
			&profile->timeline.items[i];
		const struct kc_span *wait;
		const double *blame;

		if (names[i] != kc_cause_name(KC_CAUSE_IDLE))
			continue;
		wait = span_of(&history_for(judge, sample)->waits, sample);
		blame = wait ? kc_map_get(&judge->blamed, (uintptr_t)wait) :
			       NULL;
		if (blame && 2 * *blame > wait->to - wait->from)
			names[i] = kc_cause_name(KC_CAUSE_SLEEP);
	}
}

enum total_kind {
	NOT_READ,
	ACTIVE,
	WAIT
};

/* Returns the enum total_kind of each total, which the caller frees. */
static u8 *classify_totals(const struct kc_profile *profile)
{
	bool has_wall = kc_event_named(profile, "wall") < profile->events.count;
	u8 *kinds = kc_calloc(profile->totals.count + 1, 1);

	for (size_t i = 0; i < profile->totals.count; i++) {
		const struct kc_sample_key *key = &profile->totals.items[i].key;
		const char *event = kc_event_name(profile, key->event);
		const char *state =
			kc_attribute_text(profile, key->attributes, KC_STATE);
		bool is_wait = !strcmp(state, KC_STATE_SLEEPING) ||
			       !strcmp(state, KC_STATE_UNINTERRUPTIBLE);

		if (has_wall ?
			    !strcmp(event, "wall") :
			    !strcmp(event, "offcpu") || !strcmp(event, "cpu"))
			kinds[i] = is_wait ? WAIT : ACTIVE;
	}
	return kinds;
}

static void free_judge(struct judge *judge)
{
	kc_timeline_free(&judge->timeline);
	kc_map_free(&judge->joined, free);
	kc_map_free(&judge->blamed, free);
	kc_search_free(&judge->search);
}

int kc_judge_samples(struct kc_sample_causes *causes,
		     const struct kc_profile *profile,
		     const struct kc_idle_hints *hints, struct kc_error *error)
{
	struct judge judge __cleanup(free_judge) = { .profile = profile };
	int err = kc_timeline_read(&judge.timeline, profile, hints, error);
	u8 *kinds __autofree = classify_totals(profile);
	size_t count = profile->timeline.count;

	if (err)
		return err;
	kc_search_init(&judge.search, &judge.timeline);
	judge.search.charge = weigh;
	causes->names = kc_calloc(count + 1, sizeof(*causes->names));
	causes->are_behind = kc_calloc(count + 1, sizeof(bool));
	for (size_t i = 0; i < count; i++) {
		const struct kc_timeline_sample *sample =
			&profile->timeline.items[i];
		enum total_kind kind = kinds[sample->total];
		struct verdict verdict;

		if (kind == NOT_READ ||
		    !judge_sample(&judge, sample, kind == WAIT, &verdict))
			continue;
		causes->names[i] = kc_cause_name(verdict.cause);
		causes->are_behind[i] = verdict.is_behind;
	}
	blame_sleeps(&judge, causes->names);
	return 0;
}

void kc_sample_causes_free(struct kc_sample_causes *causes)
{
	free(causes->names);
	free(causes->are_behind);
}
