/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The options that choose samples. The settings of both lists are a struct
 * kc_filter.
 */
#ifndef KC_CLI_FILTERS_H
#define KC_CLI_FILTERS_H

#include "cli/options.h"
#include "profile/filter.h"

/* --include, --exclude, --thread, --where, --from and --to. */
extern const struct kc_option kc_filter_options[];
/* -e, for the commands that read files. */
extern const struct kc_option kc_event_filter_options[];

#endif
