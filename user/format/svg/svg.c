// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a flame graph, or the difference of two, as a picture. This file
 * chooses the words and the colours, which are those of the HTML page.
 */
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/format.h"
#include "format/svg/picture.h"
#include "profile/loss.h"
#include "profile/notes.h"
#include "profile/quality.h"
#include "profile/sprint.h"

#define MAX_NOTES 8
/* A smaller change of a share would be printed as 0.0%. */
#define MIN_CHANGE 0.0005

#define NOISE "#e3e5ea"
static const char *const grew[] = { "#fbd9bd", "#f6b183", "#ee8552" };
static const char *const shrank[] = { "#c6dff7", "#97c2ee", "#66a1e2" };

/* For each kind of frame that a tree without KC_TREE_TIERS has. */
static const struct kc_swatch kinds[KC_FRAME_KINDS] = {
	[KC_FRAME_NATIVE] = { "#f2dc8f", "native" },
	[KC_FRAME_KERNEL] = { "#f0975a", "kernel" },
	[KC_FRAME_JIT] = { "#8fd3b4", "JIT-compiled or interpreted" },
	[KC_FRAME_MARKER] = { "#dedeed", "not a function" },
};

static enum kc_weight_unit unit_of(const struct kc_profile *profile, u32 event)
{
	return event < profile->events.count ?
		       profile->events.items[event].unit :
		       KC_WEIGHT_COUNT;
}

/* Appends a line such as "cpu: 1.20 s in 120 samples, 0 lost; on db1; ...". */
static void add_origin(struct kc_buffer *out, const struct kc_profile *profile,
		       u32 event)
{
	struct kc_event_sum sum = kc_sum_event(profile, event);
	bool is_uncounted = kc_is_uncounted(profile, event);
	const struct kc_meta *meta = &profile->meta;

	if (event < profile->events.count &&
	    (is_uncounted ||
	     strcmp(kc_event_name(profile, event), "samples") != 0)) {
		kc_buffer_printf(out, "%s: ", kc_event_name(profile, event));
		kc_sprint_weight(out, unit_of(profile, event),
				 sum.whole.weight);
		kc_buffer_add_text(out, " in ");
	}
	kc_sprint_samples(out, sum.whole.samples, is_uncounted);
	if (sum.lost.samples || sum.lost.weight) {
		kc_buffer_add_text(out, ", ");
		kc_sprint_loss(out, sum.lost.samples, kc_lost_fraction(&sum),
			       unit_of(profile, event));
	}
	if (meta->duration) {
		kc_buffer_add_text(out, "; recorded for ");
		kc_sprint_weight(out, KC_WEIGHT_NANOSECONDS, meta->duration);
	}
	if (meta->start_epoch) {
		kc_buffer_add_text(out, " from ");
		kc_sprint_clock(out, meta, meta->start_clock);
	}
	if (meta->host)
		kc_buffer_printf(out, " on %s", kc_string(profile, meta->host));
	kc_buffer_add_byte(out, '\n');
}

/* Appends the most important notes. */
static void add_notes(struct kc_buffer *out, const struct kc_profile *profile)
{
	KC_BUFFER(notes);
	char *rest, *line;

	kc_sprint_notes(&notes, profile, KC_NOTE_EMPTY, KC_NOTE_STACKS, true);
	line = strtok_r(kc_buffer_text(&notes), "\n", &rest);
	for (int count = 0; line && count < MAX_NOTES; count++) {
		kc_buffer_printf(out, "Note: %s\n", line);
		line = strtok_r(NULL, "\n", &rest);
	}
}

struct graph {
	struct kc_tree tree;
	struct kc_shares shares;
	enum kc_weight_unit unit;
};

static void describe_cost(const void *context, u32 node, struct kc_look *look)
{
	const struct graph *graph = context;
	struct kc_cost cost = graph->shares.items[node].total;
	double percent = 100 * kc_fraction(cost, graph->shares.items[0].total);

	look->colour = kinds[kc_node_label(&graph->tree, node)->kind].colour;
	snprintf(look->figure, sizeof(look->figure), "%.1f%%", percent);
	kc_sprint_weight(&look->details, graph->unit, cost.weight);
	kc_buffer_printf(&look->details, ", %.2f%%", percent);
}

static void list_kinds(struct kc_swatch *legend, const struct kc_tree *tree)
{
	bool is_used[KC_FRAME_KINDS] = {};

	for (u32 id = 1; id < tree->labels.count; id++)
		is_used[tree->labels.items[id].kind] = true;
	for (int kind = 0; kind < KC_FRAME_KINDS; kind++)
		if (is_used[kind])
			*legend++ = kinds[kind];
}

