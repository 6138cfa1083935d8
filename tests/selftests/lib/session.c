// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "session.h"

struct kc_event_spec timer_event(uint64_t period)
{
	return (struct kc_event_spec){ .source = "cpu", .period = period };
}

struct kc_event_spec pmu_event(uint32_t type, uint64_t config, uint64_t period)
{
	return (struct kc_event_spec){
		.source = "pmu",
		.period = period,
		.type = type,
		.config = { config },
	};
}

struct kc_event_spec wait_event(uint64_t period, uint64_t threshold)
{
	return (struct kc_event_spec){
		.source = "wait",
		.period = period,
		.config = { threshold },
	};
}

struct kc_event_spec fault_event(void)
{
	return pmu_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
}

struct kc_event_spec breakpoint_event(uint64_t address)
{
	struct kc_event_spec spec = pmu_event(PERF_TYPE_BREAKPOINT, 0, 1);

	spec.breakpoint_type = HW_BREAKPOINT_W;
	spec.config[1] = address;
	spec.config[2] = HW_BREAKPOINT_LEN_1;
	return spec;
}

struct kc_event_spec syscall_event(uint64_t period)
{
	return (struct kc_event_spec){ .source = "syscall", .period = period };
}

struct kc_event_spec tracepoint_event(const char *name, uint64_t period)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	return (struct kc_event_spec){ .source = "tracepoint",
				       .period = period,
				       .config = { read_number(path, "") } };
}

struct kc_event_spec kprobe_event(const char *function, uint64_t period)
{
	struct kc_event_spec spec = { .source = "kprobe", .period = period };

	snprintf(spec.name, sizeof(spec.name), "%s", function);
	return spec;
}

/* A static program's code lies as far into its file as into its image. */
static uint64_t file_offset(uintptr_t address)
{
	return address - (getauxval(AT_PHDR) - sizeof(Elf64_Ehdr));
}

int own_program(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	return fd;
}

struct kc_event_spec uprobe_event(uintptr_t address, uint64_t period)
{
	return (struct kc_event_spec){
		.source = "uprobe",
		.period = period,
		.config = { open("/proc/self/exe", O_RDONLY),
			    file_offset(address) },
	};
}

struct kc_event_spec function_event(uint64_t max_excess_hits)
{
	return (struct kc_event_spec){ .source = "function",
				       .period = 1,
				       .config = { max_excess_hits } };
}

struct kc_event_spec nativemem_event(uint64_t period, uint32_t flags)
{
	return (struct kc_event_spec){ .source = "nativemem",
				       .period = period,
				       .flags = flags };
}

int session_request(struct session *session, unsigned long request, void *data)
{
	return ioctl(session->fd, request, data) ? errno : 0;
}

int session_add_event(struct session *session, struct kc_event_spec spec)
{
	return session_request(session, KC_IOC_ADD_EVENT, &spec);
}

int session_add_probe(struct session *session, uintptr_t function,
		      struct kc_probe_spec spec)
{
	spec.fd = own_program();
	spec.offset = file_offset(function);
	return session_request(session, KC_IOC_ADD_PROBE, &spec);
}

int session_add_target(struct session *session, uint64_t pid, uint32_t flags)
{
	struct kc_target_spec spec = {
		.kind = KC_TARGET_PROCESS,
		.flags = flags,
		.id = pid,
	};

	return session_request(session, KC_IOC_ADD_TARGET, &spec);
}

int session_add_kind(struct session *session, enum kc_target_kind kind,
		     uint64_t id)
{
	struct kc_target_spec spec = { .kind = kind, .id = id };

	return session_request(session, KC_IOC_ADD_TARGET, &spec);
}

int session_syscalls(struct session *session, struct kc_syscall_totals *rows)
{
	struct kc_syscalls_spec spec = { .buffer = (uintptr_t)rows };

	return session_request(session, KC_IOC_SYSCALLS, &spec);
}

int session_set_stack(struct session *session, pid_t tid, const void *bottom,
		      const void *top)
{
	struct kc_thread_spec spec = {
		.tid = tid,
		.flags = KC_THREAD_STACK,
		.stack_bottom = (uintptr_t)bottom,
		.stack_top = (uintptr_t)top,
	};

	return session_request(session, KC_IOC_SET_THREAD, &spec);
}

int session_set_chain(struct session *session, pid_t pid, uint32_t index,
		      struct kc_chain_spec spec)
{
	spec.pid = pid;
	spec.index = index;
	return session_request(session, KC_IOC_SET_CHAIN, &spec);
}

