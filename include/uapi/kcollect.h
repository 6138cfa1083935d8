/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * The contract between the kcollect module and its collectors: the programs
 * that open its device and read its samples.
 *
 * A source is a way to decide when to sample, such as a timer or a kprobe. An
 * event is a source with its settings. A sample's weight is how much of its
 * event the sample stands for. A target is a process, thread or cgroup to be
 * profiled, or the whole host. The module follows each thread of a target, that
 * is, it keeps an entry for the thread in its thread table.
 *
 * Sessions
 * --------
 * A session is an open descriptor of /dev/kcollect, and ends with it:
 *
 *	KC_IOC_INFO		check abi_major
 *	KC_IOC_CONFIGURE	once; allocates a ring for each online CPU
 *	KC_IOC_ADD_EVENT	once for each event, before the start
 *	KC_IOC_ADD_COUNTER	after its "pmu" event, before the start
 *	KC_IOC_ADD_TARGET	at any time after KC_IOC_CONFIGURE
 *	KC_IOC_ADD_PROBE	after the event that takes the probe
 *	mmap			each ring, and its tail
 *	KC_IOC_START
 *	poll, read the rings, and make the other requests
 *	KC_IOC_STOP		final; no record is written once it returns
 *
 * Opening the device takes CAP_SYS_ADMIN, or CAP_PERFMON with CAP_SYS_PTRACE,
 * in the initial user namespace. Ids of processes and threads are those of the
 * opener's pid namespace, and times are CLOCK_MONOTONIC in nanoseconds.
 *
 * Without those capabilities, or under a lockdown for confidentiality (on RHEL
 * 8, any lockdown), open fails with EPERM, and so does every request but INFO,
 * STATS, SYSCALLS, TRAPS and STOP: a process that is passed the descriptor may
 * read the session, but not add events or targets. Kprobes, uprobes and
 * KC_IOC_ADD_PROBE take CAP_SYS_ADMIN. Open fails with EUSERS if max_sessions
 * (see struct kc_info) sessions exist already. Kernel stacks are left out
 * unless the opener has CAP_SYSLOG and kptr_restrict is below 2.
 *
 * A request with an unknown flag or a nonzero reserved field fails with EINVAL,
 * one out of the order above with EBADFD, and one outside a limit in struct
 * kc_info with ERANGE. KC_IOC_INFO and KC_IOC_STATS are never out of order, and
 * KC_IOC_STOP may be repeated.
 *
 * Rings
 * -----
 * Each ring has two MAP_SHARED mappings. The page offset that is passed to mmap
 * only says which mapping is wanted:
 *
 *	page KC_MAP_RING(cpu), read-only, one page plus twice ring_bytes long:
 *		struct kc_ring_head, then the data twice over, so that a record
 *		that wraps is still contiguous
 *	page KC_MAP_TAIL(cpu), writable, one page long:
 *		struct kc_ring_tail
 *
 * Head and tail count bytes and never wrap. The reader loads head with acquire,
 * reads the records from tail % ring_bytes, and stores tail with release. The
 * module never waits: a record that does not fit is dropped and counted, unless
 * KC_CONFIG_STACKLESS lets a shorter one take its place.
 *
 * A CPU gets its ring when it is first online during the session, and keeps it;
 * until then mmap fails with ENODEV. Children do not inherit the mappings.
 *
 * poll reports:
 *
 *	POLLIN	while some ring holds wakeup_bytes or more, or has unread
 *		records from before its last overflow
 *	POLLPRI	from a CPU's coming online until the next KC_IOC_STATS; that CPU
 *		has its ring by then, unless cpus_missed has risen
 *	POLLHUP	once the session has been stopped, whoever stopped it
 *
 * Records
 * -------
 * Records and their sections start with their size, a multiple of 8, and their
 * type. Readers skip the types that they do not know. A type's number is never
 * reused. Times never decrease within a ring.
 * Additions raise abi_minor; abi_major changes only if old readers would break.
 */
#ifndef _UAPI_KCOLLECT_H
#define _UAPI_KCOLLECT_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KC_ABI_MAJOR 1
#define KC_ABI_MINOR 1

#define KC_DEVICE_NAME "kcollect"
#define KC_NAME_LEN 16
#define KC_PROBE_NAME_LEN 128
#define KC_MAX_EVENTS 16
/* A side read is an extra range of user memory that each sample copies. */
#define KC_MAX_SIDE_READS 4
#define KC_MAX_SIDE_BYTES 256
#define KC_MAX_READ_BYTES 65536
/*
 * The least config[0] of a "wait" event, which is how long a thread must wait
 * before it gets a snapshot: see "Waits" below.
 */
#define KC_MIN_LOOK_NS 1000000
#define KC_MAX_PROBES 1024
#define KC_MAX_COUNTERS 4 /* of one "pmu" event */
#define KC_MAX_CALLERS 4

/* Requests */

#define KC_FEATURE_TIMER (1U << 0) /* the "cpu" source */
#define KC_FEATURE_PMU (1U << 1)   /* the "pmu" source */
#define KC_FEATURE_SIDE_READS (1U << 2)
#define KC_FEATURE_WAITS (1U << 3) /* the "wait" source, and KC_IOC_READ */
#define KC_FEATURE_TRACEPOINTS (1U << 4)
#define KC_FEATURE_KPROBES (1U << 5)
#define KC_FEATURE_UPROBES (1U << 6)
#define KC_FEATURE_SYSCALLS (1U << 7)
#define KC_FEATURE_MEMORY (1U << 8)	/* "alloc" and "nativemem" */
#define KC_FEATURE_CHAINS (1U << 9)	/* KC_IOC_SET_CHAIN */
#define KC_FEATURE_FUNCTIONS (1U << 10) /* the "function" source */

/* The result of KC_IOC_INFO. Its layout is the same in every ABI version. */
struct kc_info {
	__u16 abi_major;
	__u16 abi_minor;
	__u32 features;
	__u64 session_id;
	__u64 pointer_auth_mask; /* signature bits in user return addresses */
	__u32 nr_cpus;		 /* one more than the highest possible CPU */
	__u32 min_timer_period_ns;
	__u32 min_ring_bytes;
	__u32 max_ring_bytes;
	__u64 max_total_bytes; /* for all sessions' rings and tables */
	__u32 max_stack_bytes;
	__u32 max_threads;
	__u32 max_targets;
	__u32 max_sessions;
	__u64 max_period;
	__u32 min_counter_period; /* of a hardware counter */
	__u32 max_cpu_percent; /* above this share of a CPU, sampling slows */
	__u64 reserved[6];
};

