// SPDX-License-Identifier: GPL-2.0-only
/*
 * Words each finding of "kcollect why" as a sentence. A finding is one cause of
 * delay, and its waiters are the threads that it holds up (findings.h). The
 * sentence names the cause, its object (such as a file or a lock) and the code.
 */
#include "report/why/wording.h"

#include <math.h>

#include "base/text.h"
#include "profile/attributes.h"
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/names.h"
#include "report/why/tally.h"

#define CALLERS_OF_CAUSE 5
#define CALLERS_OF_WAITER 5
/* Waiters with less than this fraction of a finding's time are not named. */
#define LEAST_PART 0.1
#define MOST_WAITERS 3
/* A call with less than 1 / MOST_PARTS of a finding's time is not named. */
#define MOST_PARTS 27

struct sentence {
	struct kc_buffer *out;
	const struct kc_profile *profile;
	const struct kc_findings *findings;
	const struct kc_finding *finding;
};

/* Appends a function's name, without the parameters that C++ gives it. */
static void sprint_function(struct kc_buffer *out,
			    const struct kc_profile *profile, u32 frame)
{
	const struct kc_frame *row = &profile->frames.items[frame];
	const char *name, *end;
	KC_BUFFER(full);
	int depth = 0;

	kc_sprint_frame(&full, profile, row, false);
	name = kc_buffer_text(&full);
	end = name + full.size - (kc_ends_with(name, ") const") ? 6 : 0);
	if (end > name && end[-1] == ')') {
		do {
			end--;
			depth += (*end == ')') - (*end == '(');
		} while (depth && end > name);
	}
	/* In "get (app.py)" the parentheses hold a file name, so keep them. */
	if (end > name && end[-1] == ' ')
		end = name;
	kc_buffer_add(out, name, end > name ? (size_t)(end - name) : full.size);
	if (row->line)
		kc_buffer_printf(out, ":%u", row->line);
	if (kc_kind_is_kernel(row->kind))
		kc_buffer_add_text(out, kc_kind_suffix(row->kind));
}

/* These functions are on so many stacks that naming them tells nothing. */
static const char *const uninformative[] = {
	"_start",
	"call_stub",
	"JavaCalls::",
	"JavaThread::",
	"Thread::call_run",
	"thread_entry",
	"thread_native_entry",
	"jdk.internal.misc.Unsafe.",
	"sun.misc.Unsafe.",
	"java.util.concurrent.locks.",
	"java.util.concurrent.ForkJoinPool.managedBlock",
	"java.util.concurrent.ForkJoinPool.unmanagedBlock",
	NULL,
};

/*
 * Whether @stack's leaf is worth naming as a caller of the call site, which is
 * the application's frame that is responsible for the delay (call_site.h).
 */
static bool is_named_caller(const struct kc_profile *profile, u32 stack,
			    enum kc_code_rank least)
{
	const struct kc_frame *frame = kc_leaf_frame(profile, stack);

	return frame->function && kc_code_rank_of(profile, frame) >= least &&
	       !kc_after_prefix(kc_function_name(profile, frame),
				uninformative);
}

/* Cuts @stack back to the frame that kc_sprint_callers() shows first. */
static u32 first_shown(const struct kc_profile *profile, u32 stack)
{
	const struct kc_stack *tree = profile->stacks.items;
	u32 site = kc_call_site_of(profile, stack);
	enum kc_code_rank rank =
		kc_code_rank_of(profile, &profile->frames.items[site]);

	while (stack && tree[stack].frame != site)
		stack = tree[stack].parent;
	for (u32 id = stack; id; id = tree[id].parent)
		if (is_named_caller(profile, id, rank))
			return id;
	return stack;
}

void kc_sprint_callers(struct kc_buffer *out, const struct kc_profile *profile,
		       u32 stack, unsigned int count)
{
	const struct kc_stack *tree = profile->stacks.items;
	u32 site = kc_call_site_of(profile, stack);
	const struct kc_frame *frame = &profile->frames.items[site];
	size_t start = out->size;
	u32 last = 0;

	if (!site) {
		kc_buffer_add_text(out, "unknown code");
		return;
	}
	for (stack = first_shown(profile, stack); stack && count;
	     stack = tree[stack].parent) {
		const struct kc_frame *caller = kc_leaf_frame(profile, stack);

		/*
		 * Skip a repeated Python function, since recursion would fill
		 * the list. In other languages a repeated name is kept, since
		 * it may be an overload.
		 */
		if (!is_named_caller(profile, stack,
				     kc_code_rank_of(profile, frame)) ||
		    (caller->language == KC_LANGUAGE_PYTHON &&
		     caller->function == last))
			continue;
		last = caller->function;
		kc_buffer_add_text(out, out->size > start ? " < " : "");
		sprint_function(out, profile, tree[stack].frame);
		count--;
	}
	if (out->size == start)
		sprint_function(out, profile, site);
}

