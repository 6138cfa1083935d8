/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads a binary together with its debug files, for this folder alone. */
#ifndef KC_PROCESS_BUNDLE_H
#define KC_PROCESS_BUNDLE_H

#include "process/host.h"

struct kc_bundle {
	struct kc_host *host;
	struct kc_access *access; /* or NULL */
	const char *path;
	u64 identity; /* under which it is journaled; 0 if it is not */

	/* Results. There may be both a binary and a shortfall. */
	struct kc_binary *binary;
	u64 bytes; /* taken from the host's budget */
	int error;
	int debug_error;
	u8 refusals;
};

void kc_bundle_load_file(struct kc_bundle *bundle, int fd);
void kc_bundle_load_saved(struct kc_bundle *bundle);
/* Any file with @build_id: at one of @paths, which it frees, or elsewhere. */
void kc_bundle_load_by_id(struct kc_bundle *bundle, const char *build_id,
			  struct kc_paths *paths);

#endif
