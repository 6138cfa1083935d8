/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions that turn each type of JFR event into samples. */
#ifndef KC_FORMAT_JFR_HANDLERS_H
#define KC_FORMAT_JFR_HANDLERS_H

#include "format/jfr/reader.h"

/*
 * A file may measure CPU time, or allocations, in two ways, whose sum would be
 * wrong. These events get the usual name only if the better way was not used.
 */
#define JFR_EXECUTION "execution"
#define JFR_ALLOC_SAMPLE "alloc-sample"

struct jfr_handler {
	const char *type;
	unsigned int producers; /* enum jfr_producer */
	/* Samples depend on it, so it is taken first, wherever it is. */
	bool is_context;
	void (*take)(struct jfr_reader *reader, const struct jfr_value *fields);
};

/* Each list ends with a zeroed row. */
extern const struct jfr_handler kc_jfr_own_handlers[], kc_jfr_other_handlers[];

/* Returns a sample with the time, the thread and the stack in @fields. */
struct kc_profile_sample kc_jfr_sample(struct jfr_reader *reader,
				       const struct jfr_value *fields,
				       u32 event, u64 weight);
/* Converts a duration from ticks to nanoseconds. */
u64 kc_jfr_span(const struct jfr_reader *reader, struct jfr_value value);
/* Returns the id of an event whose samples stand for no known amount. */
u32 kc_jfr_count_event(struct jfr_reader *reader, const char *name);

#endif
