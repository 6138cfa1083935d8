// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code shared by the sources of samples (kcollect's kernel module, perf,
 * and the replay of a file; see source.h). It handles struct kc_request, which
 * says what to sample. It also writes the setup record that describes a
 * recording, and chooses default sizes.
 */
#include "source/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/vec.h"

/* How many samples one worker thread can unwind in a second. */
#define SAMPLES_PER_WORKER 20000
#define MOST_DEFAULT_WORKERS 16
#define SMALLEST_DEFAULT_RING BIT(20)
#define LARGEST_DEFAULT_RING BIT(24)
/*
 * To size the ring buffers, assume that an event counts at the rate of a CPU's
 * cycles.
 */
#define COUNTS_PER_SECOND 4000000000ULL

/*
 * A thread that stays off-CPU for longer than this is sampled twice: once while
 * it still waits (a snapshot), and again when the wait ends.
 */
#define DEFAULT_SNAPSHOT_NS (200 * NSEC_PER_MSEC)

/*
 * How many times to search for the descendants of the profiled processes. A few
 * passes suffice: once a process is being profiled, any child that it forks is
 * profiled automatically.
 */
#define MAX_DESCENDANT_PASSES 4

/*
 * Whether @pid is the "kcollect start" process that forked us and waits for us.
 */
