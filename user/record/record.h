/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The record types that kcollect adds in user space to those of its kernel
 * module (uapi/kcollect.h). A source of samples, such as the module or perf,
 * delivers nothing but records. So a run, one recording of the profiled
 * processes, can be replayed from its saved records.
 */
#ifndef KC_RECORD_RECORD_H
#define KC_RECORD_RECORD_H

#include <uapi/kcollect.h>

#include "base/buffer.h"

enum kc_private_record_type {
	KC_RECORD_SETUP = KC_RECORD_PRIVATE, /* the first record of a run */
	KC_RECORD_END, /* header only; its time is the end of the run */
	KC_RECORD_NOTE,
	KC_RECORD_MAP,
	KC_RECORD_FORK, /* a new thread, or a new process if pid == tid */
	KC_RECORD_EXEC,
	KC_RECORD_EXIT, /* a thread has exited */
	/* A process that was found in /proc. Its mappings follow. */
	KC_RECORD_PROCESS,
	KC_RECORD_PROCESS_END, /* the process's last thread has exited */
	/*
	 * Header only: records of mappings or tasks may have been lost, so
	 * /proc must be read again.
	 */
	KC_RECORD_RESCAN,
	/*
	 * Data that kcollect read from the machine, saved for a replay; see
	 * process/replay_log.h.
	 */
	KC_RECORD_REPLAY_ENTRY,
	/* Header only: all records up to its time have arrived. */
	KC_RECORD_TICK,
	KC_RECORD_CGROUP,
	KC_RECORD_SYSCALL,
	KC_RECORD_LOST_BLOCKS,
	KC_RECORD_POLLED_WAIT,
};

/* How an event's samples are analysed. */
enum kc_role {
	KC_ROLE_PLAIN,
	/*
	 * Wait samples, which measure time off the CPU, carry the id of the
	 * event with KC_ROLE_OFFCPU. Events with KC_ROLE_WALL, KC_ROLE_LOCK or
	 * KC_ROLE_STALL need wait samples too, but their own samples come from
	 * a timer.
	 */
	KC_ROLE_OFFCPU,
	KC_ROLE_WALL,
	KC_ROLE_LOCK,
	KC_ROLE_STALL,
	KC_ROLE_SYSCALL,
	KC_ROLE_ALLOC,
	KC_ROLE_NATIVEMEM,
	KC_ROLE_LEAKS,	  /* native allocations that were never freed */
	KC_ROLE_FUNCTION, /* the calls of --op; see profile/calls.h */
};

static inline bool kc_role_is_memory(enum kc_role role)
{
	return role >= KC_ROLE_ALLOC && role <= KC_ROLE_LEAKS;
}

static inline bool kc_role_needs_waits(enum kc_role role)
{
	return role >= KC_ROLE_OFFCPU && role <= KC_ROLE_STALL;
}

#define KC_EVENT_NAME_LEN 512

struct kc_setup_event {
	char name[KC_EVENT_NAME_LEN];
	u64 period;
	u32 timed; /* 1 if @period and sample weights are in nanoseconds */
	enum kc_role role;
};

struct kc_setup_record {
	struct kc_record header;
	u64 epoch_ns; /* the wall clock at header.time */
	u64 pointer_auth_mask;
	/*
	 * A thread that has been off the CPU for this long is sampled while it
	 * still waits.
	 */
	u64 snapshot_ns;
	u32 event_count;
	u32 reserved;
	struct kc_setup_event events[KC_MAX_EVENTS];
	char source[KC_NAME_LEN];
	char host[72];
	char kernel[72];
	/*
	 * Two strings, each with its NUL: what was profiled, and the command
	 * line.
	 */
	char text[];
};

/* The shortest period of the events that need wait samples; 0 if none does. */
u64 kc_setup_wait_period(const struct kc_setup_record *setup);
/*
 * The event id that wait samples carry: that of the event with KC_ROLE_OFFCPU
 * or, if there is none, the first id that no event has.
 */
u32 kc_setup_wait_event(const struct kc_setup_record *setup);

/* A note: a warning to the user about the quality of the profile. */
struct kc_note_record {
	struct kc_record header;
	char text[]; /* the warning, NUL, advice on what to do, NUL */
};

/* An executable mapping. It replaces whatever it overlaps. */
struct kc_map_record {
	struct kc_record header;
	u32 pid;
	/* The file's device, from kc_device_number(). Unused in a replay. */
	u32 device;
	u64 start;
	u64 end;
	u64 offset;
	u64 inode; /* 0 if the mapping has no file */
	char path[];
};

static inline u32 kc_device_number(u32 major, u32 minor)
{
	return major << 20 | minor;
}

struct kc_task_record {
	struct kc_record header;
	u32 pid;
	u32 tid;
	u32 parent_pid;
	u32 reserved;
	char name[KC_NAME_LEN];
};

#define KC_ROOT_CGROUP 1

/*
 * Returns a key for the cgroup of a sample, from its cgroup @id and its @pid.
 * Under cgroup v1 the id is that of the root, or 0, so the pid is used instead.
 */
static inline u64 kc_cgroup_key(u64 id, u32 pid)
{
	return id > KC_ROOT_CGROUP ? id : BIT(63) | pid;
}