/*
 * A sample whose stacks do not fit is written without them, but keeps its
 * thread, its weight and the section that its source adds, such as struct
 * kc_wait: see KC_SAMPLE_STACKLESS. The last eighth of each ring is reserved
 * for these stackless samples. A "wait" sample with stacks must leave another
 * eighth free: any number of threads can wait on one CPU, and their samples
 * must not crowd out those of the thread that runs there.
 *
 * Two kinds of samples are dropped even with this flag: a waker's sample
 * (struct kc_wakeup) that does not fit, and a sample of an event with
 * KC_EVENT_BLOCKS once the ring is half full. Since ABI 1.1.
 */
#define KC_CONFIG_STACKLESS (1U << 0)
/*
 * The thread table starts at the max_threads entries of struct kc_config,
 * rounded up to a multiple of 1024, and grows up to the max_threads of struct
 * kc_info, as far as max_total_bytes allows. KC_IOC_ADD_TARGET grows it for the
 * threads that exist already. For new threads it grows in the background, to
 * keep half as many entries free as it started with. Since ABI 1.1.
 */
#define KC_CONFIG_GROW (1U << 1)

struct kc_config {
	__u32 flags;	    /* KC_CONFIG_* */
	__u32 ring_bytes;   /* for each CPU; a power of two */
	__u32 wakeup_bytes; /* from 1 to ring_bytes */
	__u32 stack_bytes;  /* the most user stack that a sample copies */
	__u32 max_threads;  /* how many threads may be followed at once */
	__u32 reserved[11];
};

/* For "pmu": exclude_user and exclude_kernel of struct perf_event_attr. */
#define KC_EVENT_EXCLUDE_USER (1U << 0)
#define KC_EVENT_EXCLUDE_KERNEL (1U << 1)
/*
 * For "nativemem": write struct kc_block records. This sets return probes
 * (uretprobes) on the allocating functions, to learn the addresses of blocks.
 */
#define KC_EVENT_BLOCKS (1U << 2)
/*
 * For "cpu": while a CPU's ring is half full, each sample doubles the period
 * there, up to 16 times the requested period. For "wait", since ABI 1.1: while
 * samples find their ring half full, the period doubles with each scan of the
 * watchdog (see "Waits" below), up to config[0]. Samples that are taken at a
 * longer period count as throttled.
 */
#define KC_EVENT_YIELD (1U << 3)
/*
 * With KC_EVENT_BLOCKS: set no return probe on a thread that is under seccomp.
 * On some kernels a return probe makes a system call, for which a seccomp
 * filter may kill the thread. A thread with a shadow stack gets no return
 * probe, with or without this flag. Before Linux 6.13, the kernel still sets a
 * return probe on both kinds of thread if another uprobe consumer is on the
 * same function, even a "uprobe" event of this session. Since ABI 1.1.
 */
#define KC_EVENT_SKIP_SECCOMP (1U << 4)
/*
 * For "pmu": precise_ip of struct perf_event_attr, from 0 to 3, in two bits.
 * See struct kc_precise. Since ABI 1.1.
 */
#define KC_EVENT_PRECISE_SHIFT 5
#define KC_EVENT_PRECISE (3U << KC_EVENT_PRECISE_SHIFT)
/*
 * For "pmu" on a hybrid processor: a CPU whose PMU has none of the event's
 * counters is skipped, and does not count in cpus_missed of struct kc_stats.
 * Since ABI 1.1.
 */
#define KC_EVENT_SOME_CPUS (1U << 7)

/*
 * Sources:
 *
 * "cpu": a jittered timer on each CPU. Period and weight are nanoseconds.
 * "pmu": a perf counter on each CPU, named by the type and configs of struct
 *	perf_event_attr. Period and weight are counts of that event. If perf
 *	multiplexes counters, weights are scaled up for the time off the PMU.
 * "wait": time off the CPU; see struct kc_wait. Period and weight are
 *	nanoseconds, and config[0] is the length, of KC_MIN_LOOK_NS or more, at
 *	which the watchdog takes a snapshot of a thread that is still waiting.
 * "syscall": time in system calls, in nanoseconds; see struct kc_call.
 * "alloc", "nativemem": bytes that are allocated; see struct kc_probe_spec.
 * "tracepoint": the trace event whose id in tracefs is config[0].
 * "kprobe": the entry of the kernel function @name, or "module:function".
 * "uprobe": the instruction at offset config[1] of the file that is open for
 *	reading as descriptor config[0]. Only targets get the uprobe: at
 *	KC_IOC_START, or when they map the file.
 * "function": takes no samples, and ignores its period. Each hit of its probes
 *	is a struct kc_probe_hit, which also explains config[0]. Since ABI 1.1.
 *
 * "tracepoint", "kprobe" and "uprobe" count only the hits of targets. A sample
 * weighs the number of hits since the last sample on its CPU. Hits that are
 * caused by taking a sample do not count.
 *
 * ENOENT means that there is no such source, ESRCH that there is no such
 * function, and EOPNOTSUPP that this machine cannot sample that event. A second
 * "wait", "syscall" or "nativemem" fails with EEXIST. KC_IOC_START fails with
 * EOPNOTSUPP if a uprobe cannot be set, and with EBUSY if an event can start on
 * no CPU, as when all hardware breakpoints are taken. If it can start on some
 * CPUs, cpus_missed counts the others.
 *
 * The weight of "cpu" and "pmu" is the time or count on that CPU since the
 * event last fired there, but at most four periods: more than that means that
 * the machine was paused. While sampling takes over max_cpu_percent of a CPU,
 * the fastest events of all sessions get longer periods there, and so greater
 * weights. An event whose period is 1 is never throttled.
 */
