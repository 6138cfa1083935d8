// SPDX-License-Identifier: GPL-2.0-only
/*
 * The watchdog periodically scans the profiled threads, and takes a snapshot (a
 * sample of a thread that is off its CPU) of those that have waited for longer
 * than a threshold. It runs in a kernel worker, and takes no lock that a stuck
 * thread can hold.
 *
 * A wait has two parts: blocked until the wake-up, and then ready to run. A
 * thread that times out on a futex and soon waits on it again is retrying, and
 * each of those waits is a try. A thread is dirty if it may need a snapshot. A
 * scan checks only the dirty threads, whose bits are set in kc_threads->dirty.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "compat/sched.h"
#include "target/remote.h"
#include "target/thread.h"
#include "source/throttle.h"
#include "source/wait/watchdog.h"

#define KC_SCANS_PER_THRESHOLD 4
/*
 * The longest time between scans, unless kc_delay_after() requires more. Each
 * scan also calls kc_waits_relax(), which halves a sampling period that was
 * lengthened under load. So scans must be frequent even if the threshold for a
 * snapshot is long.
 */
#define KC_MAX_DELAY_NS (50 * NSEC_PER_MSEC)

static atomic_t kc_nr_watchdogs;

/*
 * The start of the current part of the wait: when the thread left its CPU or,
 * if it has been woken since, when that happened.
 */
static u64 kc_part_start(const struct kc_account_view *view)
{
	return max(kc_view_since(view),
		   READ_ONCE(kc_view_account(view)->woken));
}

static enum kc_sched_state kc_state_of(const struct kc_account_view *view)
{
	return READ_ONCE(kc_view_account(view)->state);
}

/*
 * Whether the thread needs a snapshot: user space has asked for one, or a part
 * of the thread's wait or a run of futex retries has lasted @threshold without
 * a snapshot.
 */
static bool kc_is_overdue(const struct kc_account_view *view, u64 threshold,
			  u64 now)
{
	u64 first_try = kc_view_first_try(view);
	enum kc_sched_state state = kc_state_of(view);
	u64 start = kc_part_start(view);

	if (state == KC_SCHED_ON_CPU)
		return false;
	if (READ_ONCE(view->snapshot_wanted))
		return true;
	if (view->snapshot_start != start &&
	    kc_elapsed(start, now) >= threshold)
		return true;
	return state == KC_SCHED_ASLEEP && !kc_view_was_woken(view) &&
	       view->snapshot_first_try != first_try &&
	       kc_elapsed(first_try, now) >= threshold;
}

/*
 * Whether the snapshot shows a thread that is asleep, with its wake-up still to
 * come. Scans skip such a thread until that wake-up marks it dirty.
 *
 * The account misses a wake-up that begins before the thread has left its CPU,
 * or before the account is started. The thread is then TASK_WAKING until its
 * CPU handles the wake-up, which can take long in a virtual machine. It must
 * not count as blocked, since no further wake-up will come. Nor will one for a
 * new thread, whose first run begins without the sched_waking tracepoint.
 */
static bool kc_is_blocked(const struct kc_account_view *view,
			  const struct kc_snapshot *snapshot)
{
	enum kc_sched_state state = kc_state_of(view);

	return snapshot->state != TASK_RUNNING &&
	       snapshot->state != TASK_WAKING && snapshot->state != TASK_NEW &&
	       !kc_view_was_woken(view) &&
	       (state == KC_SCHED_ASLEEP || state == KC_SCHED_UNKNOWN);
}

static void kc_describe_ongoing(struct kc_wait *wait,
				const struct kc_watchdog *watchdog,
				const struct kc_account_view *view)
{
	const struct kc_snapshot *snapshot = &watchdog->snapshot;

	kc_wait_describe(wait, watchdog->waits, view, snapshot->task,
			 ktime_get_mono_fast_ns());
	wait->header.flags |= KC_WAIT_ONGOING;
	wait->syscall = snapshot->syscall;
	if (kc_is_blocked(view, snapshot)) {
		wait->woken = wait->end;
		if (kc_state_is_uninterruptible(snapshot->state))
			wait->header.flags |= KC_WAIT_UNINTERRUPTIBLE;
	} else if (kc_state_of(view) == KC_SCHED_THROTTLED) {
		wait->throttled = wait->end - wait->woken;
	}
}

