// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples with kcollect's kernel module; implements struct kc_source_ops
 * (source/source.h). The samples come from the module's per-CPU ring buffers,
 * and are merged with perf's side-band records of mappings and tasks.
 */
#include <errno.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "source/module/device.h"
#include "source/module/ring.h"
#include "source/module/syscalls.h"
#include "source/module/uprobe.h"
#include "source/perf/rings.h"
#include "source/perf/sideband.h"

#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

struct module {
	struct kc_source source;
	const struct kc_request *request;
	struct kc_device device;
	struct kc_module_ring **ring_of_cpu;
	struct kc_ring_totals totals;
	struct kc_rings rings;
	struct kc_perf_reader sideband;
	struct kc_syscall_state syscalls;
	bool has_named_syscalls;
	short device_events;
	bool lacks_sideband;  /* perf's rings could not be reopened */
	long max_sample_rate; /* MAX_SAMPLE_RATE when sampling began */
};

static struct module *module_of(struct kc_source *source)
{
	return container_of(source, struct module, source);
}

static int map_new_rings(struct module *module, struct kc_error *error)
{
	const struct kc_device *device = &module->device;

	for (u32 cpu = 0; cpu < device->info.nr_cpus; cpu++) {
		struct kc_module_ring **ring = &module->ring_of_cpu[cpu];

		if (*ring)
			continue;
		*ring = kc_module_ring_map(device->fd, cpu,
					   device->config.ring_bytes,
					   &module->totals);
		if (*ring)
			kc_order_add(&module->rings.order, &(*ring)->stream);
		else if (errno != ENODEV)
			return kc_fail(
				error, -errno,
				"give a smaller --ring-size, or raise ulimit -v",
				"cannot map the ring of CPU %u: %m", cpu);
	}
	return 0;
}

static void convert_sideband(struct kc_perf_reader *reader,
			     const struct perf_event_header *record, u64 time,
			     struct kc_record_sink *sink)
{
	if (record->type == PERF_RECORD_LOST)
		kc_sideband_note_loss(sink);
	kc_sideband_convert(record, time, sink);
}

/*
 * Sets up the rings of the CPUs that are online now. A perf event dies when its
 * CPU goes offline, so the side-band events of all CPUs are opened anew.
 */
static int follow_online_cpus(struct module *module, struct kc_error *error)
{
	int err = kc_rings_open(&module->rings, &module->sideband,
				KC_SIDEBAND_BYTES, KC_LEAST_SIDEBAND_BYTES,
				true);

	if (err)
		return kc_fail(
			error, err,
			"run as root, and let perf_event_open through any seccomp filter",
			"cannot follow the target's mappings: perf_event_open: %s",
			strerror(-err));
	return map_new_rings(module, error);
}

static const struct kc_setup_record *describe(struct module *module)
{
	kc_source_describe(&module->source, module->request, "module",
			   module->device.info.pointer_auth_mask);
	return kc_source_setup(&module->source);
}

static int add_process(struct kc_source *source, u32 pid,
		       struct kc_error *error)
{
	struct module *module = module_of(source);

	return kc_device_add_process(&module->device, module->request, pid,
				     error);
}

static int start(struct kc_source *source, struct kc_error *error)
{
	struct module *module = module_of(source);

	describe(module);
	module->max_sample_rate = kc_read_number(MAX_SAMPLE_RATE, 0);
	return kc_device_start(&module->device, error);
}

static void wait_for_records(struct kc_source *source, int wake_fd,
			     int timeout_ms)
{
	struct module *module = module_of(source);

	module->device_events = kc_rings_wait(&module->rings, module->device.fd,
					      wake_fd, timeout_ms);
}

static void handle_new_cpu(struct module *module, struct kc_record_sink *sink)
{
	struct kc_error error;
	struct kc_stats stats;

	/* Clear the device's POLLPRI, which announced the new CPU. */
	ioctl(module->device.fd, KC_IOC_STATS, &stats);
	module->lacks_sideband = follow_online_cpus(module, &error);
	if (module->lacks_sideband)
		kc_put_note(sink, error.remedy, "after a CPU came online: %s",
			    error.cause);
	kc_put_bare(sink, KC_RECORD_RESCAN, kc_now());
}

static void put_syscalls(struct module *module, struct kc_record_sink *sink)
{
	for (u32 id = 0; id < module->request->event_count; id++) {
		if (module->request->events[id].role == KC_ROLE_SYSCALL &&
		    kc_syscalls_put(&module->syscalls, module->device.fd, id,
				    sink))
			kc_put_note(
				sink, "free some memory",
				"the totals of system calls could not be read, and may be short");
	}
}

/*
 * If off-CPU waits are recorded, emits the names of all system calls, once. A
 * sample of a wait has only the call's number, and the recording may be
 * replayed on an architecture with other numbers.
 */
