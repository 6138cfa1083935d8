// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "kernel/perf_sample.h"

/* PERF_FORMAT_LOST, of Linux 6.0. */
#define READ_LOST BIT(4)
/* Threads that are born later have a parent with events by then. */
#define MAX_PASSES 8

struct opener {
	struct kc_perf_events *events;
	const struct kc_request *request;
	const struct kc_rings *rings;
	struct kc_error *error;
};

static long paranoia(void)
{
	return kc_read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

int kc_perf_explain(int err, struct kc_error *error)
{
	switch (err) {
	case -EACCES:
	case -EPERM:
		if (!geteuid())
			return kc_fail(
				error, err,
				"in a container, add CAP_PERFMON and CAP_SYS_PTRACE",
				"no permission to use perf_event_open");
		if (paranoia() > 2)
			return kc_fail(
				error, err,
				"run kcollect with sudo, or set it to 2 or less with sysctl",
				"no permission to profile: kernel.perf_event_paranoid is %ld",
				paranoia());
		return kc_fail(
			error, err,
			"profile a process of your own, or run kcollect as root, with sudo",
			"no permission to profile this process");
	case -EMFILE:
		return kc_fail(
			error, err,
			"raise ulimit -n, or load the module, which needs none",
			"out of descriptors: perf takes one for each thread and CPU");
	case -ENOMEM:
		return kc_fail(error, err,
			       "give a smaller --ring-size, or raise ulimit -l",
			       "no memory for perf's rings");
	default:
		return kc_fail(
			error, err,
			"load the module, or use a kernel with CONFIG_PERF_EVENTS",
			"perf_event_open failed: %s", strerror(-err));
	}
}

static bool means_no_counter(int err)
{
	return err == -ENOENT || err == -EOPNOTSUPP || err == -EINVAL;
}

bool kc_perf_lacks(const struct kc_event_kind *kind)
{
	int fd __autoclose = -1;
	struct perf_event_attr attr;

	kc_perf_attr_init(&attr);
	attr.type = kind->type;
	attr.config = kind->config;
	attr.sample_period = kind->period;
	attr.disabled = 1;
	fd = kc_perf_event_open(&attr, 0, -1);
	return means_no_counter(fd);
}

static int try_open(const struct opener *opener, u32 index, u32 tid, u32 cpu)
{
	const struct kc_request *request = opener->request;
	const struct kc_event *event = &request->events[index];
	struct perf_event_attr attr;

	kc_perf_attr_init(&attr);
	kc_perf_attr_sample_stacks(&attr, request->stack_bytes ?:
						  KC_PERF_MAX_STACK_BYTES);
	if (!index)
		kc_perf_attr_track_tasks(&attr);
	attr.type = event->type;
	attr.config = event->config;
	attr.sample_period = event->period;
	attr.read_format = opener->events->without_lost ? 0 : READ_LOST;
	attr.exclude_kernel = opener->events->without_kernel;
	attr.inherit = 1;
	attr.disabled = 1;
	attr.enable_on_exec = request->from_exec;
	return kc_perf_event_open(&attr, tid, cpu);
}

/* The first event finds out what this kernel has, and what it lets us do. */
static int open_descriptor(const struct opener *opener, u32 index, u32 tid,
			   u32 cpu)
{
	struct kc_perf_events *events = opener->events;

	for (;;) {
		int fd = try_open(opener, index, tid, cpu);

		if (fd >= 0 || events->by_id.count)
			return fd;
		if (fd == -EINVAL && !events->without_lost)
			events->without_lost = true;
		else if ((fd == -EACCES || fd == -EPERM) &&
			 !events->without_kernel)
			events->without_kernel = true;
		else
			return fd;
	}
}

static int open_event(const struct opener *opener, u32 index, u32 tid,
		      const struct kc_perf_ring *ring)
{
	const struct kc_event *wanted = &opener->request->events[index];
	struct kc_perf_event event = {
		open_descriptor(opener, index, tid, ring->cpu), index
	};
	u64 id;

	if (event.fd == -ESRCH) /* the thread has ended */
		return 0;
	if (!wanted->timed && means_no_counter(event.fd))
		return kc_event_unsupported(wanted, opener->error);
	if (event.fd < 0)
		return kc_perf_explain(event.fd, opener->error);
	if (ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ||
	    ioctl(event.fd, PERF_EVENT_IOC_ID, &id)) {
		int err = -errno;

		close(event.fd);
		return kc_perf_explain(err, opener->error);
	}
	kc_map_put(&opener->events->by_id, id,
		   kc_memdup(&event, sizeof(event)));
	return 0;
}

static int open_thread(const struct opener *opener, u32 tid)
{
	int err = 0;

	kc_vec_for_each(ring, &opener->rings->perf) {
		for (u32 i = 0; i < opener->request->event_count && !err; i++)
			err = open_event(opener, i, tid, *ring);
	}
	return err;
}

static int open_new_threads(const struct opener *opener)
{
	struct kc_ids threads __cleanup(kc_ids_free) = {};
	int err = 0;

	kc_vec_for_each(pid, &opener->request->pids)
		kc_task_list(*pid, &threads);
	for (size_t i = 0; i < threads.count && !err; i++)
		if (!kc_map_put(&opener->events->threads, threads.items[i],
				opener->events))
			err = open_thread(opener, threads.items[i]);
	return err;
}

int kc_perf_events_open(struct kc_perf_events *events,
			const struct kc_request *request,
			const struct kc_rings *rings, struct kc_error *error)
{
	const struct opener opener = { events, request, rings, error };
	int err = open_new_threads(&opener);

	for (int pass = 1; pass < MAX_PASSES && !err; pass++) {
		size_t known = events->threads.count;

		err = open_new_threads(&opener);
		if (events->threads.count == known)
			break;
		events->may_overlap = true;
	}
	return err;
}

void kc_perf_events_enable(struct kc_perf_events *events, bool enable)
{
	const struct kc_perf_event *event;
	size_t position = 0;

	while ((event = kc_map_next(&events->by_id, &position)))
		ioctl(event->fd,
		      enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void kc_perf_events_count_lost(struct kc_perf_events *events,
			       u64 lost[KC_MAX_EVENTS])
{
	const struct kc_perf_event *event;
	size_t position = 0;
	struct {
		u64 count, lost;
	} reading;

	while ((event = kc_map_next(&events->by_id, &position)))
		if (read(event->fd, &reading, sizeof(reading)) ==
		    sizeof(reading))
			lost[event->event] += reading.lost;
}

static void close_event(void *value)
{
	struct kc_perf_event *event = value;

	close(event->fd);
	free(event);
}

void kc_perf_events_close(struct kc_perf_events *events)
{
	kc_map_free(&events->by_id, close_event);
	kc_map_free(&events->threads, NULL);
}