struct kc_event_spec {
	char source[KC_NAME_LEN];
	__u64 period;
	__u32 flags; /* KC_EVENT_* */
	__u32 id;    /* out: counts from 0, and marks the event's samples */
	__u32 type;
	__u32 breakpoint_type;
	__u64 config[3];
	__u64 reserved[8];
	char name[KC_PROBE_NAME_LEN];
};

/*
 * On a hybrid processor, each kind of CPU has a PMU with a type and configs of
 * its own. KC_IOC_ADD_COUNTER gives a "pmu" event one more such counter. Each
 * CPU uses the first of the event's counters that its PMU has.
 *
 * EOPNOTSUPP: no online CPU can sample the counter. EINVAL: the event or the
 * counter is a breakpoint, or a software event other than a clock. ERANGE: the
 * event has KC_MAX_COUNTERS already. Since ABI 1.1.
 */
struct kc_counter_spec {
	__u32 event;
	__u32 type;
	__u64 config[3];
	__u64 reserved[4];
};

/*
 * KC_TARGET_ALL and KC_TARGET_CGROUP must be a session's only target (EEXIST),
 * and take no flags. Both follow every thread of the opener's pid namespace, so
 * the thread table must have room for all of those threads. After ENOSPC from
 * either, the session follows nobody, and takes no other target.
 *
 * In the initial namespace, KC_TARGET_ALL includes the idle tasks, with ids of
 * 0. The "cpu" source samples an idle task only while it serves an interrupt.
 */
enum kc_target_kind {
	KC_TARGET_PROCESS = 1, /* all its threads, present and future */
	KC_TARGET_THREAD = 2,  /* one thread, and those that it starts */
	KC_TARGET_ALL = 3,     /* the whole host; the id must be 0 */
	/*
	 * The threads that are in the cgroup, or below it, at the time of each
	 * sample. The id is a descriptor of the cgroup's directory.
	 */
	KC_TARGET_CGROUP = 4,
};

#define KC_TARGET_CHILDREN (1U << 0)  /* also the target's child processes */
#define KC_TARGET_FROM_EXEC (1U << 1) /* no samples before the next exec */

/*
 * The argument of KC_IOC_ADD_TARGET. ESRCH: no such process or thread. EBADF:
 * @id is not a descriptor of a v2 cgroup. ENOSPC: the target has more threads
 * than the thread table has room for, or can grow to hold.
 */
struct kc_target_spec {
	__u32 kind;
	__u32 flags;
	__u64 id;
	__u64 reserved[4];
};

struct kc_user_range {
	__u64 address;
	__u64 length;
};

#define KC_THREAD_STACK (1U << 0) /* set stack_bottom and stack_top */
/* Set the side reads from @side. An entry whose length is 0 is ignored. */
#define KC_THREAD_SIDE_READS (1U << 1)
/* If the thread is off its CPU, snapshot it soon: see "Waits" below. */
#define KC_THREAD_LOOK (1U << 2)
/*
 * From now on, sample the end of each of the thread's waits, even of one that
 * has no weight (see "Waits" below). The flag outlasts an exec. It is ignored
 * before KC_IOC_START, and while the "wait" event is throttled to its longest
 * period and samples still come too fast. Since ABI 1.1.
 */
#define KC_THREAD_EVERY_WAIT (1U << 3)
/*
 * Give the thread its own input, @word, for the pointer chain whose index is
 * @chain: see struct kc_chain_spec, and KC_SLOT_THREAD_WORD. Since ABI 1.1.
 */
#define KC_THREAD_CHAIN_WORD (1U << 4)

/*
 * KC_IOC_SET_THREAD sets what to copy from one thread, until its next exec.
 * ESRCH: that thread is not followed.
 *
 * While sp lies between stack_bottom and stack_top, a sample copies the stack
 * from sp to the top. If stack_bottom is 0, the module keeps the bottom that it
 * knows, provided that the new top lies within that stack. If the top lies
 * elsewhere, the module derives a bottom from RLIMIT_STACK.
 *
 * Without this request, the module knows the top of a main thread's stack, and
 * of any thread whose creation it saw. For any other thread, KC_IOC_ADD_TARGET
 * takes the stack to be the mapping that holds sp, up to the thread pointer.
 * That works if the thread pointer lies in the same mapping, as it does with
 * glibc and musl.
 */
struct kc_thread_spec {
	__u32 tid;
	__u32 flags;
	__u64 stack_bottom;
	__u64 stack_top;
	struct kc_user_range side[KC_MAX_SIDE_READS];
	/* The next two must be 0 without KC_THREAD_CHAIN_WORD. */
	__u64 chain;
	__u64 word;
	__u64 reserved[2];
};

#define KC_MAX_CHAINS 4 /* of one process */
#define KC_MAX_CHAIN_STEPS 48
#define KC_CHAIN_SLOTS 16
#define KC_CHAIN_REGISTERS 32
/* The limits on what all the chains of one sample do together. */
#define KC_MAX_STEPS_TAKEN 4096
#define KC_MAX_CHAIN_READS 1024
#define KC_MAX_CHAIN_BYTES (96 * 1024)
#define KC_MAX_CHAIN_MISSES 8 /* see KC_CHAIN_TRY_COPY */

/* A chain's variables are its slots. Those not named here start as 0. */
enum kc_chain_slot {
	KC_SLOT_ZERO,		/* always 0: no step may have it as its @dst */
	KC_SLOT_THREAD_POINTER, /* starts as in struct kc_thread_pointer */
	KC_SLOT_THREAD_WORD,	/* starts as KC_THREAD_CHAIN_WORD has set it */
	KC_SLOT_FIRST_FREE,
};

/*
 * What a struct kc_chain_step does. Here dst, src and other stand for the slots
 * that those fields name. To record bytes is to copy them into the sample. A
 * field that an operation does not use must be 0.
 */
