/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Loads a bundle: a binary together with its debug files. Private to this
 * folder.
 */
#ifndef KC_PROCESS_BUNDLE_H
#define KC_PROCESS_BUNDLE_H

#include "process/host.h"

struct kc_bundle {
	struct kc_host *host;
	/* Access to the files of the process that maps the binary, or NULL. */
	struct kc_access *access;
	const char *path;
	/*
	 * The key under which --save-raw saves the files (see
	 * process/replay_log.h); 0 if they are not to be saved.
	 */
	u64 identity;

	/*
	 * The remaining fields are results. @refusals says why parts of the
	 * binary or of its debug files were skipped, as bits of enum kc_refusal
	 * (process/host.h). @error and @refusals may be set even if there is a
	 * @binary.
	 */
	struct kc_binary *binary;
	u64 bytes; /* memory added to @host->binary_bytes */
	int error;
	int debug_error;
	u8 refusals;
};

void kc_bundle_load_file(struct kc_bundle *bundle, int fd);
void kc_bundle_load_saved(struct kc_bundle *bundle);
/*
 * Loads the first file found that has @build_id, from @paths or the usual debug
 * folders. Frees @paths.
 */
void kc_bundle_load_by_id(struct kc_bundle *bundle, const char *build_id,
			  struct kc_paths *paths);

#endif