static void name_syscalls(struct module *module, struct kc_record_sink *sink)
{
	if (!module->has_named_syscalls &&
	    kc_setup_wait_period(kc_source_setup(&module->source)))
		kc_syscalls_put_names(sink);
	module->has_named_syscalls = true;
}

static bool drain(struct kc_source *source, struct kc_record_sink *sink)
{
	struct module *module = module_of(source);

	name_syscalls(module, sink);
	if (!module->syscalls.reported ||
	    kc_now() > module->syscalls.reported_at + NSEC_PER_SEC)
		put_syscalls(module, sink);

	kc_order_drain(&module->rings.order, kc_now(), sink);
	if (module->device_events & POLLPRI)
		handle_new_cpu(module, sink);
	else if (module->lacks_sideband)
		kc_put_bare(sink, KC_RECORD_RESCAN, kc_now());
	module->device_events &= ~POLLPRI;
	return !(module->device_events & (POLLHUP | POLLERR));
}

static void report_event(const struct module *module, u32 id,
			 const struct kc_stats *all,
			 struct kc_record_sink *sink)
{
	const struct kc_event_stats *stats = &all->events[id];
	const struct kc_ring_totals *seen = &module->totals;
	const char *name = id < module->request->event_count ?
				   module->request->events[id].name :
				   "waits";

	if (stats->lost > seen->lost[id])
		kc_put_lost(sink, kc_now(), id, stats->lost - seen->lost[id],
			    stats->lost_weight - seen->lost_weight[id]);
	if (stats->throttled && all->flags & KC_STATS_YIELDED)
		kc_put_note(
			sink, "raise --workers or --ring-size, or lower -F",
			"the collector fell behind, and %llu of %llu samples of %s came at a lower rate, and weigh more",
			stats->throttled, stats->taken, name);
	else if (stats->throttled)
		kc_put_note(
			sink, "lower the rate, or --stack-size",
			"%llu of %llu samples of %s came at a lower rate, and weigh more, to keep the cost under %u%% of a CPU",
			stats->throttled, stats->taken, name,
			module->device.info.max_cpu_percent);
	if (stats->skipped)
		kc_put_note(
			sink, "use a tracepoint where there is one",
			"the kernel skipped %llu calls of %s, which came from within a probe or an interrupt of one",
			stats->skipped, name);
	kc_note_multiplexing(sink, name, stats->enabled_ns, stats->counted_ns,
			     "its counts are scaled up to match");
	if (id < module->request->event_count &&
	    module->request->events[id].counters.is_partial)
		kc_note_some_cpus(sink, name);
}

static void report_stats(const struct module *module,
			 const struct kc_stats *stats,
			 struct kc_record_sink *sink)
{
	for (u32 id = 0; id < KC_MAX_EVENTS; id++)
		report_event(module, id, stats, sink);
	if (stats->flags & KC_STATS_FORCED_STOP)
		kc_put_note(
			sink, "ask whoever administers this host",
			"the session was ended early, by 'kcollect stop --force'");
	if (stats->flags & KC_STATS_KERNEL_HIDDEN)
		kc_put_note(
			sink,
			"run with CAP_SYSLOG, and set kernel.kptr_restrict to 1",
			"kernel frames are missing, since kernel addresses are hidden");
	if (stats->threads_missed)
		kc_put_note(
			sink,
			"profile fewer processes at once, or end another session",
			"%llu threads were not sampled: the module follows up to %u at once, as its memory allows",
			stats->threads_missed, module->device.info.max_threads);
	if (stats->cpus_missed)
		kc_put_note(
			sink,
			"give a smaller --ring-size, or record fewer counters",
			"a CPU went unsampled %llu times, for want of memory or of a counter",
			stats->cpus_missed);
	if (module->totals.damaged_bytes)
		kc_put_note(
			sink, "please report this bug",
			"%llu bytes of the rings were malformed, and skipped",
			module->totals.damaged_bytes);
}

/*
 * The kernel lowers perf_event_max_sample_rate when counter interrupts take too
 * long, and never raises it again.
 */
static void report_lowered_limit(const struct module *module,
				 struct kc_record_sink *sink)
{
	long rate = kc_read_number(MAX_SAMPLE_RATE, module->max_sample_rate);

	if (rate < module->max_sample_rate)
		kc_put_note(
			sink,
			"set it back with sysctl, and give a smaller --stack-size",
			"the kernel lowered kernel.perf_event_max_sample_rate from %ld to %ld",
			module->max_sample_rate, rate);
}

static struct kc_traps count_traps(struct kc_source *source)
{
	struct kc_traps traps = {};

	ioctl(module_of(source)->device.fd, KC_IOC_TRAPS, &traps);
	return traps;
}

static void report_skipped_calls(const struct kc_traps *traps,
				 struct kc_record_sink *sink)
{
	static const char remedy[] =
		"leave out --leaks: -e nativemem alone sets no return probe";

