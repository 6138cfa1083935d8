// SPDX-License-Identifier: GPL-2.0-only
/* The cost of each thread pool, and what kind of code it went to. */
#include "profile/spell.h"
#include "report/names.h"
#include "report/ranking.h"
#include "report/report.h"

enum work {
	JAVA,
	NATIVE,
	KERNEL,
	GC,
	JIT,
	WORKS
};

_Static_assert(WORKS <= KC_RANKING_PARTS, "each kind of work is a part");

static const char *const work_keys[WORKS] = { "java", "native", "kernel", "gc",
					      "jit" };

/*
 * HotSpot's own threads. JDK 8 leaves them unnamed, so their frames count too.
 */
static const char *const gc_threads[] = {
	"GC Thread", "GC task thread", "G1 ",	  "Gang worker",
	"CMS ",	     "Shenandoah",     "ZWorker", "ZDriver",
	"ZDirector", "XWorker",	       "XDriver", NULL,
};

static const char *const gc_frames[] = {
	"GCTaskThread::run",
	"GangWorker::loop",
	"ConcurrentGCThread::run",
	"ConcurrentMarkThread::run",
	"VM_G1",
	"VM_ParallelGC",
	"VM_GenCollect",
	"VM_SerialCollect",
	"VM_SerialGC",
	NULL,
};

static const char *const jit_threads[] = {
	"C1 Compiler", "C2 Compiler", "JVMCI", "Sweeper thread", NULL,
};

static const char *const jit_frames[] = { "CompileBroker::compiler_thread_loop",
					  NULL };

static enum work work_of_frame(const struct kc_profile *profile,
			       const struct kc_frame *frame)
{
	const char *name = kc_function_name(profile, frame);

	if (kc_kind_is_kernel(frame->kind))
		return KERNEL;
	if (kc_kind_is_managed(frame->kind) || frame->kind == KC_FRAME_STUB)
		return JAVA;
	if (kc_after_prefix(name, gc_frames))
		return GC;
	return kc_after_prefix(name, jit_frames) ? JIT : NATIVE;
}

/*
 * The innermost frame decides, unless it works for the collector or the
 * compiler.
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
		bool inherits = above == GC || above == JIT ||
				profile->frames.items[stack->frame].kind ==
					KC_FRAME_MARKER;

		by_stack[id] = inherits ? above : by_frame[stack->frame];
	}
	return by_stack;
}

static void gather(struct kc_ranking *pools, const struct kc_query *query)
{
	const struct kc_profile *profile = query->profile;
	enum work *by_stack __autofree = classify_stacks(profile);
	bool *counted __autofree =
		kc_calloc(profile->threads.count, sizeof(bool));
	KC_BUFFER(pool_name);

	kc_vec_for_each(total, &profile->totals) {
		u32 thread = total->origin.thread;
		const char *name =
			kc_string(profile, profile->threads.items[thread].name);
		enum work work = by_stack[total->origin.stack];
		struct kc_rank *pool;

		if (total->origin.event != query->event)
			continue;
		if (kc_after_prefix(name, gc_threads))
			work = GC;
		else if (kc_after_prefix(name, jit_threads))
			work = JIT;
		pool_name.size = 0;
		if (thread && (query->tree_flags & KC_TREE_THREADS))
			kc_spell_thread(&pool_name, profile, thread);
		else
			kc_spell_pool(&pool_name, name);
		pool = kc_ranking_add(pools, kc_buffer_text(&pool_name),
				      total->cost);
		kc_cost_add(&pool->parts[work], total->cost);
		pool->count += thread && !counted[thread];
		counted[thread] = true;
	}
}

int kc_view_threads(struct kc_sheet *sheet, const struct kc_query *query,
		    struct kc_error *error)
{
	struct kc_ranking pools __cleanup(kc_ranking_free) = {};

	gather(&pools, query);
	kc_ranking_sort(&pools);
	kc_sheet_table(sheet, "pools", NULL, KC_DEFAULT_ROWS);
	kc_vec_for_each(pool, &pools.rows) {
		if (!kc_sheet_row(sheet))
			continue;
		kc_cell_share(sheet, "total", pool->cost);
		kc_cell_weight(sheet, pool->cost);
		for (int work = 0; work < WORKS; work++)
			kc_cell_part(sheet, work_keys[work], pool->parts[work]);
		kc_cell_number(sheet, "threads", pool->count, 7);
		kc_cell_text(sheet, "pool", pool->name, 0);
	}
	return 0;
}
