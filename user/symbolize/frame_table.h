/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frames of one worker, a thread that unwinds samples into a profile of its
 * own. A frame of generated (JIT) code is stored with its name, since its
 * address may soon be reused. A frame of native or kernel code is stored raw,
 * without a name, and is symbolized once, when the main thread merges the
 * worker's profile into the final one.
 */
#ifndef KC_SYMBOLIZE_FRAME_TABLE_H
#define KC_SYMBOLIZE_FRAME_TABLE_H

#include "symbolize/symbolizer.h"
#include "unwind/frames.h"

/*
 * The limit on the memory for names that a profiled process chooses, such as
 * those of generated code and of threads.
 */
#define KC_MAX_NAME_BYTES (128U << 20)

enum kc_raw_kind {
	KC_RAW_NONE,	       /* the frame has its name already */
	KC_RAW_NATIVE,	       /* @offset is in the file @path */
	KC_RAW_KERNEL_SYMBOL,  /* @offset is in @symbol, of the module @path */
	KC_RAW_KERNEL_ADDRESS, /* look @offset up in /proc/kallsyms */
};

/*
 * A frame that is not symbolized yet. Raw frames are compared as bytes, so the
 * struct must have no padding, and @path and @symbol must be interned in the
 * worker's profile.
 */
struct kc_raw_frame {
	u64 offset;
	u64 identity; /* the key by which kc_host_binary() finds the file */
	const char *path, *symbol;
	u32 symbol_size;
	enum kc_raw_kind kind : 16;
	/*
	 * The frame comes from a return address. Set only with --offsets, which
	 * prints the return address and not an address inside the call.
	 */
	u16 is_call;
};

/*
 * A late name: the name of generated code, found after the code was sampled.
 * @native is the id of the raw frame that was sampled, and @named is the id of
 * the named frame that replaces it.
 */
struct kc_late_name {
	u32 native, named;
};

struct kc_frame_table {
	struct kc_frame_sink sink;
	struct kc_profile *profile;
	struct kc_symbolizer *symbolizer;
	/*
	 * The raw frames, indexed by frame id. Each has a blank placeholder
	 * with the same id in the frames of @profile.
	 */
	KC_VEC(struct kc_raw_frame) raw;
	struct kc_index raw_index;
	struct kc_index named_index;
	/* The frame ids of kernel code, by address. */
	struct kc_map kernel_cache;
	size_t name_bytes;
	/* The late names that have been found since the last merge. */
	KC_VEC(struct kc_late_name) late_names;

	/* For the main thread: a copy of @raw from the id @first_new on. */
	KC_VEC(struct kc_raw_frame) new;
	size_t first_new;
};

void kc_frame_table_init(struct kc_frame_table *frames,
			 struct kc_profile *profile,
			 struct kc_symbolizer *symbolizer);
void kc_frame_table_free(struct kc_frame_table *frames);

/*
 * Returns false, and adds a warning to the profile, once @frames->name_bytes
 * has reached KC_MAX_NAME_BYTES.
 */
bool kc_frame_table_has_room(struct kc_frame_table *frames);

/*
 * The frame for an address in a kernel stack that was sampled at @time.
 * @is_return says that @address is a return address.
 */
u32 kc_frame_table_kernel(struct kc_frame_table *frames, u64 address,
			  bool is_return, u64 time);
/*
 * For --offsets: replaces each raw frame in @walked, a stack with its leaf
 * first, by one with @is_call set. The leaf is left as it is.
 */
void kc_frame_table_mark_calls(struct kc_frame_table *frames, u32 *walked,
			       size_t count);
/* The raw frame of @id. Its kind is KC_RAW_NONE if the frame has a name. */
struct kc_raw_frame kc_raw_frame_of(const struct kc_frame_table *frames,
				    u32 id);

/*
 * The remaining functions take the struct kc_merge that moves samples out of
 * the worker's profile. Its @context must be the frame table, and its
 * @name_frame must be kc_frame_table_symbolize().
 */
size_t kc_frame_table_symbolize(struct kc_merge *merge,
				const struct kc_frame *frame,
				u32 out[KC_MAX_EXPANSION]);
/*
 * Reading the DWARF of a large binary can take seconds, and the worker must not
 * be paused for that long. So before a merge, call the first function, which
 * copies the new raw frames, while the worker is paused. Then call the second,
 * which symbolizes the copies, with the worker running again.
 */
void kc_frame_table_copy_new(struct kc_merge *merge);
void kc_frame_table_symbolize_new(struct kc_merge *merge);
/*
 * Call this right after a merge, to rename the merged frames that are listed in
 * the table's @late_names.
 */
void kc_frame_table_apply_late_names(struct kc_merge *merge);

#endif
