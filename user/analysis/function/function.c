// SPDX-License-Identifier: GPL-2.0-only
/*
 * The analysis of --op for a native function. It pairs each entry of the
 * function with its return, or with the exception or longjmp() that ends the
 * call. A call is known by its process and its stack pointer, and not by its
 * thread, so recursion and coroutines need no special care. profile/calls.h
 * describes the resulting samples.
 */
#include "analysis/analysis.h"
#include "analysis/function/probes.h"
#include "profile/attributes.h"
#include "profile/calls.h"

/* Calls beyond this many in one process are counted, and not timed. */
#define MAX_OPEN_CALLS BIT(20)
#define MAX_SITES BIT(12)
/* A longer jump is taken to go to another stack. */
#define MAX_UNWOUND_BYTES BIT(23)
/* A destructor can throw and catch while an exception is under way. */
#define MAX_NESTED_THROWS 4
/* A thread's counts go into the profile this often. */
#define COUNTING_NS (NSEC_PER_SEC / 2)
/* An index beside those of kc_length_bucket(). */
#define UNTIMED KC_LENGTH_BUCKETS

struct thread {
	u32 pid, tid;
	char name[KC_NAME_LEN], process[KC_NAME_LEN];
	/* The calls that have no sample yet, and when the last one ended. */
	u32 counts[KC_LENGTH_BUCKETS + 1];
	u64 counted_at;
	/* The stack pointers of the latest throws, the innermost first. */
	u64 throws[MAX_NESTED_THROWS];
};

struct calls {
	char process[KC_NAME_LEN];
	/* By sp: the struct kc_probe_hit of each open call's entry. */
	struct kc_map open;
	struct kc_map sites; /* the set of return addresses that were tried */
};

struct function {
	struct kc_analysis analysis;
	u32 event;		 /* an index in the setup's events */
	struct kc_map processes; /* struct calls, by pid */
	struct kc_map threads;	 /* struct thread, by tid */
	u64 flushed_at;
	bool has_noted_loss;
};

static struct function *function_of(struct kc_analysis *analysis)
{
	return container_of(analysis, struct function, analysis);
}

static void init(struct kc_analysis *analysis)
{
	struct function *function = function_of(analysis);

	while (analysis->env->setup->events[function->event].role !=
	       KC_ROLE_FUNCTION)
		function->event++;
}

static u64 threshold_of(const struct function *function)
{
	return function->analysis.env->setup->events[function->event].period;
}

static struct thread *thread_of(struct function *function,
				const struct kc_probe_hit *hit)
{
	const struct calls *calls = kc_map_get(&function->processes, hit->pid);
	struct thread *thread = kc_map_get_or_add(&function->threads, hit->tid,
						  sizeof(*thread));

	if (calls)
		memcpy(thread->process, calls->process,
		       sizeof(thread->process));
	thread->pid = hit->pid;
	thread->tid = hit->tid;
	memcpy(thread->name, hit->comm, sizeof(thread->name) - 1);
	return thread;
}

static void add_sample(struct function *function, const struct thread *thread,
		       struct kc_profile_sample sample)
{
	const struct kc_analysis_env *env = function->analysis.env;
	struct kc_profile *profile = env->profile;

	sample.key.event = env->events[function->event];
	sample.key.thread = kc_intern_thread(profile, thread->pid, thread->tid,
					     thread->name, thread->process);
	sample.key.stack = kc_push_marker(profile, 0, KC_CALLS_FRAME);
	sample.cpu = KC_NO_CPU;
	kc_profile_add(profile, &sample);
}

static void add_counts(struct function *function, struct thread *thread)
{
	struct kc_profile *profile = function->analysis.env->profile;

	for (unsigned int i = 0; i <= UNTIMED; i++) {
		struct kc_profile_sample sample = {
			.time = thread->counted_at,
			.weight = thread->counts[i],
		};

		if (!sample.weight)
			continue;
		if (i != UNTIMED)
			sample.key.attributes =
				kc_with_number(profile, 0, KC_CALL_UNDER,
					       threshold_of(function) >> i);
		add_sample(function, thread, sample);
		thread->counts[i] = 0;
	}
}