enum kc_chain_op {
	/*
	 * dst = the unsigned number of @size bytes (1, 2, 4 or 8) at src +
	 * @offset. If those bytes lie in the range that this chain recorded
	 * last, they are taken from there. Otherwise they are recorded.
	 */
	KC_CHAIN_LOAD = 1,
	/*
	 * Records @size bytes at src + @offset. Unless @other is KC_SLOT_ZERO,
	 * the range ends at the address in other at the latest.
	 */
	KC_CHAIN_COPY = 2,
	KC_CHAIN_ADD = 3, /* dst = (src << @size) + other + @offset */
	/* dst = reg[@offset] of struct kc_user_regs, or 0 if there is none. */
	KC_CHAIN_REGISTER = 4,
	/*
	 * These two go to the step whose index is @offset, if src equals other
	 * or if it does not. The index after the last step ends the chain.
	 */
	KC_CHAIN_JUMP_EQ = 5,
	KC_CHAIN_JUMP_NE = 6,
	/*
	 * As KC_CHAIN_COPY, for an address that is only a guess. If src holds
	 * 0, the step is skipped. If the step meets an absent page or an
	 * address outside user space, it records the bytes before that, if any,
	 * and the chain goes on. Such a step is a miss, and counts against
	 * KC_MAX_CHAIN_MISSES. A miss at an absent page also counts against
	 * KC_MAX_CHAIN_READS.
	 */
	KC_CHAIN_TRY_COPY = 7,
};

struct kc_chain_step {
	__u8 op; /* enum kc_chain_op */
	__u8 dst;
	__u8 src;
	__u8 other;
	__u32 size;
	__s64 offset;
};

/*
 * A pointer chain is a short list of loads and copies that each sample follows
 * through its thread's user memory. It captures data that would have changed by
 * the time the sample is read, such as an interpreter's list of frames. Each
 * read is recorded as a struct kc_user_memory, in the order of the steps, so
 * the reader can repeat the walk on the sample. Since ABI 1.1.
 *
 * KC_IOC_SET_CHAIN sets or replaces the chain with that @index for the followed
 * threads of process @pid. With no steps, it removes that chain. New threads
 * and followed children inherit the chains, but not the threads' words
 * (KC_THREAD_CHAIN_WORD). An exec forgets both. A thread that KC_IOC_ADD_TARGET
 * adds later has no chain. A word outlasts the replacement or removal of its
 * chain. Samples of 32-bit code follow no chain.
 *
 * A chain ends after its last step, or at a KC_CHAIN_LOAD or KC_CHAIN_COPY
 * whose src slot holds 0. It also ends if one of those meets an absent page or
 * an address outside user space, or when the sample exceeds a limit or fills
 * its ring: the sample then has KC_SAMPLE_CHAIN_CUT. Chains are followed in the
 * order of their indexes.
 *
 * ESRCH: no thread of that process is followed. EINVAL: a step is malformed.
 * ERANGE: @index or @nr_steps is too large, or max_total_bytes is used up.
 */
struct kc_chain_spec {
	__u32 pid;
	__u32 index;
	__u32 nr_steps;
	__u32 reserved[5];
	struct kc_chain_step steps[KC_MAX_CHAIN_STEPS];
};

/*
 * KC_IOC_READ reads the memory of a followed thread without ever waiting for
 * the thread, whereas /proc/PID/mem hangs for as long as the process's
 * mmap_lock is held. The request reads all @length bytes or fails. If a page is
 * absent, the error is EBUSY while mmap_lock is held, and EFAULT otherwise. A
 * @length of 0 only tests the lock. ERANGE: @length is over KC_MAX_READ_BYTES.
 */
struct kc_read_spec {
	__u32 tid;
	__u32 length;
	__u64 address;
	__u64 buffer;
	__u64 reserved[3];
};

#define KC_SYMBOL_LEN 512
#define KC_MODULE_LEN 64

/*
 * KC_IOC_SYMBOL symbolizes a kernel address against the kernel's present
 * symbols, which include those of short-lived modules and BPF programs. ENOENT:
 * no function holds the address. EPERM: kernel addresses are hidden from this
 * session.
 */
struct kc_symbol_spec {
	__u64 address; /* in; the other fields are out */
	__u32 offset;  /* from the function's start */
	__u32 size;
	char name[KC_SYMBOL_LEN];
	/* Empty for the kernel itself, and for BPF. */
	char module[KC_MODULE_LEN];
};

/*
 * KC_IOC_SYSCALLS returns a table, indexed by the native system call number.
 * The last row sums the 32-bit calls and those whose number is out of range.
 */
#define KC_SYSCALL_ROWS 1024
#define KC_SYSCALL_OTHER (KC_SYSCALL_ROWS - 1)

/*
 * One system call's exact totals since KC_IOC_START. @calls is counted when a
 * call begins, and everything else when it returns.
 */
struct kc_syscall_totals {
	__u64 calls;
	__u64 errors;
	__u64 zeros;   /* calls that returned 0 */
	__u64 results; /* the sum of positive results, such as bytes */
	__u64 ns;
	__u64 slept;	/* calls that blocked */
	__u64 slept_ns; /* time in the calls that blocked */
	__u64 timeouts; /* the errors that are ETIMEDOUT; since ABI 1.1 */
};

/* For KC_IOC_SYSCALLS. ENOENT: the session has no "syscall" event. */
struct kc_syscalls_spec {
	__u64 buffer; /* for KC_SYSCALL_ROWS of struct kc_syscall_totals */
	__u64 reserved[3];
};

enum kc_probe_kind {
	KC_PROBE_ALLOCATE = 1, /* allocates as the *_arg fields describe */
	KC_PROBE_FREE = 2,     /* frees the block in block_arg */
	KC_PROBE_MMAP = 3,     /* allocates if anonymous, and not PROT_NONE */
	KC_PROBE_MUNMAP = 4,
	KC_PROBE_MREMAP = 5,
	/*
	 * An unwind hook: a probe on a function that throws an exception or
	 * switches stacks. Either would crash a thread that has a return probe
	 * pending. So at that function's entry the thread's pending return
	 * probes are undone, and the results of those calls are not reported.
	 */
	KC_PROBE_LEAVE = 6,
	/*
	 * The remaining kinds are for "function", and take no arguments or
	 * flags. One instruction can have one probe of each. Since ABI 1.1.
	 */
	KC_PROBE_ENTER = 7,	  /* on the function's entry */
	KC_PROBE_RETURN = 8,	  /* on one of its return instructions */
	KC_PROBE_RETURN_SITE = 9, /* on an instruction that it returns to */
	KC_PROBE_THROW = 10,	  /* where an exception or a longjmp starts */
	KC_PROBE_CATCH = 11,	  /* where one has landed */
};

