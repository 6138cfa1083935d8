// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tables of well-known functions that threads block in. "kcollect why" uses
 * them to tell what a wait is for, and whether the thread is merely idle. Most
 * waits are judged by the structure of their stacks (nesting.c), and need no
 * row here.
 */
#include "report/why/idioms.h"

#include <fnmatch.h>

#include "base/memory.h"

#define CONCURRENT "java.util.concurrent."

/* In each table, the first pattern that matches decides. */
struct rule {
	const char *pattern;
	enum kc_idiom idiom;
};

static const struct rule kernel_rules[] = {
	{ "get_signal", KC_IDIOM_STOPPED },
	{ "ptrace_stop*", KC_IDIOM_STOPPED },
	{ "__refrigerator", KC_IDIOM_STOPPED },
	{ "handle_mm_fault", KC_IDIOM_FAULT },
	{ "io_schedule*", KC_IDIOM_DISK },
	{ "*folio_wait_*", KC_IDIOM_DISK },
	{ "wait_on_page_*", KC_IDIOM_DISK },
	{ "submit_bio*", KC_IDIOM_DISK },
	{ "balance_dirty_pages*", KC_IDIOM_DISK },
	{ "vfs_fsync*", KC_IDIOM_DISK },
	{ "jbd2_*", KC_IDIOM_DISK },
	{ "ext4_*", KC_IDIOM_DISK },
	{ "xfs_*", KC_IDIOM_DISK },
	{ "btrfs_*", KC_IDIOM_DISK },
	{ "nfs_*", KC_IDIOM_DISK },
	{ "v9fs_*", KC_IDIOM_DISK },
	{ "fuse_simple_request", KC_IDIOM_DISK },
	{ "*epoll_*wait*", KC_IDIOM_EPOLL },
	{ "*nanosleep*", KC_IDIOM_SLEEP },
	{},
};

static const struct rule user_rules[] = {
	/* The JDK, and the thread pools of Java's servers. */
	{ CONCURRENT "ThreadPoolExecutor.getTask", KC_IDIOM_IDLE },
	{ CONCURRENT "ForkJoinPool.awaitWork", KC_IDIOM_IDLE },
	{ "java.lang.ref.ReferenceQueue.remove*", KC_IDIOM_IDLE },
	{ "java.lang.ref.Reference.waitFor*", KC_IDIOM_IDLE },
	{ "*.threads.ThreadPoolExecutor.getTask", KC_IDIOM_IDLE },
	{ "*.QueuedThreadPool*.idleJobPoll", KC_IDIOM_IDLE },
	{ "io.netty.*.takeTask", KC_IDIOM_IDLE },
	{ "io.netty.*.waitForNextTick", KC_IDIOM_IDLE },
	{ "*.cassandra.concurrent.SEPWorker.doWaitSpin", KC_IDIOM_IDLE },
	{ "kafka.network.RequestChannel.receiveRequest", KC_IDIOM_IDLE },
	/*
	 * A ZooKeeper follower is idle here. It answers each of the leader's
	 * pings and then reads again. A read that follows a send normally
	 * counts as a wait for a reply, which this row overrides.
	 */
	{ "*.zookeeper.server.quorum.Learner.readPacket", KC_IDIOM_IDLE },

	/* Go's scheduler, whose threads sleep when no goroutine can run. */
	{ "runtime.futexsleep", KC_IDIOM_IDLE },
	{ "runtime.netpoll", KC_IDIOM_IDLE },
	{ "runtime.usleep*", KC_IDIOM_IDLE },

	/* Python's library, and its servers. */
	{ "_shutdown (threading.py)", KC_IDIOM_IDLE },
	{ "*sleep (arbiter.py)", KC_IDIOM_IDLE },
	{ "*_run_once (base_events.py)", KC_IDIOM_EVENT_LOOP },
	{ "*result (_base.py)", KC_IDIOM_RESULT },
	{ "*put (queue.py)", KC_IDIOM_RESULT },
	{ "*acquire (threading.py)", KC_IDIOM_RESULT },

	{ "node::*::PlatformWorkerThread*", KC_IDIOM_RUNTIME_WORKER },

	{ "CheckpointWriteDelay", KC_IDIOM_PACING },
	{ "vacuum_delay_point", KC_IDIOM_PACING },

	{ "aeProcessEvents", KC_IDIOM_EVENT_LOOP },
	{ "aeMain", KC_IDIOM_EVENT_LOOP },
	{ "uv_run", KC_IDIOM_EVENT_LOOP },
	{ "ngx_process_events_and_timers", KC_IDIOM_EVENT_LOOP },
	{ "event_base_loop", KC_IDIOM_EVENT_LOOP },
	{ "ev_run", KC_IDIOM_EVENT_LOOP },
	{ "io.netty.*.processSelectedKeys", KC_IDIOM_EVENT_LOOP },
	{ "io.netty.*.processReady", KC_IDIOM_EVENT_LOOP },

	{ CONCURRENT "FutureTask.get", KC_IDIOM_RESULT },
	{ CONCURRENT "CompletableFuture.*Get", KC_IDIOM_RESULT },
	{ CONCURRENT "CountDownLatch.await", KC_IDIOM_RESULT },
	{ CONCURRENT "Semaphore.acquire*", KC_IDIOM_RESULT },
	{ CONCURRENT "*Queue.put", KC_IDIOM_RESULT },
	{ CONCURRENT "*Deque.put*", KC_IDIOM_RESULT },
	{ "*.AbstractFuture.get", KC_IDIOM_RESULT },
	{ "*std::__atomic_futex_unsigned_base::*", KC_IDIOM_RESULT },
	{ "std::__future_base::*::_M_complete_async*", KC_IDIOM_RESULT },

	{ "SafepointSynchronize::block*", KC_IDIOM_SAFEPOINT },
	{ "VMThread::execute*", KC_IDIOM_VM_OPERATION },
	{ "java.lang.Runtime.gc", KC_IDIOM_VM_OPERATION },
	{ "*.misc.Unsafe.park", KC_IDIOM_JAVA_WAIT },
	{ "java.lang.Object.wait*", KC_IDIOM_JAVA_WAIT },
	{ "java.lang.Thread.sleep*", KC_IDIOM_SLEEP },
	{},
};

enum kc_idiom kc_idiom_of(const struct kc_profile *profile,
			  const struct kc_frame *frame)
{
	const char *function = kc_function_name(profile, frame);
	/* --offsets appends "+0x..." to a name. */
	char *name __autofree = kc_strndup(function, strcspn(function, "+"));
	const struct rule *rule =
		kc_kind_is_kernel(frame->kind) ? kernel_rules : user_rules;

	while (rule->pattern && fnmatch(rule->pattern, name, FNM_NOESCAPE))
		rule++;
	return rule->idiom;
}
