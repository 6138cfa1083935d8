/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The keys of the labels (key-value pairs) that kcollect puts on the samples of
 * a JVM's virtual threads.
 */
#ifndef KC_BASE_VIRTUAL_THREADS_H
#define KC_BASE_VIRTUAL_THREADS_H

#define KC_VIRTUAL_THREAD "virtual_thread" /* the thread's name, if any */
#define KC_VIRTUAL_THREAD_ID "virtual_thread_id"
/*
 * This label is on a wait in which the virtual thread blocked its carrier
 * thread, and so kept other virtual threads from running there. The value is
 * the kind of wait, such as "monitor" or "native call".
 */
#define KC_PINNED "pinned"

#endif
