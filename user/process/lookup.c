// SPDX-License-Identifier: GPL-2.0-only
/* Matches processes by name, and threads by their id in a container. */
#include "process/lookup.h"

#include "base/file.h"
#include "base/text.h"
#include "process/procfs.h"

#define MAX_COMMAND_BYTES BIT(24)
#define OPTIONS_WITH_VALUE                                           \
	" -cp -classpath --class-path -p --module-path --add-opens " \
	"--add-exports --add-modules --add-reads --patch-module "

/*
 * java's first argument that is not an option names what it runs: a class,
 * "module/class", or a jar.
 */
bool kc_java_runs(const char *arguments, size_t size, const char *name)
{
	const char *word = arguments + strlen(arguments) + 1;
	const char *previous = "", *dot;

	for (; word < arguments + size;
	     previous = word, word += strlen(word) + 1) {
		if (*word == '-' || *word == '@' ||
		    kc_is_among(previous, strlen(previous), OPTIONS_WITH_VALUE))
			continue;
		word = kc_base_name(word);
		dot = kc_ends_with(word, ".jar") ? NULL : strrchr(word, '.');
		return !strcmp(word, name) || (dot && !strcmp(dot + 1, name));
	}
	return false;
}

static bool has_program_named(u32 pid, const char *name)
{
	char *path __autofree = kc_read_link("/proc/%u/exe", pid);

	return path && !strcmp(kc_base_name(path), name);
}

static bool is_alive(u32 pid)
{
	struct kc_proc_status status;

	return !kc_proc_status(kc_proc_live_thread(pid), &status) &&
	       !status.has_exited;
}

static bool has_comm(u32 pid, const char *name)
{
	char comm[KC_NAME_LEN];

	kc_task_name(pid, comm, sizeof(comm));
	return !strcmp(comm, name);
}

/*
 * Only a JVM's command line is read, because reading /proc/PID/cmdline hangs if
 * the process is stuck holding its mmap lock.
 */
bool kc_is_jvm(u32 pid, const char *name)
{
	KC_BUFFER(arguments);

	if (!has_comm(pid, "java") || !is_alive(pid))
		return false;
	if (!name)
		return true;
	return !kc_read_path(&arguments, MAX_COMMAND_BYTES, "/proc/%u/cmdline",
			     pid) &&
	       kc_java_runs(kc_buffer_text(&arguments), arguments.size, name);
}

static bool is_named(u32 pid, const char *name)
{
	return is_alive(pid) &&
	       (has_comm(pid, name) || has_program_named(pid, name) ||
		kc_is_jvm(pid, name));
}

void kc_processes_named(const char *name, struct kc_ids *pids)
{
	struct kc_ids all __cleanup(kc_ids_free) = {};

	kc_process_list(&all);
	kc_vec_for_each(pid, &all)
		if (*pid != (u32)getpid() && is_named(*pid, name))
			*kc_vec_add(pids) = *pid;
}

void kc_threads_known_as(u32 id, const struct kc_ids *among,
			 struct kc_ids *tids)
{
	struct kc_ids threads __cleanup(kc_ids_free) = {};
	struct kc_proc_status status;

	kc_vec_for_each(pid, among)
		if (!kc_proc_status(*pid, &status) && status.is_contained)
			kc_task_list(*pid, &threads);
	kc_vec_for_each(tid, &threads)
		if (!kc_proc_status(*tid, &status) && status.inner_tid == id)
			*kc_vec_add(tids) = *tid;
}
