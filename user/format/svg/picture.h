/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws a flame graph as SVG, with a heading and a legend. */
#ifndef KC_FORMAT_SVG_PICTURE_H
#define KC_FORMAT_SVG_PICTURE_H

#include "format/sink.h"
#include "profile/tree.h"

#define KC_MAX_SWATCHES 8

/* An entry of the legend. */
struct kc_swatch {
	const char *colour, *meaning;
};

/* How one node is shown. */
struct kc_look {
	const char *colour;
	bool is_dashed;
	char figure[32];	  /* for the right end of a wide box */
	struct kc_buffer details; /* for the tooltip, after the name */
};

struct kc_picture {
	const struct kc_tree *tree;
	const double
		*shares; /* each node's width, as a fraction of the root's */
	const char *title;
	struct kc_buffer caption; /* lines, each with its newline */
	struct kc_swatch legend[KC_MAX_SWATCHES]; /* ends at a NULL colour */
	/* Fills the zeroed @look. */
	void (*describe)(const void *context, u32 node, struct kc_look *look);
	const void *context;
};

void kc_svg_draw(struct kc_sink *sink, struct kc_picture *picture);

#endif
