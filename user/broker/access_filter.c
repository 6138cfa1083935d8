// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wraps the kernel module's stream of records, and withholds the samples of
 * processes that the caller may not trace. The caller is the user who asked the
 * root service for a profile.
 *
 * Records are held back until each sampled process has had a check, which is a
 * call of kc_may_trace(). A check covers a sample if the check passed after the
 * sample was taken, and no exec came between the two. Only covered samples are
 * passed on. access_filter.h gives the reasons.
 */
#include "broker/access_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>

#include "base/file.h"
#include "base/map.h"
#include "broker/caller.h"
#include "process/procfs.h"
#include "record/sample.h"

/*
 * A member is a target (a profiled process) for which at least one sample has
 * arrived.
 */
struct member {
	u32 pid;
	/*
	 * No check covers samples from before this time: that of the process's
	 * first sample, or of its latest exec or fork.
	 */
	u64 since;
	/*
	 * The last result of kc_may_trace(). -EACCES stays until the process
	 * execs or exits.
	 */
	int verdict;
	/*
	 * An open /proc/PID/mem, or negative. The descriptor waits in
	 * @unproven_memory until a check has passed after the open(), with no
	 * exec between the two.
	 */
	int memory;
	int unproven_memory;
};

struct filter {
	struct kc_source source;
	struct kc_source *module;
	struct kc_record_sink holder;
	struct kc_buffer held;
	struct kc_sample_view view;
	/* Up to this time, the record of an exec may have been lost. */
	u64 blind_until;
	u64 refused, unproven;

	/* Protects @members, which open_memory() reads from other threads. */
	pthread_mutex_t lock;
	struct kc_map members; /* by pid */
};

#define privileged(call)                      \
	({                                    \
		kc_set_privileged(true);      \
		__auto_type _result = (call); \
		kc_set_privileged(false);     \
		_result;                      \
	})

static struct filter *filter_of(struct kc_source *source)
{
	return container_of(source, struct filter, source);
}

static void free_member(void *value)
{
	struct member *member = value;

	kc_close(&member->memory);
	kc_close(&member->unproven_memory);
	free(member);
}

static void add_member(struct filter *filter, const struct kc_sample *sample)
{
	struct member member = { sample->pid, sample->header.time, -EAGAIN, -1,
				 -1 };

	/*
	 * A wakeup sample shows the thread that woke a target. That thread can
	 * belong to any process, which does not become a member.
	 */
	if (!kc_map_get(&filter->members, sample->pid) &&
	    kc_sample_parse(&filter->view, &sample->header) &&
	    !filter->view.wakeup)
		kc_map_put(&filter->members, sample->pid,
			   kc_memdup(&member, sizeof(member)));
}

/*
 * Forgets what is known about a pid, which stands for another program after an
 * exec, and for another process after a fork that reuses it.
 */
static void reset_member(struct filter *filter,
			 const struct kc_task_record *task)
{
	struct member *member = kc_map_get(&filter->members, task->pid);

	if (!member ||
	    (task->header.type == KC_RECORD_FORK && task->pid != task->tid))
		return;
	member->since = max(member->since, task->header.time + 1);
	member->verdict = -EAGAIN;
	kc_close(&member->memory);
	kc_close(&member->unproven_memory);
}

static void hold(struct kc_record_sink *sink, const struct kc_record *record)
{
	struct filter *filter = container_of(sink, struct filter, holder);

	if (record->type == KC_RECORD_SAMPLE)
		add_member(filter, kc_record_as(record, struct kc_sample));
	else if (record->type == KC_RECORD_EXEC ||
		 record->type == KC_RECORD_FORK)
		reset_member(filter,
			     kc_record_as(record, struct kc_task_record));
	else if (record->type == KC_RECORD_RESCAN)
		filter->blind_until = kc_now();
	kc_buffer_add(&filter->held, record, record->size);
}

/*
 * Under Yama only a privileged thread can open a target's memory. Open it
 * before calling kc_may_trace(), since a check covers only the descriptors that
 * were opened, and the samples that were taken, before that check.
 */
