// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes of the scheduler's tracepoints. They keep each profiled thread's
 * times on and off the CPU in its struct kc_account. Except for the probe of
 * lock contention, all of this runs under a run queue's or a task's lock, and
 * never in an NMI. It must not wake, print, allocate or take a lock.
 */
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <trace/events/lock.h>
#include <trace/events/sched.h>

#include "compat/compat.h"
#include "compat/sched.h"
#include "capture/file.h"
#include "source/wait/cfs_throttle.h"
#include "source/wait/sampler.h"
#include "source/wait/sched.h"
#include "source/wait/weigh.h"

/*
 * A thread that times out on a futex and waits on it again is retrying, unless
 * it has run for longer than this in between. A series of retries is timed from
 * its first wait, so that a thread that is stuck in such a loop is still
 * noticed.
 */
#define KC_RETRY_NS (10 * NSEC_PER_MSEC)

static bool kc_account_was_woken(const struct kc_account *account)
{
	return account->woken > account->since;
}

/*
 * The fast path: whether a wait of @length is too short to trigger a sample, so
 * that kc_report_wait() need not be called. Samples are taken at intervals of a
 * thread's total waiting time, and @account->budget is how much longer the
 * thread may wait before the next one can be due.
 */
static bool kc_within_budget(const struct kc_account *account, u64 length)
{
	return length < account->budget && !account->retrying &&
	       !READ_ONCE(account->force_report);
}

/*
 * A value that usually differs between two successive system calls of current:
 * the call's number, combined with current's count of reads and writes if the
 * kernel keeps one. It changes within a call only if the call uses
 * kernel_read() or the like, as execve() does.
 */
static u32 kc_call_key(long number)
{
#ifdef CONFIG_TASK_XACCT
	return number + ((current->ioac.syscr + current->ioac.syscw) << 16);
#else
	return number;
#endif
}

/*
 * Notes the time of the first sleep in a system call or page fault, so that
 * several sleeps of one call can be recognized as belonging together.
 *
 * A probe of sys_enter could show where calls begin, but would slow down every
 * call on the host. So this sets TIF_NOTIFY_RESUME, which the kernel clears on
 * the return to user mode: a cleared flag shows that the call has ended. The
 * flag's only other effect is a check for pending work. Entering a KVM guest
 * clears the flag too, and so starts a new call.
 */
static void kc_sleep_in_call(struct kc_account *account, long number,
			     unsigned long fd, u64 now)
{
	u32 key = kc_call_key(number);

	if (unlikely(current->flags & KC_PF_WORKER) ||
	    (account->call_start && account->call_key == key))
		return;
	account->call_start = now;
	account->call_key = key;
	account->file_id = kc_file_id(fd);
	set_thread_flag(TIF_NOTIFY_RESUME);
}

static void kc_fall_asleep(struct kc_account *account, u64 now)
{
	struct pt_regs *regs = task_pt_regs(current);
	long number = syscall_get_nr(current, regs);
	unsigned long args[6];
	u64 futex = 0;

	kc_syscall_arguments(current, regs, args);
	if (kc_is_futex_call(number)) {
		futex = args[0];
		account->call_start = 0;
	} else {
		kc_sleep_in_call(account, number, args[0], now);
	}

	if (unlikely(account->futex) && futex == account->futex &&
	    account->running - account->running_at_timeout <= KC_RETRY_NS)
		account->retrying = true;
	else
		account->first_try = now;
	account->futex = futex;
	account->state = KC_SCHED_ASLEEP;
}

static noinline void kc_get_preempted(struct kc_account *account, u64 now)
{
	account->state = KC_SCHED_PREEMPTED;
	if (likely(!kc_task_is_throttled(current)))
		return;

	account->state = KC_SCHED_THROTTLED;
	kc_cfs_throttle_begin(current, now);
}

static void kc_switch_out(struct kc_account *account, bool preempted, u64 now)
{
	account->running += kc_elapsed(account->since, now);
	WRITE_ONCE(account->since, now);
	/*
	 * See whether current has left the kernel since kc_sleep_in_call().
	 * Check at a preemption too: on most kernels rseq sets
	 * TIF_NOTIFY_RESUME after this probe, so a later check would miss that
	 * the flag had been cleared.
	 */
	if (!test_thread_flag(TIF_NOTIFY_RESUME))
		account->call_start = 0;
	if (preempted)
		kc_get_preempted(account, now);
	else
		kc_fall_asleep(account, now);
}