static void sprint_threads(struct kc_buffer *out,
			   const struct kc_profile *profile, size_t count,
			   u32 thread)
{
	kc_buffer_printf(out, "%zu thread%s (", count, count == 1 ? "" : "s");
	kc_sprint_pool_or_thread(out, profile, thread, false);
}

void kc_sprint_waiters(struct kc_buffer *out, const struct kc_profile *profile,
		       const struct kc_waiters *waiters)
{
	sprint_threads(out, profile, waiters->tids.count,
		       waiters->span->thread);
	kc_buffer_add_byte(out, ')');
}

/*
 * How long @history's thread lived within the profile: the sum of its spans of
 * waiting, running and being ready to run. If the profile does not have all
 * waits, that sum would fall short, so the whole duration is assumed.
 */
static double life_of(const struct kc_timeline *timeline,
		      const struct kc_history *history)
{
	double life = 0;

	if (!timeline->has_waits || timeline->is_polled)
		return timeline->duration;
	kc_vec_for_each(span, &history->waits)
		life += span->weight;
	kc_vec_for_each(span, &history->active)
		life += span->weight;
	return life;
}

/*
 * Appends "N threads (POOL) spend X% of their time". Groups of waiters are
 * counted from the heaviest down, until they cover nearly all of the finding's
 * time. The rest are left out, since many threads that waited just briefly
 * would dilute the percentage.
 */
static void sprint_subject(const struct sentence *sentence)
{
	const struct kc_timeline *timeline = &sentence->findings->timeline;
	const struct kc_finding *finding = sentence->finding;
	const struct kc_waiters *named = finding->chain.items[0];
	struct kc_map tids = {}, pools = {};
	const struct kc_history *history;
	double weight = 0, lives = 0;

	kc_vec_for_each(waiters, &finding->chain) {
		if (weight > (1 - LEAST_PART) * finding->weight)
			break;
		weight += (*waiters)->weight;
		kc_set_add(&pools, (*waiters)->pool_name);
		/*
		 * Prefer to name the threads that the cause delays directly,
		 * rather than those that wait behind another thread.
		 */
		if (named->are_behind && !(*waiters)->are_behind)
			named = *waiters;
		kc_map_for_each(history, &timeline->histories.threads)
			if (kc_map_get(&(*waiters)->tids, history->tid) &&
			    !kc_map_put(&tids, history->tid, &tids))
				lives += life_of(timeline, history);
	}
	sprint_threads(sentence->out, sentence->profile, tids.count,
		       named->span->thread);
	kc_buffer_printf(sentence->out, "%s) %s %.0f%% of %s time ",
			 pools.count > 1 ? " and others" : "",
			 tids.count == 1 ? "spends" : "spend",
			 fmin(100, ceil(100 * weight / lives)),
			 tids.count == 1 ? "its" : "their");
	kc_map_free(&tids, NULL);
	kc_map_free(&pools, NULL);
}

static const char *heaviest_text(const struct sentence *sentence,
				 const struct kc_map *tally)
{
	return kc_string(sentence->profile, kc_tally_heaviest(tally).id);
}

static void sprint_object(const struct sentence *sentence, const char *before)
{
	const struct kc_finding *finding = sentence->finding;
	const char *object = heaviest_text(sentence, &finding->objects);
	const char *device = heaviest_text(sentence, &finding->devices);

	if (*object)
		kc_buffer_printf(sentence->out, " %s%s", before, object);
	if (finding->objects.count > 1)
		kc_buffer_printf(sentence->out, " and %zu more",
				 finding->objects.count - 1);
	if (*device)
		kc_buffer_printf(sentence->out, " (%s)", device);
}

/*
 * How each cause is worded. @before_object is NULL if the cause has no object
 * to name.
 */
