// SPDX-License-Identifier: GPL-2.0-only
/*
 * Configures kcollect's kernel module through the ioctls of /dev/kcollect, and
 * turns each errno into advice for the user.
 */
#include "source/module/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/machine.h"
#include "base/note_phrases.h"
#include "base/vec.h"
#include "source/module/uprobe.h"
#include "source/module/uretprobe.h"

#define DEVICE_PATH "/dev/" KC_DEVICE_NAME
#define TYPICAL_SAMPLE_BYTES 32768
#define SPARE_THREADS 16384
/* The most that a return site's needless traps may take of each second. */
#define MAX_EXCESS_NS (NSEC_PER_SEC / 10)
#define SEE_LOG "see the kernel's log (dmesg)"
#ifdef __aarch64__
#define ONLY_PERF_HAS_BREAKPOINTS true
#else
#define ONLY_PERF_HAS_BREAKPOINTS false
#endif

enum kc_lockdown kc_parse_lockdown(const char *modes)
{
	if (strstr(modes, "[confidentiality]"))
		return KC_LOCKDOWN_CONFIDENTIALITY;
	if (!strstr(modes, "[integrity]"))
		return KC_LOCKDOWN_NONE;
	return strstr(modes, "confidentiality") ? KC_LOCKDOWN_INTEGRITY :
						  KC_LOCKDOWN_ONLY_LEVEL;
}

static enum kc_lockdown read_lockdown(void)
{
	KC_BUFFER(modes);

	if (kc_read_file(KC_LOCKDOWN_MODES, 256, &modes))
		return KC_LOCKDOWN_NONE;
	return kc_parse_lockdown(kc_buffer_text(&modes));
}

int kc_fail_not_loaded(struct kc_error *error)
{
	switch (kc_machine_module_loading()) {
	case KC_MODULE_UNSUPPORTED:
		return kc_fail(error, -ENODEV,
			       "the module needs a kernel with CONFIG_MODULES",
			       KC_PHRASE_NO_MODULES);
	case KC_MODULE_DISABLED:
		return kc_fail(
			error, -ENODEV,
			"have the next boot load the module, as 'kcollect doctor' shows",
			KC_PHRASE_MODULES_DISABLED " forbids loading modules");
	default:
		return kc_fail(
			error, -ENODEV,
			"'kcollect doctor' prints the modprobe or insmod command for this host",
			KC_PHRASE_NOT_LOADED);
	}
}

static int explain_open(int err, struct kc_error *error)
{
	bool loaded = !access("/sys/module/" KC_DEVICE_NAME, F_OK);

	if (err == EUSERS)
		return kc_fail(
			error, -err,
			"end one: see 'kcollect status' and 'kcollect stop --force ID'",
			"the module is at its limit on sessions");
	if (err == EPERM && read_lockdown() == KC_LOCKDOWN_ONLY_LEVEL)
		return kc_fail(
			error, -ENODEV,
			"use --source perf, or boot without Secure Boot and lockdown",
			"the kernel is locked down, and has no level of lockdown that allows the module's sessions");
	if (err == EPERM && read_lockdown() == KC_LOCKDOWN_CONFIDENTIALITY)
		return kc_fail(
			error, -ENODEV,
			"boot with lockdown=integrity to allow profiling",
			"the kernel is locked down for confidentiality");
	if (err == EPERM || err == EACCES)
		return kc_fail(error, -ENODEV,
			       "run kcollect as root, with sudo",
			       "no permission to use the module");
	if (err == ENOENT && loaded)
		return kc_fail(
			error, -ENODEV,
			"in a container, pass it in with --device " DEVICE_PATH,
			"the module is loaded, but " DEVICE_PATH
			" is not here");
	if (err == ENOENT || err == ENODEV || err == ENXIO)
		return kc_fail_not_loaded(error);
	return kc_fail(error, -err, SEE_LOG, "cannot open " DEVICE_PATH ": %s",
		       strerror(err));
}

int kc_device_open(struct kc_device *device, struct kc_error *error)
{
	device->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (device->fd < 0)
		return explain_open(errno, error);
	if (ioctl(device->fd, KC_IOC_INFO, &device->info))
		return kc_fail(error, -EPROTO,
			       "remove it, and load the module again",
			       DEVICE_PATH " is not the module's device");
	if (device->info.abi_major != KC_ABI_MAJOR ||
	    device->info.abi_minor < KC_ABI_MINOR)
		return kc_fail(
			error, -EPROTO,
			"unload it with 'sudo rmmod kcollect', and load the one that came with this program",
			"the loaded module has ABI version %u.%u, and this program needs %u.%u",
			device->info.abi_major, device->info.abi_minor,
			KC_ABI_MAJOR, KC_ABI_MINOR);
	return 0;
}

