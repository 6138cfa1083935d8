// SPDX-License-Identifier: GPL-2.0-only
/* Sums weights by id, and finds the heaviest path in a call tree. */
#include "report/why/tally.h"

#include "profile/merge.h"

void kc_tally_add(struct kc_map *tally, u32 id, double weight)
{
	struct kc_weighted_id *row = kc_map_get_or_add(tally, id, sizeof(*row));

	row->id = id;
	row->weight += weight;
}

static void keep_heavier(struct kc_weighted_id *best,
			 struct kc_weighted_id other)
{
	if (other.weight > best->weight ||
	    (other.weight == best->weight && other.id < best->id))
		*best = other;
}

struct kc_weighted_id kc_tally_heaviest(const struct kc_map *tally)
{
	struct kc_weighted_id best = {};
	const struct kc_weighted_id *row;

	kc_map_for_each(row, tally)
		keep_heavier(&best, *row);
	return best;
}

/*
 * A node of the call tree. Frames of one function are one node, whatever their
 * lines and however they were compiled.
 */
struct node {
	u64 parent; /* the parent's key in the map of nodes */
	double weight;
	double self; /* the part of @weight whose stacks end here */
	/* The heaviest of the stacks that the node stands for. */
	struct kc_weighted_id heaviest;
	const struct node *heaviest_callee;
};

/* Returns the key of the node at which @stack ends. */
static u64 add_to_tree(struct kc_map *nodes, const struct kc_profile *profile,
		       struct kc_weighted_id stack, struct kc_id_map *path)
{
	u64 parent = 0;

	path->count = 0;
	for (u32 id = stack.id; id; id = profile->stacks.items[id].parent)
		*kc_vec_add(path) = id;
	while (path->count) {
		u32 id = path->items[--path->count];
		u64 key = kc_hash_mix(
			parent + 1,
			kc_leaf_frame(profile, id)->function ?:
				BIT(32) + profile->stacks.items[id].frame);
		struct node *node =
			kc_map_get_or_add(nodes, key, sizeof(*node));

		node->parent = parent;
		node->weight += stack.weight;
		if (!path->count)
			node->self += stack.weight;
		keep_heavier(&node->heaviest,
			     (struct kc_weighted_id){ id, stack.weight });
		parent = key;
	}
	return parent;
}

double kc_call_weight(const struct kc_profile *profile,
		      const struct kc_map *stacks, u32 call)
{
	const struct kc_weighted_id *stack;
	struct kc_id_map path = {};
	struct kc_map nodes = {};
	const struct node *node;
	double weight;

	kc_map_for_each(stack, stacks)
		add_to_tree(&nodes, profile, *stack, &path);
	node = kc_map_get(&nodes,
			  add_to_tree(&nodes, profile,
				      (struct kc_weighted_id){ .id = call },
				      &path));
	weight = node ? node->weight : 0;
	kc_vec_free(&path);
	kc_map_free(&nodes, free);
	return weight;
}

struct kc_weighted_id kc_heaviest_path(const struct kc_profile *profile,
				       const struct kc_map *stacks,
				       double least)
{
	struct kc_map nodes = {};
	const struct node *root = kc_map_get_or_add(&nodes, 0, sizeof(*root));
	const struct kc_weighted_id *stack;
	struct kc_weighted_id found = {};
	struct kc_id_map path = {};
	const struct node *node;

	kc_map_for_each(stack, stacks)
		add_to_tree(&nodes, profile, *stack, &path);
	kc_map_for_each(node, &nodes) {
		struct node *parent = kc_map_get(&nodes, node->parent);

		if (node != root &&
		    (!parent->heaviest_callee ||
		     node->weight > parent->heaviest_callee->weight))
			parent->heaviest_callee = node;
	}
	for (node = root->heaviest_callee; node && node->weight >= least;
	     node = node->heaviest_callee) {
		found = (struct kc_weighted_id){ node->heaviest.id,
						 node->weight };
		if (node->heaviest_callee &&
		    node->self > node->heaviest_callee->weight)
			break;
	}
	kc_vec_free(&path);
	kc_map_free(&nodes, free);
	return found;
}
