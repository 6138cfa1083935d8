/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the parts of the JFR reader share: read.c finds the chunks, events.c
 * turns their events into samples, and constants.c turns their constants into
 * threads, stacks and attributes.
 */
#ifndef KC_FORMAT_JFR_READER_H
#define KC_FORMAT_JFR_READER_H

#include "format/jfr/chunk.h"

#define JFR_MAX_EVENTS 4096

enum jfr_producer {
	JFR_BY_JDK = 1,
	JFR_BY_KCOLLECT = 2,
	JFR_BY_AGENT = 4, /* async-profiler, or whatever else is neither */
};

/* What async-profiler was asked for. Only a run's first chunk says so. */
struct jfr_settings {
	bool are_known, has_wall;
	u32 event;	    /* string */
	u64 interval, wall; /* 0 for the default */
};

struct jfr_frame {
	u32 method, kind, line;
	u32 id; /* in the profile */
};

struct jfr_reader {
	struct kc_profile *profile;
	struct kc_buffer text;

	/* These describe the current chunk. */
	struct jfr_chunk chunk;
	enum jfr_producer producer;
	u64 start_epoch, start_ticks, ticks_per_second;
	bool is_cut_short;
	u64 last_time; /* of its samples */
	/* Samples left out, since the chunk ends before their stacks. */
	u64 stackless;
	/* In kcollect's files: the event of execution samples, plus 1. */
	u32 execution_event;
	u64 execution_period;
	/* The attributes of the next @attributed execution samples. */
	u32 attributes;
	u64 attributed;

	struct jfr_settings settings;
	u32 pid;
	bool has_described_events, has_cpu_time_samples;
	u64 lost_cpu_samples, lost_bytes;

	KC_TABLE(struct jfr_frame) frames;
	KC_VEC(u32) path;
	int depth; /* of nested translations */
};

/* Adds the samples of the current chunk to the profile. */
void kc_jfr_take_events(struct jfr_reader *reader);
/* Gives the profile's events their names and order, after the last chunk. */
void kc_jfr_finish_events(struct jfr_reader *reader);
/* Whether a limit has been passed, so that reading must stop. */
bool kc_jfr_is_over_limit(const struct jfr_reader *reader);

/* Each of these returns an id in the profile, or 0 if @value is null. */
u32 kc_jfr_get_thread(struct jfr_reader *reader, struct jfr_value value);
u32 kc_jfr_get_stack(struct jfr_reader *reader, struct jfr_value value);
u32 kc_jfr_get_attributes(struct jfr_reader *reader, struct jfr_value value);
/* The id is that of a marker frame, which has the name of the class. */
u32 kc_jfr_get_class(struct jfr_reader *reader, struct jfr_value value);

/* The text lasts until the next call that takes @reader. */
static inline char *kc_jfr_get_text(struct jfr_reader *reader,
				    struct jfr_value value)
{
	return kc_jfr_text(&reader->chunk, value, &reader->text);
}

#endif
