/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session is one open file of /dev/kcollect, with its events, the threads
 * that it samples, and its ring buffers. It lasts until the file's last close.
 *
 * Every function may sleep. A session's lock is taken before the kernel's own
 * locks (CPU hotplug, perf, tracepoints). It is not held during an access to
 * user memory, and is not taken by mmap or poll. Only session.c changes the
 * fields.
 */
#ifndef KC_SESSION_H
#define KC_SESSION_H

#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/mutex.h>

#include "session/cpus.h"

#define KC_MAX_SESSIONS 32
#define KC_MAX_TARGETS 32768

struct kc_session {
	struct kref references;
	u64 id;
	struct pid *owner;
	struct pid_namespace *ns;
	struct kc_waker *waker;
	struct work_struct forced_stop; /* holds a reference while queued */
	struct completion stopped;

	struct mutex lock; /* serialises all changes to what follows */
	enum kc_state state;
	bool forced;
	struct kc_config config; /* all zero until KC_IOC_CONFIGURE */
	struct kc_scope scope;
	struct kc_cpus cpus;
	unsigned int nr_targets;
	unsigned int nr_events;
	struct kc_event events[KC_MAX_EVENTS];
};

int kc_sessions_init(void);
/*
 * Waits for the stops that kc_session_force_stop() has queued. A stop may still
 * be running after its session's file is closed. Then waits until RCU has freed
 * every struct kc_chain (target/chain.h).
 */
void kc_sessions_exit(void);

/*
 * Fills in @info with the module's version, features and limits. The caller
 * sets the session's id.
 */
void kc_module_info(struct kc_info *info);

/* A reference to the session with the lowest id from @id onwards, or NULL. */
struct kc_session *kc_session_get_from(u64 id);
void kc_session_put(struct kc_session *session);

/*
 * Opens a session that belongs to current. With @hide_kernel, the session gets
 * no kernel stacks or symbols.
 */
struct kc_session *kc_session_open(bool hide_kernel);
void kc_session_close(struct kc_session *session);

/* These need the session's lock. */
int kc_session_configure(struct kc_session *session,
			 const struct kc_config *config);
int kc_session_add_event(struct kc_session *session,
			 struct kc_event_spec *spec);
int kc_session_add_counter(struct kc_session *session,
			   const struct kc_counter_spec *spec);
int kc_session_add_target(struct kc_session *session,
			  const struct kc_target_spec *spec);
int kc_session_add_probe(struct kc_session *session,
			 const struct kc_probe_spec *spec);
int kc_session_set_thread(struct kc_session *session,
			  const struct kc_thread_spec *spec);
int kc_session_set_chain(struct kc_session *session,
			 const struct kc_chain_spec *spec);
struct mm_struct *kc_session_get_mm(struct kc_session *session, u32 tid);
int kc_session_start(struct kc_session *session);
int kc_session_stop(struct kc_session *session);

/*
 * Serves KC_IOC_TRAPS: adds up the uprobe hits and other counters of all
 * events' probes in @traps, which the caller must have zeroed.
 */
void kc_session_traps(struct kc_session *session, struct kc_traps *traps);
/*
 * Serves KC_IOC_STATS: fills in @totals with the session's counters. Also
 * clears POLLPRI, which reports that a CPU has come online.
 */
void kc_session_read_stats(struct kc_session *session,
			   struct kc_totals *totals);

/* These take no lock. */

/*
 * Stops the session from a kernel worker, and waits up to @timeout jiffies.
 * -EBUSY: the stop has not finished by then, and goes on in the background.
 */
int kc_session_force_stop(struct kc_session *session, unsigned long timeout);
/* How many of the session's events are fully set up, and so may be read. */
unsigned int kc_session_count_events(struct kc_session *session);
void kc_session_stats(struct kc_session *session, struct kc_totals *totals);
int kc_session_mmap(struct kc_session *session, struct vm_area_struct *vma);
__poll_t kc_session_poll(struct kc_session *session, struct file *file,
			 poll_table *wait);

#endif