/* Also forgets the threads, except those that are in the middle of a throw. */
static void flush_threads(struct function *function)
{
	struct kc_map kept = {};
	struct thread *thread;

	kc_map_for_each(thread, &function->threads) {
		add_counts(function, thread);
		if (thread->throws[0])
			kc_map_put(&kept, thread->tid, thread);
		else
			free(thread);
	}
	kc_map_free(&function->threads, NULL);
	function->threads = kept;
}

static void count(struct function *function, const struct kc_probe_hit *entry,
		  unsigned int bucket)
{
	struct thread *thread = thread_of(function, entry);

	thread->counts[bucket]++;
	thread->counted_at = max(thread->counted_at, (u64)entry->header.time);
}

/*
 * Whether the call that began with @entry was still open at @end. If its return
 * may have gone unseen, @end can belong to any later call. Only the function's
 * own return instruction rules that out, since a later call of the function
 * would have replaced @entry.
 */
static bool lasted_until(const struct kc_probe_hit *entry,
			 const struct kc_probe_hit *end)
{
	if (entry->lost != end->lost || end->header.time < entry->header.time)
		return false;
	/* A thread that exits in a call leaves its stack to another thread. */
	if (end->header.flags == KC_PROBE_CATCH ?
		    entry->tid != end->tid :
		    entry->return_address != end->return_address)
		return false;
	return end->header.flags == KC_PROBE_RETURN || entry->site_is_probed ||
	       entry->tag == KC_TAG_NO_OTHER_EXIT;
}

/* Takes over @entry. @end is NULL if the call's end was not seen. */
static void end_call(struct function *function, struct kc_probe_hit *entry,
		     const struct kc_probe_hit *end)
{
	struct kc_profile *profile = function->analysis.env->profile;
	u64 length = end ? end->header.time - entry->header.time : 0;
	struct kc_profile_sample slow = { .time = entry->header.time,
					  .duration = length,
					  .weight = 1 };

	if (!end || !lasted_until(entry, end)) {
		count(function, entry, UNTIMED);
	} else if (length < threshold_of(function)) {
		count(function, entry,
		      kc_length_bucket(length, threshold_of(function)));
	} else {
		if (end->tid != entry->tid)
			slow.key.attributes =
				kc_with_number(profile, 0, KC_CALL_MOVED, 1);
		add_sample(function, thread_of(function, entry), slow);
	}
	free(entry);
}

static void enter(struct function *function, struct calls *calls,
		  const struct kc_probe_hit *hit, struct kc_process *process)
{
	struct kc_source *source = function->analysis.env->source;
	struct kc_probe_hit *earlier = kc_map_remove(&calls->open, hit->sp);

	if (earlier)
		end_call(function, earlier, NULL);
	if (calls->open.count < MAX_OPEN_CALLS)
		kc_map_put(&calls->open, hit->sp, kc_memdup(hit, sizeof(*hit)));
	else
		count(function, hit, UNTIMED);

	if (hit->tag != KC_TAG_NO_OTHER_EXIT && process && source &&
	    source->ops->add_probe && calls->sites.count < MAX_SITES &&
	    !kc_map_put(&calls->sites, hit->return_address, calls))
		kc_probe_return_site(source, process, hit);
}

static void begin_unwinding(struct thread *thread, u64 sp)
{
	memmove(thread->throws + 1, thread->throws,
		sizeof(thread->throws) - sizeof(sp));
	thread->throws[0] = sp;
}

