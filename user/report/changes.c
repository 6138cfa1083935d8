// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reports the difference between two profiles by function, for 'kcollect diff'.
 */
#include <math.h>

#include "report/json.h"
#include "report/report.h"

struct row {
	const char *name;
	enum kc_frame_kind kind;
	struct kc_change change;
};

static double size_of(const struct row *row)
{
	return fabs(row->change.after - row->change.before);
}

static int largest_first(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (size_of(left) != size_of(right))
		return size_of(left) > size_of(right) ? -1 : 1;
	return strcmp(left->name, right->name) ?:
		       kc_compare(left->kind, right->kind);
}

static void introduce(struct kc_printer *printer, const char *key,
		      const struct kc_diff_side *side)
{
	const char *event = kc_event_name(side->profile, side->event);
	KC_BUFFER(samples);

	if (!printer->style.json) {
		kc_sprint_event_samples(&samples, side->profile, side->event);
		kc_printer_line(printer, "%-6s  %s: %s (%s)", key, side->name,
				kc_buffer_text(&samples), event);
		return;
	}
	kc_json_open(printer->out, key, '{');
	kc_json_text(printer->out, "file", side->name);
	kc_json_text(printer->out, "event", event);
	kc_json_event(printer->out, side->profile, side->event);
	kc_json_close(printer->out, '}');
}

static void list(struct kc_printer *printer, const struct kc_diff *diff,
		 const struct kc_share *before, const struct kc_share *after,
		 bool self)
{
	KC_VEC(struct row) rows = {};

	for (u32 id = 1; id < diff->tree.labels.count; id++) {
		const struct kc_label *label = &diff->tree.labels.items[id];
		struct kc_cost old = self ? before[id].self : before[id].total;
		struct kc_cost new = self ? after[id].self : after[id].total;

		if ((old.weight || new.weight) &&
		    !kc_label_is_lost(&diff->tree, label))
			*kc_vec_add(&rows) =
				(struct row){ kc_label_name(&diff->tree, label),
					      label->kind,
					      kc_diff_change(diff, old, new) };
	}
	kc_vec_sort(&rows, largest_first);
	kc_vec_for_each(row, &rows) {
		if (!kc_printer_row(printer))
			continue;
		kc_cell_change(printer, "share", row->change);
		kc_cell_function(printer, row->name, row->kind, 0);
	}
	kc_vec_free(&rows);
}

static const char *explain_marks(const struct kc_diff *diff)
{
	if (diff->before.accuracy.uncounted || diff->after.accuracy.uncounted)
		return "without the numbers of samples, any may be noise";
	if (diff->before.accuracy.lost || diff->after.accuracy.lost)
		return "* marks those beyond sampling noise, at 95%, and the losses";
	return "* marks those beyond sampling noise, at 95%";
}

void kc_report_diff(struct kc_buffer *out, const struct kc_diff *diff,
		    struct kc_table_style style)
{
	struct kc_printer printer __cleanup(
		kc_printer_end) = { .out = out, .style = style };
	struct kc_shares before __cleanup(kc_shares_free) = {};
	struct kc_shares after __cleanup(kc_shares_free) = {};

	kc_tree_sum_labels(&diff->tree, &diff->before.shares, &before);
	kc_tree_sum_labels(&diff->tree, &diff->after.shares, &after);
	kc_printer_begin(&printer, "diff");
	introduce(&printer, "before", &diff->before);
	introduce(&printer, "after", &diff->after);
	kc_printer_line(&printer, "Changes are in points of share; %s",
			explain_marks(diff));
	kc_printer_sized_table(&printer, "self",
			       "In the function itself:", KC_DEFAULT_ROWS / 2);
	list(&printer, diff, before.items, after.items, true);
	kc_printer_sized_table(&printer, "total",
			       "With all that it calls:", KC_DEFAULT_ROWS / 2);
	list(&printer, diff, before.items, after.items, false);
}