static int check_limit(const char *option, u64 value, u64 least, u64 most,
		       struct kc_error *error)
{
	if (value >= least && value <= most)
		return 0;
	kc_error_set(error, "%s of %llu is outside the module's limits", option,
		     value);
	kc_error_remedy(error, "choose from %llu to %llu", least, most);
	return -ERANGE;
}

static u64 choose_ring_bytes(const struct kc_info *info,
			     const struct kc_request *request)
{
	u64 bytes = kc_request_ring_bytes(request, TYPICAL_SAMPLE_BYTES);
	u64 fair_share =
		info->max_total_bytes / 4 / sysconf(_SC_NPROCESSORS_ONLN);

	while (!request->ring_bytes && bytes > info->min_ring_bytes &&
	       bytes > min(fair_share, info->max_ring_bytes))
		bytes /= 2;
	return bytes;
}

static u32 choose_max_threads(const struct kc_info *info,
			      const struct kc_request *request)
{
	struct kc_ids everyone __cleanup(kc_ids_free) = {};
	struct kc_ids threads __cleanup(kc_ids_free) = {};
	const struct kc_ids *followed =
		kc_request_is_wide(request) ? &everyone : &request->pids;

	if (kc_request_is_wide(request))
		kc_process_list(&everyone);
	kc_vec_for_each(pid, followed)
		kc_task_list(*pid, &threads);
	return min(2 * threads.count + SPARE_THREADS,
		   (size_t)info->max_threads);
}

static int allocate_rings(struct kc_device *device,
			  const struct kc_request *request,
			  struct kc_error *error)
{
	const struct kc_info *info = &device->info;
	u64 ring_bytes = choose_ring_bytes(info, request);
	u64 stack_bytes = request->stack_bytes ?: KC_DEFAULT_STACK_BYTES;
	int err = check_limit("a --stack-size", stack_bytes, 1,
			      info->max_stack_bytes, error);

	err = err   ?:
		      check_limit("a --ring-size", ring_bytes,
				  info->min_ring_bytes, info->max_ring_bytes,
				  error);
	if (err)
		return err;
	device->config = (struct kc_config){
		.flags = KC_CONFIG_STACKLESS | KC_CONFIG_GROW,
		.ring_bytes = ring_bytes,
		.wakeup_bytes = ring_bytes / 4,
		.stack_bytes = stack_bytes,
		.max_threads = choose_max_threads(info, request),
	};
	if (!ioctl(device->fd, KC_IOC_CONFIGURE, &device->config))
		return 0;
	if (errno == ENOMEM)
		return kc_fail(
			error, -ENOMEM, "give a smaller --ring-size",
			"the kernel has no memory for a ring of %llu KiB on each CPU",
			ring_bytes >> 10);
	return kc_fail(
		error, -errno,
		"give a smaller --ring-size, or end another session",
		"a ring of %llu KiB on each CPU is over the limit on ring memory, %llu MiB for the rings and thread tables of all sessions",
		ring_bytes >> 10, info->max_total_bytes >> 20);
}

static int check_period(const struct kc_info *info,
			const struct kc_event *event, struct kc_error *error)
{
	char *what __autofree = kc_asprintf("a period for %s", event->name);

	if (event->mechanism == KC_BY_TIMER &&
	    event->period < info->min_timer_period_ns) {
		kc_error_set(error,
			     "%llu Hz is over the module's limit on the rate",
			     NSEC_PER_SEC / event->period);
		kc_error_remedy(
			error,
			"give -F %llu or less, or a period of %lluus or more",
			NSEC_PER_SEC / info->min_timer_period_ns,
			info->min_timer_period_ns / NSEC_PER_USEC);
		return -ERANGE;
	}
	return check_limit(
		what, event->period,
		kc_event_is_hardware(event) ? info->min_counter_period : 1,
		info->max_period, error);
}

/*
 * Asks the module to add the event @spec. On a hybrid processor, @event may
 * have a counter for each kind of CPU: @spec has the first, and the others are
 * added afterwards. Returns 0, or -1 with errno set.
 */
