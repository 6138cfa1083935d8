/* SPDX-License-Identifier: GPL-2.0-only */
/* Compresses and decompresses gzip. */
#ifndef KC_FORMAT_GZIP_H
#define KC_FORMAT_GZIP_H

#include <zlib.h>

#include "format/sink.h"

struct kc_gzip {
	/* Data that is not compressed yet. The caller appends to it. */
	struct kc_buffer plain;
	struct kc_sink *out;
	z_stream stream;
};

void kc_gzip_begin(struct kc_gzip *gzip, struct kc_sink *out);
/*
 * Compresses @gzip->plain if enough has gathered. Call it often, to bound
 * memory.
 */
void kc_gzip_drain(struct kc_gzip *gzip);
void kc_gzip_end(struct kc_gzip *gzip);

bool kc_is_gzip(const struct kc_buffer *bytes);
/* Whether the file at @path is in gzip's format, and holds no byte. */
bool kc_is_empty_gzip(const char *path);
/*
 * Decompresses @packed into @out. Returns 0, -EFBIG if the output exceeds
 * @limit bytes, or -EBADMSG for corrupt input.
 */
int kc_gunzip(const struct kc_buffer *packed, size_t limit,
	      struct kc_buffer *out);

#endif
