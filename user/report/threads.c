// SPDX-License-Identifier: GPL-2.0-only
/*
 * The threads view of 'kcollect report': the cost of each thread pool, and what
 * kind of work it went to. A pool is the threads whose names differ only in
 * their numbers.
 */
#include "base/map.h"
#include "profile/loss.h"
#include "profile/sprint.h"
#include "report/grouping.h"
#include "report/names.h"

enum work {
	JAVA,
	NATIVE,
	KERNEL,
	GC,
	JIT,
	/*
	 * Text output has a column for each of the following only if it occurs.
	 */
	PYTHON,
	JAVASCRIPT,
	GENERATED, /* code from the JIT of some other language */
	LOST,
	WORKS
};

static const char *const work_keys[WORKS] = {
	"java",	  "native",	"kernel",    "gc",   "jit",
	"python", "javascript", "generated", "lost",
};

/*
 * Functions that mark a stack as the work of a JIT compiler. A thread's name is
 * not always enough: JDK 8 leaves its compiler threads unnamed, and V8 has no
 * threads that only compile.
 */
static const char *const jit_frames[] = {
	"CompileBroker::compiler_thread_loop",
	"v8::internal::OptimizedCompilationJob::",
	"v8::internal::Compiler::",
	NULL,
};

static enum work work_of_frame(const struct kc_profile *profile,
			       const struct kc_frame *frame)
{
	const char *name = kc_function_name(profile, frame);

	if (kc_kind_is_kernel(frame->kind))
		return KERNEL;
	if (frame->language == KC_LANGUAGE_JAVA)
		return JAVA;
	if (frame->language == KC_LANGUAGE_PYTHON)
		return PYTHON;
	if (frame->language == KC_LANGUAGE_JAVASCRIPT)
		return JAVASCRIPT;
	if (kc_is_gc_function(name))
		return GC;
	if (kc_after_prefix(name, jit_frames))
		return JIT;
	return kc_kind_is_managed(frame->kind) && !frame->language ? GENERATED :
								     NATIVE;
}

/*
 * Whether @frame takes its caller's kind of work. A placeholder frame such as
 * "[truncated]" does, and so does inlined code of no known language.
 */
static bool is_like_caller(const struct kc_frame *frame)
{
	return frame->kind == KC_FRAME_MARKER ||
	       (frame->kind == KC_FRAME_INLINED && !frame->language);
}

/*
 * Returns the kind of work of each stack. The innermost frame decides, unless a
 * caller belongs to the garbage collector or the JIT compiler.
 */
static enum work *classify_stacks(const struct kc_profile *profile)
{
	enum work *by_frame __autofree =
		kc_calloc(profile->frames.count, sizeof(enum work));
	enum work *by_stack =
		kc_calloc(profile->stacks.count, sizeof(enum work));

	for (u32 id = 0; id < profile->frames.count; id++)
		by_frame[id] =
			work_of_frame(profile, &profile->frames.items[id]);
	by_stack[0] = NATIVE;
	for (u32 id = 1; id < profile->stacks.count; id++) {
		const struct kc_stack *stack = &profile->stacks.items[id];
		enum work above = by_stack[stack->parent];
		bool inherits =
			above == GC || above == JIT ||
			is_like_caller(&profile->frames.items[stack->frame]);

		by_stack[id] = inherits ? above : by_frame[stack->frame];
	}
	return by_stack;
}

/* The kind of work of the samples summed in row @total of kc_profile.totals. */
static enum work work_of(const struct kc_grouping *grouping,
			 const enum work *by_stack, u32 total)
{
	const struct kc_sample_key *key = kc_sample_key_of(grouping, total);
	const struct kc_profile *profile = grouping->profile;
	u32 name = kc_thread_row(profile, key->thread)->name;

	if (grouping->lost[total])
		return LOST;
	if (kc_is_gc_thread(kc_string(profile, name)))
		return GC;
	return kc_is_jit_thread(kc_string(profile, name)) ?
		       JIT :
		       by_stack[key->stack];
}

/*
 * Appends the pool name of @total's thread, like kc_name_pool_or_thread(), but
 * puts all nameless threads in one pool.
 */
static void name_pool(struct kc_buffer *out, const struct kc_grouping *grouping,
		      u32 total)
{
	u32 thread = kc_sample_key_of(grouping, total)->thread;

	if (thread && !grouping->by_thread &&
	    !kc_thread_row(grouping->profile, thread)->name)
		kc_buffer_add_text(out, "[unknown]");
	else
		kc_name_pool_or_thread(out, grouping, total);
}

/*
 * Counts the threads in @pool. A thread that has had several names counts once
 * in each pool that those names belong to.
 */
static size_t count_threads(const struct kc_grouping *grouping,
			    const struct kc_group *pool)
{
	struct kc_map seen = {};
	size_t count = 0;

	kc_vec_for_each(total, &pool->totals) {
		u32 thread = kc_sample_key_of(grouping, *total)->thread;
		u32 oldest = kc_oldest_thread(grouping->profile, thread);

		count += thread && !kc_map_put(&seen, oldest, &seen);
	}
	kc_map_free(&seen, NULL);
	return count;
}

int kc_view_threads(struct kc_printer *printer, const struct kc_query *query,
		    struct kc_error *error)
{
	struct kc_grouping grouping __cleanup(kc_grouping_free) =
		kc_grouping_of(query);
	enum work *by_stack __autofree = classify_stacks(query->profile);
	const struct kc_total *totals = query->profile->totals.items;
	struct kc_groups pools __autogroups = {};
	bool needed[WORKS] = {};

	kc_grouping_add_lost(&grouping, query);
	kc_vec_for_each(id, &grouping.all.totals)
		needed[work_of(&grouping, by_stack, *id)] = true;
	pools = kc_split(&grouping, &grouping.all, name_pool);
	kc_printer_table(printer, "pools", NULL);
	kc_vec_for_each(pool, &pools.rows) {
		struct kc_cost parts[WORKS] = {};

		if (!kc_printer_row(printer))
			continue;
		kc_vec_for_each(id, &pool->totals)
			kc_cost_add(&parts[work_of(&grouping, by_stack, *id)],
				    kc_taken_cost(&totals[*id],
						  query->lost[*id]));
		kc_cell_share(printer, "total", pool->cost);
		kc_cell_weight(printer, pool->cost);
		for (int work = 0; work < WORKS; work++)
			if (work <= JIT || needed[work] || printer->style.json)
				kc_cell_part(printer, work_keys[work],
					     parts[work]);
		kc_cell_number(printer, "threads",
			       count_threads(&grouping, pool), 7);
		kc_cell_text(printer, "pool", pool->name, 0);
	}
	return 0;
}
