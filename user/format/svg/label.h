/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shortens text to fit a box. A picture cannot measure its font, so it uses a
 * monospaced one, and widths are counted in columns.
 */
#ifndef KC_FORMAT_SVG_LABEL_H
#define KC_FORMAT_SVG_LABEL_H

#include "base/buffer.h"
#include "base/frame.h"

size_t kc_svg_columns(const char *text);
/* Appends as much of the start of @text as fits, and "…" if that is not all. */
void kc_svg_fit_text(struct kc_buffer *out, const char *text, size_t columns);
/*
 * Appends as much of a function's @name as fits. Its parameters and package go
 * first, then the start of its class, and last the end of its own name.
 */
void kc_svg_fit_name(struct kc_buffer *out, const char *name,
		     enum kc_frame_kind kind, size_t columns);

#endif
