/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describes a socket for a sample: its role (listening, accepted or connected),
 * and its peer's address.
 */
#ifndef KC_SOCKET_H
#define KC_SOCKET_H

#include <linux/net.h>
#include <uapi/kcollect.h>

/*
 * Sets the socket's fields in @out. @path, a buffer of KC_MAX_PATH_BYTES, gets
 * the name that a unix socket or its peer is bound to, or else an empty string.
 * If @socket is freed meanwhile, the function either returns false or leaves
 * garbage in @out and @path. Safe in any context.
 */
bool kc_describe_socket(struct kc_file *out, char *path,
			const struct socket *socket);

#endif
