/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Removes arguments that may be passwords or tokens from the command lines
 * stored in a profile, since people share profiles.
 */
#ifndef KC_PROFILE_ARGUMENTS_H
#define KC_PROFILE_ARGUMENTS_H

#include "base/buffer.h"
#include "profile/profile.h"

/*
 * Appends kcollect's own options: the NULL-terminated @words up to any "--",
 * each after a space. The values of --push* and --label become "...", unless
 * one of the options is --keep-args.
 */
void kc_redact_words(struct kc_buffer *out, char *const *words);
/*
 * As kc_redact_words(), for the contents of a kcollect process's
 * /proc/PID/cmdline. Also appends the command after "--", but its arguments
 * only with --keep-args.
 */
void kc_redact_cmdline(struct kc_buffer *out, struct kc_buffer *cmdline);
/*
 * Redacts a loaded profile's meta.command, which is kcollect's command line, in
 * the same way. meta.target may repeat the profiled program and its arguments;
 * only the program is kept there.
 */
void kc_redact_profile(struct kc_profile *profile);

#endif
