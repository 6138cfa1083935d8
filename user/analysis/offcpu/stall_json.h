/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Formats a stall, a time when a thread was stuck (stall.h), as a line of JSON.
 * kcollect-formats(5) lists the fields.
 */
#ifndef KC_ANALYSIS_OFFCPU_STALL_JSON_H
#define KC_ANALYSIS_OFFCPU_STALL_JSON_H

#include "analysis/offcpu/stall_format.h"

void kc_stall_as_json(const struct kc_stall_format *format,
		      const struct kc_stall *stall);

#endif