/*
 * Returns a key for the cgroup that process @pid was in at its first sample.
 * This key serves the samples that belong to no thread, such as those of parked
 * goroutines. A struct kc_cgroup_record is emitted for this key only if off-CPU
 * time is being recorded.
 */
static inline u64 kc_process_cgroup_key(u32 pid)
{
	return BIT(63) | BIT(62) | pid;
}

/*
 * The Kubernetes namespace, pod and container that a cgroup belongs to. Each
 * name is empty if it is not known.
 */
struct kc_pod_names {
	char namespace[256];
	char pod[256];
	char container[256];
};

/*
 * Gives the path of the cgroup that has @key, from kc_cgroup_key(). This record
 * precedes the first sample with that key, and is left out if the path is "/".
 * The record is sent again if the cgroup's Kubernetes names (struct
 * kc_pod_names) are found later.
 */
struct kc_cgroup_record {
	struct kc_record header;
	u64 key;
	char path[];
};

/* In header.flags: the strings of a struct kc_pod_names follow the path. */
#define KC_CGROUP_IN_POD 1

/*
 * The increase in one system call's totals since the previous record for that
 * call. The first record for a system call precedes all samples of that call.
 * Without a "syscall" event, the records only give the calls' names, and @event
 * is KC_MAX_EVENTS.
 */
struct kc_syscall_record {
	struct kc_record header;
	u32 event;
	u32 row;
	struct kc_syscall_totals totals;
	char name[32]; /* empty if it is not known */
};

/*
 * How many records of type struct kc_block, which track allocated memory for
 * --leaks, were lost. @frees counts the lost records that reported a free, and
 * @results the lost records that reported an allocation call's result. The
 * kernel module supplies both numbers.
 */
struct kc_lost_blocks {
	struct kc_record header;
	u64 frees;
	u64 results;
};

/* The strings of a struct kc_polled_wait. Each is empty if it is unknown. */
enum kc_polled_text {
	/*
	 * The first five are the values of the attributes KC_STATE, KC_SYSCALL
	 * and so on; see profile/waits.h.
	 */
	KC_POLLED_STATE,
	KC_POLLED_SYSCALL,
	KC_POLLED_OBJECT,
	KC_POLLED_OBJECT_KIND,
	KC_POLLED_DEVICE,
	KC_POLLED_STACK, /* kernel functions, outermost first, one on a line */
	KC_POLLED_TEXTS
};

/*
 * A thread's wait off the CPU, found by polling /proc. The wait is counted as
 * lasting @duration ns and ending at the record's timestamp.
 */
struct kc_polled_wait {
	struct kc_record header;
	u32 pid;
	u32 tid;
	u64 duration;
	/* 1 if the previous poll found the thread in this same sleep. */
	u32 is_same_sleep;
	u32 reserved;
	char comm[KC_NAME_LEN];
	char text[]; /* KC_POLLED_TEXTS strings, each with its NUL */
};

/* Returns a pointer to the struct @type whose header is @record. */
#define kc_record_as(record, type) container_of(record, const type, header)

/* A receiver of records, which are passed to it in order of time. */
struct kc_record_sink {
	/* @record is valid only during the call. */
	void (*put)(struct kc_record_sink *sink,
		    const struct kc_record *record);
	/*
	 * The zero-copy path. A sink has both of these functions or neither. A
	 * sample that is passed to @put_ref stays valid until @copy_refs has
	 * returned, so the sink may put off copying it until then, and copy it
	 * in any thread.
	 */
	void (*put_ref)(struct kc_record_sink *sink,
			const struct kc_sample *sample);
	void (*copy_refs)(struct kc_record_sink *sink);
};

/*
 * Whether the @available bytes at @record start with a complete record that is
 * safe to read as its type. For a sample, the variable-length sections after
 * struct kc_sample are not checked here; kc_sample_parse() checks them.
 */
bool kc_record_valid(const struct kc_record *record, size_t available);

/* In a valid record that ends in several strings, the string after @first. */
const char *kc_record_second_text(const char *first);

/* Pads the one record in @buffer, and sets its size. */
const struct kc_record *kc_record_seal(struct kc_buffer *buffer);

void kc_put_bare(struct kc_record_sink *sink, u16 type, u64 time);
void kc_put_lost(struct kc_record_sink *sink, u64 time, u32 event, u64 samples,
		 u64 weight);
/* Emits a struct kc_lost_blocks, unless @frees and @results are both 0. */
void kc_put_lost_blocks(struct kc_record_sink *sink, u64 time, u64 frees,
			u64 results);
void kc_put_note(struct kc_record_sink *sink, const char *remedy,
		 const char *format, ...) __printf(3, 4);
void kc_put_cgroup(struct kc_record_sink *sink, u64 time, u64 key,
		   const char *path, const struct kc_pod_names *names);

/*
 * These two emit @map with its @path, and @task with its @name. The caller need
 * not set the size in the record's header.
 */
void kc_put_map(struct kc_record_sink *sink, const struct kc_map_record *map,
		const char *path);
void kc_put_task(struct kc_record_sink *sink, struct kc_task_record *task,
		 const char *name);

#endif
