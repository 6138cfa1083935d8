/* SPDX-License-Identifier: GPL-2.0-only */
/* The keys of the labels on the samples of a JVM's virtual threads. */
#ifndef KC_BASE_VIRTUAL_THREADS_H
#define KC_BASE_VIRTUAL_THREADS_H

#define KC_VIRTUAL_THREAD "virtual_thread" /* its name, if it has one */
#define KC_VIRTUAL_THREAD_ID "virtual_thread_id"
/*
 * On a wait in which the virtual thread blocked its carrier, and so kept other
 * virtual threads from running there. The value says what it was blocked in.
 */
#define KC_PINNED "pinned"

#endif
