/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A source delivers the records (samples, mappings, forks and so on; see
 * record/record.h) from which a profile is built. The live sources are
 * kcollect's kernel module and perf. The replay source reads a file that
 * --save-raw wrote. The targets are the tasks that are profiled.
 *
 * The KC_IOC_* names are the module's ioctls; see uapi/kcollect.h.
 */
#ifndef KC_SOURCE_SOURCE_H
#define KC_SOURCE_SOURCE_H

#include "base/tasks.h"
#include "record/rawfile.h"
#include "source/event.h"

/*
 * The default limit on the user stack that a sample copies. It is this large
 * because common libraries have single frames over half this size (149 KB in
 * libdw).
 */
#define KC_DEFAULT_STACK_BYTES BIT(18)

/* What to sample, and in which tasks. A request must outlive its source. */
struct kc_request {
	struct kc_event events[KC_MAX_EVENTS];
	u32 event_count;
	/* The targets: some processes and threads, or a cgroup, or all. */
	struct kc_ids pids, tids;
	char *cgroup; /* the cgroup's folder, or NULL */
	/* A cgroup v1 folder whose new members join @pids, or NULL. */
	char *polled_cgroup;
	bool all;
	bool no_children; /* exclude both existing and future children */
	/*
	 * How many descendants could not be made targets: for lack of
	 * permission, and because of a limit.
	 */
	u32 children_denied, children_over_limit;
	/* The processes that currently contain a target thread. */
	struct kc_ids processes;
	/* Descriptors of the ELF files in which uprobes are set. */
	struct kc_ids files;
	bool from_exec; /* the one target is a child that has yet to exec */
	/* The size of each CPU's ring buffer; 0 to derive it from the rate. */
	u64 ring_bytes;
	/* The most stack to copy for a sample; 0 for the default. */
	u64 stack_bytes;
	/*
	 * How long a thread must wait off-CPU to be reported as stalled; 0 to
	 * report no stalls.
	 */
	u64 stall_ns;
	/* A description of the targets, to be shown in the profile. */
	const char *target;
	const char *command_line;
};

struct kc_source {
	const struct kc_source_ops *ops;
	/*
	 * Holds a struct kc_setup_record, which describes the recording: its
	 * events, targets and host. It does not change after start().
	 */
	struct kc_buffer setup;
	/* The file that is being replayed; NULL for a live source. */
	const struct kc_raw_file *saved;
	/* Set if the source cannot sample CPU time spent in the kernel. */
	bool misses_kernel_time;
	/*
	 * Set if the source starts a new sampling period for each thread on
	 * each CPU, and so misses threads that run for less than a period.
	 */
	bool misses_short_threads;
};

/* Only one thread at a time may call these, except where noted. */
struct kc_source_ops {
	/*
	 * For live sources: makes one more process a target, at any time.
	 * -ESRCH: the process is gone. -EACCES: we may not sample it. -ENOSPC:
	 * adding it would exceed the limit on targets or threads. With those
	 * three errors, @error may be left unset.
	 */
	int (*add_process)(struct kc_source *source, u32 pid,
			   struct kc_error *error);
	int (*start)(struct kc_source *source, struct kc_error *error);
	/*
	 * Blocks until there are records to drain, or @wake_fd is readable, for
	 * at most @timeout_ms.
	 */
	void (*wait)(struct kc_source *source, int wake_fd, int timeout_ms);
	/* Emits the pending records, in order. False once no more can come. */
	bool (*drain)(struct kc_source *source, struct kc_record_sink *sink);
	/*
	 * Stops sampling, and emits the last records, the counts of lost
	 * samples, and any notes (warnings for the user).
	 */
	void (*finish)(struct kc_source *source, struct kc_record_sink *sink);
	/*
	 * Optional and thread-safe: sets the bounds of a thread's stack, and
	 * the other memory to copy with its samples (KC_IOC_SET_THREAD).
	 */
	bool (*set_thread)(struct kc_source *source,
			   const struct kc_thread_spec *spec);
	/*
	 * Optional and thread-safe: sets a pointer chain, a short list of loads
	 * and copies that the module runs for each sample of a process, to copy
	 * memory other than the stack (KC_IOC_SET_CHAIN).
	 */
	bool (*set_chain)(struct kc_source *source,
			  const struct kc_chain_spec *spec);
	/*
	 * Optional and thread-safe: reads target memory, as KC_IOC_READ does.
	 */
	int (*read)(struct kc_source *source, u32 tid, u64 address,
		    void *buffer, size_t size);
	/*
	 * Optional and thread-safe: symbolizes a kernel address
	 * (KC_IOC_SYMBOL).
	 */
	int (*kernel_symbol)(struct kc_source *source,
			     struct kc_symbol_spec *spec);
	/*
	 * Both optional and thread-safe: the first sets a uprobe on an
	 * allocator function (KC_IOC_ADD_PROBE), and the second reads the
	 * counters of those uprobes (KC_IOC_TRAPS).
	 */
	int (*add_probe)(struct kc_source *source,
			 const struct kc_probe_spec *spec);
	struct kc_traps (*traps)(struct kc_source *source);
	/*
	 * Optional and thread-safe: returns a descriptor of /proc/PID/mem, for
	 * when kcollect has no permission to open that file itself.
	 */
	int (*open_memory)(struct kc_source *source, u32 pid);
	void (*close)(struct kc_source *source);
};

