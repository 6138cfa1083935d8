// SPDX-License-Identifier: GPL-2.0-only
/* Places the boxes of a flame graph, and leaves out those too small to see. */
#include "format/svg/layout.h"

#define MIN_WIDTH 1.0
#define MAX_ROW 500
/*
 * The rows that are drawn above the last one with a name. Without a limit, one
 * thin and deep stack would make most of the picture blank.
 */
#define NAMELESS_ROWS 4

struct widths {
	const struct kc_tree *tree;
	const double *shares;
};

struct place {
	double next; /* the left edge of the node's next callee */
	double rest; /* the width of its callees that are not drawn */
	u32 row;
	bool is_drawn;
};

static int widest_first(const void *a, const void *b, void *context)
{
	const struct widths *widths = context;
	double left = widths->shares[*(const u32 *)a];
	double right = widths->shares[*(const u32 *)b];

	if (left != right)
		return left > right ? -1 : 1;
	return kc_order_by_name(a, b, (void *)widths->tree);
}

/* Sets the row of each node, and returns the last row to draw. */
static u32 find_rows(const struct kc_tree *tree, const double *shares,
		     struct place *places)
{
	u32 last_named = 0;

	for (u32 node = 1; node < tree->nodes.count; node++) {
		places[node].row =
			places[tree->nodes.items[node].parent].row + 1;
		if (shares[node] * KC_GRAPH_WIDTH >= KC_MIN_LABELLED_WIDTH)
			last_named = max(last_named, places[node].row);
	}
	return min(last_named + NAMELESS_ROWS, (u32)MAX_ROW);
}

static void add_box(struct kc_layout *layout, struct kc_box box)
{
	*kc_vec_add(&layout->boxes) = box;
	layout->rows = max(layout->rows, box.row + 1);
}

void kc_svg_lay_out(struct kc_layout *layout, const struct kc_tree *tree,
		    const double *shares)
{
	struct place *places __autofree =
		kc_calloc(tree->nodes.count, sizeof(*places));
	u32 *order __autofree = kc_tree_walk(tree, widest_first,
					     &(struct widths){ tree, shares });
	u32 last_row = find_rows(tree, shares, places);

	places[0].is_drawn = true;
	add_box(layout, (struct kc_box){ .width = KC_GRAPH_WIDTH });
	for (size_t i = 0; i + 1 < tree->nodes.count; i++) {
		u32 node = order[i];
		struct place *own = &places[node];
		struct place *caller = &places[tree->nodes.items[node].parent];
		double width = shares[node] * KC_GRAPH_WIDTH;

		if (!caller->is_drawn)
			continue;
		if (width < MIN_WIDTH || own->row > last_row) {
			caller->rest += width;
			continue;
		}
		own->is_drawn = true;
		own->next = caller->next;
		caller->next += width;
		add_box(layout, (struct kc_box){ own->next, width, own->row,
						 node, false });
	}
	/* A gap above a box is its own cost, so small callees must fill theirs.
	 */
	for (u32 node = 0; node < tree->nodes.count; node++) {
		const struct place *own = &places[node];

		if (own->rest >= MIN_WIDTH)
			add_box(layout,
				(struct kc_box){ own->next, own->rest,
						 own->row + 1, node, true });
	}
}