static const struct {
	const char *activity, *before_object, *counted;
} phrases[] = {
	[KC_CAUSE_UNKNOWN] = { "in a wait of unknown cause", "on ", "wait" },
	[KC_CAUSE_CPU] = { "on CPU work" },
	[KC_CAUSE_LOCK] = { "waiting for a lock", "at ", "wait" },
	[KC_CAUSE_DISK] = { "waiting for the disk", "on ", "call" },
	[KC_CAUSE_NETWORK] = { "waiting for the network", "with the peer ",
			       "call" },
	[KC_CAUSE_PAGE_FAULT] = { "waiting for page faults", "on ", "run" },
	[KC_CAUSE_GC] = { "in garbage collection", "for ", "pause" },
	[KC_CAUSE_SAFEPOINT] = { "stopped at the JVM's safepoints", "for ",
				 "pause" },
	[KC_CAUSE_RUNQUEUE] = { "waiting for CPUs that other programs use" },
	[KC_CAUSE_THROTTLED] = { "throttled by a CPU quota", "in the cgroup " },
	[KC_CAUSE_SLEEP] = { "held up by a sleep or a timeout", NULL, "wait" },
};

static void sprint_activity(const struct sentence *sentence)
{
	const struct kc_finding *finding = sentence->finding;
	const char *syscall = heaviest_text(sentence, &finding->syscalls);

	if (finding->is_deadlock)
		kc_buffer_add_text(sentence->out, "in a deadlock");
	else if (finding->cause == KC_CAUSE_DISK && *syscall)
		kc_buffer_printf(sentence->out, "waiting for %s", syscall);
	else
		kc_buffer_add_text(sentence->out,
				   phrases[finding->cause].activity);
	if (finding->cause == KC_CAUSE_NETWORK && *syscall)
		kc_buffer_printf(sentence->out, " in %s", syscall);
	if (phrases[finding->cause].before_object)
		sprint_object(sentence, phrases[finding->cause].before_object);
	if (finding->cause == KC_CAUSE_CPU)
		kc_buffer_printf(sentence->out, ", with %.2f CPUs in use",
				 sentence->findings->on_cpu /
					 sentence->findings->timeline.duration);
}

static void sprint_counts(const struct sentence *sentence)
{
	const struct kc_finding *finding = sentence->finding;
	const char *counted = phrases[finding->cause].counted;
	double count = round(finding->count);

	if (!counted || count < 1)
		return;
	kc_buffer_printf(sentence->out, ": %.0f %s%s ", count, counted,
			 count > 1 ? "s, mean" : " of");
	if (count > 1) {
		kc_sprint_weight(sentence->out, KC_WEIGHT_NANOSECONDS,
				 finding->length / finding->count);
		kc_buffer_add_text(sentence->out, ", longest ");
	}
	kc_sprint_weight(sentence->out, KC_WEIGHT_NANOSECONDS,
			 finding->longest);
}

/*
 * CPU time is spread over many stacks, so this finds the deepest call that has
 * a third of the finding's time. If that call is in the code of a thread pool
 * or a runtime, and not of the application, smaller fractions are tried. The
 * result has the id 0 if no call stands out.
 */
static struct kc_weighted_id find_hot_call(const struct sentence *sentence)
{
	const struct kc_profile *profile = sentence->profile;
	struct kc_weighted_id path = {};

	for (int parts = 3; parts <= MOST_PARTS; parts *= 3) {
		const struct kc_frame *site;
		enum kc_code_rank rank;

		path = kc_heaviest_path(profile, &sentence->finding->stacks,
					sentence->finding->weight / parts);
		site = &profile->frames
				.items[kc_call_site_of(profile, path.id)];
		rank = kc_code_rank_of(profile, site);
		if (path.id &&
		    (rank == KC_NATIVE_CODE || rank == KC_MANAGED_CODE) &&
		    !kc_after_prefix(kc_function_name(profile, site),
				     uninformative))
			return path;
	}
	return (struct kc_weighted_id){};
}

/* Appends where in the code the time was spent. */
static void sprint_code(const struct sentence *sentence)
{
	const struct kc_finding *finding = sentence->finding;
	const struct kc_profile *profile = sentence->profile;
	struct kc_weighted_id path = { .id = kc_finding_stack(profile,
							      finding) };

	if (phrases[finding->cause].counted) {
		kc_buffer_add_text(sentence->out, "; called from ");
	} else {
		path = find_hot_call(sentence);
		if (!kc_call_site_of(profile, path.id))
			return;
		path.weight = kc_call_weight(profile, &finding->stacks,
					     first_shown(profile, path.id));
		kc_buffer_printf(sentence->out, "; %.0f%% of it in ",
				 100 * path.weight / finding->weight);
	}
	kc_sprint_callers(sentence->out, profile, path.id, CALLERS_OF_CAUSE);
}

