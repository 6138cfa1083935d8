/* SPDX-License-Identifier: GPL-2.0-only */
/* Hides the differences in the uprobe API between the supported kernels. */
#ifndef KC_COMPAT_UPROBE_H
#define KC_COMPAT_UPROBE_H

#include <linux/uprobes.h>

#include "compat/answers.h"

/* The parameters of a consumer's handlers, after the consumer. */
#ifdef KC_HAVE_UPROBE_DATA /* since 6.13 */
#define KC_UPROBE_HANDLER_PROTO() struct pt_regs *regs, __u64 *data
#define KC_UPROBE_SKIP_RETURN UPROBE_HANDLER_IGNORE
#else
#define KC_UPROBE_HANDLER_PROTO() struct pt_regs *regs
#define KC_UPROBE_SKIP_RETURN 0
#endif

/*
 * Before Linux 6.13, a handler cannot skip the return probe for just one call.
 * If any consumer of a uprobe has a return handler, the kernel probes the
 * return of every hit.
 */
#define KC_UPROBE_FORCES_RETURNS (KC_UPROBE_SKIP_RETURN == 0)

/*
 * What a handler returns when the kernel must not probe the call's return.
 * Before 6.13, the only value with that effect also asks the kernel to remove
 * the uprobe from the process.
 */
#define KC_UPROBE_REFUSE_RETURN                             \
	(KC_UPROBE_FORCES_RETURNS ? UPROBE_HANDLER_REMOVE : \
				    KC_UPROBE_SKIP_RETURN)

#ifdef KC_HAVE_UPROBE_HANDLE /* since 6.12 */
#define KC_UPROBE_FILTER_PROTO struct mm_struct *mm
#else
#define KC_UPROBE_FILTER_PROTO \
	enum uprobe_filter_ctx context, struct mm_struct *mm
#endif

/* A consumer, with what each release needs to register and unregister it. */
struct kc_consumer {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

static inline int kc_consumer_register(struct kc_consumer *base)
{
#ifdef KC_HAVE_UPROBE_HANDLE
	base->handle =
		uprobe_register(base->inode, base->offset, 0, &base->consumer);
	return PTR_ERR_OR_ZERO(base->handle);
#else
	return uprobe_register(base->inode, base->offset, &base->consumer);
#endif
}

/*
 * Restores the original instruction, unless another consumer still probes it.
 * The handlers of @base may run until kc_uprobe_sync() returns.
 */
static inline void kc_consumer_unregister(struct kc_consumer *base)
{
#ifdef KC_HAVE_UPROBE_HANDLE
	uprobe_unregister_nosync(base->handle, &base->consumer);
#else
	uprobe_unregister(base->inode, base->offset, &base->consumer);
#endif
}

/* Waits until no handler of an unregistered consumer is running. */
static inline void kc_uprobe_sync(void)
{
#ifdef KC_HAVE_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}

#endif