/*
 * A flag of struct kc_probe_spec. The probed function may tail-call another
 * probed function with the size in another form: a count and a size multiplied
 * into one argument, or the size rounded up to pages. The module recognizes a
 * tail call by its equal size. With this flag it accepts those forms too, so
 * that the allocation is not counted twice. Since ABI 1.1.
 */
#define KC_PROBE_FORWARDS (1U << 0)
/* A longer string in the string_arg of a probe counts as this long. */
#define KC_MAX_STRING_BYTES (1U << 24)

/*
 * KC_IOC_ADD_PROBE puts a uprobe in the present targets, and in any target that
 * maps the file later. Hits of 32-bit code are ignored.
 *
 * For "alloc" and "nativemem", the uprobe is on a function's entry. A call that
 * allocates a period's bytes or more is always sampled, and weighs its size. A
 * smaller one is sampled with a chance of its size over the period, and weighs
 * the period. So weights are unbiased, whatever the order of sizes. A call for
 * more than max_period bytes (see struct kc_info) is assumed to fail, and is
 * not sampled.
 *
 * "alloc" takes only KC_PROBE_ALLOCATE. "nativemem" also tracks how the calls
 * nest: see struct kc_callers.
 *
 * ERANGE: the event has KC_MAX_PROBES probes already, or the offset is beyond
 * the file. EEXIST: the event has a probe there. EOPNOTSUPP: the kernel cannot
 * probe that instruction. EADDRINUSE, only before Linux 6.13: another session
 * probes the same instruction, and only one of the two sessions wants a return
 * probe, which the kernel would force on both. KC_IOC_START can also fail with
 * EADDRINUSE, for a "uprobe" event.
 */
struct kc_probe_spec {
	__u32 event;
	__u32 fd; /* open for reading */
	__u64 offset;
	__u64 tag; /* copied to kc_sample.detail, or kc_probe_hit.tag */
	__u32 kind;
	/* Each *_arg is an argument's position, from 1 to 6, or 0 for none. */
	__u8 size_arg;
	__u8 count_arg; /* multiplies the size */
	__u8 block_arg; /* the block that the call frees or replaces */
	/*
	 * The argument that points to where the call stores the block's
	 * address, as in posix_memalign(). Such a call returns 0 on success.
	 */
	__u8 result_arg;
	/*
	 * The argument that points to a string, whose size with its NUL is the
	 * call's size. @size_arg, if any, then limits the string's length, as
	 * for strndup(). No page is faulted in: the string is taken to end at
	 * its first absent page. Since ABI 1.1.
	 */
	__u8 string_arg;
	__u8 flags; /* KC_PROBE_FORWARDS */
	__u8 reserved[30];
};

/* Counters of all probes of KC_IOC_ADD_PROBE, since KC_IOC_START. */
struct kc_traps {
	__u64 traps; /* uprobe hits, at function entries and at returns */
	__u64 lost_frees;
	__u64 lost_results; /* lost KC_BLOCK_RETURNED and KC_BLOCK_KEPT */
	/*
	 * Calls that were not sampled, because a return probe could have killed
	 * their thread: see KC_EVENT_SKIP_SECCOMP. Before Linux 6.12, the first
	 * such call removes the function's uprobe from that process. Since ABI
	 * 1.1.
	 */
	__u64 skipped_shadow_stack;
	__u64 skipped_seccomp;
	/* For both of these, see struct kc_probe_hit. Since ABI 1.1. */
	__u64 lost_hits;
	__u64 disabled_sites;
	__u32 reserved[2];
};

/* One event's counters. After the stop, taken == delivered + lost. */
struct kc_event_stats {
	__u64 taken;
	__u64 delivered;
	__u64 lost;
	__u64 lost_weight;
	__u64 throttled; /* samples taken at a lengthened period */
	/*
	 * Once stopped, for "pmu": the time enabled, and the time on the PMU,
	 * each summed over all CPUs.
	 */
	__u64 enabled_ns;
	__u64 counted_ns;
	/*
	 * Once stopped, for "kprobe": the hits, by any task, that the kernel
	 * skipped because another kprobe's handler was running on that CPU.
	 */
	__u64 skipped;
};

#define KC_STATS_FORCED_STOP (1U << 0)	 /* stopped through netlink */
#define KC_STATS_KERNEL_HIDDEN (1U << 1) /* kernel addresses are withheld */
#define KC_STATS_YIELDED (1U << 2)	 /* KC_EVENT_YIELD has taken effect */

struct kc_stats {
	__u32 flags;
	__u32 threads; /* followed now */
	/*
	 * Threads that were not followed because the thread table was full. Any
	 * threads that they start are missed too, but are not counted.
	 */
	__u64 threads_missed;
	__u64 cpus_missed; /* times that sampling failed to start on a CPU */
	__u64 busy_ns;	   /* spent taking samples, on all CPUs */
	__u64 reserved[4];
	struct kc_event_stats events[KC_MAX_EVENTS];
};

#define KC_IOC_MAGIC 0xCE
#define KC_IOC_INFO _IOR(KC_IOC_MAGIC, 0, struct kc_info)
#define KC_IOC_CONFIGURE _IOW(KC_IOC_MAGIC, 1, struct kc_config)
#define KC_IOC_ADD_EVENT _IOWR(KC_IOC_MAGIC, 2, struct kc_event_spec)
#define KC_IOC_ADD_TARGET _IOW(KC_IOC_MAGIC, 3, struct kc_target_spec)
#define KC_IOC_SET_THREAD _IOW(KC_IOC_MAGIC, 4, struct kc_thread_spec)
#define KC_IOC_START _IO(KC_IOC_MAGIC, 5)
#define KC_IOC_STOP _IO(KC_IOC_MAGIC, 6)
#define KC_IOC_STATS _IOR(KC_IOC_MAGIC, 7, struct kc_stats)
#define KC_IOC_READ _IOW(KC_IOC_MAGIC, 8, struct kc_read_spec)
#define KC_IOC_SYMBOL _IOWR(KC_IOC_MAGIC, 9, struct kc_symbol_spec)
#define KC_IOC_SYSCALLS _IOW(KC_IOC_MAGIC, 10, struct kc_syscalls_spec)
#define KC_IOC_ADD_PROBE _IOW(KC_IOC_MAGIC, 11, struct kc_probe_spec)
#define KC_IOC_TRAPS _IOR(KC_IOC_MAGIC, 12, struct kc_traps)
#define KC_IOC_ADD_COUNTER _IOW(KC_IOC_MAGIC, 13, struct kc_counter_spec)
#define KC_IOC_SET_CHAIN _IOW(KC_IOC_MAGIC, 14, struct kc_chain_spec)

