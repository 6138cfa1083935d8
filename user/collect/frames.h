/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A worker's frames. Generated code enters its profile with a name; native and
 * kernel code as an address, which is named once, when it is merged.
 */
#ifndef KC_COLLECT_FRAMES_H
#define KC_COLLECT_FRAMES_H

#include "profile/merge.h"
#include "symbol/kallsyms.h"
#include "unwind/frames.h"

/* The kernel's names. They belong to the thread that merges. */
struct kc_kernel_names {
	struct kc_host *host;
	struct kc_kallsyms table;
	u64 readings;
	bool fresh; /* read since the last merge, so a miss is final */
};

void kc_kernel_names_read(struct kc_kernel_names *names);

/* For all that a worker's targets can name as they please. */
#define KC_MAX_NAME_BYTES (128U << 20)

struct kc_frames {
	struct kc_frame_sink sink;
	struct kc_profile *profile;
	struct kc_kernel_names *kernel;
	KC_VEC(struct kc_binary *) binaries; /* by their id in @profile */
	struct kc_index named; /* frames of generated code, by their text */
	size_t name_bytes;
};

void kc_frames_init(struct kc_frames *frames, struct kc_profile *profile,
		    struct kc_kernel_names *kernel);
void kc_frames_free(struct kc_frames *frames);

/* False, with a note, once @name_bytes has reached its limit. */
bool kc_frames_have_room(struct kc_frames *frames);

u32 kc_frames_kernel(struct kc_frames *frames, u64 address);

/* The name_frame() of a merge whose context is a struct kc_frames. */
size_t kc_frames_name(struct kc_merge *merge, const struct kc_frame *frame,
		      u32 out[KC_MAX_EXPANSION]);

#endif