int session_read(struct session *session, pid_t tid, const void *address,
		 void *buffer, size_t size)
{
	struct kc_read_spec spec = {
		.tid = tid,
		.length = size,
		.address = (uintptr_t)address,
		.buffer = (uintptr_t)buffer,
	};

	return session_request(session, KC_IOC_READ, &spec);
}

static size_t ring_mapping_size(const struct session *session)
{
	return page_size() + 2 * (size_t)session->config.ring_bytes;
}

int session_map(struct session *session, unsigned int cpu)
{
	struct ring *ring = &session->rings[cpu];
	void *head;

	if (ring->head)
		return 0;
	head = mmap(NULL, ring_mapping_size(session), PROT_READ, MAP_SHARED,
		    session->fd, KC_MAP_RING(cpu) * page_size());
	if (head == MAP_FAILED)
		return errno;

	ring->head = head;
	ring->data = (unsigned char *)head + page_size();
	ring->tail = mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_SHARED,
			  session->fd, KC_MAP_TAIL(cpu) * page_size());
	CHECK(ring->tail != MAP_FAILED);
	return 0;
}

void session_map_all(struct session *session)
{
	for (unsigned int cpu = 0; cpu < session->info.nr_cpus; cpu++) {
		int err = session_map(session, cpu);

		CHECK(!err || err == ENODEV);
	}
}

void session_open(struct session *session)
{
	memset(session, 0, sizeof(*session));
	session->fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	CHECK(session->fd >= 0);
	CHECK(!session_request(session, KC_IOC_INFO, &session->info));
	CHECK(session->info.nr_cpus <= MAX_CPUS);
}

void session_prepare(struct session *session, struct kc_config config)
{
	session_open(session);
	session->config = config;
	CHECK(!session_request(session, KC_IOC_CONFIGURE, &config));
	session_map_all(session);
}

void session_run(struct session *session, struct kc_config config,
		 struct kc_event_spec event, pid_t pid, uint32_t flags)
{
	session_prepare(session, config);
	CHECK(!session_add_event(session, event));
	CHECK(!session_add_target(session, pid, flags));
	CHECK(!session_request(session, KC_IOC_START, NULL));
}

void session_watch(struct session *session, pid_t pid, uint32_t flags)
{
	session_run(session, DEFAULT_CONFIG, timer_event(MSEC), pid, flags);
}

const struct kc_stats *session_stats(struct session *session)
{
	CHECK(!session_request(session, KC_IOC_STATS, &session->stats));
	return &session->stats;
}

int session_poll(struct session *session, int events, int ms)
{
	struct pollfd poller = { .fd = session->fd, .events = events };

	CHECK(poll(&poller, 1, ms) >= 0);
	return poller.revents;
}

static void count_loss(struct session *session, unsigned int cpu,
		       const struct kc_lost *lost)
{
	CHECK(lost->header.size == sizeof(*lost) && !lost->header.flags);
	CHECK(lost->cpu == cpu && lost->event < KC_MAX_EVENTS && lost->samples);
	session->seen[lost->event].lost += lost->samples;
	session->seen[lost->event].lost_weight += lost->weight;
}

static void keep_block(struct session *session, const struct kc_block *block)
{
	uint16_t kind = block->header.flags;

	CHECK(block->header.size == sizeof(*block) && block->pid && block->tid);
	CHECK(kind >= KC_BLOCK_RETURNED && kind <= KC_BLOCK_UNMAPPED);
	CHECK(block->address);
	CHECK(!block->length || kind == KC_BLOCK_UNMAPPED);
	if (session->nr_blocks < KEPT_BLOCKS)
		session->blocks[session->nr_blocks] = *block;
	session->nr_blocks++;
}

static void keep_hit(struct session *session, const struct kc_probe_hit *hit)
{
	uint16_t kind = hit->header.flags;

	CHECK(hit->header.size == sizeof(*hit) && hit->pid && hit->tid);
	CHECK(kind >= KC_PROBE_ENTER && kind <= KC_PROBE_CATCH);
	CHECK(hit->event < KC_MAX_EVENTS && !hit->comm[KC_NAME_LEN - 1]);
	CHECK(!hit->site_is_probed || kind == KC_PROBE_ENTER);
	if (session->nr_hits < KEPT_HITS)
		session->hits[session->nr_hits] = *hit;
	session->nr_hits++;
	session->seen[hit->event].hits++;
}

