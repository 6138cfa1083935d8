/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The Pyroscope server that --push sends profiles to, with the labels and the
 * credentials to use.
 */
#ifndef KC_DAEMON_ENDPOINT_H
#define KC_DAEMON_ENDPOINT_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

/*
 * A server to push to. Zero it, set the fields above @address from the options,
 * and call kc_endpoint_free() even after a failure.
 */
struct kc_endpoint {
	const char *url;
	/* From --push-auth, --push-tenant and --push-ca; each may be NULL. */
	const char *secret_file;
	const char *tenant;
	const char *ca_file;
	KC_VEC(const char *) labels; /* the KEY=VALUE of each --label */

	/*
	 * The URL to post to, lacking only the parameters "from" and "until".
	 */
	struct kc_buffer address;
	/*
	 * The text of @secret_file: "USER:PASSWORD", or else a bearer token.
	 * Empty if @secret_file is NULL.
	 */
	struct kc_buffer secret;
	bool is_loopback; /* @url is on this host, so no proxy is used */
};

/*
 * Checks the fields, builds the address and reads the secret. @service is the
 * default for the label service_name.
 */
int kc_endpoint_prepare(struct kc_endpoint *endpoint, const char *service,
			struct kc_error *error);
void kc_endpoint_free(struct kc_endpoint *endpoint);

#endif
