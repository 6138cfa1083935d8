/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rule cache holds a rule for each code address seen in a process: its
 * frame id (frames.h), and how to reach its caller. Only one thread uses a
 * cache, so it has no lock. A walk is the unwinding of one sample (walk.h), and
 * a root is the outermost frame of a stack.
 */
#ifndef KC_UNWIND_RULE_CACHE_H
#define KC_UNWIND_RULE_CACHE_H

#include "base/map.h"
#include "elf/cfi.h"
#include "unwind/frames.h"
#include "unwind/prologue/layout.h"

enum kc_unwind_rule_kind {
	KC_RULE_UNUSED,
	KC_RULE_FROM_SP, /* CFA = sp + @cfa_offset */
	KC_RULE_FROM_FP,
	KC_RULE_GENERAL, /* the CFI row must be evaluated in full */
	KC_RULE_ROOT,
	/*
	 * A function of Go's runtime that switches stacks, so its caller may be
	 * on another stack.
	 */
	KC_RULE_SWITCH,
	KC_RULE_NO_CFI,
	KC_RULE_GENERATED, /* JIT code, or any other that is in no ELF file */
};

/*
 * Which of kcollect's code unwinds a frame. This is decided when a walk first
 * uses the rule. A language runtime, such as HotSpot, may claim the address to
 * unwind it itself (see unwinder.h).
 */
enum kc_rule_path {
	/*
	 * Each walk asks the language runtimes whether they claim the frame.
	 * Every rule starts with this value, and keeps it if its address is
	 * claimed or is in JIT code.
	 */
	KC_PATH_ASK,
	KC_PATH_GENERAL,
	/*
	 * fast_path.c may unwind the frame: no runtime claims it, and its
	 * return address is on the stack.
	 */
	KC_PATH_FAST,
};

/*
 * A rule's key, kc_unwind_rule.address, has two forms. For a frame that made a
 * call, it is the address of the call's last byte. For an interrupted frame, it
 * is the pc with this bit set.
 */
#define KC_RULE_INTERRUPTED BIT(63)

struct kc_unwind_rule {
	u64 address;
	union {
		struct kc_cfi_row *row;
		/*
		 * The inferred frame layout, for KC_RULE_NO_CFI and
		 * KC_RULE_GENERATED. NULL until it is needed.
		 */
		struct kc_frame_layout *layout;
	};
	u32 frame;
	union {
		s32 cfa_offset;
		/*
		 * KC_RULE_GENERATED: the sample time, in whole seconds, at
		 * which @layout was inferred. A JIT reuses addresses, so the
		 * layout is inferred again each second.
		 */
		u32 layout_second;
	};
	/*
	 * Where the return address and fp are saved, as negative offsets from
	 * the CFA. 0 if the value is still in its register, or if the kind is
	 * not KC_RULE_FROM_*.
	 */
	s16 return_offset;
	s16 fp_offset;
	u8 kind;
	u8 path;	/* enum kc_rule_path */
	bool ends_call; /* @address is known to end a call */
	/*
	 * 1 if the function can return, -1 if it cannot, or 0 if it has not
	 * been analyzed yet.
	 */
	s8 returns;
};

#define KC_MAX_SUFFIX 256

/* A frame of an earlier walk, and the step from there to its caller. */
struct kc_suffix_entry {
	u64 pc;
	u64 sp;
	u64 fp; /* if the CFA is computed from it; else 0 */
	/* The addresses of the return address, and of the saved fp or 0. */
	u64 return_slot;
	u64 fp_slot;
};

/*
 * A stack suffix, which is a cache for fast_path.c: the outer frames of a
 * thread's last stack, root first. Each entry's CFA is the sp of the entry
 * before it.
 */
struct kc_stack_suffix {
	KC_VEC(struct kc_suffix_entry) entries;
	/*
	 * The frame ids of all entries but the root, innermost first, so that a
	 * walk can push them with one copy. They fill the end of the array.
	 */
	u32 frames[KC_MAX_SUFFIX];
};

struct kc_rule_cache {
	struct kc_process *process;
	struct kc_frame_sink *sink;
	struct kc_unwind_rule *slots;
	size_t mask;
	size_t count;
	/* Stack suffixes by thread; dropped together with the rules. */
	struct kc_map suffixes;
	unsigned int shift; /* Turns a 64-bit hash into a slot index. */
	u32 generation;
};

void kc_rule_cache_init(struct kc_rule_cache *rules, struct kc_process *process,
			struct kc_frame_sink *sink);
void kc_rule_cache_free(struct kc_rule_cache *rules);

/*
 * Empties the cache if the mappings have changed, or if the cache has grown too
 * large. Call this only between walks.
 */
void kc_rule_cache_refresh(struct kc_rule_cache *rules);

struct kc_unwind_rule *kc_rule_cache_search(struct kc_rule_cache *rules,
					    const struct kc_arch *arch,
					    u64 address);

static inline size_t kc_rule_cache_slot(const struct kc_rule_cache *rules,
					u64 address)
{
	return address * 0x9e3779b97f4a7c15ULL >> rules->shift;
}

/*
 * Returns the rule whose key is @address, and builds it if need be. The rule is
 * valid until the next lookup, and its CFI row until the next
 * kc_rule_cache_refresh().
 */
static inline struct kc_unwind_rule *
kc_rule_cache_find(struct kc_rule_cache *rules, const struct kc_arch *arch,
		   u64 address)
{
	struct kc_unwind_rule *rule =
		&rules->slots[kc_rule_cache_slot(rules, address)];

	if (likely(rule->address == address && rule->kind))
		return rule;
	return kc_rule_cache_search(rules, arch, address);
}

#endif
