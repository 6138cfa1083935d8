/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the layout of two structs of Go's runtime: a "g" is a goroutine, and an
 * "m" is a thread. Each m points to a g0, a g that stands for the thread's
 * system stack, and to a curg, the goroutine that the thread is running. The
 * fields move between releases, but every program has the type descriptors of
 * both structs, which give the fields' names and offsets.
 */
#ifndef KC_RUNTIME_GO_LAYOUT_H
#define KC_RUNTIME_GO_LAYOUT_H

#include "base/buffer.h"

#define KC_GO_MAX_G_BYTES 1024

/*
 * Reads a Go program's memory, either from the live process or from the ranges
 * of memory that were copied into one sample. read() returns false on failure.
 */
struct kc_go_memory {
	bool (*read)(struct kc_go_memory *memory, u64 address, void *out,
		     size_t size);
};

/* The word at @address, or 0 if it cannot be read. */
u64 kc_go_word(struct kc_go_memory *memory, u64 address);
/*
 * Appends at most @limit bytes of the Go string whose pointer and length are in
 * @header, and then a NUL. Returns false, and appends nothing, if the bytes
 * cannot be read.
 */
bool kc_go_add_string(struct kc_go_memory *memory, const u64 header[2],
		      size_t limit, struct kc_buffer *out);

/* What differs between releases, and is not in the type descriptors. */
struct kc_go_release {
	u8 first, last; /* the range of minor versions: 22 for go1.22 */
	/*
	 * A descriptor stores each field's offset shifted left by this many
	 * bits.
	 */
	u8 offset_shift;
	bool labels_are_map; /* pprof labels are a map, not a slice of pairs */
};

/* Describes the release of a @version such as "go1.22.3". NULL if unknown. */
const struct kc_go_release *kc_go_release_of(const char *version);

/* The byte offsets of the fields that kcollect reads. */
struct kc_go_layout {
	const struct kc_go_release *release;
	/* In a g. The saved registers are those in g.sched. */
	u32 stack_low, stack_high, m, saved_sp, saved_pc, saved_lr;
	u32 status, id, wait_reason, labels;
	u32 g_bytes; /* how much of a g must be read to get those fields */
	/* In an m. */
	u32 g0, curg, vdso_sp, vdso_pc;
};

/*
 * Fills in the offsets of @layout from the type descriptor at the address
 * @type. @layout->release must be set. Returns false if that descriptor is not
 * the one of g.
 */
bool kc_go_read_layout(struct kc_go_layout *layout, struct kc_go_memory *memory,
		       u64 type);

/*
 * The fields of one g. The saved registers are stale while the goroutine runs.
 */
struct kc_go_g {
	u64 stack_low, stack_high, m, saved_sp, saved_pc, saved_lr;
	u64 id, labels;
	u32 status, wait_reason;
};

/* Reads the g at @address into @g. False if @address is 0 or unreadable. */
bool kc_go_read_g(const struct kc_go_layout *layout,
		  struct kc_go_memory *memory, u64 address, struct kc_go_g *g);

static inline bool kc_go_is_on_stack(const struct kc_go_g *g, u64 sp)
{
	return sp >= g->stack_low && sp < g->stack_high;
}

#endif