static void kc_switch_in(struct kc_account *account,
			 const struct task_struct *task, u64 now)
{
	u64 length = now - account->since;

	kc_cfs_throttle_end(task, now);
	if (likely(kc_within_budget(account, length)))
		account->budget -= length;
	else
		kc_report_wait(account, task, now);

	if (kc_account_was_woken(account))
		account->blocked += account->woken - account->since;
	/*
	 * kc_fall_asleep() sees a retry if the next wait is on @account->futex.
	 * Only a timeout leads to a retry, so forget the futex unless this wait
	 * timed out. A wake-up from an interrupt is taken to be a timeout.
	 */
	if (account->futex && account->state == KC_SCHED_ASLEEP) {
		account->retrying = false;
		account->running_at_timeout = account->running;
		if (!kc_account_was_woken(account) ||
		    account->waker_context == KC_CONTEXT_KERNEL)
			account->futex = 0;
	}
	account->state = KC_SCHED_ON_CPU;
	WRITE_ONCE(account->since, now);
}

static noinline void kc_switch(bool preempted, struct task_struct *prev,
			       struct task_struct *next)
{
	struct kc_account *out = kc_account_find(prev),
			  *in = kc_account_find(next);
	u64 now;

	if (!out && !in)
		return;

	now = ktime_get_mono_fast_ns();
	if (out)
		kc_switch_out(out, preempted, now);
	if (in)
		kc_switch_in(in, next, now);
}

static void kc_probe_switch(void *data, KC_SWITCH_PROTO)
{
	if (kc_may_have_account(prev) || kc_may_have_account(next))
		kc_switch(preempt || kc_task_state(prev) == TASK_RUNNING, prev,
			  next);
}

static enum kc_context kc_waker_context(void)
{
	if (likely(in_task()))
		return KC_CONTEXT_KERNEL;
	return hardirq_count() ? KC_CONTEXT_HARDIRQ : KC_CONTEXT_SOFTIRQ;
}

static noinline void kc_wake(struct task_struct *task)
{
	struct kc_account *account = kc_account_find(task);
	enum kc_sched_state state;
	u64 now;

	if (!account)
		return;
	/*
	 * Ignore a wake-up that comes before the task has left its CPU. A task
	 * can even wake itself.
	 */
	state = READ_ONCE(account->state);
	if (unlikely(state != KC_SCHED_ASLEEP) &&
	    (state != KC_SCHED_UNKNOWN || kc_task_on_cpu(task)))
		return;

	now = ktime_get_mono_fast_ns();
	WRITE_ONCE(account->woken, now);
	account->woken_from = kc_task_state(task);
	account->waker_context = kc_waker_context();
	account->waker_pid = current->tgid;
	account->waker_tid = current->pid;
	memcpy(account->waker_comm, current->comm, KC_NAME_LEN);
	if (unlikely(!kc_within_budget(account, now - account->since)))
		kc_report_wakeup(account, task, now);
}

static void kc_probe_waking(void *data, struct task_struct *task)
{
	if (kc_may_have_account(task))
		kc_wake(task);
}

#ifdef LCB_F_SPIN /* since 5.19 */
/*
 * Notes the kernel lock that current is about to sleep on. For a spinning lock
 * this is called in any context, NMI included, and returns at once. Otherwise
 * it runs in process context.
 */
static void kc_probe_contention(void *data, void *lock, unsigned int flags)
{
	struct kc_account *account;

	if ((flags & LCB_F_SPIN) || !kc_may_have_account(current))
		return;
	preempt_disable_notrace();
	account = kc_account_find(current);
	if (account)
		WRITE_ONCE(account->kernel_lock, lock);
	preempt_enable_notrace();
}
#endif

static struct kc_hook kc_sched_list[] = {
	KC_HOOK(sched_switch, kc_probe_switch),
	KC_HOOK(sched_waking, kc_probe_waking),
#ifdef LCB_F_SPIN
	KC_HOOK(contention_begin, kc_probe_contention),
#endif
};

struct kc_hooks kc_sched_hooks = KC_HOOKS(kc_sched_list);
