/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The set of exporters of one background session ("kcollect start"). An
 * exporter is a destination for the session's samples, such as memory, files or
 * a server; see exporter.h.
 */
#ifndef KC_DAEMON_EXPORTERS_H
#define KC_DAEMON_EXPORTERS_H

#include "daemon/options.h"
#include "daemon/recorder.h"

/*
 * A session's exporters. Zero it before kc_exporters_open(), and call
 * kc_exporters_close() even if opening fails.
 */
struct kc_exporters {
	KC_VEC(struct kc_exporter *) all;
	/*
	 * @recorder and @archive are in @all too. kc_exporters_dump() reads
	 * samples from @recorder, and writes them to a file through @archive.
	 */
	struct kc_recorder recorder;
	struct kc_archive archive;
	struct kc_problem disk;
};

int kc_exporters_open(struct kc_exporters *exporters,
		      struct kc_session_options *options,
		      struct kc_error *error);
void kc_exporters_start_timers(struct kc_exporters *exporters, u64 now);
/*
 * Marks as due the exporters whose timers have expired, or all of them if
 * @is_last, when the session ends. Returns true if any is due; then pass the
 * newest samples to kc_exporters_add() before kc_exporters_flush().
 */
bool kc_exporters_poll(struct kc_exporters *exporters, bool is_last);
void kc_exporters_add(struct kc_exporters *exporters,
		      const struct kc_profile *interval);
int kc_exporters_flush(struct kc_exporters *exporters, bool is_last);
/*
 * Writes the samples that @exporters->recorder holds in memory to a new file.
 * Call it when @trigger has detected a stuck thread or a rise in CPU use.
 */
void kc_exporters_dump(struct kc_exporters *exporters,
		       struct kc_trigger *trigger);
void kc_exporters_status(struct kc_exporters *exporters,
			 struct kc_message *reply);
void kc_exporters_close(struct kc_exporters *exporters);

#endif
