// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads back the events of kcollect's own JFR files. Those of waits and of
 * allocations are skipped, since they are copies of a kcollect.Sample.
 */
#include "format/jfr/handlers.h"
#include "profile/sprint.h"

static void take_recording(struct jfr_reader *reader,
			   const struct jfr_value *fields)
{
	struct kc_profile *profile = reader->profile;
	struct kc_meta *meta = &profile->meta;
	const struct {
		enum jfr_name field;
		u32 *string;
	} rows[] = {
		{ FIELD_HOST, &meta->host },
		{ FIELD_KERNEL, &meta->kernel },
		{ FIELD_COMMAND, &meta->command },
		{ FIELD_TARGET, &meta->target },
		{ FIELD_SOURCE, &meta->source },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		*rows[i].string = kc_intern_string(
			profile,
			kc_jfr_get_text(reader, fields[rows[i].field]));
}

/* Older files of kcollect's have no tally, but only the unit. */
static u32 own_event(struct jfr_reader *reader, const struct jfr_value *fields)
{
	const char *text = kc_jfr_get_text(reader, fields[FIELD_UNIT]);
	enum kc_weight_unit unit = KC_WEIGHT_COUNT;
	enum kc_tally tally;

	for (int other = 0; other < KC_WEIGHT_UNITS; other++)
		if (!strcmp(text, kc_unit_name(other)))
			unit = other;
	tally = unit == KC_WEIGHT_NANOSECONDS ? KC_TALLY_MICROSECONDS :
						KC_TALLY_WEIGHT;
	text = kc_jfr_get_text(reader, fields[FIELD_TALLY]);
	for (int other = 0; other < KC_TALLIES; other++)
		if (!strcmp(text, kc_jfr_tally_name(other)))
			tally = other;
	return kc_intern_event(reader->profile,
			       kc_jfr_get_text(reader, fields[FIELD_EVENT]),
			       unit, tally, fields[FIELD_PERIOD].number);
}

static void take_own_event(struct jfr_reader *reader,
			   const struct jfr_value *fields)
{
	u32 id = own_event(reader, fields);
	struct kc_profile_event *event = &reader->profile->events.items[id];

	reader->has_described_events = true;
	event->uncounted |= !!fields[FIELD_UNCOUNTED].number;
	if (!fields[FIELD_EXECUTION].number)
		return;
	reader->execution_event = id + 1;
	reader->execution_period = fields[FIELD_PERIOD].number;
}

static void take_own_attributes(struct jfr_reader *reader,
				const struct jfr_value *fields)
{
	reader->attributes =
		kc_jfr_get_attributes(reader, fields[FIELD_ATTRIBUTES]);
	reader->attributed = fields[FIELD_SAMPLES].number;
}

static void take_own_execution(struct jfr_reader *reader,
			       const struct jfr_value *fields)
{
	u32 event = reader->execution_event - 1;
	struct kc_profile_sample sample;

	/* An uncounted event has its exact weights in kcollect.Sample. */
	if (reader->execution_event && kc_is_uncounted(reader->profile, event))
		return;
	if (reader->execution_event)
		sample = kc_jfr_sample(reader, fields, event,
				       reader->execution_period);
	else
		sample = kc_jfr_sample(
			reader, fields,
			kc_jfr_count_event(reader, JFR_EXECUTION), 1);
	if (reader->attributed) {
		reader->attributed--;
		sample.key.attributes = reader->attributes;
	}
	kc_profile_add(reader->profile, &sample);
}

static void take_own_sample(struct jfr_reader *reader,
			    const struct jfr_value *fields)
{
	struct kc_cost cost = { fields[FIELD_SAMPLES].number,
				fields[FIELD_WEIGHT].number };
	struct kc_profile_sample sample = kc_jfr_sample(
		reader, fields, own_event(reader, fields), cost.weight);

	sample.duration = kc_jfr_span(reader, fields[FIELD_DURATION]);
	sample.key.attributes =
		kc_jfr_get_attributes(reader, fields[FIELD_ATTRIBUTES]);
	/* A sum of several samples has no time. */
	if (cost.samples > 1)
		kc_profile_add_total(reader->profile, &sample.key, cost);
	else
		kc_profile_add(reader->profile, &sample);
}

static void take_own_loss(struct jfr_reader *reader,
			  const struct jfr_value *fields)
{
	struct kc_profile *profile = reader->profile;
	u32 event = kc_event_named(
		profile, kc_jfr_get_text(reader, fields[FIELD_EVENT]));

	if (event < profile->events.count)
		kc_profile_count_lost(
			profile, event,
			(struct kc_cost){ fields[FIELD_AMOUNT].number,
					  fields[FIELD_WEIGHT].number });
}

const struct jfr_handler kc_jfr_own_handlers[] = {
	{ "kcollect.Recording", JFR_BY_KCOLLECT, true, take_recording },
	{ "kcollect.Event", JFR_BY_KCOLLECT, true, take_own_event },
	{ "kcollect.ExecutionAttributes", JFR_BY_KCOLLECT, false,
	  take_own_attributes },
	{ "jdk.ExecutionSample", JFR_BY_KCOLLECT, false, take_own_execution },
	{ "kcollect.Sample", JFR_BY_KCOLLECT, false, take_own_sample },
	{ "jdk.DataLoss", JFR_BY_KCOLLECT, false, take_own_loss },
	{},
};
