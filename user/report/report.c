// SPDX-License-Identifier: GPL-2.0-only
#include "report/report.h"

#include "profile/spell.h"
#include "report/json.h"

#define VIEW_ROW(name, needs_function, summary) \
	{ #name, summary, needs_function, kc_view_##name },
const struct kc_view kc_views[] = { KC_VIEWS(VIEW_ROW){} };

const struct kc_view *kc_find_view(const char *name)
{
	for (const struct kc_view *view = kc_views; view->name; view++)
		if (!strcmp(view->name, name))
			return view;
	return NULL;
}

static void introduce_event(struct kc_sheet *sheet,
			    const struct kc_query *query)
{
	const struct kc_profile *profile = query->profile;
	const char *name = "";
	KC_BUFFER(weight);

	if (query->event < profile->events.count) {
		name = kc_string(profile,
				 profile->events.items[query->event].name);
		sheet->unit = profile->events.items[query->event].unit;
	}
	kc_vec_for_each(total, &profile->totals)
		if (total->origin.event == query->event)
			kc_cost_add(&sheet->whole, total->cost);
	if (sheet->layout.json) {
		kc_json_text(sheet->out, "event", name);
		kc_json_text(sheet->out, "unit", kc_unit_name(sheet->unit));
		kc_json_number(sheet->out, "samples", sheet->whole.samples);
		kc_json_number(sheet->out, "weight", sheet->whole.weight);
		return;
	}
	if (*name && strcmp(name, "samples") != 0) {
		kc_buffer_printf(&weight, "%s: ", name);
		kc_spell_weight(&weight, sheet->unit, sheet->whole.weight);
		kc_buffer_add_text(&weight, " in ");
	}
	kc_sheet_say(sheet, "%s%llu samples; ± is the margin of error, at 95%%",
		     kc_buffer_text(&weight), sheet->whole.samples);
}

int kc_report(struct kc_buffer *out, const struct kc_view *view,
	      const struct kc_query *query, struct kc_layout layout,
	      struct kc_error *error)
{
	struct kc_sheet sheet __cleanup(kc_sheet_end) = { .out = out,
							  .layout = layout };

	kc_sheet_begin(&sheet, view->name);
	/* That view is about all events. */
	if (view->fill != kc_view_quality)
		introduce_event(&sheet, query);
	return view->fill(&sheet, query, error);
}

void kc_report_hottest(struct kc_buffer *out, const struct kc_profile *profile,
		       size_t rows, size_t width)
{
	struct kc_query query = { .profile = profile,
				  .event = kc_main_event(profile) };

	kc_report(out, kc_find_view("top"), &query,
		  (struct kc_layout){ .rows = rows, .width = width }, NULL);
}

void kc_report_everything(struct kc_buffer *out,
			  const struct kc_profile *profile,
			  unsigned int tree_flags)
{
	struct kc_query query = { .profile = profile,
				  .tree_flags = tree_flags };
	struct kc_layout whole = { .rows = KC_ALL_ROWS };

	kc_report(out, kc_find_view("quality"), &query, whole, NULL);
	for (; query.event < profile->events.count; query.event++) {
		kc_buffer_add_byte(out, '\n');
		kc_report(out, kc_find_view("top"), &query, whole, NULL);
		if (profile->threads.count == 1)
			continue;
		kc_buffer_add_byte(out, '\n');
		kc_report(out, kc_find_view("threads"), &query, whole, NULL);
	}
}
