/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An idiom is a well-known function of the kernel, a runtime or a server. On a
 * blocked thread's stack, it shows what the thread is waiting for.
 */
#ifndef KC_REPORT_WHY_IDIOMS_H
#define KC_REPORT_WHY_IDIOMS_H

#include "profile/profile.h"

enum kc_idiom {
	KC_IDIOM_NONE,

	/*
	 * These idioms are kernel functions, except that Java's Thread.sleep()
	 * is KC_IDIOM_SLEEP too.
	 */
	KC_IDIOM_STOPPED, /* stopped by a signal, debugger or freezer */
	KC_IDIOM_FAULT,
	KC_IDIOM_DISK,
	KC_IDIOM_EPOLL,
	KC_IDIOM_SLEEP,

	/* These idioms are functions in user space. */
	KC_IDIOM_IDLE, /* the thread waits for work */
	/* A runtime's own thread, which compiles or collects garbage. */
	KC_IDIOM_RUNTIME_WORKER,
	KC_IDIOM_PACING, /* background work sleeps to spread its I/O */
	/*
	 * An event loop. A wait in its poll is idle, and any other wait stalls
	 * the loop.
	 */
	KC_IDIOM_EVENT_LOOP,
	KC_IDIOM_RESULT, /* the thread awaits another thread's work */
	KC_IDIOM_SAFEPOINT,
	KC_IDIOM_VM_OPERATION, /* the thread has asked a JVM for a pause */
	/*
	 * Object.wait() or Unsafe.park(). These block inside the JVM because
	 * the program asked to wait, and not because of a JVM pause.
	 */
	KC_IDIOM_JAVA_WAIT,
};

enum kc_idiom kc_idiom_of(const struct kc_profile *profile,
			  const struct kc_frame *frame);

#endif