/* Rings */

#define KC_MAP_RING(cpu) (2 * (cpu))
#define KC_MAP_TAIL(cpu) (2 * (cpu) + 1)

struct kc_ring_head {
	__u64 head;
};

struct kc_ring_tail {
	__u64 tail;
};

/* Records */

enum kc_record_type {
	KC_RECORD_SAMPLE = 1,
	KC_RECORD_LOST = 2,
	KC_RECORD_BLOCK = 3,
	KC_RECORD_PROBE_HIT = 4,
	/* For readers' own use: the module never writes this type or above. */
	KC_RECORD_PRIVATE = 0x8000,
};

struct kc_record {
	__u32 size;
	__u16 type;
	__u16 flags;
	__u64 time;
};

/*
 * The event's samples that this ring has dropped since the last struct kc_lost
 * for that event. This record comes with the event's next sample, or at the
 * stop if there is room then.
 */
struct kc_lost {
	struct kc_record header;
	__u32 cpu;
	__u32 event;
	__u64 samples;
	__u64 weight;
};

enum kc_block_news {
	KC_BLOCK_RETURNED = 1, /* a sampled call has returned the block */
	KC_BLOCK_FREED = 2,
	/* The block is freed, unless KC_BLOCK_KEPT follows for that call. */
	KC_BLOCK_RESIZING = 3,
	KC_BLOCK_KEPT = 4, /* the call to resize the block has failed */
	KC_BLOCK_UNMAPPED = 5,
};

/*
 * Reports a change to a block of the target's memory, for KC_EVENT_BLOCKS. A
 * free is reported before it is done, and a new block after it is allocated. So
 * the order of the records' times is the true order, even if threads reuse an
 * address. To leave room for these records, the event's samples fill only half
 * a ring.
 */
struct kc_block {
	struct kc_record header; /* flags are enum kc_block_news */
	__u32 pid;
	__u32 tid;
	__u64 call; /* identifies the call: the sp at the function's entry */
	__u64 address;
	__u64 length; /* for KC_BLOCK_UNMAPPED: how many bytes */
};

/*
 * A target's hit of a probe of a "function" event. The entry and the return of
 * one call have the same @pid, @sp and @return_address. Since ABI 1.1.
 *
 * Other code can pass a return site too. If a CPU has over config[0] more hits
 * of return sites than of entries within a second, the last site that was hit
 * is disabled for good, and counts in disabled_sites of struct kc_traps.
 */
struct kc_probe_hit {
	struct kc_record header; /* flags are enum kc_probe_kind */
	__u32 pid;
	__u32 tid;
	/*
	 * The stack pointer. On x86-64, 8 is added, except at a return site, so
	 * that the pushed return address is left out.
	 */
	__u64 sp;
	__u64 return_address; /* 0 for a throw, a catch or an absent page */
	__u64 tag;
	__u16 event;
	/* For an entry: 1 if there is a uprobe at @return_address. */
	__u16 site_is_probed;
	/*
	 * How many of the event's hits so far have found no room in a ring, or
	 * were of a disabled site, modulo 2^32. Two hits with different counts
	 * may be of different calls.
	 */
	__u32 lost;
	char comm[KC_NAME_LEN];
};

/* What the CPU was doing when it was interrupted. */
enum kc_context {
	KC_CONTEXT_USER,
	KC_CONTEXT_KERNEL,
	KC_CONTEXT_SOFTIRQ,
	KC_CONTEXT_HARDIRQ,
	KC_CONTEXT_NMI,
};

/* The user stack goes on beyond stack_bytes. */
#define KC_SAMPLE_STACK_CUT (1U << 0)
/*
 * sp is in no stack with a known top, so at most KC_FOREIGN_STACK_BYTES were
 * copied.
 */
#define KC_SAMPLE_FOREIGN_STACK (1U << 1)
/*
 * The sample has no user registers or memory, for example because the task is
 * in exec or exit, or is a kernel worker.
 */
#define KC_SAMPLE_NO_USER (1U << 2)
/* The kernel stack is truncated: it does not reach the outermost frame. */
#define KC_SAMPLE_KERNEL_CUT (1U << 3)
/*
 * The sample has no kernel stack, registers or user memory, for lack of room or
 * of CPU time. It counts as delivered. Only with KC_CONFIG_STACKLESS.
 */
#define KC_SAMPLE_STACKLESS (1U << 4)
/* A pointer chain has ended early: see struct kc_chain_spec. */
#define KC_SAMPLE_CHAIN_CUT (1U << 5)

#define KC_FOREIGN_STACK_BYTES 16384

/*
 * A sample's sections start @fixed_size bytes into the record. That size grows
 * as later ABI versions add fields to this struct.
 */
struct kc_sample {
	struct kc_record header; /* flags are KC_SAMPLE_* */
	__u32 pid;
	__u32 tid;
	__u32 cpu;
	__u16 fixed_size;
	__u8 event;
	__u8 context;
	__u64 weight; /* how much of the event this sample stands for */
	__u64 detail; /* a probe's tag, or 0 */
	char comm[KC_NAME_LEN];
	__u64 cgroup; /* the id (inode) of the task's v2 cgroup, or 0 */
};

enum kc_section_kind {
	KC_SECTION_KERNEL_STACK = 1,
	KC_SECTION_USER_REGS = 2,
	KC_SECTION_USER_MEMORY = 3,
	KC_SECTION_TIMES = 4,
	KC_SECTION_WAIT = 5,
	KC_SECTION_WAKEUP = 6,
	KC_SECTION_CALL = 7,
	KC_SECTION_ALLOCATION = 8,
	KC_SECTION_CALLERS = 9,
	KC_SECTION_FILE = 10,
	KC_SECTION_PRECISE = 11,
	KC_SECTION_THREAD_POINTER = 12,
};

