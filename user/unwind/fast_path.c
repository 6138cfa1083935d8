// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds consecutive frames whose cached rules (rule_cache.h) are simple
 * offsets from sp or fp. A thread's outer frames seldom change between its
 * samples. So when unwinding reaches the outermost frame (the root), the outer
 * frames are cached as a stack suffix. A later sample that reaches the suffix
 * needs no more lookups of rules: it only checks each return address, and each
 * value of fp that is used to locate a frame. Unwinding frame by frame would
 * depend on exactly those, so the result is the same as without the cache.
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

/* The part of struct kc_cursor (walk.h) that the fast path reads. */
struct frame_regs {
	u64 pc, sp, fp;
};

static u64 word_at(const struct copy *copy, u64 address)
{
	u64 word;

	memcpy(&word, (const void *)(address + copy->shift), sizeof(word));
	return word;
}

/*
 * Steps from the frame @at to its caller by @rule, and records that in @entry.
 * False if the fast path cannot handle the frame. Every word that a step reads
 * lies within the frame, so a suffix can later be matched without bounds checks
 * if both of its ends are in the copy.
 */
static inline bool step(const struct copy *copy, struct frame_regs *at,
			const struct kc_unwind_rule *rule,
			struct kc_suffix_entry *entry)
{
	u64 cfa = at->sp, return_slot, return_address;

	entry->pc = at->pc;
	entry->sp = at->sp;
	entry->fp = 0;
	if (rule->kind != KC_RULE_FROM_SP) {
		if (!at->fp)
			return false;
		cfa = at->fp;
		entry->fp = at->fp;
	}
	cfa += rule->cfa_offset;
	return_slot = cfa + rule->return_offset;
	if (cfa - copy->start > copy->size || return_slot < at->sp)
		return false;
	return_address = word_at(copy, return_slot);
	if (!return_address)
		return false;
	entry->return_slot = return_slot;
	entry->fp_slot = 0;
	if (rule->fp_offset) {
		entry->fp_slot = cfa + rule->fp_offset;
		if (entry->fp_slot < at->sp)
			return false;
		at->fp = word_at(copy, entry->fp_slot);
	}
	at->pc = return_address & copy->address_mask;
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

	/* Even adding 0 to a null pointer is undefined. */
	kc_vec_reserve(&suffix->entries, 1);
	if (suffix->entries.count &&
	    suffix->entries.items[0].sp - copy->start > copy->size)
		suffix->entries.count = 0;
	return suffix;
}

/*
 * Cuts @suffix to its outermost @kept entries, which include the root, and
 * appends the @count frames that @walk has pushed last.
 */
static void extend(struct kc_stack_suffix *suffix, size_t kept,
		   const struct kc_walk *walk, size_t count)
{
	size_t added = min(count, KC_MAX_SUFFIX - kept);
	const struct kc_suffix_entry *fresh = walk->new_entries + count;
	struct kc_suffix_entry *entry, *end;

	kc_vec_reserve(&suffix->entries, kept + added);
	suffix->entries.count = kept + added;
	entry = suffix->entries.items + kept;
	for (end = entry + added; entry != end; entry++)
		*entry = *--fresh;
	memcpy(suffix->frames + KC_MAX_SUFFIX - (kept - 1) - added,
	       walk->frames + walk->at.depth - added,
	       added * sizeof(*walk->frames));
}

/*
 * Repeats the steps from @entry to @root on the present stack, starting with
 * the value *@fp. Returns the first entry whose step would now go elsewhere, or
 * else @root, and then sets *@fp to its value there. Code without frame
 * pointers may keep anything in fp, so it is compared only where it is used.
 */
static noinline const struct kc_suffix_entry *
follow(const struct copy *shared, const struct kc_suffix_entry *entry,
       const struct kc_suffix_entry *root, u64 *fp)
{
	const struct copy copy = *shared;
	u64 value = *fp;

#pragma GCC unroll 4
	for (; entry != root; entry--) {
		u64 pc = word_at(&copy, entry->return_slot) & copy.address_mask;

		if (pc != entry[-1].pc)
			return entry;
		if (unlikely(entry->fp != value) && entry->fp)
			return entry;
		if (likely(entry->fp_slot))
			value = word_at(&copy, entry->fp_slot);
	}
	*fp = value;
	return root;
}

/*
 * Moves the cursor to the root of @suffix, where fp has the value @fp, and
 * pushes the @steps frames before the root.
 */
