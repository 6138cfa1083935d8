/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The views of 'kcollect report': the reports that --view chooses among. To add
 * one, write kc_view_NAME() and list it in KC_VIEWS.
 */
#ifndef KC_REPORT_REPORT_H
#define KC_REPORT_REPORT_H

#include "base/error.h"
#include "report/printer.h"

/* X(name, whether it is about one function, what it shows) */
#define KC_VIEWS(X)                                                            \
	X(top, false, "the hottest functions (the default)")                   \
	X(sites, false,                                                        \
	  "the application's call sites (the default for waits)")              \
	X(why, false, "what holds the target back: disks, locks, GC, CPU")     \
	X(slow, false, "slow operations: how slow, and why")                   \
	X(tree, false, "the call tree")                                        \
	X(callers, true, "callers and callees; a regex sums a family")         \
	X(lines, true, "a function's cost by source line")                     \
	X(threads, false,                                                      \
	  "thread pools, split by language, kernel, GC and JIT")               \
	X(kernel, false,                                                       \
	  "system calls by the line that made them, and interrupts")           \
	X(syscalls, false, "system calls: which are slow, and which frequent") \
	X(io, false, "files, sockets and pipes: calls, bytes and latency")     \
	X(states, false, "each thread pool's time by state")                   \
	X(wakeups, false, "who wakes whom, how often, and with what delay")    \
	X(locks, false, "contended locks, their waiters and their holders")    \
	X(pauses, false, "a JVM's pauses, with their causes")                  \
	X(memory, false, "allocations by line and class, and leaks by age")    \
	X(quality, false, "how far the profile can be trusted")

struct kc_idle_hints;

struct kc_query {
	const struct kc_profile *profile;
	u32 event;
	/*
	 * For a view about one function: the function's name, or a substring
	 * that no other function's name has. The view "callers" also takes a
	 * substring of several names, or a regular expression.
	 */
	const char *function;
	unsigned int tree_flags;
	/*
	 * The user's patterns for which waits are idle (--idle-at) and which
	 * are not (--busy-at), or NULL.
	 */
	const struct kc_idle_hints *hints;
	/* From this length on an operation is slow; 0 to go by the recording.
	 */
	u64 slow_ns;
	/* The function whose calls are operations; NULL for the recording's. */
	const char *op;
	/*
	 * For each row of @profile->totals (the sum of the samples with the
	 * same event, thread, stack and attributes): whether it stands for lost
	 * samples. kc_report() sets this before it calls the view.
	 */
	const bool *lost;
	/*
	 * For each event: its weight before filters were applied to @profile.
	 * NULL if there were none.
	 */
	const u64 *unfiltered;
};

/* Makes the shares that @printer shows be of the event of @query. */
void kc_printer_use_event(struct kc_printer *printer,
			  const struct kc_query *query);

/*
 * Whether @total, a row of the profile's totals, belongs to the query's event
 * and does not stand for lost samples.
 */
static inline bool kc_query_has(const struct kc_query *query,
				const struct kc_total *total)
{
	return total->key.event == query->event &&
	       !query->lost[total - query->profile->totals.items];
}

struct kc_view {
	const char *name, *summary;
	bool needs_function;
	int (*fill)(struct kc_printer *printer, const struct kc_query *query,
		    struct kc_error *error);
};

#define KC_DECLARE_VIEW(name, needs_function, summary)   \
	int kc_view_##name(struct kc_printer *printer,   \
			   const struct kc_query *query, \
			   struct kc_error *error);
KC_VIEWS(KC_DECLARE_VIEW)

/* All views, followed by a zeroed row. */
extern const struct kc_view kc_views[];

const struct kc_view *kc_find_view(const char *name);
/*
 * Returns the view that sums up @event: "sites" if the event's samples have a
 * thread state or a lock kind, as waits do, and otherwise "top".
 */
const struct kc_view *kc_default_view(const struct kc_profile *profile,
				      u32 event);

/*
 * Whether @view picks its own event, ignoring the query's. Such a view also
 * needs the profile's timeline, which keeps single samples with their times.
 */
bool kc_view_chooses_event(const struct kc_view *view);
/*
 * Whether @view lists frames, and so would show the synthetic frames that
 * --frames adds, such as a thread's state.
 */
bool kc_view_shows_frames(const struct kc_view *view);

/*
 * Appends a whole report to @out. Only a view that needs a function, or chooses
 * its event, can fail.
 */
int kc_report(struct kc_buffer *out, const struct kc_view *view,
	      const struct kc_query *query, struct kc_table_style style,
	      struct kc_error *error);
/*
 * Appends the default view of the event that kc_main_event() chooses, as text
 * of at most @rows + 4 lines, each of at most @width characters.
 */
void kc_report_hottest(struct kc_buffer *out, const struct kc_profile *profile,
		       size_t rows, size_t width);
/*
 * Appends the content of a .txt output. First come the view "quality" and, if
 * the profile has timed samples of the event "wall", the views "why" and,
 * after --slow, "slow". Then come the default, "top" and "threads" views of
 * each event, and each view of waits, system calls, pauses or memory that the
 * profile has an event for.
 */
void kc_report_everything(struct kc_buffer *out,
			  const struct kc_profile *profile,
			  unsigned int tree_flags);
void kc_report_diff(struct kc_buffer *out, const struct kc_diff *diff,
		    struct kc_table_style style);

#endif