static void check(struct member *member)
{
	if (member->verdict == -EACCES) {
		if (kc_may_trace(member->pid) == -ESRCH)
			member->verdict = -ESRCH;
		return;
	}
	if (member->memory < 0) {
		char *path __autofree = kc_asprintf(
			"/proc/%u/mem", kc_proc_live_thread(member->pid));

		member->unproven_memory =
			privileged(open(path, O_RDONLY | O_CLOEXEC));
	}
	member->verdict = kc_may_trace(member->pid);
}

static void check_all(struct filter *filter)
{
	struct kc_ids gone __cleanup(kc_ids_free) = {};
	struct member *member;

	kc_map_for_each(member, &filter->members) {
		check(member);
		if (member->verdict == -ESRCH)
			*kc_vec_add(&gone) = member->pid;
	}
	kc_vec_for_each(pid, &gone)
		free_member(kc_map_remove(&filter->members, *pid));
}

static void keep_proven_memory(struct filter *filter, u64 checked_from)
{
	struct member *member;

	kc_map_for_each(member, &filter->members) {
		if (member->verdict || filter->blind_until >= checked_from) {
			kc_close(&member->memory);
			kc_close(&member->unproven_memory);
		} else if (member->unproven_memory >= 0) {
			member->memory = member->unproven_memory;
			member->unproven_memory = -1;
		}
	}
}

static int verdict_on(const struct filter *filter, u32 pid, u64 time)
{
	const struct member *member = kc_map_get(&filter->members, pid);

	if (!member || time < member->since || time <= filter->blind_until)
		return -EAGAIN;
	return member->verdict;
}

static void hide_waker(struct kc_wait *wait)
{
	wait->header.flags &= ~KC_WAIT_WOKEN;
	wait->wakeup = 0;
	wait->waker_pid = 0;
	wait->waker_tid = 0;
	memset(wait->waker_comm, 0, sizeof(wait->waker_comm));
}

static bool admits(struct filter *filter, const struct kc_record *record)
{
	const struct kc_sample_view *view = &filter->view;
	int verdict;

	if (!kc_sample_parse(&filter->view, record))
		return false;
	verdict = verdict_on(filter, view->head->pid, record->time);
	if (verdict && !view->wakeup)
		++*(verdict == -EACCES ? &filter->refused : &filter->unproven);
	/*
	 * Hide the thread that ended a wait unless the caller may trace it too.
	 * A waker outside our pid namespace has ids of 0, but its name must
	 * still be hidden.
	 */
	if (view->wait && view->wait->waker_context == KC_CONTEXT_KERNEL &&
	    verdict_on(filter, view->wait->waker_pid, view->wait->woken))
		/* The cast is safe: the record is our copy, in @held. */
		hide_waker((struct kc_wait *)view->wait);
	return !verdict;
}

/*
 * Checks each sampled process, and passes on the held records, except for
 * samples that the checks do not cover. Records that arrive meanwhile are held
 * until the next call.
 */
static void release(struct filter *filter, struct kc_record_sink *sink)
{
	struct kc_source *module = filter->module;
	size_t checked_bytes = filter->held.size;
	const struct kc_record *record;
	u64 checked_from = kc_now();

	pthread_mutex_lock(&filter->lock);
	check_all(filter);
	/*
	 * Read the module's ring buffers again, to learn of any exec that came
	 * before the checks. Poll first, so that the rings of CPUs that have
	 * just come online are read too.
	 */
	module->ops->wait(module, -1, 0);
	privileged(module->ops->drain(module, &filter->holder));
	keep_proven_memory(filter, checked_from);
	pthread_mutex_unlock(&filter->lock);

	for (size_t at = 0; at < checked_bytes; at += record->size) {
		record = (const struct kc_record *)(filter->held.bytes + at);
		if (record->type != KC_RECORD_SAMPLE || admits(filter, record))
			sink->put(sink, record);
	}
	filter->held.size -= checked_bytes;
	if (checked_bytes)
		memmove(filter->held.bytes, filter->held.bytes + checked_bytes,
			filter->held.size);
}