/*
 * Writes watchdog->snapshot to this CPU's ring buffer. A snapshot that finds no
 * room is tried again in the next scan. @last means that the watchdog is
 * stopping and no scan follows, so such a snapshot is written without its
 * stacks instead. If even that does not fit, it is counted as a lost sample
 * whose weight is the whole length of the wait.
 */
static int kc_write_snapshot(struct kc_watchdog *watchdog,
			     const struct kc_thread_info *info, bool last)
{
	const struct kc_event *event = watchdog->waits->event;
	struct kc_trigger trigger;
	struct kc_event_cpu *cpu;
	struct kc_wait wait;
	int err = -ENOSPC;

	preempt_disable();
	cpu = kc_event_this_cpu(event);
	if (!cpu) {
		preempt_enable();
		return -EAGAIN;
	}

	kc_describe_ongoing(&wait, watchdog, info->view);
	trigger = kc_wait_trigger(watchdog->waits, &wait,
				  kc_view_account(info->view)->file_id);
	trigger.file.fault = watchdog->snapshot.fault;
	trigger.needs_stacks = !last;
	if (last || !kc_ring_is_half_full(&cpu->stream->ring))
		err = kc_capture_snapshot(event->scope, cpu->stream, &trigger,
					  info, &watchdog->snapshot);
	if (err == -ENOSPC && last) {
		trigger.weight = wait.end - wait.start;
		kc_stream_lose(cpu->stream, &trigger);
	}
	local64_add(kc_elapsed(wait.end, ktime_get_mono_fast_ns()),
		    &cpu->stream->busy_ns);
	preempt_enable();
	return err;
}

static int kc_snapshot_task(struct kc_watchdog *watchdog,
			    struct task_struct *task,
			    const struct kc_thread_info *info, bool last)
{
	struct kc_threads *threads = &watchdog->waits->event->scope->threads;
	struct mm_struct *mm;
	bool in_cgroup;
	int err;

	if (!kc_snapshot_take(&watchdog->snapshot, task) ||
	    kc_part_start(info->view) != info->view->snapshot_start)
		return -EAGAIN;
	rcu_read_lock();
	in_cgroup = kc_threads_in_cgroup(threads, task);
	rcu_read_unlock();
	if (!in_cgroup)
		return 0;

	/*
	 * If the task has done an exec since the snapshot, this is the wrong
	 * mm. That is harmless: kc_capture_snapshot() drops the sample if the
	 * task has run since the snapshot.
	 */
	mm = get_task_mm(task);
	if (mm)
		kthread_use_mm(mm);
	err = kc_write_snapshot(watchdog, info, last);
	if (mm) {
		kthread_unuse_mm(mm);
		kc_remote_put_mm(mm);
	}
	return err;
}

/*
 * Makes the scans skip a blocked thread whose snapshot has been taken, so that
 * the thread costs nothing more until it is woken. @start is when the current
 * part of its wait began.
 */
static void kc_thread_mark_clean(struct kc_thread *thread, u64 start)
{
	clear_bit(thread->index, thread->owner->dirty);
	/*
	 * Clear the bit before reading the times again, so that no wake-up is
	 * missed. Pairs with kc_session_on_wakeup().
	 */
	smp_mb__after_atomic();
	if (kc_part_start(&thread->view) != start ||
	    READ_ONCE(thread->view.snapshot_wanted))
		kc_thread_mark_dirty(thread);
}

static int kc_snapshot_thread(struct kc_watchdog *watchdog,
			      struct kc_thread *thread, bool last)
{
	struct kc_account_view *view = &thread->view;
	u64 start = kc_part_start(view), before = view->snapshot_start;
	u64 first_try = kc_view_first_try(view);
	struct kc_thread_info info;
	struct task_struct *task = kc_thread_get_task(thread, &info);
	bool blocked;
	int err;

	if (!task)
		return -ESRCH;

	/*
	 * The end of a wait that has had a snapshot is always sampled. Record
	 * the snapshot in @view before taking it, so that this holds even if
	 * the thread resumes right afterwards.
	 */
	WRITE_ONCE(view->snapshot_start, start);
	kc_account_force_report(kc_view_account(view));
	err = kc_snapshot_task(watchdog, task, &info, last);
	blocked = kc_is_blocked(view, &watchdog->snapshot);
	put_task_struct(task);
	if (err) {
		WRITE_ONCE(view->snapshot_start, before);
		return err;
	}