/* Ends the calls whose frames lay between the throw and the catch @hit. */
static void end_unwinding(struct function *function, struct calls *calls,
			  const struct kc_probe_hit *hit)
{
	struct thread *thread = thread_of(function, hit);
	u64 bytes = hit->sp - thread->throws[0];

	memmove(thread->throws, thread->throws + 1,
		sizeof(thread->throws) - sizeof(bytes));
	thread->throws[MAX_NESTED_THROWS - 1] = 0;
	if (bytes > MAX_UNWOUND_BYTES)
		return;
	for (u64 below = 0; below <= bytes && calls->open.count; below += 8) {
		struct kc_probe_hit *entry =
			kc_map_remove(&calls->open, hit->sp - below);

		if (entry)
			end_call(function, entry, hit);
	}
}

static void take_hit(struct function *function, const struct kc_probe_hit *hit,
		     struct kc_process *process)
{
	struct calls *calls = kc_map_get_or_add(&function->processes, hit->pid,
						sizeof(*calls));
	struct kc_probe_hit *entry;

	if (process)
		memcpy(calls->process, process->name, sizeof(calls->process));
	if (hit->lost && !function->has_noted_loss)
		kc_profile_note(
			function->analysis.env->profile,
			"raise --ring-size, or give --op a function that is called less often",
			"the probes of --op trapped too often, so some calls were not timed or not counted");
	function->has_noted_loss |= !!hit->lost;
	switch (hit->header.flags) {
	case KC_PROBE_ENTER:
		enter(function, calls, hit, process);
		break;
	case KC_PROBE_RETURN:
	case KC_PROBE_RETURN_SITE:
		entry = kc_map_remove(&calls->open, hit->sp);
		if (entry)
			end_call(function, entry, hit);
		break;
	case KC_PROBE_THROW:
		begin_unwinding(thread_of(function, hit), hit->sp);
		break;
	case KC_PROBE_CATCH:
		end_unwinding(function, calls, hit);
		break;
	}
}

/* Counts the open calls as untimed, and frees @calls, which may be NULL. */
static void drop_calls(struct function *function, struct calls *calls)
{
	struct kc_probe_hit *entry;

	if (!calls)
		return;
	kc_map_for_each(entry, &calls->open)
		end_call(function, entry, NULL);
	kc_map_free(&calls->open, NULL);
	kc_map_free(&calls->sites, NULL);
	free(calls);
}

static void take_task(struct function *function,
		      const struct kc_task_record *task)
{
	struct thread *thread = kc_map_get(&function->threads, task->tid);

	if (task->header.type != KC_RECORD_EXIT) {
		drop_calls(function,
			   kc_map_get(&function->processes, task->pid));
		kc_map_remove(&function->processes, task->pid);
	}
	if (thread)
		memset(thread->throws, 0, sizeof(thread->throws));
}

static void take_record(struct kc_analysis *analysis,
			const struct kc_record *record,
			struct kc_process *process)
{
	struct function *function = function_of(analysis);

	switch (record->type) {
	case KC_RECORD_PROBE_HIT:
		take_hit(function, kc_record_as(record, struct kc_probe_hit),
			 process);
		break;
	case KC_RECORD_EXEC:
	case KC_RECORD_EXIT:
	case KC_RECORD_PROCESS_END:
		take_task(function,
			  kc_record_as(record, struct kc_task_record));
		break;
	case KC_RECORD_TICK:
		if (record->time - function->flushed_at < COUNTING_NS)
			break;
		function->flushed_at = record->time;
		flush_threads(function);
		break;
	}
}

static void finish(struct kc_analysis *analysis)
{
	struct function *function = function_of(analysis);
	struct calls *calls;

	kc_map_for_each(calls, &function->processes)
		drop_calls(function, calls);
	kc_map_free(&function->processes, NULL);
	flush_threads(function);
	kc_map_free(&function->threads, free);
}

/* The event has no samples of its own. */
static void take_sample(struct kc_analysis *analysis,
			struct kc_unwound_sample *sample)
{
	kc_count_malformed(analysis->env->profile);
}

const struct kc_analysis_ops kc_function_analysis = {
	.roles = BIT(KC_ROLE_FUNCTION),
	.size = sizeof(struct function),
	.init = init,
	.take_sample = take_sample,
	.take_record = take_record,
	.finish = finish,
};
