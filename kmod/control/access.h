/* SPDX-License-Identifier: GPL-2.0-only */
/* Who may do what. Each answer is about current, in process context. */
#ifndef KC_ACCESS_H
#define KC_ACCESS_H

#include <linux/skbuff.h>

/* 0 if current may begin or widen a session, else -EPERM. */
int kc_access_check(void);

bool kc_access_sees_kernel(void);

/* These follow netlink_capable() in what they ask of the socket's opener. */
bool kc_access_may_list(const struct sk_buff *request);
bool kc_access_may_stop(const struct sk_buff *request);

#endif
