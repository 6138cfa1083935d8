/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A run is one recording of the target processes, and every subcommand that
 * samples has one. It opens a source of samples (the kernel module, perf or a
 * saved file), starts the threads that process them (struct kc_collector), and
 * watches for whatever ends the recording.
 */
#ifndef KC_PIPELINE_RUN_H
#define KC_PIPELINE_RUN_H

#include <poll.h>

#include "analysis/memory/trap_cost.h"
#include "pipeline/child.h"
#include "pipeline/collector.h"
#include "pipeline/settings.h"

/*
 * The state of a run. Zero it, and set the fields above @child. Call
 * kc_run_free() even if starting the run fails.
 */
struct kc_run {
	struct kc_settings *settings;
	struct kc_profile *profile; /* starts empty; the caller destroys it */
	/* Saves the records for --save-raw; or NULL. */
	struct kc_raw_writer *raw;
	/*
	 * For "kcollect watch", the object that is notified of each thread that
	 * stalls. NULL for other subcommands.
	 */
	struct kc_watcher *watcher;
	bool is_ongoing; /* outputs are written before the run ends */

	struct kc_child child;
	struct kc_source *source;
	/*
	 * If @source is perf, advice for the user on how to sample with the
	 * kernel module instead; else NULL.
	 */
	char *module_remedy;
	/* Puts uprobes on allocators; NULL without a memory event. */
	struct kc_prober *prober;
	struct kc_trap_cost trap_cost;
	struct kc_collector *collector;
	KC_VEC(struct pollfd) watched; /* descriptors that can end the run */
	/* Target processes that the user named, and that still run. */
	size_t live_targets;
	/*
	 * poll() cannot report the exit of some target, so the run checks for
	 * exits periodically.
	 */
	bool checks_exits;
	/* The targets may have descendants, which can outlive them. */
	bool has_descendants;
	u64 orphaned_at; /* when the last named target exited, or 0 */
	bool has_logged_orphans;
	u64 started_at;
	bool has_priority;  /* the run has raised this process's priority */
	bool was_signalled; /* SIGINT, SIGTERM or SIGHUP has ended the run */
	/*
	 * The collector's final statistics, such as the number of samples.
	 * Valid once it has stopped.
	 */
	struct kc_progress last;
};

/*
 * Blocks SIGINT, SIGTERM and (unless it is ignored) SIGHUP, and returns a
 * signalfd for them.
 */
int kc_catch_stop_signals(sigset_t *old_mask);
void kc_raise_descriptor_limit(void);

/*
 * Starts sampling. From here on, SIGINT, SIGTERM and SIGHUP end the run instead
 * of killing kcollect.
 */
int kc_run_start(struct kc_run *run, struct kc_error *error);
/*
 * Like kc_run_start(), for a caller that has opened @run->source itself, for
 * one process. This sets no uprobes, and leaves kcollect's priority alone. The
 * run takes over the source and the target's @pidfd, and also ends once
 * @stop_fd is readable.
 */
int kc_run_start_on_source(struct kc_run *run, int pidfd, int stop_fd,
			   struct kc_error *error);
/*
 * Adds @pid to the targets, unless it is one already. The exit of the other
 * targets then does not end the run while @pid lives.
 */
void kc_run_add_process(struct kc_run *run, u32 pid);
/* Waits for up to @ms, and returns false once the run is over. */
bool kc_run_goes_on(struct kc_run *run, int ms);
bool kc_run_has_targets(const struct kc_run *run);
/* Stops sampling, and completes the profile. */
void kc_run_stop(struct kc_run *run);
/*
 * Like kc_run_stop(), but also tells the user if the targets have exited. That
 * is not said of a command that kcollect launched, whose exit is expected.
 */
void kc_run_finish(struct kc_run *run);
/*
 * Stops and frees the run. If the command that kcollect launched is still
 * running, it is sent SIGTERM.
 */
void kc_run_free(struct kc_run *run);

#endif
