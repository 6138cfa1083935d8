/* SPDX-License-Identifier: GPL-2.0-only */
/* What to sample, and how: the settings of every command that records. */
#ifndef KC_PIPELINE_SETTINGS_H
#define KC_PIPELINE_SETTINGS_H

#include "pipeline/targets.h"
#include "report/why/wait_class.h"
#include "symbolize/symbolizer.h"

enum kc_source_choice {
	KC_SOURCE_AUTO,
	KC_SOURCE_MODULE,
	KC_SOURCE_PERF,
};

/*
 * The parsed options. Zero the struct before parsing, and call
 * kc_settings_free() even if parsing fails.
 */
struct kc_settings {
	struct kc_targets targets;
	struct kc_request request;
	char **command;
	const char *replay;
	enum kc_source_choice source;
	u64 duration_ns;
	u64 slow_ns; /* an operation that takes this long is slow; 0 for off */
	const char *op; /* the function whose calls are operations, or NULL */
	/* Threads that unwind samples; 0 to choose by the sampling rate. */
	u64 workers;
	bool jvm_precise, leaks, keep_args;
	/*
	 * Set by "kcollect why", whose only event is "wall". If the source
	 * turns out to be perf, the run records "cpu" instead, and adds the
	 * event "offcpu" by polling /proc.
	 */
	bool polls_waits;
	/*
	 * Set if kcollect's own output goes to stdout. The stdout of @command
	 * is then redirected to stderr.
	 */
	bool uses_stdout;
	struct kc_symbolize_options symbolize;
	struct kc_filter filter;
	struct kc_idle_hints hints;

	/* As given by -e and -F, before they become events of @request. */
	KC_VEC(const char *) event_names;
	u64 hz;
	/*
	 * As given by -i, and by --alloc, --nativemem, --lock and --wall, which
	 * also add their event. They have async-profiler's units.
	 */
	struct {
		const char *any, *alloc, *nativemem, *lock, *wall;
	} intervals;
	/* The texts that @request points to. */
	struct kc_buffer target, command_line;
};

/*
 * For --follow: repeats the search for the target processes or cgroup. Returns
 * false if none exists.
 */
bool kc_settings_find_again(struct kc_settings *settings);
/* The one process that the parsed @settings name, or 0. */
u32 kc_settings_pid(const struct kc_settings *settings);
void kc_settings_free(struct kc_settings *settings);

#endif
