/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files of viewer/, the web application in each HTML output, as strings in
 * the executable.
 */
#ifndef KC_FORMAT_HTML_ASSETS_H
#define KC_FORMAT_HTML_ASSETS_H

#include "base/buffer.h"

extern const char kc_viewer_licence[];
extern u8 kc_viewer_packed[], kc_viewer_packed_end[];

struct kc_viewer {
	/* The JavaScript modules, each after those that it imports. */
	const char *modules;
	const char *style;
	const char *page; /* HTML, with placeholders such as {{style}} */
};

/*
 * Decompresses the files into @storage, which must be empty. The result points
 * into @storage.
 */
struct kc_viewer kc_viewer_unpack(struct kc_buffer *storage);

#endif
