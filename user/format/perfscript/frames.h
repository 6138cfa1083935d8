/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the frames of perf script's text into stacks, in kcollect's spelling.
 */
#ifndef KC_FORMAT_PERFSCRIPT_FRAMES_H
#define KC_FORMAT_PERFSCRIPT_FRAMES_H

#include "format/lines.h"
#include "format/perfscript/perfscript.h"

struct kc_script_frame {
	struct kc_slice text;
	u64 address;
	struct kc_frame frame;
	u32 id; /* of @frame in the profile; 0 if @frame has changed since */
	bool is_inlined, has_file;
};

/* Zero it, and set the first two members. */
struct kc_script_stack {
	struct kc_profile *profile;
	kc_demangler *demangle;
	/* The lines that have been parsed, since most of them recur. */
	KC_TABLE(struct kc_script_frame) known;
	/* The frames of the current sample, innermost first. */
	KC_VEC(struct kc_script_frame) frames;
	bool is_truncated;
};

/* Adds the caller of the frames so far. @text must outlive @stack. */
void kc_script_push(struct kc_script_stack *stack, struct kc_slice text);
/* Applies a line of -F +srcline to the frame that was pushed last. */
void kc_script_set_source(struct kc_script_stack *stack, struct kc_slice text);
/* Returns the id of the stack of the frames, and drops them. */
u32 kc_script_take_stack(struct kc_script_stack *stack);
void kc_script_stack_free(struct kc_script_stack *stack);

#endif
