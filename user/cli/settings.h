/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The options that the sampling subcommands (record, start, top, watch and why)
 * share.
 */
#ifndef KC_CLI_SETTINGS_H
#define KC_CLI_SETTINGS_H

#include "cli/options.h"
#include "pipeline/settings.h"

/*
 * Groups of options that fill a struct kc_settings. kc_run_options has -d and
 * the sizes of buffers. kc_sampling_options has -e, -F and the other choices of
 * what to sample.
 */
extern const struct kc_option kc_run_options[];
extern const struct kc_option kc_sampling_options[];
/* Only -F, for a command that chooses its own events. */
extern const struct kc_option kc_rate_options[];

/*
 * Parses a command line whose option groups fill @settings, checks that the
 * options fit together, and finds the processes to profile.
 */
enum kc_exit kc_settings_parse(struct kc_settings *settings,
			       struct kc_command_line *line, int argc,
			       char **argv);
/*
 * Makes the parsed @settings also detect threads that are stuck for @stall_ns
 * or longer.
 */
enum kc_exit kc_settings_also_watch(struct kc_settings *settings, u64 stall_ns);

#endif