static int request_event(struct kc_device *device, struct kc_event_spec *spec,
			 const struct kc_event *event)
{
	int result;

	while ((result = ioctl(device->fd, KC_IOC_ADD_EVENT, spec)) &&
	       errno == EOPNOTSUPP && event->may_lower_precision &&
	       spec->flags & KC_EVENT_PRECISE)
		spec->flags -= BIT(KC_EVENT_PRECISE_SHIFT);

	for (u32 i = 1; i <= event->counters.last && !result; i++) {
		const struct kc_counter *counter = &event->counters.items[i];
		struct kc_counter_spec other = { .event = spec->id,
						 .type = counter->type };

		memcpy(other.config, counter->config, sizeof(other.config));
		result = ioctl(device->fd, KC_IOC_ADD_COUNTER, &other);
	}
	return result;
}

static int add_spec(struct kc_device *device, struct kc_event_spec spec,
		    const struct kc_event *event, struct kc_error *error)
{
	if (!request_event(device, &spec, event))
		return 0;
	if (errno == EOPNOTSUPP && spec.breakpoint_type &&
	    ONLY_PERF_HAS_BREAKPOINTS)
		return kc_fail(
			error, -EXDEV, "leave out --source module",
			"%s needs perf on arm64, where the kernel steps over no breakpoint of the module's",
			event->name);
	if (errno == EOPNOTSUPP || errno == ENOENT)
		return kc_event_unsupported(event, error);
	if (errno == ESRCH)
		return kc_fail(
			error, -ESRCH,
			"look for it in /proc/kallsyms: it may have been inlined or renamed",
			"this kernel has no function %s",
			kc_event_probe_point(event));
	if (errno == EPERM)
		return kc_fail(error, -EPERM, "run kcollect as root, with sudo",
			       "no permission for %s", event->name);
	/*
	 * The periods have been checked already, so ERANGE for a "wait"
	 * (off-CPU) event means that the module's per-thread off-CPU state
	 * would exceed the module's memory limit.
	 */
	if (errno == ENOMEM ||
	    (errno == ERANGE && !strcmp(spec.source, "wait")))
		return kc_fail(
			error, -errno,
			"end another session ('kcollect status' lists them), or give a smaller --ring-size",
			"the module has no memory left for %s", event->name);
	return kc_fail(error, -errno, SEE_LOG,
		       "the module refused the event %s: %m", event->name);
}

static int add_waits(struct kc_device *device, const struct kc_event *event,
		     const struct kc_setup_record *setup,
		     struct kc_error *error)
{
	struct kc_event_spec spec = { .source = "wait",
				      .flags = KC_EVENT_YIELD,
				      .period = kc_setup_wait_period(setup),
				      .config = { setup->snapshot_ns } };

	return add_spec(device, spec, event, error);
}

static int add_event(struct kc_device *device, const struct kc_event *event,
		     const struct kc_setup_record *setup,
		     struct kc_error *error)
{
	static const char *const sources[] = {
		[KC_BY_TIMER] = "cpu",	   [KC_BY_SYSCALL] = "syscall",
		[KC_BY_COUNTER] = "pmu",   [KC_BY_TRACEPOINT] = "tracepoint",
		[KC_BY_KPROBE] = "kprobe", [KC_BY_UPROBE] = "uprobe",
		[KC_BY_ALLOCATOR] = NULL,  [KC_BY_FUNCTION] = "function",
	};
	struct kc_event_spec spec = { .period = event->period,
				      .flags = event->flags,
				      .breakpoint_type =
					      event->breakpoint_type };

	if (event->role == KC_ROLE_OFFCPU)
		return add_waits(device, event, setup, error);
	snprintf(spec.source, sizeof(spec.source), "%.*s",
		 (int)sizeof(spec.source) - 1,
		 sources[event->mechanism] ?: event->name);
	if (!kc_event_is_timed(event))
		memcpy(spec.config, event->counters.items[0].config,
		       sizeof(spec.config));
	if (event->mechanism == KC_BY_FUNCTION)
		spec.config[0] = MAX_EXCESS_NS / (kc_uprobe_trap_ns() + 1);
	if (event->mechanism == KC_BY_TIMER)
		spec.flags |= KC_EVENT_YIELD;
	if (spec.flags & KC_EVENT_BLOCKS && kc_seccomp_sees_returns())
		spec.flags |= KC_EVENT_SKIP_SECCOMP;
	if (event->mechanism == KC_BY_COUNTER)
		spec.type = event->counters.items[0].type;
	if (event->mechanism == KC_BY_COUNTER && event->counters.is_partial)
		spec.flags |= KC_EVENT_SOME_CPUS;
	if (event->mechanism == KC_BY_KPROBE)
		memcpy(spec.name, kc_event_probe_point(event),
		       sizeof(spec.name));
	return add_spec(device, spec, event, error);
}

int kc_device_configure(struct kc_device *device,
			const struct kc_request *request,
			const struct kc_setup_record *setup,
			struct kc_error *error)
{
	const struct kc_event *waits = kc_request_waits(request);
	int err = 0;

