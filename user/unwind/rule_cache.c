// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds the unwind rule for a code address, which says how to reach the caller
 * from there, and caches the rules in a hash table.
 */
#include "unwind/rule_cache.h"

#define FIRST_SLOTS 64
#define MAX_RULES 200000

static void allocate(struct kc_rule_cache *rules, size_t slots)
{
	rules->slots = kc_calloc(slots, sizeof(*rules->slots));
	rules->mask = slots - 1;
	rules->shift = __builtin_clzll(rules->mask);
}

void kc_rule_cache_init(struct kc_rule_cache *rules, struct kc_process *process,
			struct kc_frame_sink *sink)
{
	*rules = (struct kc_rule_cache){ .process = process,
					 .sink = sink,
					 .generation = process->generation };
	allocate(rules, FIRST_SLOTS);
}

static void free_suffix(void *value)
{
	struct kc_stack_suffix *suffix = value;

	kc_vec_free(&suffix->entries);
	free(suffix);
}

void kc_rule_cache_free(struct kc_rule_cache *rules)
{
	kc_map_free(&rules->suffixes, free_suffix);
	for (size_t i = 0; i <= rules->mask; i++)
		free(rules->slots[i].row);
	free(rules->slots);
}

void kc_rule_cache_refresh(struct kc_rule_cache *rules)
{
	if (rules->generation == rules->process->generation &&
	    rules->count < MAX_RULES)
		return;
	kc_rule_cache_free(rules);
	kc_rule_cache_init(rules, rules->process, rules->sink);
}

static struct kc_unwind_rule *probe(const struct kc_rule_cache *rules,
				    u64 address)
{
	size_t at = kc_rule_cache_slot(rules, address);

	while (rules->slots[at].kind && rules->slots[at].address != address)
		at = (at + 1) & rules->mask;
	return &rules->slots[at];
}

static void grow(struct kc_rule_cache *rules)
{
	struct kc_unwind_rule *old __autofree = rules->slots;
	size_t old_size = rules->mask + 1;

	allocate(rules, 2 * old_size);
	for (size_t i = 0; i < old_size; i++)
		if (old[i].kind)
			*probe(rules, old[i].address) = old[i];
}

/*
 * Returns the kind of @rule. If possible, reduces its CFI row to the offsets of
 * the CFA, the return address and the saved fp. Nearly every row only saves
 * registers near a CFA that is sp or fp plus a constant.
 */
static enum kc_unwind_rule_kind simplify(struct kc_unwind_rule *rule,
					 const struct kc_arch *arch)
{
	const struct kc_cfi_row *row = rule->row;
	s16 return_offset = 0;

	if (row->outermost)
		return row->switches_stacks ? KC_RULE_SWITCH : KC_RULE_ROOT;
	if (arch->word != sizeof(u64) || row->signal_frame ||
	    row->cfa.how != KC_CFI_REGISTER ||
	    (row->cfa.base != arch->sp && row->cfa.base != arch->fp))
		return KC_RULE_GENERAL;
	for (size_t i = 0; i < row->count; i++) {
		const struct kc_cfi_rule *saved = &row->rules[i];

		if (saved->how != KC_CFI_OFFSET || saved->reg == arch->sp ||
		    saved->offset > -(s32)sizeof(u64) ||
		    saved->offset < INT16_MIN)
			return KC_RULE_GENERAL;
		if (saved->reg == row->return_reg)
			return_offset = saved->offset;
		else if (saved->reg == arch->fp)
			rule->fp_offset = saved->offset;
	}
	rule->return_offset = return_offset;
	rule->cfa_offset = row->cfa.offset;
	return row->cfa.base == arch->sp ? KC_RULE_FROM_SP : KC_RULE_FROM_FP;
}

/*
 * Whether @address is the fake return address of a fiber's first function.
 * @in_file is the same address in the ELF file. kc_is_fiber_exit() looks for a
 * return address that no call instruction precedes. When Go preempts a
 * function, it pushes such an address too. To exclude that case, @address is
 * rejected if its CFI describes a stack frame.
 */
