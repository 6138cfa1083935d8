// SPDX-License-Identifier: GPL-2.0-only
/* Opens, enables and reads the perf events that sample the profiled tasks. */
#include "source/perf/events.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/machine.h"
#include "source/perf/sample.h"

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define ENABLE_CONTROLLER \
	"enable any controller in the root's cgroup.subtree_control, and mount none as perf_event"
#define READ_LOST BIT(4)
/*
 * A process's threads are listed repeatedly, up to this many times, to catch
 * those that start while events are being opened. Threads that start later
 * inherit the events from their creator.
 */
#define MAX_PASSES 8

/*
 * A per-CPU event also interrupts processes that are not profiled, and would
 * slow them too much with a sample period below this. Per-thread events are
 * then used instead. A cgroup or the whole machine is always sampled per CPU,
 * since perf has no other way to do that.
 */
#define LEAST_PER_CPU_PERIOD 100
/*
 * Programs' timers and the kernel's tick usually repeat at multiples of this.
 */
#define ROUND_PERIOD_NS (10 * NSEC_PER_USEC)

struct opener {
	struct kc_perf_events *events;
	bool per_cpu; /* open the per-CPU events, or else the per-thread ones */
	struct kc_error *error;
};

bool kc_perf_is_per_cpu(const struct kc_perf_events *events, u32 index)
{
	const struct kc_event *event = &events->request->events[index];

	/*
	 * A hardware breakpoint is per-thread if possible, because its address
	 * means something else in other processes.
	 */
	return kc_request_is_wide(events->request) ||
	       (events->has_sideband && !event->breakpoint_type &&
		event->period >= LEAST_PER_CPU_PERIOD);
}

/*
 * perf adds no jitter, so a per-CPU timer whose period is a multiple of
 * ROUND_PERIOD_NS could always hit periodic work in the same phase. A period
 * 0.8% longer drifts through all phases.
 */
u64 kc_perf_period(const struct kc_perf_events *events, u32 index)
{
	const struct kc_event *event = &events->request->events[index];

	if (event->mechanism == KC_BY_TIMER &&
	    kc_perf_is_per_cpu(events, index) &&
	    !(event->period % ROUND_PERIOD_NS))
		return event->period + event->period / 127;
	return event->period;
}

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
			kc_module_remedy(
				"raise ulimit -n, or load the module, which needs none",
				"raise ulimit -n"),
			"out of descriptors: perf takes one for each thread and CPU");
	case -ENOMEM:
		return kc_fail(error, err,
			       "give a smaller --ring-size, or raise ulimit -l",
			       "no memory for perf's rings");
	default:
		return kc_fail(
			error, err,
			kc_module_remedy(
				"load the module, or use a kernel with CONFIG_PERF_EVENTS",
				"use a kernel with CONFIG_PERF_EVENTS"),
			"perf_event_open failed: %s", strerror(-err));
	}
}

static bool means_no_counter(int err)
{
	return err == -ENOENT || err == -EOPNOTSUPP || err == -EINVAL;
}

static void describe(struct perf_event_attr *attr, const struct kc_event *event,
		     const struct kc_counter *counter)
{
	attr->type = counter->type;
	attr->config = counter->config[0];
	attr->config1 = counter->config[1];
	attr->config2 = counter->config[2];
	attr->precise_ip = kc_event_precision(event);
	attr->bp_type = event->breakpoint_type;
	attr->sample_period = event->period;
	attr->exclude_user = !!(event->flags & KC_EVENT_EXCLUDE_USER);
	attr->exclude_idle = event->mechanism == KC_BY_TIMER;
	attr->disabled = 1;
}

bool kc_perf_lacks(const struct kc_event *event)
{
	int fd __autoclose = -1;
	struct perf_event_attr attr;

	kc_perf_attr_init(&attr);
	describe(&attr, event, event->counters.items);
	fd = kc_perf_event_open(&attr, 0, -1, 0);
	return means_no_counter(fd);
}

