// SPDX-License-Identifier: GPL-2.0-only
/* Builds a call tree from a profile, walks it, and sums it by function. */
#include "profile/tree.h"

#include "profile/loss.h"
#include "profile/sprint.h"

/*
 * Caches the tree node that a stack of the profile last mapped to. The entry is
 * valid only under the same @root node, since each thread may have its own
 * root, and one stack may appear in many threads.
 */
struct cached_node {
	u32 root, node;
};

struct builder {
	struct kc_tree *tree;
	const struct kc_profile *profile;
	u32 *frame_labels, *thread_roots;
	struct cached_node *cached_nodes;
	KC_VEC(u32) path;
	struct kc_buffer text;
};

/*
 * Interns a label, the name and kind that a node displays. The name is taken
 * from @builder->text, which is then emptied.
 */
static u32 intern_label(struct builder *builder, enum kc_frame_kind kind)
{
	struct kc_tree *tree = builder->tree;
	struct kc_label label = { .kind = kind };

	label.name = kc_strings_intern(&tree->names,
				       kc_buffer_text(&builder->text),
				       builder->text.size);
	builder->text.size = 0;
	return kc_intern_row(&tree->labels, label);
}

static u32 intern_node(struct kc_tree *tree, u32 parent, u32 label)
{
	struct kc_node node = { parent, label };

	return kc_intern_row(&tree->nodes, node);
}

enum kc_frame_kind kc_kind_without_tier(enum kc_frame_kind kind)
{
	if (kc_kind_is_managed(kind))
		return KC_FRAME_JIT;
	if (kc_kind_is_kernel(kind))
		return KC_FRAME_KERNEL;
	return kind == KC_FRAME_INLINED_NATIVE || kind == KC_FRAME_STUB ?
		       KC_FRAME_NATIVE :
		       kind;
}

static u32 frame_label(struct builder *builder, u32 id)
{
	const struct kc_frame *frame = &builder->profile->frames.items[id];
	unsigned int flags = builder->tree->flags;

	if (!builder->frame_labels[id]) {
		kc_sprint_frame(&builder->text, builder->profile, frame,
				flags & KC_TREE_LINES);
		builder->frame_labels[id] = intern_label(
			builder, flags & KC_TREE_TIERS ?
					 frame->kind :
					 kc_kind_without_tier(frame->kind));
	}
	return builder->frame_labels[id];
}

static u32 thread_root(struct builder *builder, u32 thread)
{
	if (!thread || !(builder->tree->flags & KC_TREE_THREADS))
		return 0;
	if (!builder->thread_roots[thread]) {
		kc_sprint_thread(&builder->text, builder->profile, thread);
		builder->thread_roots[thread] =
			intern_node(builder->tree, 0,
				    intern_label(builder, KC_FRAME_MARKER));
	}
	return builder->thread_roots[thread];
}

static u32 node_of_stack(struct builder *builder, u32 root, u32 stack)
{
	const struct kc_stack *stacks = builder->profile->stacks.items;
	struct cached_node *known = builder->cached_nodes;
	u32 node;

	if (!stack) {
		kc_buffer_add_text(&builder->text, "[no stack]");
		return intern_node(builder->tree, root,
				   intern_label(builder, KC_FRAME_MARKER));
	}
	for (; stack && !(known[stack].node && known[stack].root == root);
	     stack = stacks[stack].parent)
		*kc_vec_add(&builder->path) = stack;
	node = stack ? known[stack].node : root;
	while (builder->path.count) {
		stack = builder->path.items[--builder->path.count];
		node = intern_node(builder->tree, node,
				   frame_label(builder, stacks[stack].frame));
		known[stack] = (struct cached_node){ root, node };
	}
	return node;
}

static void sum_upwards(const struct kc_tree *tree, struct kc_shares *shares)
{
	kc_vec_pad(shares, tree->nodes.count);
	for (u32 node = tree->nodes.count - 1; node; node--) {
		struct kc_share *share = &shares->items[node];

		kc_cost_add(&share->total, share->self);
		kc_cost_add(
			&shares->items[tree->nodes.items[node].parent].total,
			share->total);
	}
}

