/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A call tree for display. Frames with the same caller, name and kind are one
 * node, whatever their addresses. The tree owns its names, so several profiles
 * can share one tree.
 */
#ifndef KC_PROFILE_TREE_H
#define KC_PROFILE_TREE_H

#include "profile/profile.h"

enum kc_tree_flags {
	KC_TREE_THREADS = 1, /* give each thread a root node of its own */
	KC_TREE_LINES = 2,
	/*
	 * Keep each frame's exact kind. Without this, interpreted, compiled and
	 * inlined methods are all KC_FRAME_JIT.
	 */
	KC_TREE_TIERS = 4,
};

/* The kind that a frame of @kind has in a tree without KC_TREE_TIERS. */
enum kc_frame_kind kc_kind_without_tier(enum kc_frame_kind kind);

/* What a node displays. Nodes with the same name and kind share a label. */
struct kc_label {
	u32 name; /* a string id in kc_tree.names */
	enum kc_frame_kind kind;
};

/* Node 0 is above all roots, and has label 0. Parents come before children. */
struct kc_node {
	u32 parent, label;
};

/*
 * A call tree. To start one, zero the struct and set @flags (enum
 * kc_tree_flags).
 */
struct kc_tree {
	unsigned int flags;
	struct kc_strings names;
	KC_TABLE(struct kc_label) labels;
	KC_TABLE(struct kc_node) nodes;
};

struct kc_share {
	struct kc_cost self, total;
};

/*
 * An array of self and total costs, indexed by node or by label. A cost is a
 * number of samples and their summed weight, such as nanoseconds.
 */
KC_NAMED_VEC(kc_shares, struct kc_share);

/*
 * Adds the stacks of @event to @tree, and fills the empty @shares with the
 * event's costs by node.
 */
void kc_tree_add(struct kc_tree *tree, const struct kc_profile *profile,
		 u32 event, struct kc_shares *shares);
void kc_shares_free(struct kc_shares *shares);
void kc_tree_free(struct kc_tree *tree);

/* A comparison function, as qsort_r() takes, that orders sibling nodes. */
typedef int kc_node_order(const void *a, const void *b, void *context);

/*
 * Returns all nodes but 0 in depth-first order, for the caller to free.
 * @compare orders siblings, and gets pointers to u32.
 */
u32 *kc_tree_walk(const struct kc_tree *tree, kc_node_order *compare,
		  void *context);
/* A kc_node_order that sorts by name. @context is the tree. */
int kc_order_by_name(const void *a, const void *b, void *context);

/*
 * Sums the costs in @by_node by label, into the empty @by_label. A stack adds
 * to a label's total only once, even if recursion repeats the label in that
 * stack.
 */
void kc_tree_sum_labels(const struct kc_tree *tree,
			const struct kc_shares *by_node,
			struct kc_shares *by_label);

/*
 * Like kc_tree_sum_labels(), but counts each node for the label @labels[node].
 * Nodes for which that is 0 are left out.
 */
void kc_tree_sum_by(const struct kc_tree *tree, const struct kc_shares *by_node,
		    const u32 *labels, struct kc_shares *by_label);

static inline const struct kc_label *kc_node_label(const struct kc_tree *tree,
						   u32 node)
{
	return &tree->labels.items[tree->nodes.items[node].label];
}

static inline const char *kc_label_name(const struct kc_tree *tree,
					const struct kc_label *label)
{
	return kc_strings_get(&tree->names, label->name);
}

/*
 * Whether @label is the placeholder for lost samples, which lists of functions
 * leave out.
 */
static inline bool kc_label_is_lost(const struct kc_tree *tree,
				    const struct kc_label *label)
{
	return label->kind == KC_FRAME_MARKER &&
	       !strcmp(kc_label_name(tree, label), KC_LOST);
}

#endif
