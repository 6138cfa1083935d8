/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses the lines on which bpftrace and bcc print a frame. */
#ifndef KC_FORMAT_BPF_FRAMES_H
#define KC_FORMAT_BPF_FRAMES_H

#include "format/lines.h"

/* How much of a file's start is searched for a stack, to tell its format. */
#define BPF_SNIFFED_BYTES (1U << 20)

KC_NAMED_VEC(bpf_lines, struct kc_slice);

/*
 * Neither tool says which frames are the kernel's. This returns true if @line
 * shows it: by its address or module, or as a way into the kernel.
 */
bool kc_bpf_is_kernel(struct kc_slice line);
u32 kc_bpf_frame(struct kc_profile *profile, struct kc_slice line,
		 bool is_kernel);

#endif