/*
 * Each of these three opens a source, but does not start sampling. From
 * kc_module_open(), -ENODEV means that the module is unavailable, so perf is
 * worth a try, and -EXDEV that only perf can sample one of the events.
 */
int kc_module_open(struct kc_source **source, const struct kc_request *request,
		   struct kc_error *error);
int kc_perf_open(struct kc_source **source, const struct kc_request *request,
		 struct kc_error *error);
int kc_replay_open(struct kc_source **source, const char *path,
		   struct kc_error *error);

/*
 * Adds the existing descendants of @request->pids to the targets of @source,
 * and to @request->processes, unless @request excludes children. Call this
 * before @source is started.
 */
int kc_source_add_descendants(struct kc_source *source,
			      struct kc_request *request,
			      struct kc_error *error);

/*
 * Whether reading the memory or the mappings of @pid would hang just now,
 * because its mmap_lock is held. False if @source is NULL or has no read().
 */
bool kc_source_would_hang(struct kc_source *source, u32 pid);

/* @source may be NULL. */
void kc_source_close(struct kc_source *source);

static inline const struct kc_setup_record *
kc_source_setup(const struct kc_source *source)
{
	return (const struct kc_setup_record *)source->setup.bytes;
}

void kc_request_free(struct kc_request *request);

/*
 * Whether the target is a cgroup or the whole machine, and not a list of tasks.
 */
static inline bool kc_request_is_wide(const struct kc_request *request)
{
	return request->all || request->cgroup;
}

/* The first event that only the module can sample, or NULL. */
const struct kc_event *
kc_request_needs_module(const struct kc_request *request);

/*
 * The first event whose field "role" is @role, or NULL. A role
 * (record/record.h) says how an event's samples are analysed.
 */
const struct kc_event *kc_request_event(const struct kc_request *request,
					enum kc_role role);
/* An event that samples memory allocations or leaks, or NULL. */
const struct kc_event *kc_request_memory(const struct kc_request *request);
/* The first event that needs samples of off-CPU threads, or NULL. */
const struct kc_event *kc_request_waits(const struct kc_request *request);

/*
 * For the live sources: fills in @source->setup, with the current time as its
 * timestamp. A later call replaces the record. @name is the source's name, and
 * @pointer_auth_mask has the bits of a pointer that hold its arm64
 * authentication code.
 */
void kc_source_describe(struct kc_source *source,
			const struct kc_request *request, const char *name,
			u64 pointer_auth_mask);

/*
 * For the live sources: emits a warning if the event @name was multiplexed,
 * that is, had a hardware counter for only @counted of the @enabled
 * nanoseconds. @consequence ends the warning's sentence.
 */
void kc_note_multiplexing(struct kc_record_sink *sink, const char *name,
			  u64 enabled, u64 counted, const char *consequence);
/*
 * For the live sources: emits a warning that some CPUs of a hybrid processor
 * lack the event @name.
 */
void kc_note_some_cpus(struct kc_record_sink *sink, const char *name);

/*
 * How many worker threads are needed to unwind the samples of the timer events
 * as fast as they arrive, if every CPU is busy. The result is capped at about a
 * quarter of the CPUs.
 */
unsigned int kc_request_workers(const struct kc_request *request);

/*
 * For the live sources: the size of each CPU's ring buffer. Unless @request
 * sets a size, the ring is sized to hold about a quarter second of samples of
 * @sample_bytes each.
 */
u64 kc_request_ring_bytes(const struct kc_request *request, u64 sample_bytes);

#endif