static bool is_fiber_exit(struct kc_code *code, u64 address, u64 in_file)
{
	struct kc_cfi_row *row __autofree = NULL;

	if (!kc_is_fiber_exit(code, address))
		return false;
	row = kc_binary_cfi_row(code->mapping->binary, in_file);
	return !row || row->outermost || row->cfa.offset <= code->arch->word;
}

/*
 * Whether the CFI in @rule says that there is no stack frame, although the
 * instructions set one up. This is common in hand-written assembly, whose CFI
 * is often empty. Believing such CFI would lose the caller's sp on arm64, and
 * the caller itself on x86-64.
 */
static bool cfi_omits_frame(const struct kc_unwind_rule *rule,
			    struct kc_code *code)
{
	bool interrupted = rule->address & KC_RULE_INTERRUPTED;
	u64 pc = (rule->address & ~KC_RULE_INTERRUPTED) + !interrupted;

	return rule->kind == KC_RULE_FROM_SP &&
	       rule->cfa_offset == (code->arch->lr ? 0 : code->arch->word) &&
	       kc_has_frame(code, (struct kc_frame_pc){ pc, interrupted });
}

static struct kc_unwind_rule build_rule(struct kc_rule_cache *rules,
					const struct kc_arch *arch, u64 key)
{
	u64 address = key & ~KC_RULE_INTERRUPTED, in_file;
	struct kc_mapping *mapping =
		kc_process_mapping(rules->process, address);
	struct kc_unwind_rule rule = { .address = key,
				       .kind = KC_RULE_GENERATED };
	struct kc_binary *binary;
	struct kc_code code;

	if (!mapping)
		return rule;
	kc_process_recognize_copy(rules->process, mapping, address);
	binary = kc_process_binary(rules->process, mapping);
	if (!binary ||
	    !kc_binary_address(binary,
			       address - mapping->start + mapping->offset,
			       &in_file))
		return rule;
	rule.row = kc_binary_cfi_row(binary, in_file);
	/*
	 * The rule for a return address is looked up by the byte before that
	 * address. But no call precedes the trampoline that a signal handler
	 * returns to, so use the CFI of the trampoline's own first byte.
	 */
	kc_code_open(&code, rules->process, arch, address);
	if ((!rule.row || rule.row->signal_frame || !mapping->inode) &&
	    kc_is_signal_trampoline(&code, address + 1)) {
		free(rule.row);
		rule.row = kc_binary_cfi_row(binary, in_file + 1);
		address++;
	}
	rule.kind = rule.row ? simplify(&rule, arch) : KC_RULE_NO_CFI;
	if (key == address && rule.kind != KC_RULE_ROOT &&
	    is_fiber_exit(&code, address + 1, in_file + 1)) {
		free(rule.row);
		rule = (struct kc_unwind_rule){ .address = key,
						.kind = KC_RULE_ROOT };
		address++;
	} else if (cfi_omits_frame(&rule, &code)) {
		free(rule.row);
		rule = (struct kc_unwind_rule){ .address = key,
						.kind = KC_RULE_NO_CFI };
	}
	rule.frame = rules->sink->native(rules->sink, mapping, address);
	return rule;
}

/*
 * Swaps @rule into the first slot that its lookup probes, which is the only
 * slot that fast_path.c checks. The displaced rule stays in the same run of
 * occupied slots, so probing still finds it.
 */
static struct kc_unwind_rule *move_to_front(struct kc_rule_cache *rules,
					    struct kc_unwind_rule *rule)
{
	struct kc_unwind_rule *home =
		&rules->slots[kc_rule_cache_slot(rules, rule->address)];
	struct kc_unwind_rule displaced = *home;

	*home = *rule;
	*rule = displaced;
	return home;
}

struct kc_unwind_rule *kc_rule_cache_search(struct kc_rule_cache *rules,
					    const struct kc_arch *arch,
					    u64 address)
{
	struct kc_unwind_rule *rule = probe(rules, address);

	if (rule->kind)
		return move_to_front(rules, rule);
	/*
	 * The table is kept sparse, so that most lookups end at their first
	 * slot.
	 */
	if (++rules->count > rules->mask / 3) {
		grow(rules);
		rule = probe(rules, address);
	}
	*rule = build_rule(rules, arch, address);
	return rule;
}
