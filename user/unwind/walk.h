/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A walk is the unwinding of one sample's user stack. This file has its state,
 * and the steps that change it. A walk pushes frame ids (frames.h) innermost
 * first, and trusts neither the stack nor the CFI. Its cursor is the frame that
 * it has reached. Each thread that processes samples owns one struct kc_walk,
 * and reuses it for every sample.
 */
#ifndef KC_UNWIND_WALK_H
#define KC_UNWIND_WALK_H

#include <string.h>

#include "record/sample.h"
#include "unwind/rule_cache.h"

#define KC_MAX_DEPTH 65536

enum kc_step {
	KC_STEP_MORE, /* the cursor is at the caller */
	/*
	 * The cursor is at JIT code, or at code that a language runtime
	 * unwinds.
	 */
	KC_STEP_CLAIMED,
	KC_STEP_ROOT, /* the stack is complete */
	/*
	 * The stack continues beyond the sample's copy or beyond KC_MAX_DEPTH,
	 * or the walk has used up its budget, kc_walk.fuel.
	 */
	KC_STEP_TRUNCATED,
	KC_STEP_BROKEN,
};

/*
 * The frame that the walk has reached. To backtrack, save a copy and assign it
 * back.
 */
struct kc_cursor {
	u64 pc;
	u64 sp;
	u64 fp;
	u32 depth;	  /* frames pushed so far */
	bool interrupted; /* pc is the next instruction, not a return address */
	/*
	 * sp is only a lower bound: on arm64, the frame pointer does not show
	 * where its frame ends.
	 */
	bool sp_guessed;

	/*
	 * A signal handler ran on another stack, and the cursor is now on the
	 * interrupted stack, which the sample did not copy.
	 */
	bool off_the_copy;

	/*
	 * A CFA that ended the walk because it is outside the sample's copies,
	 * or 0. The thread may have switched stacks, and the CFA may be on the
	 * stack that it came from: see runtime/other_stack.h.
	 */
	u64 other_stack;

	/*
	 * The value of @depth after the walk last followed a frame record: the
	 * pair of saved fp and return address that fp points at. If the two
	 * depths are equal, the cursor was reached through a record, and so a
	 * frame may have been skipped; see kc_walk.may_skip.
	 */
	u32 record_depth;

	/*
	 * The registers besides pc, sp and fp, as they were when @depth was
	 * @regs_depth. @regs_known has a bit for each valid one. See
	 * kc_walk_register().
	 */
	u32 regs_depth;
	u32 regs_known;
	u64 regs[KC_MAX_REGS];
};

/*
 * Where a frame saved its caller's registers. They are read only on demand,
 * since few CFI rules need more than sp and fp.
 */
struct kc_saves {
	const struct kc_cfi_row *row;
	u64 cfa;
};

/* A language runtime's part in a walk. See unwinder.h. */
struct kc_unwinder {
	const struct kc_unwinder_ops *ops;
	struct kc_unwinder *next;
};

struct kc_walk {
	struct kc_cursor at;
	const struct kc_sample_view *sample;
	const struct kc_arch *arch;
	struct kc_rule_cache *rules;
	/* The process's list of unwinders. Valid only during kc_unwind(). */
	struct kc_unwinder *unwinders;
	u64 pointer_auth_mask;
	/* The bits of a return address that are the address. */
	u64 address_mask;
	/* The sp of the sample's innermost frame. */
	u64 first_sp;
	/*
	 * Allows following fp even if the function may have no frame record of
	 * its own. If it has none, fp points at an outer frame's record, and
	 * the function's caller is skipped. "[unknown frames]" is pushed to
	 * mark the possible gap. Only an unwinder that can tell afterwards
	 * whether a frame was skipped, as HotSpot's can, may set this.
	 */
	bool may_skip;
	/*
	 * Set if each sample's copy of the stack ends at the first page that is
	 * not present, as perf's copies do.
	 */
	bool stops_at_gaps;
	/*
	 * An address that the walk could not read because the copy seems to
	 * have ended at a page that was not present, or 0.
	 */
	u64 beyond_gap;
	/*
	 * How often CFI has led to a caller on another stack, at a lower sp.
	 * Such steps could form a cycle, so their number is limited.
	 */
	u32 switches;
	bool cut_off; /* see kc_walk_cut_off() */
	/*
	 * The sample caught the kernel rewriting the user registers, so the
	 * frames are meaningless.
	 */
	bool torn;
	/*
	 * What is left of the walk's budget for expensive steps, such as CFI
	 * that is evaluated in full. Without a budget, such steps could loop
	 * and never reach the end of the stack.
	 */
	int fuel;