static void take_other(struct session *session, unsigned int cpu,
		       const struct kc_record *record)
{
	if (record->type == KC_RECORD_LOST) {
		count_loss(session, cpu, (const struct kc_lost *)record);
	} else if (record->type == KC_RECORD_PROBE_HIT) {
		keep_hit(session, (const struct kc_probe_hit *)record);
	} else {
		CHECK(record->type == KC_RECORD_BLOCK);
		keep_block(session, (const struct kc_block *)record);
	}
}

static const struct kc_record *ring_next(struct ring *ring, size_t size)
{
	uint64_t head = __atomic_load_n(&ring->head->head, __ATOMIC_ACQUIRE);
	const struct kc_record *record;

	CHECK(head - ring->position <= size);
	if (head == ring->position)
		return NULL;

	record = (const void *)(ring->data + ring->position % size);
	CHECK(record->size >= sizeof(*record) && !(record->size % 8));
	CHECK(record->size <= head - ring->position);
	CHECK(record->time >= ring->last_time);
	ring->last_time = record->time;
	ring->position += record->size;
	return record;
}

static void ring_release(struct ring *ring)
{
	if (ring->head)
		__atomic_store_n(&ring->tail->tail, ring->position,
				 __ATOMIC_RELEASE);
}

static bool next_of_cpu(struct session *session, unsigned int cpu,
			struct sample *sample)
{
	struct ring *ring = &session->rings[cpu];
	const struct kc_record *record;

	while (ring->head &&
	       (record = ring_next(ring, session->config.ring_bytes))) {
		if (record->type != KC_RECORD_SAMPLE) {
			take_other(session, cpu, record);
			ring_release(ring);
			continue;
		}
		sample_parse(sample, record);
		CHECK(sample->fixed->cpu == cpu);
		CHECK(sample->stack_bytes <= session->config.stack_bytes);
		CHECK(!(sample->flags & KC_SAMPLE_STACKLESS) ||
		      (session->config.flags & KC_CONFIG_STACKLESS));
		session->seen[sample->fixed->event].samples++;
		session->seen[sample->fixed->event].weight +=
			sample->fixed->weight;
		return true;
	}
	return false;
}

bool session_next(struct session *session, struct sample *sample)
{
	ring_release(&session->rings[session->turn]);
	for (unsigned int i = 0; i < session->info.nr_cpus; i++) {
		session->turn = (session->turn + 1) % session->info.nr_cpus;
		if (next_of_cpu(session, session->turn, sample))
			return true;
	}
	return false;
}

void session_wait(struct session *session, struct sample *sample)
{
	AWAIT(session_next(session, sample));
}

void session_wait_at(struct session *session, struct sample *sample, pid_t tid,
		     const void *pc)
{
	uint64_t start = now();

	do {
		CHECK(now() < start + HANG_TIMEOUT);
		session_wait(session, sample);
	} while (sample->fixed->header.time < start ||
		 sample->fixed->tid != (uint32_t)tid || !sample->regs ||
		 sample->regs->pc != (uintptr_t)pc);
}

/* Bounded, since the rings may fill as fast as they are read. */
void session_drain(struct session *session)
{
	uint64_t start = now();
	struct sample sample;

	for (unsigned int left = 256; left && session_next(session, &sample);)
		left -= sample.fixed->header.time > start;
}

void session_finish(struct session *session)
{
	const struct kc_event_stats *stats = session->stats.events;
	const struct seen *seen = session->seen;

	CHECK(!session_request(session, KC_IOC_STOP, NULL));
	session_map_all(session);
	session_drain(session);
	session_stats(session);
	for (; seen < session->seen + KC_MAX_EVENTS; seen++, stats++) {
		CHECK(stats->taken == stats->delivered + stats->lost);
		CHECK(stats->throttled <= stats->taken);
		CHECK(seen->samples == stats->delivered);
		CHECK(seen->lost <= stats->lost);
		CHECK(seen->lost < stats->lost ||
		      seen->lost_weight == stats->lost_weight);
	}
}

void session_close(struct session *session)
{
	for (struct ring *ring = session->rings;
	     ring < session->rings + MAX_CPUS; ring++) {
		if (!ring->head)
			continue;
		CHECK(!munmap((void *)ring->head, ring_mapping_size(session)));
		CHECK(!munmap(ring->tail, page_size()));
	}
	CHECK(!close(session->fd));
}