	for (u32 i = 0; i < request->event_count && !err; i++)
		err = check_period(&device->info, &request->events[i], error);
	err = err ?: allocate_rings(device, request, error);
	for (u32 i = 0; i < request->event_count && !err; i++)
		err = add_event(device, &request->events[i], setup, error);
	if (!err && waits && kc_setup_wait_event(setup) == request->event_count)
		err = add_waits(device, waits, setup, error);
	return err;
}

static int add_target(const struct kc_device *device,
		      struct kc_target_spec spec, const char *what,
		      struct kc_error *error)
{
	if (!ioctl(device->fd, KC_IOC_ADD_TARGET, &spec))
		return 0;
	if (errno == ESRCH)
		return kc_fail(error, -ESRCH, "check the id with ps or pgrep",
			       "no %s is running any more", what);
	if (errno == ENOSPC)
		return kc_fail(error, -ENOSPC,
			       "profile fewer processes at once",
			       "%s is over the limit of %u threads", what,
			       device->config.max_threads);
	return kc_fail(error, -errno, SEE_LOG, "the module refused %s: %m",
		       what);
}

static int add_tasks(const struct kc_device *device, struct kc_target_spec spec,
		     const struct kc_ids *ids, struct kc_error *error)
{
	int err = 0;

	for (size_t i = 0; i < ids->count && !err; i++) {
		char *what __autofree = kc_asprintf(
			"%s %u",
			spec.kind == KC_TARGET_THREAD ? "thread" : "process",
			ids->items[i]);

		spec.id = ids->items[i];
		err = add_target(device, spec, what, error);
		/*
		 * Of several processes or threads, one may well have exited
		 * since it was found. That is not an error.
		 */
		if (err == -ESRCH && ids->count > 1)
			err = 0;
	}
	return err;
}

static int add_cgroup(const struct kc_device *device, const char *folder,
		      struct kc_error *error)
{
	int fd __autoclose = open(folder, O_RDONLY | O_CLOEXEC);
	struct kc_target_spec spec = { .kind = KC_TARGET_CGROUP, .id = fd };

	return add_target(device, spec, folder, error);
}

int kc_device_add_targets(struct kc_device *device,
			  const struct kc_request *request,
			  struct kc_error *error)
{
	struct kc_target_spec spec = { .kind = KC_TARGET_ALL };
	int err;

	if (request->all)
		return add_target(device, spec, "this machine", error);
	if (request->cgroup)
		return add_cgroup(device, request->cgroup, error);

	err = check_limit("a number of targets",
			  request->pids.count + request->tids.count, 1,
			  device->info.max_targets, error);
	spec.flags = (request->no_children ? 0 : KC_TARGET_CHILDREN) |
		     (request->from_exec ? KC_TARGET_FROM_EXEC : 0);
	spec.kind = KC_TARGET_PROCESS;
	err = err ?: add_tasks(device, spec, &request->pids, error);
	spec.kind = KC_TARGET_THREAD;
	return err ?: add_tasks(device, spec, &request->tids, error);
}

int kc_device_add_process(struct kc_device *device,
			  const struct kc_request *request, u32 pid,
			  struct kc_error *error)
{
	struct kc_target_spec spec = {
		.kind = KC_TARGET_PROCESS,
		.flags = request->no_children ? 0 : KC_TARGET_CHILDREN,
		.id = pid,
	};
	char *what __autofree = kc_asprintf("process %u", pid);
	int err = add_target(device, spec, what, error);

	return err == -ERANGE ? -ENOSPC : err;
}

int kc_fail_shared_probe(struct kc_error *error)
{
	return kc_fail(
		error, -EADDRINUSE,
		"wait for that session, which 'kcollect status' shows",
		"another session probes the same allocator, and before Linux 6.13 --leaks cannot safely share one with a session that lacks it");
}

int kc_device_start(struct kc_device *device, struct kc_error *error)
{
	if (!ioctl(device->fd, KC_IOC_START))
		return 0;
	if (errno == EBUSY)
		return kc_fail(
			error, -EBUSY,
			"record fewer of them at once, or end whatever else uses them",
			"the processor has no free breakpoint or counter");
	if (errno == EADDRINUSE)
		return kc_fail_shared_probe(error);
	if (errno == EOPNOTSUPP)
		return kc_fail(
			error, -EOPNOTSUPP,
			"probe another function, in a file on an ordinary file system",
			"the kernel cannot set a uprobe on that instruction");
	return kc_fail(error, -errno, SEE_LOG,
		       "the module cannot start sampling: %m");
}
