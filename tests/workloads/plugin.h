/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KC_WORKLOADS_PLUGIN_H
#define KC_WORKLOADS_PLUGIN_H

void enter(void);

#endif