	WRITE_ONCE(view->snapshot_wanted, false);
	if (!blocked)
		return 0;

	/*
	 * A run of futex retries gets only one snapshot, which must show the
	 * thread waiting on the futex. If the thread has timed out or woken
	 * meanwhile, this snapshot may show it between two tries. That does not
	 * prove that the thread is still stuck, so leave the run's snapshot to
	 * a later scan.
	 */
	if (kc_part_start(view) == start)
		view->snapshot_first_try = first_try;
	kc_thread_mark_clean(thread, start);
	return 0;
}

/*
 * Takes a snapshot of each dirty thread that needs one. Returns false if the
 * ring is too full, and the remaining threads must wait for the reader.
 */
static bool kc_scan(struct kc_watchdog *watchdog, bool last)
{
	struct kc_waits *waits = watchdog->waits;
	struct kc_threads *threads = &waits->event->scope->threads;
	u64 threshold = last ? 0 : waits->threshold;
	unsigned int index = last ? 0 : watchdog->next_entry;
	u64 now = ktime_get_mono_fast_ns();
	struct kc_thread *thread;

	watchdog->next_entry = 0;
	for_each_set_bit_from(index, threads->dirty,
			      kc_threads_high_water(threads)) {
		thread = kc_thread_at(threads, index);
		/* Pairs with the release in kc_thread_start_view(). */
		if (!smp_load_acquire(&thread->waits))
			continue;
		if (kc_is_overdue(&thread->view, threshold, now) &&
		    kc_snapshot_thread(watchdog, thread, last) == -ENOSPC &&
		    !last) {
			watchdog->next_entry = index + 1;
			return false;
		}
		if (kc_state_of(&thread->view) == KC_SCHED_ON_CPU)
			WRITE_ONCE(thread->view.snapshot_wanted, false);
		cond_resched();
	}
	return true;
}

/*
 * The least delay after a scan that took @spent. It keeps the watchdogs of all
 * "wait" events together under the module parameter max_cpu_percent, as a share
 * of one CPU.
 */
static u64 kc_delay_after(u64 spent)
{
	u64 watchdogs = atomic_read(&kc_nr_watchdogs);
	u64 cycle = spent * watchdogs * 100 / kc_throttle_percent();

	return min_t(u64, cycle - spent, watchdogs * NSEC_PER_SEC);
}

static void kc_watchdog_work(struct work_struct *work)
{
	struct kc_watchdog *watchdog =
		container_of(to_delayed_work(work), struct kc_watchdog, work);
	u64 delay = min_t(u64,
			  watchdog->waits->threshold / KC_SCANS_PER_THRESHOLD,
			  KC_MAX_DELAY_NS);
	u64 start = ktime_get_mono_fast_ns();

	if (READ_ONCE(watchdog->stopping)) {
		kc_scan(watchdog, true);
		return;
	}
	kc_waits_relax(watchdog->waits);
	if (!kc_scan(watchdog, false))
		delay = 0;

	delay = max(delay, kc_delay_after(kc_elapsed(
				   start, ktime_get_mono_fast_ns())));
	/*
	 * Subtract one, since a timer can take one jiffy longer than it is set
	 * to.
	 */
	queue_delayed_work(kc_remote_queue, &watchdog->work,
			   max(nsecs_to_jiffies(delay), 2UL) - 1);
}

void kc_watchdog_start(struct kc_watchdog *watchdog, struct kc_waits *waits)
{
	watchdog->waits = waits;
	INIT_DELAYED_WORK(&watchdog->work, kc_watchdog_work);
	atomic_inc(&kc_nr_watchdogs);
	queue_delayed_work(kc_remote_queue, &watchdog->work, 1);
}

void kc_watchdog_stop(struct kc_watchdog *watchdog)
{
	cancel_delayed_work_sync(&watchdog->work);
	WRITE_ONCE(watchdog->stopping, true);
	queue_delayed_work(kc_remote_queue, &watchdog->work, 0);
	flush_delayed_work(&watchdog->work);
	atomic_dec(&kc_nr_watchdogs);
}
