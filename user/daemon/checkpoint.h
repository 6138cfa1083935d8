/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the output files in kcollect's own format (.kcr) up to date while a
 * background session ("kcollect start") samples, so that they are usable even
 * if kcollect is killed. The session's final write replaces them. Samples
 * arrive through the interface in exporter.h.
 */
#ifndef KC_DAEMON_CHECKPOINT_H
#define KC_DAEMON_CHECKPOINT_H

#include "daemon/recorder.h"
#include "format/output.h"

/*
 * Returns an exporter that keeps @outputs, an array of @count, up to date. It
 * skips outputs that are not regular files, or whose format cannot be appended
 * to. A new file is first filled with the samples that @recorder holds in
 * memory, so add each batch of samples to @recorder before passing it to this
 * exporter. Failed writes are reported through @disk. All arguments are
 * borrowed.
 */
struct kc_exporter *kc_checkpoint_open(const struct kc_output *outputs,
				       size_t count,
				       const struct kc_recorder *recorder,
				       struct kc_problem *disk);

#endif