struct kc_section {
	__u32 size;
	__u16 kind;
	__u16 flags;
};

/*
 * The interrupted instruction, then return addresses, innermost first. Where
 * the stack crosses an earlier interrupt, the entry is the interrupted pc plus
 * one, so that a reader can subtract one from every entry but the first.
 */
struct kc_kernel_stack {
	struct kc_section header;
	__u64 pc[];
};

enum kc_regs_abi {
	KC_REGS_X86_64 = 1, /* rax rdx rcx rbx rsi rdi rbp rsp r8-r15 */
	KC_REGS_ARM64 = 2,  /* x0-x30 sp */
	KC_REGS_I386 = 3,   /* laid out as KC_REGS_X86_64 */
	KC_REGS_ARM32 = 4,  /* r0-r14 */
};

/* The user-mode registers, in the order of their DWARF numbers. */
struct kc_user_regs {
	struct kc_section header;
	__u32 abi;
	__u32 count;
	__u64 pc;
	__u64 reg[];
};

/*
 * The base of the thread's local storage: the FS base on x86-64, and TPIDR_EL0
 * on arm64. Each sample with 64-bit user registers has this section. If a
 * thread sets its FS base with wrfsbase, and not by a system call, the new
 * value shows only after its next context switch. Since ABI 1.1.
 */
struct kc_thread_pointer {
	struct kc_section header;
	__u64 address;
};

#define KC_MEMORY_SIDE_READ (1U << 0) /* a side read, not part of a stack */
/* A side read that a pointer chain made. These come last. Since ABI 1.1. */
#define KC_MEMORY_CHAIN (1U << 1)

/*
 * One contiguous range of user memory, padded with zeros to a multiple of 8.
 * The ranges of the stack come first, from sp (less the red zone) upwards, with
 * a gap for each absent page. If sp is on a signal stack, the stack that the
 * signal interrupted follows.
 */
struct kc_user_memory {
	struct kc_section header; /* flags are KC_MEMORY_* */
	__u64 address;
	__u64 length;
	__u8 bytes[];
};

#define KC_PRECISE_KERNEL (1U << 0) /* @pc is in the kernel, not user code */

/*
 * With KC_EVENT_PRECISE, the instruction that the hardware recorded at the
 * overflow, as Intel's PEBS and AMD's IBS do. The interrupt comes some
 * instructions later, perhaps in another function or mode. All else in the
 * sample is from the time of the interrupt, so that the registers match the
 * stacks. A kernel pc is 0 if the session gets no kernel stacks. Breakpoints,
 * and software events other than clocks, are exact and have no such section.
 */
struct kc_precise {
	struct kc_section header; /* flags are KC_PRECISE_* */
	__u64 pc;
};

/*
 * A system call, sampled as it returns. Its chance of being sampled is about
 * its length over the period, but at least 1 in 1024 unless the event is
 * throttled. So the sample stands for @calls such calls, and weighs @calls
 * times @length.
 */
struct kc_call {
	struct kc_section header;
	__u32 row; /* as in KC_IOC_SYSCALLS */
	__u32 calls;
	__s64 result;
	__u64 length; /* in nanoseconds */
};

/* The sampled call has a probe of kind KC_PROBE_MMAP or KC_PROBE_MREMAP. */
#define KC_ALLOCATION_MAPS (1U << 0)

/*
 * A sampled allocation. The sample is taken at the entry of the allocating
 * function, so its registers hold the call's arguments.
 */
struct kc_allocation {
	struct kc_section header; /* flags are KC_ALLOCATION_* */
	__u64 size;
};

#define KC_CALLER_PROBED (1U << 0) /* a return probe is pending */

struct kc_caller {
	__u64 sp; /* the stack pointer at the entry of @function */
	__u64 return_address;
	__u64 function;
	__u64 flags; /* KC_CALLER_* */
};

/*
 * With "nativemem", in samples of any event: the allocating calls that the
 * thread may be in, outermost first. The module sees a call return only if the
 * call has a return probe, so any of these calls may have ended: check them
 * against the stack. A tail call from one of these calls is part of the same
 * allocation, so it is neither listed nor sampled.
 */
struct kc_callers {
	struct kc_section header;
	struct kc_caller caller[];
};

/*
 * Waits
 * -----
 * A wait runs from a thread's leaving its CPU until it is back on one. It has
 * two parts: blocked until the wake-up, and then ready to run. A preempted
 * thread is never blocked. No wait begins before KC_IOC_START.
 *
 * A part that is at least a period long weighs its length. Each thread's
 * shorter parts are laid end to end, and one random instant is drawn from each
 * period of that total. The part that holds the instant weighs a period. So
 * weights are unbiased, and a thread's total weight is within one period of its
 * time off the CPU. Throttling makes that period longer, up to config[0]. If
 * that is not enough, samples are stackless or lost.
 *
 * A wait with any weight is sampled when it ends. Besides, a watchdog (a kernel
 * worker) takes one snapshot of each part that has lasted config[0], and of
 * every wait that lasts until the stop. A snapshot is a sample with
 * KC_WAIT_ONGOING and no weight. The watchdog scans the threads at least four
 * times in each config[0] nanoseconds, if the kernel's tick and max_cpu_percent
 * allow. A snapshot that finds no room in the ring is repeated, not lost. A
 * wait that has had a snapshot is always sampled at its end too, with the exact
 * lengths of its two parts as weights.
 */

#define KC_TIMES_IO_COUNTS (1U << 0) /* the kernel has CONFIG_TASK_XACCT */

/*
 * A thread's times since KC_IOC_START. In a session with a "wait" event, every
 * sample of a target has this section, until that thread exits.
 */
struct kc_times {
	struct kc_section header; /* flags are KC_TIMES_* */
	__u64 running;
	__u64 blocked; /* in the waits that have ended */
	/*
	 * How many calls to read and to write the thread has ever finished, as
	 * syscr and syscw in /proc/PID/io, modulo 2^32. Since ABI 1.1, and only
	 * with KC_TIMES_IO_COUNTS.
	 */
	__u32 reads;
	__u32 writes;
};

