/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks the permissions of the current task. Call these in process context. */
#ifndef KC_ACCESS_H
#define KC_ACCESS_H

#include <linux/skbuff.h>

/*
 * Returns 0 if current may open /dev/kcollect, or make a privileged ioctl on
 * it. Otherwise returns -EPERM.
 */
int kc_access_check(void);

bool kc_access_sees_kernel(void);

/*
 * Whether the sender of a netlink @request may list the sessions (the open
 * files of /dev/kcollect), or stop one. Like netlink_capable(), these check the
 * socket's opener as well.
 */
bool kc_access_may_list(const struct sk_buff *request);
bool kc_access_may_stop(const struct sk_buff *request);

#endif
