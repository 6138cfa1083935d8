/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds running processes by name, and threads by their id in a container. */
#ifndef KC_PROCESS_LOOKUP_H
#define KC_PROCESS_LOOKUP_H

#include "base/tasks.h"

/*
 * Appends to @pids the processes whose comm or executable is named @name, and
 * the JVMs that run a jar or a main class named @name. A class matches with or
 * without its package. Never adds the calling process.
 */
void kc_processes_named(const char *name, struct kc_ids *pids);

/*
 * Whether @pid is a live process called "java" that runs the main class or the
 * jar @name, or anything if @name is NULL.
 */
bool kc_is_jvm(u32 pid, const char *name);

/*
 * Whether a java command line runs the main class or the jar @name. @arguments
 * is in the format of /proc/PID/cmdline, and has @size bytes.
 */
bool kc_java_runs(const char *arguments, size_t size, const char *name);

/*
 * Appends to @tids the threads that have the id @id inside a nested pid
 * namespace. Only the processes in @among are searched.
 */
void kc_threads_known_as(u32 id, const struct kc_ids *among,
			 struct kc_ids *tids);

#endif
