/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A runtime is kcollect's support for one kind of language runtime, such as
 * HotSpot, in one process. It unwinds that language's frames, and may also know
 * thread names, locks and classes. Several can be attached at once.
 *
 * Samples are processed by several threads, the workers. Each worker has its
 * own set of runtimes for a process, and normally only that worker calls them.
 */
#ifndef KC_RUNTIME_RUNTIME_H
#define KC_RUNTIME_RUNTIME_H

#include "runtime/safepoints.h"
#include "unwind/unwinder.h"

/* The services that a worker offers. This struct outlives the runtimes. */
struct kc_runtime_host {
	/*
	 * Adds a line to the quality summary that follows a profile. @remedy
	 * says how to fix the cause. Repeated lines appear once.
	 */
	void (*note)(struct kc_runtime_host *host, const char *text,
		     const char *remedy);
	/*
	 * Passes @spec, the settings for one thread's samples, to the kernel.
	 * False if that is impossible, as in a replay of the samples in a
	 * --save-raw file. To change which memory the samples copy besides the
	 * stack (the side reads), use kc_runtime_update_side_reads() instead.
	 */
	bool (*set_thread)(struct kc_runtime_host *host,
			   const struct kc_thread_spec *spec);
	bool jvm_precise;    /* --jvm-precise was given */
	unsigned int worker; /* the worker's index, from 0 */
	/* The kernel module is recording waits: threads' time off the CPU. */
	bool records_waits;
	/*
	 * The samples were taken by the kernel module, and not by perf. In a
	 * replay, this describes the recorded run.
	 */
	bool from_module;
	/*
	 * Optional: gives the module a pointer chain, a short list of loads and
	 * copies to run in each sample (runtime/chain.h). False on failure.
	 */
	bool (*set_chain)(struct kc_runtime_host *host,
			  const struct kc_chain_spec *spec);
};

struct kc_runtime_env {
	struct kc_process *process;
	struct kc_frame_sink *frames;
	struct kc_runtime_host *host;
};

/* Embedded in each runtime's own state. */
struct kc_runtime {
	/* Must be first: kc_for_each_runtime() casts it to this struct. */
	struct kc_unwinder unwinder;
	const struct kc_runtime_ops *ops;
	struct kc_runtimes *set; /* the set that this runtime belongs to */
};

/* The lock that a sample's thread waited for. Unknown members are 0 or NULL. */
struct kc_runtime_lock {
	bool is_monitor;
	/*
	 * The lock is CPython's GIL, one of its Locks or RLocks, or a PyMutex.
	 */
	bool is_python;
	u64 address;
	/*
	 * If a GC has moved the lock: the address that it had when a thread
	 * last waited for it with the same call stack.
	 */
	u64 former_address;
	const char *class;
	u32 holder_tid; /* in the process's PID namespace */
	/*
	 * The time at which @holder_tid was read from the process. That is when
	 * the sample was taken, or earlier in the same wait.
	 */
	u64 holder_time;
	/*
	 * If the runtime needs one more sample of the waiting thread to
	 * establish who holds the lock: the time at which it asked the kernel
	 * module for that sample.
	 */
	u64 requested_at;
};

/*
 * A parked task: a goroutine, virtual thread or similar task that a language
 * runtime schedules itself, and that is on no kernel thread at present.
 */
struct kc_parked_task {
	/* Shown in place of a thread's name, such as "goroutines". */
	const char *group;
	const char *reason; /* what the task waits for, or NULL */
	/*
	 * The task's labels, in the format of kc_runtime_ops.labels(), or NULL.
	 */
	const struct kc_buffer *labels;
	enum kc_step end; /* how the unwinding of the task's stack ended */
	/*
	 * How many tasks this task represents: more than 1 if the runtime reads
	 * only a random subset of its tasks.
	 */
	u32 count;
};

/* Receives the tasks that kc_runtime_ops.poll_parked() finds. */
struct kc_parked_sink {
	/*
	 * Adds @task to the profile. The runtime must first have pushed the
	 * task's frames onto @walk (unwind/walk.h).
	 */
	void (*take)(struct kc_parked_sink *sink,
		     const struct kc_parked_task *task);
	struct kc_walk *walk;
	/* The process's cache of unwind rules, to pass to kc_walk_start(). */
	struct kc_rule_cache *rules;
};

