/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A reader of the device that checks every record it sees. Functions that
 * return an int return 0 or an errno; the others end the test if they fail.
 */
#ifndef SELFTEST_SESSION_H
#define SELFTEST_SESSION_H

#include <linux/perf_event.h>

#include "chain.h"
#include "sample.h"

#define DEVICE "/dev/" KC_DEVICE_NAME
#define MAX_CPUS 256
#define KEPT_BLOCKS 16
#define KEPT_HITS 8
#define CGROUPS "/sys/fs/cgroup"
#define SHARE_PARAMETER "/sys/module/kcollect/parameters/max_cpu_percent"

#ifdef __x86_64__
#define SYSCALL_FUNCTION(name) "__x64_sys_" #name
#else
#define SYSCALL_FUNCTION(name) "__arm64_sys_" #name
#endif

#define DEFAULT_CONFIG                                 \
	((struct kc_config){ .ring_bytes = 2 * MIB,    \
			     .wakeup_bytes = 1,        \
			     .stack_bytes = 128 * KIB, \
			     .max_threads = 1024 })

struct ring {
	const struct kc_ring_head *head; /* NULL if it is not mapped */
	const unsigned char *data;
	struct kc_ring_tail *tail;
	uint64_t position; /* ahead of the tail by the sample in use */
	uint64_t last_time;
};

/* What the reader has seen of one event. */
struct seen {
	uint64_t samples;
	uint64_t weight;
	uint64_t lost;
	uint64_t lost_weight;
	uint64_t hits;
};

struct session {
	int fd;
	struct kc_info info;
	struct kc_config config;
	struct ring rings[MAX_CPUS];
	unsigned int turn;
	struct seen seen[KC_MAX_EVENTS];
	struct kc_stats stats; /* as of the last session_stats() */
	uint64_t nr_blocks;
	struct kc_block blocks[KEPT_BLOCKS]; /* the first ones */
	uint64_t nr_hits;
	struct kc_probe_hit hits[KEPT_HITS]; /* the first ones */
};

struct kc_event_spec timer_event(uint64_t period);
struct kc_event_spec pmu_event(uint32_t type, uint64_t config, uint64_t period);
struct kc_event_spec wait_event(uint64_t period, uint64_t threshold);
struct kc_event_spec fault_event(void);
struct kc_event_spec breakpoint_event(uint64_t address);
struct kc_event_spec syscall_event(uint64_t period);
/* "sched/sched_switch" */
struct kc_event_spec tracepoint_event(const char *name, uint64_t period);
struct kc_event_spec kprobe_event(const char *function, uint64_t period);
/* On this program's own code. It keeps a descriptor open. */
struct kc_event_spec uprobe_event(uintptr_t address, uint64_t period);

/* A descriptor of this program's file, which is opened once. */
int own_program(void);
struct kc_event_spec nativemem_event(uint64_t period, uint32_t flags);
struct kc_event_spec function_event(uint64_t max_excess_hits);

int session_request(struct session *session, unsigned long request, void *data);
/* On a function of this program. It fills in the file and the offset. */
int session_add_probe(struct session *session, uintptr_t function,
		      struct kc_probe_spec spec);
int session_add_event(struct session *session, struct kc_event_spec spec);
int session_add_target(struct session *session, uint64_t pid, uint32_t flags);
int session_add_kind(struct session *session, enum kc_target_kind kind,
		     uint64_t id);
int session_syscalls(struct session *session, struct kc_syscall_totals *rows);
int session_set_stack(struct session *session, pid_t tid, const void *bottom,
		      const void *top);
int session_set_chain(struct session *session, pid_t pid, uint32_t index,
		      struct kc_chain_spec spec);
int session_read(struct session *session, pid_t tid, const void *address,
		 void *buffer, size_t size);
int session_map(struct session *session, unsigned int cpu);

/* Maps the rings that exist. */
void session_map_all(struct session *session);

void session_open(struct session *session);
/* Opens, configures and maps. */
void session_prepare(struct session *session, struct kc_config config);
/* The same, and starts one event on one target. */
void session_run(struct session *session, struct kc_config config,
		 struct kc_event_spec event, pid_t pid, uint32_t flags);
/* The same, with the default configuration and a timer at 1 kHz. */
void session_watch(struct session *session, pid_t pid, uint32_t flags);

const struct kc_stats *session_stats(struct session *session);

/* The events that poll reports within @ms milliseconds. */
int session_poll(struct session *session, int events, int ms);

/* A sample stays valid until the next call of one of these. */
bool session_next(struct session *session, struct sample *sample);
void session_wait(struct session *session, struct sample *sample);
/* Waits for one of thread @tid that is taken after this call, at @pc. */
void session_wait_at(struct session *session, struct sample *sample, pid_t tid,
		     const void *pc);
void session_drain(struct session *session);

/* Stops, reads the rest, and checks that every sample is accounted for. */
void session_finish(struct session *session);
void session_close(struct session *session);

#endif
