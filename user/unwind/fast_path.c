// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds consecutive frames whose cached rules (rule_cache.h) are simple
 * offsets from sp or fp. A thread's outer frames seldom change between its
 * samples. So when unwinding reaches the outermost frame (the root), the outer
 * frames are cached as a stack suffix. A later sample that reaches the suffix
 * needs no more lookups of rules: it only checks that the stack still holds
 * each return address, and each saved fp that is used to locate a frame.
 * Unwinding frame by frame would depend on exactly those words, so the result
 * is the same as without the cache.
 */
#include "unwind/fast_path.h"

#define WORD 8
/*
 * How many suffixes are cached per process. A thread's id selects its suffix,
 * so two threads may share one.
 */
#define SUFFIXES 256

/* The sample's copy of the stack: @size bytes from the address @start. */
struct copy {
	u64 start, size;
	/* A stack address plus @shift points into the copy. */
	uintptr_t shift;
	u64 address_mask;
};

/*
 * The frame that unwinding has reached: the part of struct kc_cursor (walk.h)
 * that the fast path changes. It is small enough to stay in registers.
 */
struct frame_regs {
	u64 pc, sp, fp;
	size_t depth;
};

static u64 word_at(const struct copy *copy, u64 address)
{
	u64 word;

	memcpy(&word, (const void *)(address + copy->shift), sizeof(word));
	return word;
}

static bool is_at(const struct kc_suffix_entry *entry,
		  const struct frame_regs *at)
{
	return entry->sp == at->sp && entry->pc == at->pc &&
	       (entry->fp == at->fp || !entry->fp);
}

/*
 * Compares the first @count of @words with the stack, from the last (the
 * innermost) to the first. Returns 0 if all match, or else 1 plus the index of
 * the innermost word that differs.
 */
static noinline size_t count_unmatched(struct copy copy,
				       const struct kc_suffix_word *words,
				       size_t count)
{
	const struct kc_suffix_word *end = words + count;

#pragma GCC unroll 4
	for (; end != words; end--)
		if (word_at(&copy, end[-1].address) != end[-1].value)
			break;
	return end - words;
}

/*
 * Steps from the frame @at to its caller by @rule, pushes the frame, and
 * records it in @entry. False if the fast path cannot handle the frame. Every
 * word that a step reads lies within the frame, so a suffix can later be
 * matched without bounds checks if both of its ends are in the copy.
 */
static inline bool step(struct kc_walk *walk, const struct copy *copy,
			struct frame_regs *at,
			const struct kc_unwind_rule *rule,
			struct kc_suffix_entry *entry)
{
	bool from_sp = rule->kind == KC_RULE_FROM_SP;
	u64 cfa = (from_sp ? at->sp : at->fp) + rule->cfa_offset;

	if (rule->path != KC_PATH_FAST || (!from_sp && !at->fp) ||
	    cfa - copy->start > copy->size ||
	    (s64)(cfa - at->sp) < -min(rule->return_offset, rule->fp_offset) ||
	    !word_at(copy, cfa + rule->return_offset))
		return false;
	*entry = (struct kc_suffix_entry){
		.pc = at->pc,
		.sp = at->sp,
		.fp = from_sp ? 0 : at->fp,
		.frame = rule->frame,
		.return_offset = rule->return_offset,
		.fp_offset = rule->fp_offset,
	};
	walk->frames[at->depth] = rule->frame;
	walk->saves[at->depth++] = (struct kc_saves){ rule->row, cfa };
	if (rule->fp_offset)
		at->fp = word_at(copy, cfa + rule->fp_offset);
	at->pc = word_at(copy, cfa + rule->return_offset) & copy->address_mask;
	at->sp = cfa;
	return true;
}

/*
 * Returns the thread's cached suffix, emptied if its root is outside the copy.
 */
static struct kc_stack_suffix *suffix_for(struct kc_walk *walk,
					  const struct copy *copy)
{
	u32 slot = walk->sample->head->tid % SUFFIXES;
	struct kc_stack_suffix *suffix = kc_map_get_or_add(
		&walk->rules->suffixes, slot, sizeof(*suffix));

	if (suffix->entries.count &&
	    suffix->entries.items[0].sp - copy->start > copy->size)
		suffix->entries.count = 0;
	return suffix;
}

static inline void add_word(struct kc_stack_suffix *suffix,
			    const struct copy *copy, u64 address)
{
	suffix->words.items[suffix->words.count++] =
		(struct kc_suffix_word){ address, word_at(copy, address) };
}

/*
 * Appends to @suffix->words the stack words that lead from @entry to its
 * caller: the return address, and perhaps the saved fp. Code without frame
 * pointers may keep any value in fp, so fp is compared only if an outer frame's
 * CFA is computed from it.
 */
static inline void link_to_caller(struct kc_stack_suffix *suffix,
				  const struct copy *copy,
				  struct kc_suffix_entry *entry)
{
	const struct kc_suffix_entry *caller = entry - 1;

