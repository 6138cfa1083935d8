/* SPDX-License-Identifier: GPL-2.0-only */
/* Recognizes files that users may expect kcollect to read, but that it cannot.
 */
#ifndef KC_FORMAT_FOREIGN_H
#define KC_FORMAT_FOREIGN_H

#include "format/format.h"

/*
 * If @input is such a file, fails with its format as the cause and the command
 * that converts it as the remedy. Otherwise returns 0.
 */
int kc_refuse_foreign(const struct kc_input *input, struct kc_error *error);

#endif