static bool is_our_launcher(u32 pid)
{
	char *path __autofree = kc_asprintf("/proc/%u/exe", pid);
	struct stat ours, theirs;

	return pid == (u32)getppid() && !stat("/proc/self/exe", &ours) &&
	       !stat(path, &theirs) && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

static int add_descendant(struct kc_source *source, struct kc_request *request,
			  u32 pid, struct kc_error *error)
{
	struct kc_task_stat stat;
	int err;

	if (kc_process_stat(pid, &stat) || stat.has_exited ||
	    is_our_launcher(pid))
		return 0;
	err = source->ops->add_process(source, pid, error);
	if (!err)
		*kc_vec_add(&request->processes) = pid;
	else if (err == -EACCES)
		request->children_denied++;
	else if (err == -ENOSPC)
		request->children_over_limit++;
	else if (err != -ESRCH)
		return err;
	return 0;
}

int kc_source_add_descendants(struct kc_source *source,
			      struct kc_request *request,
			      struct kc_error *error)
{
	struct kc_ids family __cleanup(kc_ids_free) = {};
	int err = 0;

	request->children_denied = 0;
	request->children_over_limit = 0;
	if (request->no_children || request->from_exec || !request->pids.count)
		return 0;
	kc_vec_for_each(pid, &request->pids)
		*kc_vec_add(&family) = *pid;
	/*
	 * A process may fork after a pass has found it, but before it has
	 * become a target. The next pass finds that child.
	 */
	for (int pass = 0; pass < MAX_DESCENDANT_PASSES && !err; pass++) {
		struct kc_ids found __cleanup(kc_ids_free) = {};

		kc_find_descendants(&family, &found);
		if (!found.count)
			break;
		kc_vec_for_each(pid, &found) {
			*kc_vec_add(&family) = *pid;
			if (!err)
				err = add_descendant(source, request, *pid,
						     error);
		}
	}
	return err;
}

bool kc_source_would_hang(struct kc_source *source, u32 pid)
{
	return source && source->ops->read &&
	       source->ops->read(source, pid, 0, NULL, 0) == -EBUSY;
}

void kc_request_free(struct kc_request *request)
{
	for (size_t i = 0; i < request->files.count; i++)
		close(request->files.items[i]);
	kc_ids_free(&request->files);
	kc_ids_free(&request->pids);
	kc_ids_free(&request->tids);
	kc_ids_free(&request->processes);
	free(request->cgroup);
	free(request->polled_cgroup);
}

const struct kc_event *kc_request_needs_module(const struct kc_request *request)
{
	for (u32 i = 0; i < request->event_count; i++) {
		if (kc_event_needs_module(&request->events[i]))
			return &request->events[i];
	}
	return NULL;
}

const struct kc_event *kc_request_event(const struct kc_request *request,
					enum kc_role role)
{
	for (u32 i = 0; i < request->event_count; i++) {
		if (request->events[i].role == role)
			return &request->events[i];
	}
	return NULL;
}

const struct kc_event *kc_request_memory(const struct kc_request *request)
{
	const struct kc_event *event = NULL;

	for (enum kc_role role = KC_ROLE_ALLOC;
	     !event && kc_role_is_memory(role); role++)
		event = kc_request_event(request, role);
	return event;
}

const struct kc_event *kc_request_waits(const struct kc_request *request)
{
	for (u32 i = 0; i < request->event_count; i++) {
		if (kc_role_needs_waits(request->events[i].role))
			return &request->events[i];
	}
	return NULL;
}

void kc_source_close(struct kc_source *source)
{
	if (!source)
		return;
	kc_buffer_free(&source->setup);
	source->ops->close(source);
}

static void describe_event(struct kc_setup_event *out,
			   const struct kc_event *event)
{
	memcpy(out->name, event->name, sizeof(out->name));
	out->period = event->period;
	out->timed = kc_event_is_timed(event);
	out->role = event->role;
}

void kc_source_describe(struct kc_source *source,
			const struct kc_request *request, const char *name,
			u64 pointer_auth_mask)
{
	struct kc_setup_record setup = {
		.header = { .type = KC_RECORD_SETUP, .time = kc_now() },
		.epoch_ns = kc_clock_ns(CLOCK_REALTIME),
		.pointer_auth_mask = pointer_auth_mask,
		.snapshot_ns = request->stall_ns ?: DEFAULT_SNAPSHOT_NS,
		.event_count = request->event_count,
	};
	struct utsname system = {};

	uname(&system);
	snprintf(setup.source, sizeof(setup.source), "%s", name);
	snprintf(setup.host, sizeof(setup.host), "%s", system.nodename);
	snprintf(setup.kernel, sizeof(setup.kernel), "%s", system.release);
	for (u32 i = 0; i < request->event_count; i++)
		describe_event(&setup.events[i], &request->events[i]);
	source->setup.size = 0;
	kc_buffer_add(&source->setup, &setup, sizeof(setup));
	kc_buffer_add(&source->setup, request->target,
		      strlen(request->target) + 1);
	kc_buffer_add(&source->setup, request->command_line,
		      strlen(request->command_line) + 1);
	kc_record_seal(&source->setup);
}

void kc_note_multiplexing(struct kc_record_sink *sink, const char *name,
			  u64 enabled, u64 counted, const char *consequence)
{
	if (counted < enabled - enabled / 100)
		kc_put_note(sink, "record fewer counters at once",
			    "%s had a counter for %.0f%% of the time, so %s",
			    name, 100.0 * counted / enabled,
			    counted ? consequence : "it has no samples");
}

void kc_note_some_cpus(struct kc_record_sink *sink, const char *name)
{
	kc_put_note(
		sink,
		"choose an event that all have, or pin the target with taskset",
		"%s was sampled on only some CPUs, as the other kinds lack that counter",
		name);
}

unsigned int kc_request_workers(const struct kc_request *request)
{
	u64 cpus = max(sysconf(_SC_NPROCESSORS_ONLN), 1L), rate = 0;
	/*
	 * Limit the worker threads: each has its own caches, and takes a CPU
	 * from the profiled program.
	 */
	u64 most = min((cpus + 3) / 4, (u64)MOST_DEFAULT_WORKERS);

	for (u32 i = 0; i < request->event_count; i++)
		if (request->events[i].mechanism == KC_BY_TIMER)
			rate += cpus * NSEC_PER_SEC / request->events[i].period;
	return min(1 + rate / SAMPLES_PER_WORKER, most);
}

u64 kc_request_ring_bytes(const struct kc_request *request, u64 sample_bytes)
{
	u64 bytes = SMALLEST_DEFAULT_RING, rate = 0;

	if (request->ring_bytes)
		return request->ring_bytes;
	for (u32 i = 0; i < request->event_count; i++) {
		const struct kc_event *event = &request->events[i];

		/*
		 * Many threads of one CPU can be in a system call at once, and
		 * each is sampled. So allow for 8 times the sample rate of one
		 * thread.
		 */
		if (event->mechanism == KC_BY_SYSCALL)
			rate += 8 * NSEC_PER_SEC / event->period;
		else
			rate += (kc_event_is_timed(event) ? NSEC_PER_SEC :
							    COUNTS_PER_SECOND) /
				event->period;
	}
	/*
	 * Allow for more samples with off-CPU events, which sample every
	 * waiting thread, and not just one thread on each CPU.
	 */
	if (kc_request_waits(request))
		rate *= 8;
	while (bytes < rate * sample_bytes / 4 && bytes < LARGEST_DEFAULT_RING)
		bytes *= 2;
	while (bytes < 4 * request->stack_bytes)
		bytes *= 2;
	return bytes;
}
