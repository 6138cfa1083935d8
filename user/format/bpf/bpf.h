/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stacks that bpftrace and the tools of bcc print: a frame on each line,
 * the innermost first. kcollect reads them, but does not write them.
 */
#ifndef KC_FORMAT_BPF_BPF_H
#define KC_FORMAT_BPF_BPF_H

#include "format/format.h"

extern const struct kc_format kc_format_bpftrace, kc_format_bcc;

#endif
