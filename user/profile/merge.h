/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moves samples from one profile to another. Each profile numbers its stacks,
 * threads and so on differently, so their ids are translated. A struct kc_merge
 * remembers the translations, so running it again costs only as much as what is
 * new.
 */
#ifndef KC_PROFILE_MERGE_H
#define KC_PROFILE_MERGE_H

#include "profile/filter.h"

/*
 * The most frames that one frame can turn into when it is symbolized, with its
 * inlined functions.
 */
#define KC_MAX_EXPANSION 256

KC_NAMED_VEC(kc_id_map, u32);

/*
 * A merge of the profile @from into the profile @to. Zero the struct, and set
 * the fields up to @has_all_threads as needed. Those fields must not change
 * later.
 */
struct kc_merge {
	struct kc_profile *from, *to;
	/*
	 * Optional: chooses the samples to keep. Its rules match frames after
	 * @name_frame has symbolized them.
	 */
	const struct kc_filter *filter;
	/*
	 * Optional: symbolizes @frame, and is called once for each distinct
	 * frame of @from. Stores frame ids of @to in @out, outermost first, and
	 * returns their number; or returns 0 to have the frame copied as it is.
	 */
	size_t (*name_frame)(struct kc_merge *merge,
			     const struct kc_frame *frame,
			     u32 out[KC_MAX_EXPANSION]);
	void *context; /* for @name_frame */
	/* Optional: the next merge, which moves the samples on from @to. */
	struct kc_merge *onward;
	/* Added to the timestamp of each sample of @from, modulo 2^64. */
	u64 time_shift;
	/*
	 * @from has the samples of all profiled threads, and not just the
	 * subset that one of kcollect's worker threads handles. Only then can
	 * its samples be used to estimate how many lost samples of unknown
	 * threads would have passed @filter.
	 */
	bool has_all_threads;

	/* For each id of @from, the id in @to. */
	struct kc_id_map events, threads, stacks, attributes;
	/*
	 * @frames maps a frame of @from to an index in @expansions, where a
	 * count is followed by that many frames of @to.
	 */
	struct kc_id_map frames, expansions;
	struct kc_id_map path;
	size_t notes_done;
	/*
	 * The sum of both profiles' @renewals when the maps above were filled.
	 * A change means that kc_profile_renew() (rebuild.h) has renumbered a
	 * profile's rows, so the maps are stale.
	 */
	u32 renewals;
	struct kc_matcher matcher;
};

/*
 * Moves all samples to @to, along with each event's counts of lost samples,
 * those that were dropped before they reached the profile (loss.h). Also copies
 * new events and notes (warnings). @from keeps its interned stacks and names,
 * and can go on collecting. No other thread may use either profile during the
 * call.
 */
void kc_merge_run(struct kc_merge *merge);
/* As kc_merge_run(), but leaves the samples in @from too. */
void kc_merge_copy(struct kc_merge *merge);
void kc_merge_free(struct kc_merge *merge);

/*
 * These translate a stack, a thread or a set of attributes of @from to its id
 * in @to. Call them right after kc_merge_run().
 */
u32 kc_merge_stack(struct kc_merge *merge, u32 id);
u32 kc_merge_thread(struct kc_merge *merge, u32 id);
u32 kc_merge_attributes(struct kc_merge *merge, u32 set);

static inline u32 kc_merge_string(struct kc_merge *merge, u32 id)
{
	return kc_intern_string(merge->to, kc_string(merge->from, id));
}

/*
 * Declares, ahead of kc_merge_run(), that the frame @id of @from turns into the
 * @count @frames of @to, so that @name_frame is not called for it. It is safe
 * to call while another thread adds samples to @from.
 */
void kc_merge_map_frame(struct kc_merge *merge, u32 id, const u32 *frames,
			size_t count);

/*
 * A helper for @name_frame: returns a copy of @frame, a frame of @from, whose
 * function and binary are ids of @to.
 */
struct kc_frame kc_merge_translate(struct kc_merge *merge,
				   const struct kc_frame *frame);

/* Overwrites the frame @id of @to, and its copies along the @onward merges. */
void kc_merge_replace_frame(struct kc_merge *merge, u32 id,
			    struct kc_frame frame);

#endif