	/*
	 * The range of the sample's copied memory that was read last.
	 * @window_words is its length in bytes less 7, so that a full word can
	 * be read at any smaller offset.
	 */
	u64 window_address;
	u64 window_words;
	const u8 *window;

	/*
	 * Scratch space in which fast_path.c lists the frames that it may add
	 * to its cache of a thread's outer frames (struct kc_stack_suffix),
	 * innermost first.
	 */
	struct kc_suffix_entry new_entries[KC_MAX_SUFFIX];

	u32 frames[KC_MAX_DEPTH];
	struct kc_saves saves[KC_MAX_DEPTH];
};

struct kc_unwinder_ops {
	/*
	 * Whether this unwinder claims the code at @address, that is, will
	 * unwind its frames. Code outside any ELF file that no unwinder has
	 * claimed is offered again with @leftover set. For an address in an ELF
	 * file, a refusal is cached until the mappings change, so an unwinder
	 * that wants such an address must claim it when first asked.
	 */
	bool (*claims)(struct kc_unwinder *self, u64 address, bool leftover);
	/* Optional: called before the first frame of each sample. */
	void (*begin)(struct kc_unwinder *self, struct kc_walk *walk);
	/*
	 * Pushes one or more frames for the claimed code at the cursor. Either
	 * moves to their caller and returns KC_STEP_MORE, or ends the walk.
	 * Another unwinder may rewind the cursor, so this may be called twice
	 * for one frame.
	 */
	enum kc_step (*step)(struct kc_unwinder *self, struct kc_walk *walk);
	/* Optional: may repair a finished walk, and change its @result. */
	enum kc_step (*end)(struct kc_unwinder *self, struct kc_walk *walk,
			    enum kc_step result);
};

/*
 * Puts the cursor at the innermost frame of @sample, which must have user
 * registers. False if they are of an unknown architecture.
 */
bool kc_walk_start(struct kc_walk *walk, struct kc_rule_cache *rules,
		   const struct kc_sample_view *sample);

/* The slow path of kc_walk_read(), for an @address outside @walk->window. */
bool kc_walk_read_elsewhere(struct kc_walk *walk, u64 address, u64 *word);

/*
 * Reads 8 bytes as they were when the sample was taken: from its copy of the
 * stack, or from the other small ranges of memory that it copied.
 */
static inline bool kc_walk_read(struct kc_walk *walk, u64 address, u64 *word)
{
	u64 offset = address - walk->window_address;

	if (unlikely(offset >= walk->window_words))
		return kc_walk_read_elsewhere(walk, address, word);
	memcpy(word, walk->window + offset, sizeof(*word));
	return true;
}

/* As kc_walk_read(), but reads only 4 bytes in a 32-bit process. */
static inline bool kc_walk_read_word(struct kc_walk *walk, u64 address,
				     u64 *word)
{
	u32 narrow;

	if (walk->arch->word == sizeof(*word))
		return kc_walk_read(walk, address, word);
	if (!kc_sample_read(walk->sample, (u32)address, &narrow,
			    sizeof(narrow)))
		return false;
	*word = narrow;
	return true;
}

/*
 * Charges @walk->fuel for a step that is expensive or may make no progress.
 * False if the fuel is used up, and the stack must be reported as truncated.
 */
bool kc_walk_spend(struct kc_walk *walk);

/* Why @address could not be read: KC_STEP_TRUNCATED or KC_STEP_BROKEN. */
enum kc_step kc_walk_unreadable(struct kc_walk *walk, u64 address);

/*
 * Reads a byte from each page of the process's stack between the end of the
 * sample's copy and @walk->beyond_gap. Call this if a walk has set that member.
 * Reading an untouched page makes the kernel map the zero page there, so that
 * the copies of later samples get past that page.
 */
void kc_walk_fill_gap(const struct kc_walk *walk);

/*
 * For a walk that has failed, guesses which page of the stack the sample could
 * not copy. Returns @walk->first_sp if even the innermost frame is missing.
 * Otherwise returns the end of the copied range that the walk has reached, if
 * that is a page boundary, or else 0.
 */
u64 kc_walk_absent_page(const struct kc_walk *walk);

/* Appends a frame id to the stack. False if KC_MAX_DEPTH is reached. */
static inline bool kc_walk_push(struct kc_walk *walk, u32 frame)
{
	if (unlikely(walk->at.depth >= KC_MAX_DEPTH))
		return false;
	walk->frames[walk->at.depth++] = frame;
	return true;
}

