/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tracepoints on the birth, exec and exit of tasks. They are registered
 * once for all sessions, and only while there is one. Every function may sleep.
 */
#ifndef KC_LIFECYCLE_H
#define KC_LIFECYCLE_H

int kc_lifecycle_get(void);
void kc_lifecycle_put(void);

#endif
