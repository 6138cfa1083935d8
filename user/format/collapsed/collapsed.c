// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes collapsed (folded) text, the input of flamegraph.pl: a line for each
 * stack, root first, and then its count.
 */
#include <ctype.h>

#include "format/collapsed/collapsed.h"
#include "format/dialect.h"
#include "profile/sprint.h"

/* Builds the text "root;caller;leaf" for each node of a depth-first walk. */
struct path_builder {
	const struct kc_tree *tree;
	u32 *order;
	size_t *ends; /* for each node, where its frame ends in @path */
	struct kc_buffer path;
};

static struct path_builder path_builder_for(const struct kc_tree *tree)
{
	return (struct path_builder){
		.tree = tree,
		.order = kc_tree_walk(tree, kc_order_by_name, (void *)tree),
		.ends = kc_calloc(tree->nodes.count, sizeof(size_t)),
	};
}

static void path_builder_free(struct path_builder *path_builder)
{
	free(path_builder->order);
	free(path_builder->ends);
	kc_buffer_free(&path_builder->path);
}

/*
 * Sets @path_builder->path to the stack of the node at @position in the walk,
 * and returns that node. Positions must be visited in order.
 */
static u32 path_builder_visit(struct path_builder *path_builder,
			      size_t position)
{
	u32 node = path_builder->order[position];
	const struct kc_label *label = kc_node_label(path_builder->tree, node);
	struct kc_buffer *path = &path_builder->path;

	path->size =
		path_builder
			->ends[path_builder->tree->nodes.items[node].parent];
	if (path->size)
		kc_buffer_add_byte(path, ';');
	/* The format cannot quote a ';' in a name, so ':' replaces it. */
	for (const char *at = kc_label_name(path_builder->tree, label); *at;
	     at++)
		kc_buffer_add_byte(path, *at == ';' ? ':' : *at);
	kc_buffer_add_text(path, kc_kind_suffix(label->kind));
	path_builder->ends[node] = path->size;
	return node;
}

static void add_path(struct kc_buffer *out, const struct kc_buffer *path)
{
	size_t digits = path->size;
	u8 *copy;

	/*
	 * Readers take a line that starts with "#" or "//" for a comment. An
	 * empty first frame prevents that.
	 */
	if (path->size && (path->bytes[0] == '#' ||
			   (path->size > 1 && !memcmp(path->bytes, "//", 2))))
		kc_buffer_add_byte(out, ';');
	copy = memcpy(kc_buffer_extend(out, path->size), path->bytes,
		      path->size);

	/*
	 * The stack "worker 12" with the count 3 gives "worker 12 3", which
	 * looks like a line of a diff, with two counts. So if a stack ends in a
	 * space and a number, '_' replaces that space.
	 */
	while (digits && (isdigit(copy[digits - 1]) || copy[digits - 1] == '.'))
		digits--;
	if (digits && digits < path->size && copy[digits - 1] == ' ')
		copy[digits - 1] = '_';
}

static void write_collapsed(struct kc_sink *out,
			    const struct kc_profile *profile,
			    const struct kc_write_options *options)
{
	struct kc_tree tree __cleanup(kc_tree_free) = {
		.flags = KC_TREE_TIERS | kc_tree_flags_for(options),
	};
	struct kc_shares shares __cleanup(kc_shares_free) = {};
	struct path_builder path_builder __cleanup(path_builder_free) = {};
	u32 event = kc_main_event(profile);
	struct kc_rounder rounder = kc_rounder_for(profile, event);

	kc_tree_add(&tree, profile, event, &shares);
	path_builder = path_builder_for(&tree);
	for (size_t i = 0; i + 1 < tree.nodes.count && !out->error; i++) {
		u32 node = path_builder_visit(&path_builder, i);
		u64 count = kc_round(&rounder, shares.items[node].self.weight);

		if (!count)
			continue;
		add_path(&out->buffer, &path_builder.path);
		kc_buffer_printf(&out->buffer, " %llu\n", count);
		kc_sink_drain(out);
	}
}

static u64 rescale(u64 part, u64 old_whole, u64 new_whole)
{
	__uint128_t product = (__uint128_t)part * new_whole;

	return old_whole ? (product + old_whole / 2) / old_whole : 0;
}

/*
 * Writes lines of "STACK BEFORE AFTER", for a differential flamegraph.pl. The
 * BEFORE counts are scaled to have the same total as the AFTER counts.
 */
static void write_diff(struct kc_sink *out, const struct kc_diff *diff,
		       const struct kc_write_options *options)
{
	const struct kc_share *before = diff->before.shares.items;
	const struct kc_share *after = diff->after.shares.items;
	struct path_builder path_builder __cleanup(path_builder_free) =
		path_builder_for(&diff->tree);
	struct kc_rounder round_before =
		kc_rounder_for(diff->after.profile, diff->after.event);
	struct kc_rounder round_after = round_before;
	u64 scaled_so_far = 0, weight_so_far = 0;

	for (size_t i = 0; i + 1 < diff->tree.nodes.count && !out->error; i++) {
		u32 node = path_builder_visit(&path_builder, i);
		u64 scaled, old, new;

		weight_so_far += before[node].self.weight;
		scaled = rescale(weight_so_far, before->total.weight,
				 after->total.weight);
		old = kc_round(&round_before, scaled - scaled_so_far);
		new = kc_round(&round_after, after[node].self.weight);
		scaled_so_far = scaled;
		if (!old && !new)
			continue;
		add_path(&out->buffer, &path_builder.path);
		kc_buffer_printf(&out->buffer, " %llu %llu\n", old, new);
		kc_sink_drain(out);
	}
}

const struct kc_format kc_format_collapsed = {
	.name = "collapsed",
	.suffixes = { ".collapsed", ".folded" },
	.flags = KC_ONE_EVENT,
	.omits = KC_ALL_DETAILS,
	.write = write_collapsed,
	.write_diff = write_diff,
	.sniff = kc_collapsed_sniff,
	.read = kc_collapsed_read,
};