static const char *title_of(const struct kc_profile *profile,
			    const struct kc_write_options *options,
			    const char *otherwise)
{
	if (options->title)
		return options->title;
	return profile->meta.target ? kc_string(profile, profile->meta.target) :
				      otherwise;
}

static void write_svg(struct kc_sink *out, const struct kc_profile *profile,
		      const struct kc_write_options *options)
{
	u32 event = kc_main_event(profile);
	struct graph graph = { .tree.flags = kc_tree_flags_for(options),
			       .unit = unit_of(profile, event) };
	struct kc_picture picture = {
		.tree = &graph.tree,
		.title = title_of(profile, options, "Flame graph"),
		.describe = describe_cost,
		.context = &graph,
	};
	double *shares __autofree = NULL;

	kc_tree_add(&graph.tree, profile, event, &graph.shares);
	shares = kc_calloc(graph.tree.nodes.count, sizeof(*shares));
	for (u32 node = 0; node < graph.tree.nodes.count; node++)
		shares[node] = kc_fraction(graph.shares.items[node].total,
					   graph.shares.items[0].total);
	picture.shares = shares;
	add_origin(&picture.caption, profile, event);
	add_notes(&picture.caption, profile);
	kc_buffer_add_text(
		&picture.caption,
		"Each box is a function, on top of its caller. Its width is its share, with all that it calls. Left to right is not time.\n");
	list_kinds(picture.legend, &graph.tree);
	kc_svg_draw(out, &picture);
	kc_buffer_free(&picture.caption);
	kc_tree_free(&graph.tree);
	kc_shares_free(&graph.shares);
}

static struct kc_change change_of(const struct kc_diff *diff, u32 node)
{
	return kc_diff_change(diff, diff->before.shares.items[node].total,
			      diff->after.shares.items[node].total);
}

static void describe_change(const void *context, u32 node, struct kc_look *look)
{
	struct kc_change change = change_of(context, node);
	double by = change.after - change.before, part;

	kc_buffer_printf(&look->details, "%.2f%% before, %.2f%% after",
			 100 * change.before, 100 * change.after);
	look->colour = NOISE;
	if (isnan(change.noise) ? fabs(by) < MIN_CHANGE :
				  !kc_change_is_real(&change))
		return;
	part = fabs(by) / fmax(change.before, change.after);
	look->colour = (by > 0 ? grew : shrank)[(part >= 0.25) + (part >= 0.6)];
	look->is_dashed = change.after == 0;
	snprintf(look->figure, sizeof(look->figure), "%+.1f%%", 100 * by);
}

static void add_side(struct kc_buffer *out, const char *role,
		     const struct kc_diff_side *side)
{
	const char *name = kc_base_name(side->name ?: "");

	kc_buffer_add_text(out, role);
	kc_text_add_printable(out, name, strlen(name));
	kc_buffer_add_text(out, ", ");
	add_origin(out, side->profile, side->event);
	add_notes(out, side->profile);
}

static void write_diff(struct kc_sink *out, const struct kc_diff *diff,
		       const struct kc_write_options *options)
{
	bool is_untested = isnan(change_of(diff, 0).noise);
	double *shares __autofree =
		kc_calloc(diff->tree.nodes.count, sizeof(*shares));
	struct kc_picture picture = {
		.tree = &diff->tree,
		.shares = shares,
		.title = title_of(diff->after.profile, options,
				  "Differential flame graph"),
		.legend = {
			{ grew[1], "grew" },
			{ shrank[1], "shrank (dashed: gone)" },
			{ NOISE, is_untested ? "unchanged" :
				 "within the noise, at 95% confidence" },
		},
		.describe = describe_change,
		.context = diff,
	};

	for (u32 node = 0; node < diff->tree.nodes.count; node++) {
		struct kc_change change = change_of(diff, node);

		shares[node] = (change.before + change.after) / 2;
	}
	add_side(&picture.caption, "Before: ", &diff->before);
	add_side(&picture.caption, "After: ", &diff->after);
	if (is_untested)
		kc_buffer_add_text(
			&picture.caption,
			"A number of samples is unknown, so any change may be chance.\n");
	kc_buffer_add_text(
		&picture.caption,
		"Each box is a function, on top of its caller. Its width is the mean of its two shares, and its figure their difference.\n");
	kc_svg_draw(out, &picture);
	kc_buffer_free(&picture.caption);
}

const struct kc_format kc_format_svg = {
	.name = "svg",
	.suffixes = { ".svg" },
	.flags = KC_ONE_EVENT,
	.write = write_svg,
	.write_diff = write_diff,
};
