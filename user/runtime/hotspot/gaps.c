// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the Java callers of code that cannot itself be unwound: native code
 * that has no CFI, or code that the JVM has freed.
 */
#include "runtime/hotspot/gaps.h"

#include "runtime/hotspot/frames.h"

#define WORD 8
#define RECORD_BYTES (2 * WORD)
#define MAX_WRAPPER_BYTES 1024

bool kc_jvm_has_skipped(struct kc_jvm_walker *walker)
{
	const struct kc_cursor *at = &walker->walk->at;
	const struct kc_jvm_rule *rule;

	if (likely(at->record_depth != at->depth))
		return false;
	rule = kc_jvm_return_rule(walker->cache, at->pc);
	if (!rule || rule->kind != KC_JVM_RULE_INTERPRETER)
		return rule && rule->kind < KC_JVM_RULE_IN_COMPILED;
	rule = kc_jvm_interpreted_rule(walker, at->fp);
	return !rule || !rule->is_native;
}

/*
 * Searches the stack above @native_sp for a return address into the wrapper of
 * a native method, such that the wrapper's frame would end at the current sp.
 * Returns the number of methods found, and sets *@wrapper to the last one.
 * There can be several, since an earlier call of another native method may have
 * left its return address on the stack.
 */
static size_t find_wrappers(struct kc_jvm_walker *walker, u64 native_sp,
			    const struct kc_jvm_rule **wrapper)
{
	struct kc_walk *walk = walker->walk;
	u64 end = walk->at.sp,
	    reach = min(end - native_sp, (u64)MAX_WRAPPER_BYTES);
	size_t count = 0;

	for (u64 size = RECORD_BYTES; size < reach; size += RECORD_BYTES) {
		const struct kc_jvm_rule *rule;
		u64 pc;

		if (!kc_walk_read(walk, end - size - WORD, &pc))
			continue;
		pc = kc_walk_strip(walk, pc);
		if (!kc_span_has(walker->cache->code.span, pc))
			continue;
		rule = kc_jvm_return_rule(walker->cache, pc);
		if (rule && rule->kind == KC_JVM_RULE_IN_WRAPPER &&
		    rule->frame_bytes == size &&
		    (!count || rule->method != (*wrapper)->method)) {
			*wrapper = rule;
			count++;
		}
	}
	return count;
}

static enum kc_step step_interpreted_at(struct kc_jvm_walker *walker, u64 fp)
{
	kc_walk_jump(walker->walk, 0, fp - WORD, fp);
	return kc_jvm_step_interpreted(walker);
}

enum kc_step kc_jvm_step_skipped(struct kc_jvm_walker *walker, u64 native_sp)
{
	u64 record = walker->walk->at.sp - RECORD_BYTES;
	const struct kc_jvm_rule *interpreted =
		kc_jvm_interpreted_rule(walker, record);
	const struct kc_jvm_rule *wrapper = NULL;
	size_t wrappers = find_wrappers(walker, native_sp, &wrapper);

	walker->fell_back = true;
	if (!kc_walk_push_gap(walker->walk))
		return KC_STEP_TRUNCATED;
	if (interpreted && !wrappers)
		return step_interpreted_at(walker, record);
	/*
	 * Unless the stack points to exactly one native method as the skipped
	 * frame, show only the "[unknown frames]" that was just pushed.
	 */
	if (wrappers != 1 || (interpreted && interpreted->is_native &&
			      interpreted->method != wrapper->method))
		return KC_STEP_MORE;
	return kc_jvm_push_rule(walker->walk, wrapper) ? KC_STEP_MORE :
							 KC_STEP_TRUNCATED;
}

bool kc_jvm_is_lost(struct kc_jvm_walker *walker)
{
	struct kc_jvm_cache *cache = walker->cache;
	const struct kc_blob *blob;
	u64 pc = walker->walk->at.pc;

	if (!kc_jvm_is_late(cache) || !kc_span_has(cache->code.span, pc))
		return false;
	if (cache->methods.unloads.gone)
		return true;
	blob = kc_jvm_cache_blob(cache, pc);
	return !blob || cache->vm->process->time < blob->since;
}

enum kc_step kc_jvm_step_lost(struct kc_jvm_walker *walker)
{
	const struct kc_cursor *at = &walker->walk->at;

	return at->fp > at->sp ? step_interpreted_at(walker, at->fp) :
				 KC_STEP_BROKEN;
}
