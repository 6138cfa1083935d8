/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's two entrances. */
#ifndef KC_CONTROL_H
#define KC_CONTROL_H

int kc_device_register(void);
void kc_device_unregister(void);

int kc_netlink_register(void);
void kc_netlink_unregister(void);

#endif