/* How much of a runtime's support works for one process. */
enum kc_runtime_support {
	KC_SUPPORT_FULL,
	KC_SUPPORT_PARTIAL,
	KC_SUPPORT_NONE, /* the process gets native frames only */
};

struct kc_runtime_ops {
	struct kc_unwinder_ops unwinder;
	/*
	 * Creates the runtime's state for @env->process. Returns NULL if the
	 * process does not have this runtime; attach() is then called again at
	 * the first sample after the file mappings change. The runtime must
	 * copy @env to keep it.
	 */
	struct kc_runtime *(*attach)(const struct kc_runtime_env *env);
	/*
	 * Optional: calls kc_add_side_read() for each range that the samples of
	 * thread @tid should copy, the most important first.
	 */
	void (*side_reads)(struct kc_runtime *runtime, u32 tid,
			   struct kc_thread_spec *spec);
	/*
	 * Optional: a better name for the sample's thread than the kernel's, or
	 * NULL. Called after each sample is unwound; the text must last until
	 * the next call.
	 */
	const char *(*thread_name)(struct kc_runtime *runtime,
				   const struct kc_sample_view *sample);
	/*
	 * Optional, for a sample of a waiting thread. Fills in @lock and
	 * returns true if the thread is blocked on a lock of this runtime, or
	 * is in Java's LockSupport.park() on an object, which need not be a
	 * lock. Called after thread_name(); @lock->class must last until the
	 * next call. @stack is a number that is the same for all samples with
	 * the same frames.
	 */
	bool (*lock)(struct kc_runtime *runtime,
		     const struct kc_sample_view *sample, u32 stack,
		     struct kc_runtime_lock *lock);
	/*
	 * Optional: fills in @out, which is zeroed, with what @sample shows of
	 * a JVM's safepoints. Called for each sample with user registers if
	 * waits are recorded. The strings in @out must last until the next
	 * call.
	 */
	void (*safepoints)(struct kc_runtime *runtime,
			   const struct kc_sample_view *sample,
			   struct kc_safepoints *out);
	/*
	 * Optional: appends to @out the labels that the program has put on the
	 * sampled work, such as Go's pprof labels. Each is a key and a value,
	 * both ended by a NUL. Called after each sample is unwound.
	 */
	void (*labels)(struct kc_runtime *runtime,
		       const struct kc_sample_view *sample,
		       struct kc_buffer *out);
	/*
	 * Optional: reads the tasks that are parked now, or a few hundred of
	 * them, and gives each to @sink. Called in one worker, up to about ten
	 * times a second, if the event "wall" (wall-clock time) is recorded.
	 * Returns the cost of the call, as the number of typical tasks that
	 * could be read with the same work. A higher cost delays the next call.
	 */
	u32 (*poll_parked)(struct kc_runtime *runtime,
			   struct kc_parked_sink *sink);
	/*
	 * Optional: whether prepare() should be called for a process that maps
	 * the file @path. During prepare(), the struct kc_process has only the
	 * mapping of @path.
	 */
	bool (*prepares_for)(const struct kc_runtime_host *host,
			     const char *path);
	/*
	 * Optional: like prepares_for(), for a runtime that is linked into the
	 * executable, and so cannot be recognized by a file name. During
	 * prepare(), the struct kc_process has only the executable's mapping.
	 */
	bool (*prepares_for_program)(const struct kc_proc_status *status);
	/*
	 * Optional: asks for the pointer chains and side reads that the first
	 * samples need, before sampling starts. The runtime is attached just
	 * for this call, with @env->frames NULL, and is detached right
	 * afterwards.
	 */
	void (*prepare)(struct kc_runtime *runtime);
	/*
	 * Optional, for "kcollect doctor --pid": appends to @text a lower-case
	 * clause that says what was found, such as "it is CPython 3.12.1, whose
	 * stacks can be read as it is". The runtime is attached just for this
	 * call, as for prepare(), but the process has all of its mappings.
	 */
	enum kc_runtime_support (*describe)(struct kc_runtime *runtime,
					    struct kc_buffer *text);
	/*
	 * Optional: appends the name of the class at @address, if there is one.
	 */
	bool (*class_name)(struct kc_runtime *runtime, u64 address,
			   struct kc_buffer *out);
	/*
	 * Optional: whether the process describes its JIT code in a file that
	 * this runtime can read, such as a perf map. @address is in that code,
	 * though the file need not list it.
	 */
	bool (*has_jit_file)(struct kc_runtime *runtime, u64 address);
	/*
	 * Optional: the frame id of the JIT code at @address, or 0. A runtime
	 * that can tell this from files alone, without a stack or the process's
	 * memory, also serves imported recordings (process/origin.h).
	 */
	u32 (*name_code)(struct kc_runtime *runtime, u64 address);
	/*
	 * Makes the runtime forget the frame ids that it has cached (see
	 * unwind/frames.h) and the @stack numbers that were passed to lock(),
	 * but nothing else. Another thread may call forget_frames() while the
	 * worker is paused, so it must use neither the target process nor
	 * @env->frames.
	 */
	void (*forget_frames)(struct kc_runtime *runtime);
	/* Frees the runtime, at exec or exit or when profiling ends. */
	void (*detach)(struct kc_runtime *runtime);
};

