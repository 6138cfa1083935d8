/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What to do in kcollect in place of an action, option, format or event of
 * async-profiler's launcher, asprof, or of perf. Unless it says otherwise, each
 * function returns the remedy for an error message, or NULL if its argument is
 * nothing of the kind. The spellings that kcollect accepts are among the
 * options in cli/.
 */
#ifndef KC_HABITS_HABITS_H
#define KC_HABITS_HABITS_H

#include "base/types.h"

/* @word is an action, such as "resume", or "stop" when it is not the first. */
const char *kc_asprof_action(const char *word);
/* @word is an option or an operand that the subcommand @command lacks. */
const char *kc_asprof_argument(const char *command, const char *word);
/* @value was given to -o, which in asprof chooses a format. */
const char *kc_asprof_format(const char *value);
/* @value was given to -F, which in asprof lists features of the stack walk. */
const char *kc_asprof_features(const char *value);
/* @name is no event of kcollect's. */
const char *kc_asprof_event(const char *name);

/* For --all or -a together with a pid. Both mean something else in asprof. */
#define KC_ASPROF_ALL \
	"--all and -a are for every process; for several events, give -e cpu,wall,alloc,lock,nativemem; frames always have suffixes such as _[j]"

/* @word is the first argument, and no command of kcollect's. */
const char *kc_perf_command(const char *word);
/* @word is an option that the subcommand @command lacks. */
const char *kc_perf_option(const char *command, const char *word);
/* @name is no event of kcollect's. */
const char *kc_perf_event(const char *name);
/* @path was given to -o, and names no format. */
const char *kc_perf_output(const char *path);
/* Whether perf record takes @value for --call-graph. */
bool kc_is_perf_call_graph(const char *value);
/*
 * If @words, which end with NULL, are "sleep TIME", returns TIME; else NULL.
 * After a target, that is how perf is told the length of a run.
 */
const char *kc_perf_sleep_time(char *const *words);

#endif
