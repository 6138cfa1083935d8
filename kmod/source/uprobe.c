// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sets and removes uprobes, and confines them to a session's targets. A session
 * is one open file of /dev/kcollect. Its targets are the processes that it
 * profiles.
 */
#include <linux/file.h>
#include <linux/fs.h>

#ifdef CONFIG_UPROBES
#include "target/mm_filter.h"
#include "target/remote.h"
#include "source/uprobe.h"

struct kc_uprobe_work {
	struct work_struct work;
	struct kc_uprobe *uprobe;
	bool set;
	int err;
	bool filled;
	struct kc_mm_filter filter;
};

static LIST_HEAD(kc_uprobes);
static DEFINE_MUTEX(kc_uprobes_lock);

/*
 * Whether @mm certainly belongs to no target. While it sets a uprobe, the
 * kernel calls kc_uprobe_filter() for each process that maps the file, and
 * holds up all forks meanwhile. To keep that time short, a Bloom filter of the
 * targets' address spaces rules out most other processes, without a search
 * through all the targets' threads.
 */
static bool kc_job_rules_out(struct kc_uprobe_work *job,
			     const struct mm_struct *mm)
{
	/*
	 * Fill the Bloom filter at the first call, when forks are blocked
	 * already. Any earlier, and a new child would be missed.
	 */
	if (!job->filled)
		kc_mm_filter_fill(&job->uprobe->event->scope->threads,
				  &job->filter);
	job->filled = true;
	return !kc_mm_filter_test(&job->filter, mm);
}

/*
 * Whether @mm is to have the uprobe. Process context, with mm->mmap_lock held.
 */
static bool kc_uprobe_filter(struct uprobe_consumer *consumer,
			     KC_UPROBE_FILTER_PROTO)
{
	const struct kc_uprobe *uprobe = kc_uprobe_of(consumer);

	if (READ_ONCE(uprobe->disabled))
		return false;
	if (READ_ONCE(uprobe->worker) == current &&
	    kc_job_rules_out(uprobe->job, mm))
		return false;
	return kc_threads_use_mm(&uprobe->event->scope->threads, mm);
}

/*
 * A child inherits its parent's uprobes, even if it is no target. Have the
 * kernel remove @uprobe from current, unless a target shares the address space.
 */
int kc_uprobe_ignore(const struct kc_uprobe *uprobe)
{
	if (kc_threads_use_mm(&uprobe->event->scope->threads, current->mm))
		return KC_UPROBE_SKIP_RETURN;
	return UPROBE_HANDLER_REMOVE;
}

int kc_uprobe_init(struct kc_uprobe *uprobe, const struct kc_event *event,
		   u64 fd, u64 offset)
{
	struct inode *inode;
	struct file *file;
	int err = -EBADF;

	/*
	 * Require CAP_SYS_ADMIN, because a uprobe in the middle of an
	 * instruction changes what the program does.
	 */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	file = fd <= INT_MAX ? fget(fd) : NULL;
	if (!file)
		return -EBADF;

	inode = d_real_inode(file->f_path.dentry);
	if (S_ISREG(inode->i_mode) && (file->f_mode & FMODE_READ))
		err = offset < i_size_read(inode) ? 0 : -ERANGE;
	if (!err) {
		uprobe->event = event;
		uprobe->path = file->f_path;
		path_get(&uprobe->path);
		INIT_LIST_HEAD(&uprobe->node);
		uprobe->base.inode = inode;
		uprobe->base.offset = offset;
		uprobe->base.consumer.filter = kc_uprobe_filter;
	}
	fput(file);
	return err;
}

static void kc_uprobe_work(struct work_struct *work)
{
	struct kc_uprobe_work *job = container_of(work, typeof(*job), work);
	struct kc_uprobe *uprobe = job->uprobe;

	if (!job->set) {
		kc_consumer_unregister(&uprobe->base);
		return;
	}
	uprobe->job = job;
	WRITE_ONCE(uprobe->worker, current);
	job->err = kc_consumer_register(&uprobe->base);
	WRITE_ONCE(uprobe->worker, NULL);
}

/*
 * Has a kernel worker set or remove the uprobe. The kernel cannot get at a
 * target's pages on behalf of a task with a fatal signal pending. So if the
 * process that opened the session removed the uprobe while being killed, the
 * uprobe would stay in the targets for good. A worker gets no signals.
 */
static int kc_uprobe_change(struct kc_uprobe *uprobe, bool set)
{
	struct kc_uprobe_work job = { .uprobe = uprobe, .set = set };

	INIT_WORK_ONSTACK(&job.work, kc_uprobe_work);
	queue_work(kc_remote_queue, &job.work);
	flush_work(&job.work);
	destroy_work_on_stack(&job.work);
	return job.err;
}

/*
 * Whether @a and @b are two sessions' uprobes on one instruction, and only one
 * has a return probe. Before Linux 6.13, the kernel would apply that return
 * probe to the other session's targets too. That could kill those targets,
 * since they lack the KC_PROBE_LEAVE probes that undo a return probe before an
 * exception or a stack switch.
 */
static bool kc_uprobes_conflict(const struct kc_uprobe *a,
				const struct kc_uprobe *b)
{
	return KC_UPROBE_FORCES_RETURNS && a->event->scope != b->event->scope &&
	       a->base.inode == b->base.inode &&
	       a->base.offset == b->base.offset &&
	       a->base.consumer.ret_handler != b->base.consumer.ret_handler;
}

static int kc_uprobe_claim(struct kc_uprobe *uprobe)
{
	const struct kc_uprobe *other;
	int err = 0;

	mutex_lock(&kc_uprobes_lock);
	list_for_each_entry(other, &kc_uprobes, node) {
		if (kc_uprobes_conflict(uprobe, other))
			err = -EADDRINUSE;
	}
	if (!err)
		list_add(&uprobe->node, &kc_uprobes);
	mutex_unlock(&kc_uprobes_lock);
	return err;
}

static void kc_uprobe_unclaim(struct kc_uprobe *uprobe)
{
	mutex_lock(&kc_uprobes_lock);
	list_del_init(&uprobe->node);
	mutex_unlock(&kc_uprobes_lock);
}

int kc_uprobe_set(struct kc_uprobe *uprobe)
{
	int err = kc_uprobe_claim(uprobe);

	if (err)
		return err;

	err = kc_uprobe_change(uprobe, true);
	if (!err)
		return 0;

	/* A registration that failed halfway may have left handlers running. */
	kc_uprobe_sync();
	kc_uprobe_unclaim(uprobe);
	return err == -ENOMEM ? err : -EOPNOTSUPP;
}

bool kc_uprobe_clear(struct kc_uprobe *uprobe)
{
	if (list_empty_careful(&uprobe->node))
		return false;
	kc_uprobe_change(uprobe, false);
	kc_uprobe_unclaim(uprobe);
	return true;
}
#endif