	add_word(suffix, copy, caller->sp + entry->return_offset);
	if (caller->fp && entry->fp_offset)
		add_word(suffix, copy, caller->sp + entry->fp_offset);
	else if (caller->fp)
		entry->fp = caller->fp;
	entry->word_count = suffix->words.count;
}

/*
 * Cuts @suffix to its outermost @kept entries, which include the root, and
 * appends the @count entries at @fresh, which are innermost first.
 */
static void extend(struct kc_stack_suffix *suffix, struct copy copy,
		   size_t kept, const struct kc_suffix_entry *fresh,
		   size_t count)
{
	size_t length = min(kept + count, (size_t)KC_MAX_SUFFIX);

	kc_vec_reserve(&suffix->entries, length);
	kc_vec_reserve(&suffix->words, 2 * length);
	suffix->words.count = suffix->entries.items[kept - 1].word_count;
	for (; kept < length; kept++) {
		suffix->entries.items[kept] = fresh[--count];
		suffix->frames[KC_MAX_SUFFIX - kept] = fresh[count].frame;
		link_to_caller(suffix, &copy, &suffix->entries.items[kept]);
	}
	suffix->entries.count = length;
}

/*
 * Returns the value of fp in the root frame, given that its value is @fp in the
 * frame of @entries[@inner].
 */
static u64 fp_at_root(const struct copy *copy,
		      const struct kc_suffix_entry *entries, size_t inner,
		      u64 fp)
{
	for (size_t i = 1; i <= inner; i++)
		if (entries[i].fp_offset)
			return word_at(copy, entries[i - 1].sp +
						     entries[i].fp_offset);
	return fp;
}

/*
 * *@left is the number of @suffix's entries, counted from the root, that may
 * still match the stack. If they all match, pushes their frames except the
 * root, moves @at to the root, and returns true. Otherwise lowers *@left, so
 * that only the entries between the root and the mismatch are tried again.
 */
static inline bool join(struct kc_walk *walk, const struct copy *copy,
			struct frame_regs *at,
			const struct kc_stack_suffix *suffix, size_t *left)
{
	const struct kc_suffix_entry *entries = suffix->entries.items;
	size_t steps = *left - 1;
	size_t unmatched = count_unmatched(*copy, suffix->words.items,
					   entries[steps].word_count);

	if (unmatched) {
		while (entries[*left - 1].word_count >= unmatched)
			--*left;
		return false;
	}
	memcpy(walk->frames + at->depth, suffix->frames + KC_MAX_SUFFIX - steps,
	       steps * sizeof(*walk->frames));
	/*
	 * A suffix does not record where other registers were saved, so mark
	 * them as unknown. The root does not need them.
	 */
	walk->at.regs_depth = at->depth + steps;
	walk->at.regs_known = 0;
	*at = (struct frame_regs){ entries->pc, entries->sp,
				   fp_at_root(copy, entries, steps, at->fp),
				   at->depth + steps };
	return true;
}

static struct frame_regs run(struct kc_walk *walk, struct copy copy,
			     struct frame_regs at)
{
	const struct kc_rule_cache rules = *walk->rules;
	struct kc_stack_suffix *suffix = suffix_for(walk, &copy);
	const struct kc_suffix_entry *entries = suffix->entries.items;
	size_t left = suffix->entries.count, count = 0;

	while (count < KC_MAX_SUFFIX) {
		const struct kc_unwind_rule *rule;

		while (left && entries[left - 1].sp < at.sp)
			left--;
		if (left && is_at(&entries[left - 1], &at) &&
		    join(walk, &copy, &at, suffix, &left)) {
			extend(suffix, copy, left, walk->new_entries, count);
			break;
		}
		rule = &rules.slots[kc_rule_cache_slot(&rules, at.pc - 1)];
		if (rule->address != at.pc - 1)
			break;
		if (step(walk, &copy, &at, rule, &walk->new_entries[count])) {
			count++;
			continue;
		}
		if (rule->kind == KC_RULE_ROOT) {
			suffix->entries.count = 0;
			*kc_vec_add(&suffix->entries) =
				(struct kc_suffix_entry){ .pc = at.pc,
							  .sp = at.sp };
			extend(suffix, copy, 1, walk->new_entries, count);
		}
		break;
	}
	return at;
}

void kc_walk_fast_path(struct kc_walk *walk)
{
	struct kc_cursor *cursor = &walk->at;
	struct copy copy = { walk->window_address,
			     walk->window_words + WORD - 1,
			     (uintptr_t)walk->window - walk->window_address,
			     walk->address_mask };
	struct frame_regs at = { cursor->pc, cursor->sp, cursor->fp,
				 cursor->depth };

	if (at.sp - copy.start >= walk->window_words ||
	    at.depth + 2 * KC_MAX_SUFFIX > KC_MAX_DEPTH)
		return;
	at = run(walk, copy, at);
	cursor->pc = at.pc;
	cursor->sp = at.sp;
	cursor->fp = at.fp;
	cursor->depth = at.depth;
}