static void sprint_last_thread(const struct sentence *sentence)
{
	const struct kc_finding *finding = sentence->finding;
	const struct kc_profile *profile = sentence->profile;
	u32 thread = kc_tally_heaviest(&finding->last_threads).id;
	bool is_target = kc_history_of(&sentence->findings->timeline.histories,
				       profile->threads.items[thread].tid);

	if (!thread) {
		if (finding->cause == KC_CAUSE_LOCK)
			kc_buffer_add_text(sentence->out,
					   "; its holder is unknown");
		return;
	}
	kc_buffer_add_text(sentence->out, finding->cause == KC_CAUSE_LOCK ?
						  "; last held by " :
						  "; woken by ");
	kc_sprint_thread(sentence->out, profile, thread);
	if (!finding->is_deadlock)
		kc_buffer_add_text(
			sentence->out,
			is_target ?
				", which was idle or not sampled meanwhile" :
				", which is no target");
}

/* Appends who @waiters are, and where they wait. */
static void sprint_behind(struct kc_buffer *out,
			  const struct kc_profile *profile,
			  const struct kc_waiters *waiters)
{
	const struct kc_span *span = waiters->span;

	kc_sprint_waiters(out, profile, waiters);
	kc_buffer_add_text(out, " behind it");
	if (span->is_lock)
		kc_buffer_printf(out, ", on the lock %s,",
				 kc_attribute_text(profile, span->attributes,
						   KC_ON_LOCK));
	kc_buffer_add_text(out, " in ");
	kc_sprint_callers(out, profile,
			  kc_heaviest_path(profile, &waiters->stacks, 0).id,
			  CALLERS_OF_WAITER);
}

/*
 * Appends a clause for each of the main waiters that are held up by another
 * thread. Waiters whose stacks differ only in frames that are not shown count
 * as one.
 */
static void sprint_all_behind(const struct sentence *sentence)
{
	const struct kc_finding *finding = sentence->finding;
	struct kc_strings clauses __cleanup(kc_strings_free) = {};
	struct kc_map weights = {};

	kc_vec_for_each(waiters, &finding->chain) {
		KC_BUFFER(clause);

		if (!(*waiters)->are_behind)
			continue;
		sprint_behind(&clause, sentence->profile, *waiters);
		kc_tally_add(&weights,
			     kc_strings_intern(&clauses,
					       kc_buffer_text(&clause),
					       clause.size),
			     (*waiters)->weight);
	}
	for (int i = 0; i < MOST_WAITERS && weights.count; i++) {
		struct kc_weighted_id next = kc_tally_heaviest(&weights);

		if (next.weight < LEAST_PART * finding->weight)
			break;
		kc_buffer_printf(sentence->out,
				 "; %.0f%% of that time is spent by %s",
				 100 * next.weight / finding->weight,
				 kc_strings_get(&clauses, next.id));
		free(kc_map_remove(&weights, next.id));
	}
	kc_map_free(&weights, free);
}

static void sprint_pinning(const struct sentence *sentence)
{
	const struct kc_finding *finding = sentence->finding;
	double pinned = 0;

	kc_vec_for_each(waiters, &finding->chain)
		pinned += (*waiters)->pinned;
	if (pinned >= LEAST_PART * finding->weight)
		kc_buffer_printf(
			sentence->out,
			"; for %.0f%% of that time a virtual thread is pinned, so its carrier can run no other",
			100 * pinned / finding->weight);
}

void kc_sprint_finding(struct kc_buffer *out, const struct kc_profile *profile,
		       const struct kc_findings *findings,
		       const struct kc_finding *finding)
{
	const struct sentence sentence = { out, profile, findings, finding };

	sprint_subject(&sentence);
	sprint_activity(&sentence);
	sprint_counts(&sentence);
	sprint_code(&sentence);
	sprint_last_thread(&sentence);
	sprint_all_behind(&sentence);
	sprint_pinning(&sentence);
	kc_buffer_add_byte(out, '.');
}

const char *kc_idle_evidence(const struct kc_waiters *waiters)
{
	if (waiters->are_behind)
		return "waits for an idle thread";
	return waiters->span->class.evidence ?: "its thread's outermost wait";
}