static int try_open(const struct opener *opener, u32 index,
		    const struct kc_counter *counter, int tid, u32 cpu)
{
	const struct kc_request *request = opener->events->request;
	const struct kc_event *event = &request->events[index];
	unsigned long flags = request->cgroup ? PERF_FLAG_PID_CGROUP : 0;
	struct perf_event_attr attr;
	int fd;

	kc_perf_attr_init(&attr);
	describe(&attr, event, counter);
	kc_perf_attr_sample_stacks(&attr, request->stack_bytes ?:
						  KC_PERF_MAX_STACK_BYTES);
	if (!index && !opener->events->has_sideband)
		kc_perf_attr_track_tasks(&attr);
	attr.sample_period = kc_perf_period(opener->events, index);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			   PERF_FORMAT_TOTAL_TIME_RUNNING |
			   (opener->events->without_lost ? 0 : READ_LOST);
	attr.exclude_kernel = opener->events->without_kernel ||
			      event->flags & KC_EVENT_EXCLUDE_KERNEL;
	/*
	 * Recent kernels check the permission for kernel callchains separately
	 * from exclude_kernel.
	 */
	attr.exclude_callchain_kernel = opener->events->without_kernel;
	attr.inherit = !opener->per_cpu;
	attr.disabled = !opener->events->is_enabled;
	attr.enable_on_exec = !opener->per_cpu && request->from_exec;
	while (means_no_counter(
		       fd = kc_perf_event_open(&attr, tid, cpu, flags)) &&
	       event->may_lower_precision && attr.precise_ip)
		attr.precise_ip--;
	return fd;
}

/*
 * Until one event has been opened, a failure is retried with fewer features, to
 * find out what this kernel supports and permits.
 */
