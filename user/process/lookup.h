/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds running processes by other things than their pids here. */
#ifndef KC_PROCESS_LOOKUP_H
#define KC_PROCESS_LOOKUP_H

#include "base/tasks.h"

/*
 * Appends those whose name in ps, or program's file, is @name; and the JVMs
 * whose main class, with or without its package, or jar is. Never ourselves.
 */
void kc_processes_named(const char *name, struct kc_ids *pids);

/* Whether java's arguments, each ended by a NUL, run that class or jar. */
bool kc_java_runs(const char *arguments, size_t size, const char *name);

/* Appends the threads of @among that a container of theirs knows as @id. */
void kc_threads_known_as(u32 id, const struct kc_ids *among,
			 struct kc_ids *tids);

#endif