static void skip_to_root(struct kc_walk *walk,
			 const struct kc_stack_suffix *suffix, size_t steps,
			 u64 fp)
{
	struct kc_cursor *at = &walk->at;

	memcpy(walk->frames + at->depth, suffix->frames + KC_MAX_SUFFIX - steps,
	       steps * sizeof(*walk->frames));
	at->pc = suffix->entries.items[0].pc;
	at->sp = suffix->entries.items[0].sp;
	at->fp = fp;
	at->depth += steps;
	/*
	 * A suffix does not record where other registers were saved, so mark
	 * them as unknown. The root does not need them.
	 */
	at->regs_depth = at->depth;
	at->regs_known = 0;
}

static const struct kc_unwind_rule *
cached_rule(const struct kc_rule_cache *rules, u64 return_address)
{
	const struct kc_unwind_rule *rule =
		&rules->slots[kc_rule_cache_slot(rules, return_address - 1)];

	return rule->address == return_address - 1 ? rule : NULL;
}

static bool is_at(const struct kc_suffix_entry *entry, u64 pc, u64 sp)
{
	return entry->sp == sp && entry->pc == pc;
}

/*
 * Steps and pushes frames, and lists them in @walk->new_entries from the index
 * @count on. Returns the new length of that list. Stops at a frame that the
 * fast path cannot handle, or at one that is among the first *@left entries of
 * @suffix. Lowers *@left past the entries that are below the cursor.
 */
static noinline size_t run(struct kc_walk *walk, const struct copy *shared,
			   const struct kc_stack_suffix *suffix, size_t *left,
			   size_t count)
{
	const struct kc_rule_cache rules = *walk->rules;
	const struct copy copy = *shared;
	struct frame_regs at = { walk->at.pc, walk->at.sp, walk->at.fp };
	struct kc_suffix_entry *entry = walk->new_entries + count;
	const struct kc_suffix_entry *root = suffix->entries.items;
	const struct kc_suffix_entry *known = root + *left;
	size_t depth = walk->at.depth;

	for (; entry != walk->new_entries + KC_MAX_SUFFIX; entry++) {
		const struct kc_unwind_rule *rule;

		while (known != root && known[-1].sp < at.sp)
			known--;
		if (known != root && is_at(known - 1, at.pc, at.sp))
			break;
		rule = cached_rule(&rules, at.pc);
		if (!rule || rule->path != KC_PATH_FAST ||
		    !step(&copy, &at, rule, entry))
			break;
		walk->frames[depth] = rule->frame;
		walk->saves[depth++] = (struct kc_saves){ rule->row, at.sp };
	}
	walk->at.pc = at.pc;
	walk->at.sp = at.sp;
	walk->at.fp = at.fp;
	walk->at.depth = depth;
	*left = known - root;
	return entry - walk->new_entries;
}

static void unwind(struct kc_walk *walk, const struct copy *copy)
{
	struct kc_stack_suffix *suffix = suffix_for(walk, copy);
	const struct kc_suffix_entry *root = suffix->entries.items;
	size_t left = suffix->entries.count;
	size_t count = run(walk, copy, suffix, &left, 0);
	const struct kc_unwind_rule *rule;

	while (left && is_at(&root[left - 1], walk->at.pc, walk->at.sp)) {
		u64 fp = walk->at.fp;
		size_t differs =
			follow(copy, &root[left - 1], root, &fp) - root;

		if (!differs) {
			extend(suffix, left, walk, count);
			skip_to_root(walk, suffix, left - 1, fp);
			return;
		}
		left = differs;
		count = run(walk, copy, suffix, &left, count);
	}
	rule = cached_rule(walk->rules, walk->at.pc);
	if (rule && rule->kind == KC_RULE_ROOT) {
		suffix->entries.count = 0;
		*kc_vec_add(&suffix->entries) =
			(struct kc_suffix_entry){ .pc = walk->at.pc,
						  .sp = walk->at.sp };
		extend(suffix, 1, walk, count);
	}
}

void kc_walk_fast_path(struct kc_walk *walk)
{
	u64 start = walk->window_address;
	struct copy copy = { start, walk->window_words + WORD - 1,
			     (uintptr_t)walk->window - start,
			     walk->address_mask };

	/* Near address 0, adding a rule's offset to a CFA could wrap. */
	if (start >= -INT16_MIN && walk->at.sp - start < walk->window_words &&
	    walk->at.depth + 2 * KC_MAX_SUFFIX <= KC_MAX_DEPTH)
		unwind(walk, &copy);
}
