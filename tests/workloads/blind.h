/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KC_WORKLOADS_BLIND_H
#define KC_WORKLOADS_BLIND_H

void Java_Known_spinWithoutCfi(void);
void Java_Known_spinWithoutFramePointer(void);

#endif