extern const struct kc_runtime_ops kc_hotspot_runtime, kc_python_runtime,
	kc_v8_runtime, kc_go_runtime, kc_perfmap_runtime;
#define KC_RUNTIME_KINDS 5

/* The runtimes of one process. Zero it, set @env, and do not move it. */
struct kc_runtimes {
	struct kc_runtime_env env;
	struct kc_runtime *attached[KC_RUNTIME_KINDS]; /* NULL where absent */
	/* A list of the unwinders of @attached, in the same order. */
	struct kc_unwinder *unwinders;
	/*
	 * @env.process->generation, which changes with the mappings, at the
	 * last attempt to attach.
	 */
	u32 generation;
};

#define kc_for_each_runtime(runtime, set)                                 \
	for (__auto_type runtime = (struct kc_runtime *)(set)->unwinders; \
	     runtime; runtime = (void *)(runtime)->unwinder.next)

/* Attaches each runtime that the process has, unless it is attached already. */
void kc_runtimes_attach(struct kc_runtimes *runtimes);

/*
 * These call the operations of the attached runtimes. For a thread name, a lock
 * or a class name, the first runtime that has an answer gives it.
 */
enum kc_step kc_runtimes_walk(struct kc_runtimes *runtimes,
			      struct kc_walk *walk);
const char *kc_runtimes_thread_name(struct kc_runtimes *runtimes,
				    const struct kc_sample_view *sample);
bool kc_runtimes_lock(struct kc_runtimes *runtimes,
		      const struct kc_sample_view *sample, u32 stack,
		      struct kc_runtime_lock *lock);
void kc_runtimes_safepoints(struct kc_runtimes *runtimes,
			    const struct kc_sample_view *sample,
			    struct kc_safepoints *out);
void kc_runtimes_labels(struct kc_runtimes *runtimes,
			const struct kc_sample_view *sample,
			struct kc_buffer *out);
u32 kc_runtimes_poll_parked(struct kc_runtimes *runtimes,
			    struct kc_parked_sink *sink);
bool kc_runtimes_class_name(struct kc_runtimes *runtimes, u64 address,
			    struct kc_buffer *out);
/* The unwinder of the first runtime whose has_jit_file() is true, or NULL. */
struct kc_unwinder *kc_runtimes_with_jit_file(struct kc_runtimes *runtimes,
					      u64 address);
u32 kc_runtimes_name_code(struct kc_runtimes *runtimes, u64 address);
void kc_runtimes_forget_frames(struct kc_runtimes *runtimes);
/* Whether the prepares_for() of any kind of runtime accepts @path. */
bool kc_runtimes_prepare_for(const struct kc_runtime_host *host,
			     const char *path);
/* Whether the prepares_for_program() of any kind of runtime accepts @status. */
bool kc_runtimes_prepare_for_program(const struct kc_proc_status *status);
/* Attaches the runtimes, and calls their prepare(). */
void kc_runtimes_prepare(struct kc_runtimes *runtimes);
/*
 * Asks for a sample of the process, if waits are recorded and a runtime's
 * prepares_for() accepts @path. Call this for each new mapping. A runtime
 * normally attaches at a sample, and a JVM's safepoint pauses are seen only
 * after that. An idle JVM might otherwise have no sample before its first
 * pause, which would then be missed.
 */
void kc_runtimes_notice_map(struct kc_runtimes *runtimes, const char *path);
/*
 * Detaches and frees all the runtimes, with the frame ids that they have
 * cached. The next kc_runtimes_walk() attaches the runtimes again.
 */
void kc_runtimes_detach(struct kc_runtimes *runtimes);

#endif