	if (traps->skipped_shadow_stack)
		kc_put_note(
			sink, remedy,
			"the leaks of threads with a shadow stack are missing, since a return probe could crash them");
	if (traps->skipped_seccomp)
		kc_put_note(
			sink, remedy,
			"the leaks of threads under seccomp are missing, since on this kernel a return probe could kill them");
	if (traps->disabled_sites)
		kc_put_note(
			sink, "give --op the function's caller, or its callee",
			"a probe of --op was removed from a caller that runs too often, so later tail calls from there were not timed");
	if (traps->lost_hits)
		kc_put_note(sink, "raise --ring-size",
			    "%llu entries and returns of --op were lost",
			    traps->lost_hits);
}

static void finish(struct kc_source *source, struct kc_record_sink *sink)
{
	struct module *module = module_of(source);
	struct kc_error error;
	struct kc_stats stats;
	struct kc_traps traps;
	u64 end = kc_now();

	ioctl(module->device.fd, KC_IOC_STOP);
	if (map_new_rings(module, &error))
		kc_put_note(sink, error.remedy, "%s", error.cause);
	name_syscalls(module, sink);
	kc_order_drain(&module->rings.order, kc_now(), sink);
	put_syscalls(module, sink);
	if (!ioctl(module->device.fd, KC_IOC_STATS, &stats))
		report_stats(module, &stats, sink);
	traps = count_traps(source);
	report_skipped_calls(&traps, sink);
	kc_put_lost_blocks(sink, end, traps.lost_frees, traps.lost_results);
	report_lowered_limit(module, sink);
	kc_put_bare(sink, KC_RECORD_END, end);
}

static bool set_thread(struct kc_source *source,
		       const struct kc_thread_spec *spec)
{
	return !ioctl(module_of(source)->device.fd, KC_IOC_SET_THREAD, spec);
}

static bool set_chain(struct kc_source *source,
		      const struct kc_chain_spec *spec)
{
	return !ioctl(module_of(source)->device.fd, KC_IOC_SET_CHAIN, spec);
}

static int read_memory(struct kc_source *source, u32 tid, u64 address,
		       void *buffer, size_t size)
{
	struct kc_read_spec spec = { .tid = tid,
				     .address = address,
				     .buffer = (uintptr_t)buffer };

	do {
		spec.length = min(size, (size_t)KC_MAX_READ_BYTES);
		if (ioctl(module_of(source)->device.fd, KC_IOC_READ, &spec))
			return -errno;
		spec.address += spec.length;
		spec.buffer += spec.length;
		size -= spec.length;
	} while (size);
	return 0;
}

static int kernel_symbol(struct kc_source *source, struct kc_symbol_spec *spec)
{
	if (ioctl(module_of(source)->device.fd, KC_IOC_SYMBOL, spec))
		return -errno;
	return 0;
}

static int add_probe(struct kc_source *source, const struct kc_probe_spec *spec)
{
	if (kc_uprobe_is_unsafe(spec->fd, spec->offset))
		return -EOPNOTSUPP;
	return ioctl(module_of(source)->device.fd, KC_IOC_ADD_PROBE, spec) ?
		       -errno :
		       0;
}

static void close_module(struct kc_source *source)
{
	struct module *module = module_of(source);

	kc_rings_free(&module->rings);
	for (u32 cpu = 0;
	     module->ring_of_cpu && cpu < module->device.info.nr_cpus; cpu++)
		kc_module_ring_unmap(module->ring_of_cpu[cpu]);
	free(module->ring_of_cpu);
	free(module->syscalls.reported);
	kc_buffer_free(&module->sideband.unwrapped);
	kc_close(&module->device.fd);
	free(module);
}

static const struct kc_source_ops module_ops = {
	.add_process = add_process,
	.start = start,
	.wait = wait_for_records,
	.drain = drain,
	.finish = finish,
	.set_thread = set_thread,
	.set_chain = set_chain,
	.read = read_memory,
	.kernel_symbol = kernel_symbol,
	.add_probe = add_probe,
	.traps = count_traps,
	.close = close_module,
};

static int set_up(struct module *module, struct kc_error *error)
{
	struct kc_device *device = &module->device;
	int err = kc_device_open(device, error) ?:
			  kc_device_configure(device, module->request,
					      describe(module), error);

	if (err)
		return err;
	module->ring_of_cpu =
		kc_calloc(device->info.nr_cpus, sizeof(*module->ring_of_cpu));
	/*
	 * Open the side-band rings before adding the tasks to be profiled, so
	 * that the fork of every sampled child is recorded.
	 */
	return follow_online_cpus(module, error) ?:
		       kc_device_add_targets(device, module->request, error);
}

int kc_module_open(struct kc_source **source, const struct kc_request *request,
		   struct kc_error *error)
{
	struct module *module = kc_new(struct module);
	int err;

	module->source.ops = &module_ops;
	module->request = request;
	module->sideband.convert = convert_sideband;
	err = set_up(module, error);
	if (err)
		kc_source_close(&module->source);
	else
		*source = &module->source;
	return err;
}
