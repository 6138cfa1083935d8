/* SPDX-License-Identifier: GPL-2.0-only */
/* What can be sampled on, in perf's spellings. */
#ifndef KC_KERNEL_EVENT_H
#define KC_KERNEL_EVENT_H

#include "base/clock.h"
#include "base/error.h"
#include "record/record.h"

#define KC_DEFAULT_HZ 99
#define KC_MAX_HZ 100000

struct kc_event_kind {
	const char *name;
	const char *summary;
	bool timed; /* the period is nanoseconds */
	u32 type;   /* as in struct perf_event_attr */
	u64 config;
	u64 period; /* the default, unless @timed */
	enum kc_role role;
};

/* Ends with an empty row. */
extern const struct kc_event_kind kc_event_kinds[];

struct kc_event {
	char name[64];
	bool timed;
	u32 type;
	u64 config;
	u64 period;
	enum kc_role role;
};

/* "NAME" or "NAME@PERIOD". @timed_period is the default for timed events. */
int kc_event_parse(struct kc_event *event, const char *text, u64 timed_period,
		   struct kc_error *error);

/* The complaint for an event that this machine has no counter for. */
int kc_event_unsupported(const struct kc_event *event, struct kc_error *error);

#endif
