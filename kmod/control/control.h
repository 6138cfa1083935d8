/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's interfaces to user space: /dev/kcollect, and generic netlink. */
#ifndef KC_CONTROL_H
#define KC_CONTROL_H

extern struct miscdevice kc_device;
extern struct genl_family kc_family;

#endif