static int open_counter(const struct opener *opener, u32 index,
			const struct kc_counter *counter, int tid, u32 cpu)
{
	struct kc_perf_events *events = opener->events;

	for (;;) {
		int fd = try_open(opener, index, counter, tid, cpu);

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

/*
 * Opens the event on @cpu. On a hybrid processor, an event has a counter (a
 * perf type and config) for each PMU, and a PMU gives ENOENT for another's
 * CPUs, so the counters are tried in turn. If @cpu has none of a hardware
 * event's counters, a dummy event is opened instead, because this descriptor
 * may also be needed for the mmap records of @cpu.
 */
static int open_descriptor(const struct opener *opener, u32 index, int tid,
			   u32 cpu)
{
	static const struct kc_counter dummy = { PERF_TYPE_SOFTWARE,
						 { PERF_COUNT_SW_DUMMY } };
	struct kc_perf_events *events = opener->events;
	const struct kc_event *event = &events->request->events[index];
	int fd = -ENOENT;

	for (u32 i = 0; i <= event->counters.last && fd == -ENOENT; i++)
		fd = open_counter(opener, index, &event->counters.items[i], tid,
				  cpu);
	if (fd >= 0)
		events->on_some_cpu |= BIT(index);
	if (fd != -ENOENT || !kc_event_is_hardware(event))
		return fd;
	fd = open_counter(opener, index, &dummy, tid, cpu);
	if (fd >= 0)
		events->off_some_cpu |= BIT(index);
	return fd;
}

static int open_event(const struct opener *opener, u32 index, int tid,
		      const struct kc_perf_ring *ring)
{
	const struct kc_request *request = opener->events->request;
	const struct kc_event *wanted = &request->events[index];
	struct kc_perf_event event = {
		open_descriptor(opener, index, tid, ring->cpu), index
	};
	u64 id;

	if (event.fd == -ESRCH) /* the thread has ended */
		return 0;
	if (event.fd == -ENOENT && request->cgroup && !kc_perf_lacks(wanted))
		return kc_fail(opener->error, event.fd,
			       kc_module_remedy(
				       "load the module, or " ENABLE_CONTROLLER,
				       ENABLE_CONTROLLER),
			       "perf has no controller in %s", request->cgroup);
	if (!kc_event_is_timed(wanted) && means_no_counter(event.fd))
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

static int open_on_each_cpu(const struct opener *opener, int tid)
{
	const struct kc_perf_events *events = opener->events;
	int err = 0;

	kc_vec_for_each(ring, &events->rings->perf) {
		if ((*ring)->system_wide)
			continue;
		for (u32 i = 0; i < events->request->event_count && !err; i++)
			if (kc_perf_is_per_cpu(events, i) == opener->per_cpu)
				err = open_event(opener, i, tid, *ring);
	}
	return err;
}

static int check_counters(const struct kc_perf_events *events,
			  struct kc_error *error)
{
	u32 nowhere = events->off_some_cpu & ~events->on_some_cpu;

	if (!nowhere)
		return 0;
	return kc_event_unsupported(
		&events->request->events[__builtin_ctz(nowhere)], error);
}

/*
 * For a per-CPU event, perf takes a cgroup's descriptor in place of a thread
 * id, or -1 to sample all tasks.
 */
static int open_per_cpu(struct kc_perf_events *events, struct kc_error *error)
{
	const struct opener opener = { events, true, error };
	const char *folder = events->request->cgroup;
	int cgroup __autoclose = folder ? open(folder, O_RDONLY | O_CLOEXEC) :
					  -1;

	return open_on_each_cpu(&opener, cgroup);
}

static int open_threads(struct kc_perf_events *events,
			const struct kc_ids *tids, struct kc_error *error)
{
	const struct opener opener = { events, false, error };
	int err = 0;

	for (size_t i = 0; i < tids->count && !err; i++)
		if (!kc_map_put(&events->threads, tids->items[i], events))
			err = open_on_each_cpu(&opener, tids->items[i]);
	return err;
}

/*
 * Checks that we may profile @tid. Opening a per-CPU event does not check that,
 * so such an event could sample a thread whose mappings we may not read.
 */
static int check_permission(u32 tid, struct kc_error *error)
{
	int fd __autoclose = -1;
	struct perf_event_attr attr;

	kc_perf_attr_init(&attr);
	attr.disabled = 1;
	fd = kc_perf_event_open(&attr, tid, -1, 0);
	if (fd == -EACCES || fd == -EPERM)
		return kc_perf_explain(-EACCES, error);
	return 0;
}

static bool has_per_thread_events(const struct kc_perf_events *events)
{
	for (u32 i = 0; i < events->request->event_count; i++)
		if (!kc_perf_is_per_cpu(events, i))
			return true;
	return false;
}

static int open_process(struct kc_perf_events *events, u32 pid,
			struct kc_error *error)
{
	int err = check_permission(pid, error);

	if (!has_per_thread_events(events))
		return err;
	for (int pass = 0; pass < MAX_PASSES && !err; pass++) {
		struct kc_ids threads __cleanup(kc_ids_free) = {};
		size_t known = events->threads.count;

		kc_task_list(pid, &threads);
		err = open_threads(events, &threads, error);
		if (events->threads.count == known)
			break;
		events->may_overlap |= pass > 0;
	}
	return err;
}

int kc_perf_events_add_process(struct kc_perf_events *events, u32 pid,
			       struct kc_error *error)
{
	events->may_overlap = true;
	return open_process(events, pid, error);
}

int kc_perf_events_open(struct kc_perf_events *events, struct kc_error *error)
{
	const struct kc_request *request = events->request;
	int err = open_per_cpu(events, error);

	kc_vec_for_each(pid, &request->pids)
		err = err ?: open_process(events, *pid, error);
	kc_vec_for_each(tid, &request->tids)
		err = err ?: check_permission(*tid, error);
	err = err ?: open_threads(events, &request->tids, error);
	return err ?: check_counters(events, error);
}

void kc_perf_events_enable(struct kc_perf_events *events, bool enable)
{
	const struct kc_perf_event *event;

	events->is_enabled = enable;
	kc_map_for_each(event, &events->by_id) {
		if (!enable)
			ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
		else if (!events->request->from_exec ||
			 kc_perf_is_per_cpu(events, event->event))
			ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

void kc_perf_events_read(struct kc_perf_events *events,
			 struct kc_perf_reading sums[KC_MAX_EVENTS])
{
	const struct kc_perf_event *event;

	kc_map_for_each(event, &events->by_id) {
		struct kc_perf_reading reading = {}, *sum = &sums[event->event];

		if (read(event->fd, &reading, sizeof(reading)) < 0)
			continue;
		sum->count += reading.count;
		sum->enabled += reading.enabled;
		sum->counted += reading.counted;
		sum->lost += reading.lost;
	}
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