void kc_tree_add(struct kc_tree *tree, const struct kc_profile *profile,
		 u32 event, struct kc_shares *shares)
{
	struct builder builder = {
		.tree = tree,
		.profile = profile,
		.frame_labels = kc_calloc(profile->frames.count, sizeof(u32)),
		.thread_roots = kc_calloc(profile->threads.count, sizeof(u32)),
		.cached_nodes = kc_calloc(profile->stacks.count,
					  sizeof(struct cached_node)),
	};
	bool *lost __autofree = kc_lost_totals(profile);

	if (!tree->nodes.count) {
		*kc_vec_add(&tree->labels) =
			(struct kc_label){ 0, KC_FRAME_MARKER };
		*kc_vec_add(&tree->nodes) = (struct kc_node){};
	}
	kc_vec_for_each(total, &profile->totals) {
		u32 node;

		if (total->key.event != event)
			continue;
		node = node_of_stack(&builder,
				     thread_root(&builder, total->key.thread),
				     total->key.stack);
		kc_vec_pad(shares, tree->nodes.count);
		kc_cost_add(&shares->items[node].self,
			    kc_taken_cost(total,
					  lost[total - profile->totals.items]));
	}
	sum_upwards(tree, shares);
	free(builder.frame_labels);
	free(builder.thread_roots);
	free(builder.cached_nodes);
	kc_vec_free(&builder.path);
	kc_buffer_free(&builder.text);
}

void kc_shares_free(struct kc_shares *shares)
{
	kc_vec_free(shares);
}

void kc_tree_free(struct kc_tree *tree)
{
	kc_strings_free(&tree->names);
	kc_rows_free(&tree->labels);
	kc_rows_free(&tree->nodes);
}

int kc_order_by_name(const void *a, const void *b, void *context)
{
	const struct kc_tree *tree = context;
	const struct kc_label *left = kc_node_label(tree, *(const u32 *)a);
	const struct kc_label *right = kc_node_label(tree, *(const u32 *)b);

	return strcmp(kc_label_name(tree, left), kc_label_name(tree, right)) ?:
		       kc_compare(left->kind, right->kind);
}

u32 *kc_tree_walk(const struct kc_tree *tree, kc_node_order *compare,
		  void *context)
{
	size_t count = tree->nodes.count, pending = 0, done = 0;
	u32 *first_child __autofree = kc_calloc(count, sizeof(u32));
	u32 *next_sibling __autofree = kc_calloc(count, sizeof(u32));
	u32 *order = kc_calloc(count, sizeof(u32));
	u32 node = 0;

	for (u32 child = 1; child < count; child++) {
		u32 parent = tree->nodes.items[child].parent;

		next_sibling[child] = first_child[parent];
		first_child[parent] = child;
	}
	/*
	 * The nodes still to visit are kept, last in first out, at the far end
	 * of @order.
	 */
	for (;;) {
		size_t children = 0;

		for (u32 child = first_child[node]; child;
		     child = next_sibling[child], children++)
			order[count - ++pending] = child;
		if (compare && children > 1)
			qsort_r(&order[count - pending], children, sizeof(u32),
				compare, context);
		if (!pending)
			return order;
		node = order[count - pending--];
		order[done++] = node;
	}
}

void kc_tree_sum_by(const struct kc_tree *tree, const struct kc_shares *by_node,
		    const u32 *labels, struct kc_shares *by_label)
{
	const struct kc_node *nodes = tree->nodes.items;
	u32 *order __autofree = kc_tree_walk(tree, NULL, NULL);
	u32 *on_path __autofree = kc_calloc(tree->labels.count, sizeof(u32));
	u32 last = 0;

	kc_vec_pad(by_label, tree->labels.count);
	for (size_t i = 0; i + 1 < tree->nodes.count; i++) {
		u32 node = order[i];
		struct kc_share *sum = &by_label->items[labels[node]];

		for (; last != nodes[node].parent; last = nodes[last].parent)
			on_path[labels[last]]--;
		last = node;
		kc_cost_add(&sum->self, by_node->items[node].self);
		if (!on_path[labels[node]]++)
			kc_cost_add(&sum->total, by_node->items[node].total);
	}
	by_label->items[0] = (struct kc_share){};
}

void kc_tree_sum_labels(const struct kc_tree *tree,
			const struct kc_shares *by_node,
			struct kc_shares *by_label)
{
	u32 *labels __autofree = kc_calloc(tree->nodes.count, sizeof(u32));

	for (u32 node = 0; node < tree->nodes.count; node++)
		labels[node] = tree->nodes.items[node].label;
	kc_tree_sum_by(tree, by_node, labels, by_label);
}