/*
 * Pushes a frame that has no stack space of its own, such as a function that a
 * native interpreter loop is running. Afterwards push the native frame that it
 * runs in.
 */
static inline bool kc_walk_push_virtual(struct kc_walk *walk, u32 frame)
{
	if (!kc_walk_push(walk, frame))
		return false;
	walk->saves[walk->at.depth - 1].row = NULL;
	return true;
}

/*
 * Pushes a frame that is not code, but a placeholder such as "[unknown
 * method]".
 */
bool kc_walk_push_marker(struct kc_walk *walk, const char *name);

/*
 * Ends the walk at a function of Go's runtime that switches stacks, when the
 * caller on the goroutine's stack cannot be reached. Pushes "[go system
 * stack]", sets @walk->cut_off, and returns KC_STEP_TRUNCATED.
 */
enum kc_step kc_walk_cut_off(struct kc_walk *walk);

/* Pushes "[unknown frames]", unless that is the last frame already. */
bool kc_walk_push_gap(struct kc_walk *walk);

/* Clears pointer authentication and Thumb bits from a return address. */
static inline u64 kc_walk_strip(const struct kc_walk *walk, u64 address)
{
	return address & walk->address_mask;
}

/*
 * After pushing a frame, moves to its caller. All registers but pc, sp and fp
 * become unknown.
 */
static inline void kc_walk_jump(struct kc_walk *walk, u64 return_address,
				u64 sp, u64 fp)
{
	struct kc_cursor *at = &walk->at;

	at->pc = kc_walk_strip(walk, return_address);
	at->sp = sp;
	at->fp = fp;
	at->interrupted = false;
	at->sp_guessed = false;
	at->regs_depth = at->depth;
	at->regs_known = 0;
	at->other_stack = 0;
}

/* An address inside the instruction that the cursor's frame is executing. */
static inline u64 kc_walk_address(const struct kc_walk *walk)
{
	return walk->at.pc - !walk->at.interrupted;
}

/*
 * The unwind rule (rule_cache.h) for the cursor's frame. It is valid until the
 * next lookup.
 */
static inline struct kc_unwind_rule *kc_walk_rule(struct kc_walk *walk)
{
	const struct kc_cursor *at = &walk->at;

	return kc_rule_cache_find(
		walk->rules, walk->arch,
		at->interrupted ? at->pc | KC_RULE_INTERRUPTED : at->pc - 1);
}

/* A register's value in the cursor's frame, by its DWARF number. */
bool kc_walk_register(struct kc_walk *walk, unsigned int reg, u64 *value);

/*
 * The first unwinder that claims the cursor's frame, or NULL. @leftover is
 * passed to each claims().
 */
struct kc_unwinder *kc_walk_claimant(struct kc_walk *walk, bool leftover);

/*
 * Unwinds for as long as the code is in an ELF file and unclaimed: by CFI where
 * there is any, else by prologue analysis or the frame pointer. Never returns
 * KC_STEP_MORE.
 */
enum kc_step kc_walk_native(struct kc_walk *walk);

/*
 * After pushing a frame for claimed code in an ELF file, moves to its caller as
 * kc_walk_native() would. The frame id for the code's own ELF symbol, should
 * the unwinder want to push that, is kc_walk_rule()->frame.
 */
enum kc_step kc_walk_leave_native(struct kc_walk *walk);

/*
 * Whether @address can be a return address: it is in executable memory, and
 * follows a call. Signal trampolines, outermost frames and unreadable JIT code
 * are accepted without a call.
 */
bool kc_is_return_address(struct kc_walk *walk, u64 address);

/*
 * Infers the layout of the cursor's frame, which is of JIT code, from the few
 * instructions that start at its pc.
 */
struct kc_frame_layout kc_walk_generated_layout(struct kc_walk *walk);

/*
 * After pushing a frame of JIT code, moves to its caller: by @layout if that is
 * given and leads to a return address, else by the frame pointer if that skips
 * no caller, else by prologue analysis.
 */
enum kc_step kc_walk_generated(struct kc_walk *walk,
			       const struct kc_frame_layout *layout);

/*
 * Pushes a frame for JIT code that has no name, and moves to its caller.
 * Returns KC_STEP_BROKEN if the pc is outside all executable mappings.
 */
enum kc_step kc_walk_unnamed(struct kc_walk *walk);

#endif