struct kc_syscall {
	/*
	 * Negative if the thread is in no system call, or if 64-bit code has
	 * made a 32-bit call, whose number would be misread.
	 */
	__s64 number;
	__u64 args[3];
};

#define KC_WAIT_ONGOING (1U << 0)
#define KC_WAIT_UNINTERRUPTIBLE (1U << 1) /* blocked in state D */
#define KC_WAIT_WOKEN (1U << 2)		  /* the waker_* fields are set */
#define KC_WAIT_MMAP_LOCK (1U << 3)	  /* kernel_lock is the mmap_lock */

/*
 * If a thread waits in the native futex or restart_syscall call, its "wait"
 * sample has a side read of this many bytes at the futex's address, args[0].
 */
#define KC_FUTEX_BYTES 32

struct kc_wait {
	struct kc_section header; /* flags are KC_WAIT_* */
	__u64 start;
	/*
	 * The time of the wake-up. It equals @start if the thread never
	 * blocked, and @end if the thread is still blocked.
	 */
	__u64 woken;
	__u64 end;
	/*
	 * A thread that times out on a futex and soon waits on it again is
	 * retrying. This is when the first of those waits began, or @start if
	 * the thread is not retrying.
	 */
	__u64 first_try;
	__u64 blocked_weight;
	__u64 ready_weight;
	__u64 throttled; /* of the ready part, how much was CFS throttling */
	struct kc_syscall syscall;
	/*
	 * A keyed hash of the address of the last kernel lock that the thread
	 * contended for, or 0.
	 */
	__u64 kernel_lock;
	__u64 wakeup; /* the id of the waker's sample, or 0 */
	/*
	 * The ids of the waker, which is whoever woke the thread. Both are 0 if
	 * the waker is an interrupt, or is unknown.
	 */
	__u32 waker_pid;
	__u32 waker_tid;
	char waker_comm[KC_NAME_LEN];
	/* An enum kc_context: KC_CONTEXT_KERNEL if the waker is a thread. */
	__u32 waker_context;
	/*
	 * One system call or page fault can sleep many times. This is how many
	 * microseconds before @start the first of those sleeps began, sampled
	 * or not. So @start / 1000 - @call_age_us is the same for all of them.
	 * The field is 0 in a futex wait and in a kernel worker, and saturates
	 * at 2^32 - 1. Since ABI 1.1.
	 *
	 * To see where a call ends, the module sets TIF_NOTIFY_RESUME on a
	 * sleeping thread, and the return to user mode clears it. If the kernel
	 * sets that flag too, as for task work or a cgroup over its limits, two
	 * calls can count as one, but only if they have the same number and no
	 * read or write ended between them. One call counts as several if it
	 * reads files inside the kernel, as execve() does, or enters a KVM
	 * guest, which clears the flag.
	 */
	__u32 call_age_us;
};

/* The file is the mapped file of a page fault, not a descriptor's file. */
#define KC_FILE_FAULT (1U << 0)
#define KC_FILE_DELETED (1U << 1) /* the name has been unlinked */
#define KC_FILE_CUT (1U << 2)	  /* the start of the path is missing */
#define KC_FILE_MOUNTED (1U << 3) /* mount_root is set */

#define KC_MAX_PATH_BYTES 1024
#define KC_MAX_PATH_DEPTH 48

enum kc_socket_role {
	KC_SOCKET_OTHER,
	KC_SOCKET_LISTENING,
	/*
	 * An accepted TCP socket is recognized by the backlog that it inherits
	 * from its listener. If that backlog is 0, the socket is reported as
	 * KC_SOCKET_CONNECTED instead.
	 */
	KC_SOCKET_ACCEPTED,
	KC_SOCKET_CONNECTED,
};

/*
 * The file, pipe or socket that a blocked thread or a sampled system call was
 * using. Since ABI 1.1. It is one of these, in 64-bit code:
 *
 * - The first argument of a call that reads, writes, syncs, locks, connects or
 *   the like. There is no section if the descriptor has been closed or replaced
 *   since the module saw the call begin or first sleep.
 * - The descriptor of a poll() or ppoll() that has only one, or the input of a
 *   sendfile() in an uninterruptible wait. Such a descriptor is looked up when
 *   the sample is taken, even if it was replaced during the call.
 * - With KC_FILE_FAULT, the mapped file of a page fault from user mode. It can
 *   be the file of an earlier fault, so believe it only if the kernel stack
 *   shows a fault on a file.
 *
 * A stackless sample has no such section.
 */
struct kc_file {
	struct kc_section header; /* flags are KC_FILE_* */
	__u64 inode;
	/* When a TCP socket last sent data, to within a tick; or 0. */
	__u64 last_sent;
	__u32 device; /* as in /proc/PID/mountinfo: major << 20 | minor */
	__u16 type;   /* the S_IFMT bits of the mode */
	/*
	 * The length of the prefix of @path that names the mount's root, such
	 * as the source directory of a bind mount. The rest of @path is
	 * relative to the mount point.
	 */
	__u16 mount_root;
	char device_name[32]; /* the kernel's name for the file system */
	/* A socket's peer or, if it has none, its own address. */
	__u16 family;
	__u16 role; /* enum kc_socket_role */
	__u16 port; /* in the host's byte order */
	__u16 reserved;
	__u8 address[16];
	/*
	 * Ends with a NUL. A file's path is from the root of its file system; a
	 * file that is in no folder has only a name, such as "[eventfd]". A
	 * unix socket has the name that it or its peer is bound to, with '@'
	 * for each NUL of an abstract name.
	 */
	char path[];
};

/*
 * Marks the sample of a waker: the thread or interrupt that woke a blocked
 * thread. A waker is sampled if the blocked part of that thread's wait has
 * weight. The waker's sample has no weight itself, and can come after the
 * sample of the thread that it woke. If the waker is not a target, its sample
 * has KC_SAMPLE_NO_USER. An interrupt's sample has that flag too, and a pid and
 * tid of 0, and its kernel stack ends at the interrupt's entry. On arm64, a
 * softirq's stack goes on into the code that it interrupted.
 */
struct kc_wakeup {
	struct kc_section header;
	__u64 id;
};

#endif /* _UAPI_KCOLLECT_H */
