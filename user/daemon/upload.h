/* SPDX-License-Identifier: GPL-2.0-only */
/* Splits a profile into pprof files that are within Pyroscope's limits. */
#ifndef KC_DAEMON_UPLOAD_H
#define KC_DAEMON_UPLOAD_H

#include "profile/profile.h"

struct kc_upload {
	/*
	 * Set by push.c: the upload's serial number, in order of queueing, and
	 * how many attempts to send it have failed. @number must come first,
	 * since kc_compare_keys() sorts by the first u64.
	 */
	u64 number, failures;
	struct kc_buffer body; /* the pprof file, gzipped */
	u64 plain_bytes;
	u64 start_epoch, duration;
};

KC_NAMED_VEC(kc_uploads, struct kc_upload);

/*
 * Appends the parts of @profile to @uploads. With @threads, each sample is
 * labelled with its thread's name. @labels is the number of --label options. If
 * there are many, the Kubernetes labels are left out, to stay within the
 * server's limit on labels.
 */
void kc_uploads_split(struct kc_uploads *uploads, struct kc_profile *profile,
		      bool threads, size_t labels);
void kc_uploads_free(struct kc_uploads *uploads);

#endif
