/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A uprobe that is set only in the targets of a session: the processes that are
 * profiled through one open file of /dev/kcollect. These functions run in
 * process context, and may sleep.
 */
#ifndef KC_UPROBE_H
#define KC_UPROBE_H

#include <linux/path.h>

#include "compat/uprobe.h"
#include "source/source.h"

struct kc_uprobe {
	/* The user of this struct must set the handlers in base.consumer. */
	struct kc_consumer base;
	const struct kc_event *event;
	struct path path; /* pins the inode and its mount */
	/*
	 * Links this uprobe into the list of all uprobes that are set. The node
	 * is empty while this uprobe is not set.
	 */
	struct list_head node;
	/*
	 * The work item that sets the uprobe. Valid only while @worker is set.
	 */
	struct kc_uprobe_work *job;
	/* The task that is setting the uprobe, or NULL. */
	struct task_struct *worker;
	/*
	 * Once a handler has set this, it can return UPROBE_HANDLER_REMOVE to
	 * have the kernel take the uprobe out of a target.
	 */
	bool disabled;
};

static inline struct kc_uprobe *kc_uprobe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct kc_uprobe, base.consumer);
}

/*
 * Prepares a uprobe at @offset in the file that current has open as @fd.
 * @uprobe must be zeroed. After a success, the caller must path_put()
 * uprobe->path in the end.
 */
int kc_uprobe_init(struct kc_uprobe *uprobe, const struct kc_event *event,
		   u64 fd, u64 offset);
/*
 * Sets the uprobe in the processes that are targets now, and in any target that
 * maps the file later. Returns -EADDRINUSE if another session probes the same
 * instruction and only one of the two has a return probe, since the kernel
 * could apply that return probe to both sessions' targets.
 */
int kc_uprobe_set(struct kc_uprobe *uprobe);
/*
 * Removes the uprobe, and returns whether it was set. Its handlers may go on
 * running until kc_uprobe_sync().
 */
bool kc_uprobe_clear(struct kc_uprobe *uprobe);
/*
 * Returns the value that a uprobe handler should return when current is not
 * being profiled.
 */
int kc_uprobe_ignore(const struct kc_uprobe *uprobe);

#endif