/* Adds a target. Its samples are filtered like all others. */
static int add_process(struct kc_source *source, u32 pid,
		       struct kc_error *error)
{
	struct kc_source *module = filter_of(source)->module;
	int verdict = kc_may_trace(pid);

	/*
	 * -EAGAIN can mean that the process is in the middle of an exec. Accept
	 * it, since it is checked again before any sample is passed on.
	 */
	if (verdict && verdict != -EAGAIN)
		return verdict;
	return privileged(module->ops->add_process(module, pid, error));
}

static int start(struct kc_source *source, struct kc_error *error)
{
	struct kc_source *module = filter_of(source)->module;
	int err = privileged(module->ops->start(module, error));

	kc_buffer_add(&source->setup, module->setup.bytes, module->setup.size);
	return err;
}

static void wait_for_records(struct kc_source *source, int wake_fd,
			     int timeout_ms)
{
	struct kc_source *module = filter_of(source)->module;

	module->ops->wait(module, wake_fd, timeout_ms);
}

static bool drain(struct kc_source *source, struct kc_record_sink *sink)
{
	struct filter *filter = filter_of(source);
	bool more;

	pthread_mutex_lock(&filter->lock);
	more = privileged(
		filter->module->ops->drain(filter->module, &filter->holder));
	pthread_mutex_unlock(&filter->lock);
	release(filter, sink);
	return more;
}

static void finish(struct kc_source *source, struct kc_record_sink *sink)
{
	struct filter *filter = filter_of(source);

	pthread_mutex_lock(&filter->lock);
	filter->module->ops->finish(filter->module, &filter->holder);
	pthread_mutex_unlock(&filter->lock);
	release(filter, sink);
	/*
	 * These notes in the profile do not count the withheld samples, since
	 * that would reveal how much a privileged program has run.
	 */
	if (filter->refused)
		kc_put_note(
			sink, "only root can profile them",
			"processes that are setuid, not dumpable or another user's were left out");
	if (filter->unproven)
		kc_put_note(
			sink, "root can profile brief processes completely",
			"samples from just before an exec, an exit or a gap in the records of those were withheld, as the right to them could not be proven");
}

static bool set_thread(struct kc_source *source,
		       const struct kc_thread_spec *spec)
{
	struct kc_source *module = filter_of(source)->module;

	return privileged(module->ops->set_thread(module, spec));
}

static bool set_chain(struct kc_source *source,
		      const struct kc_chain_spec *spec)
{
	struct kc_source *module = filter_of(source)->module;

	return privileged(module->ops->set_chain(module, spec));
}

static int kernel_symbol(struct kc_source *source, struct kc_symbol_spec *spec)
{
	struct kc_source *module = filter_of(source)->module;

	return privileged(module->ops->kernel_symbol(module, spec));
}

static int open_memory(struct kc_source *source, u32 pid)
{
	struct filter *filter = filter_of(source);
	const struct member *member;
	int fd = -1;

	pthread_mutex_lock(&filter->lock);
	member = kc_map_get(&filter->members, pid);
	if (member && member->memory >= 0)
		fd = fcntl(member->memory, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&filter->lock);
	return fd < 0 ? -EACCES : fd;
}

static void close_filter(struct kc_source *source)
{
	struct filter *filter = filter_of(source);

	kc_source_close(filter->module);
	kc_map_free(&filter->members, free_member);
	kc_sample_view_free(&filter->view);
	kc_buffer_free(&filter->held);
	free(filter);
}

/*
 * The read() operation is left out deliberately: through it, the module would
 * show the memory of any sampled thread, checked or not.
 */
static const struct kc_source_ops filter_ops = {
	.add_process = add_process,
	.start = start,
	.wait = wait_for_records,
	.drain = drain,
	.finish = finish,
	.set_thread = set_thread,
	.set_chain = set_chain,
	.kernel_symbol = kernel_symbol,
	.open_memory = open_memory,
	.close = close_filter,
};

struct kc_source *kc_access_filter_open(struct kc_source *module)
{
	struct filter *filter = kc_new(struct filter);

	filter->source.ops = &filter_ops;
	filter->module = module;
	filter->holder.put = hold;
	pthread_mutex_init(&filter->lock, NULL);
	return &filter->source;
}
