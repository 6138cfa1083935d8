/* SPDX-License-Identifier: GPL-2.0-only */
/* Places the boxes of a flame graph. Lengths are in pixels. */
#ifndef KC_FORMAT_SVG_LAYOUT_H
#define KC_FORMAT_SVG_LAYOUT_H

#include "profile/tree.h"

#define KC_GRAPH_WIDTH 1180
/* A narrower box has no room for a name. */
#define KC_MIN_LABELLED_WIDTH 26

struct kc_box {
	double left, width;
	u32 row; /* 0 for the root, which is node 0 */
	/*
	 * With @is_rest, the box stands for all those callees of @node that are
	 * too narrow or too deep to draw.
	 */
	u32 node;
	bool is_rest;
};

struct kc_layout {
	KC_VEC(struct kc_box) boxes;
	u32 rows;
};

/*
 * Fills the empty @layout. @shares has each node's width as a fraction of the
 * root's. The widest siblings come first.
 */
void kc_svg_lay_out(struct kc_layout *layout, const struct kc_tree *tree,
		    const double *shares);

#endif
