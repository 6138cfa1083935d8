/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the options that choose events and periods into a request's events. */
#ifndef KC_PIPELINE_EVENT_OPTIONS_H
#define KC_PIPELINE_EVENT_OPTIONS_H

#include "pipeline/settings.h"

/*
 * The period at which a stall or an operation that lasts @length is sampled
 * often enough to be timed.
 */
u64 kc_period_to_time(u64 length);
/* Whether -e, -F, -i or an option such as --alloc was given. */
bool kc_settings_choose_events(const struct kc_settings *settings);
/*
 * Fills in the events of @settings->request from those options, --leaks and
 * --slow, or with the default event.
 */
int kc_settings_add_events(struct kc_settings *settings,
			   struct kc_error *error);

#endif
