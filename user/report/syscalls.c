// SPDX-License-Identifier: GPL-2.0-only
/*
 * The syscalls view of 'kcollect report', which shows which system calls are
 * slow or frequent.
 */
#include "base/clock.h"
#include "profile/attributes.h"
#include "profile/syscalls.h"
#include "report/call_site.h"
#include "report/json.h"
#include "report/kernel.h"
#include "report/report.h"

#define NAME_WIDTH 16
#define COUNT_WIDTH 9

enum measure {
	CALLS,
	ERRORS,
	ZEROS,
	RESULTS,
	SLEPT,
	TIME,
	SLEPT_TIME,
	TIMEOUTS,
	MEASURES
};

static const char *const measures[MEASURES] = {
	KC_CALLS, KC_ERRORS,	KC_ZEROS,      KC_RESULTS,
	KC_SLEPT, KC_CALL_TIME, KC_SLEPT_TIME, KC_TIMEOUTS,
};

struct row {
	u32 name;
	u64 of[MEASURES];
};

struct table {
	struct kc_strings names;
	KC_VEC(struct row) rows;
};

static struct row *row_named(struct table *table, const char *name)
{
	u32 id = kc_strings_intern(&table->names, name, strlen(name));

	while (table->rows.count <= id) {
		struct row row = { .name = table->rows.count };

		*kc_vec_add(&table->rows) = row;
	}
	return &table->rows.items[id];
}

static void free_table(struct table *table)
{
	kc_strings_free(&table->names);
	kc_vec_free(&table->rows);
}

static int most_time_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return kc_compare(b->of[TIME], a->of[TIME]) ?:
		       kc_compare(a->name, b->name);
}

static void add_exact(struct table *table, const struct kc_query *query)
{
	const struct kc_profile *profile = query->profile;

	kc_vec_for_each(count, &profile->counts) {
		for (size_t i = 0; i < MEASURES; i++)
			if (count->event == query->event && count->value &&
			    !strcmp(kc_string(profile, count->measure),
				    measures[i]))
				row_named(table,
					  kc_string(profile, count->subject))
					->of[i] = count->value;
	}
}

static void add_estimate(struct row *row, const struct kc_profile *profile,
			 const struct kc_total *total)
{
	u32 set = total->key.attributes;
	u64 calls = total->cost.samples *
		    kc_attribute_value(profile, set, KC_CALLS, KC_VALUE_NUMBER);

	row->of[CALLS] += calls;
	row->of[TIME] += total->cost.weight;
	if (*kc_attribute_text(profile, set, KC_ERRNO))
		row->of[ERRORS] += calls;
	if (!strcmp(kc_attribute_text(profile, set, KC_ERRNO), "ETIMEDOUT"))
		row->of[TIMEOUTS] += calls;
	if (kc_attribute_value(profile, set, KC_ZERO, KC_VALUE_NUMBER))
		row->of[ZEROS] += calls;
}

/*
 * Fills @table with figures estimated from the samples. A row is named
 * "SYSCALL", or with @by_call_site "SYSCALL;CALLER".
 */
static void add_estimates(struct table *table, const struct kc_query *query,
			  bool by_call_site)
{
	const struct kc_profile *profile = query->profile;

	kc_vec_for_each(total, &profile->totals) {
		KC_BUFFER(name);

		if (!kc_query_has(query, total))
			continue;
		kc_buffer_add_text(
			&name, kc_attribute_text(profile, total->key.attributes,
						 KC_SYSCALL));
		if (by_call_site) {
			kc_buffer_add_byte(&name, ';');
			kc_sprint_call_site(&name, profile,
					    kc_call_site_of(profile,
							    total->key.stack));
		}
		add_estimate(row_named(table, kc_buffer_text(&name)), profile,
			     total);
	}
}

/*
 * Adds a cell for @calls, a subset of @row's calls. JSON shows their number,
 * and text shows their percentage of all the row's calls. The cell is blank
 * ("-" or null) unless @applies.
 */
static void cell_of_calls(struct kc_printer *printer, const char *key,
			  const struct row *row, u64 calls, bool applies)
{
	char *share __autofree =
		kc_asprintf("%.1f%%", 100.0 * calls / (row->of[CALLS] ?: 1));

	if (applies && printer->style.json)
		kc_cell_number(printer, key, calls, 0);
	else
		kc_cell_text(printer, key, applies ? share : NULL, 6);
}

static void add_figures(struct kc_printer *printer,
			const struct kc_query *query, const struct row *row,
			const char *name)
{
	u64 duration = query->profile->meta.duration;
	/*
	 * A futex wait that times out counts in the column "empty", like a poll
	 * that times out, and not as an error.
	 */
	u64 timeouts = kc_syscall_may_time_out(name) ?
			       min(row->of[TIMEOUTS], row->of[ERRORS]) :
			       0;

	kc_cell_time(printer, "time", row->of[TIME]);
	kc_cell_number(printer, "calls", row->of[CALLS], COUNT_WIDTH);
	kc_cell_count(printer, "per_second",
		      duration ?
			      (double)row->of[CALLS] * NSEC_PER_SEC / duration +
				      0.5 :
			      0);
	kc_cell_time(printer, "mean", row->of[TIME] / (row->of[CALLS] ?: 1));
	cell_of_calls(printer, "errors", row, row->of[ERRORS] - timeouts, true);
	cell_of_calls(printer, "empty", row, timeouts ?: row->of[ZEROS],
		      timeouts || kc_syscall_transfers(name) ||
			      kc_syscall_polls(name));
}

/*
 * Adds the columns that cannot be estimated from samples, and need the exact
 * counts that were kept while recording.
 */
static void add_details(struct kc_printer *printer, const struct row *row,
			const char *name)
{
	u64 awake = row->of[CALLS] - min(row->of[SLEPT], row->of[CALLS]);

	cell_of_calls(printer, "slept", row, row->of[SLEPT], true);
	kc_cell_time(printer, "mean_awake",
		     awake ? (row->of[TIME] - row->of[SLEPT_TIME]) / awake : 0);
	kc_cell_optional(printer, "bytes", row->of[RESULTS],
			 !kc_syscall_transfers(name), COUNT_WIDTH + 2);
}

static void list(struct kc_printer *printer, const struct kc_query *query,
		 struct table *table, bool exact)
{
	kc_vec_sort(&table->rows, most_time_first);
	kc_vec_for_each(row, &table->rows) {
		char *copy __autofree =
			kc_strdup(kc_strings_get(&table->names, row->name));
		char *caller = copy;
		const char *name = strsep(&caller, ";");

		if (!row->of[CALLS] || !kc_printer_row(printer))
			continue;
		add_figures(printer, query, row, name);
		if (exact)
			add_details(printer, row, name);
		kc_cell_text(printer, "syscall", name,
			     caller ? -NAME_WIDTH : 0);
		if (caller)
			kc_cell_text(printer, "caller", caller, 0);
	}
}

int kc_view_syscalls(struct kc_printer *printer, const struct kc_query *query,
		     struct kc_error *error)
{
	struct table calls __cleanup(free_table) = {};
	struct table sites __cleanup(free_table) = {};
	bool exact;

	add_exact(&calls, query);
	exact = calls.rows.count;
	if (!exact)
		add_estimates(&calls, query, false);
	if (printer->style.json)
		kc_json_bool(printer->out, "exact", exact);
	kc_printer_table(
		printer, "syscalls",
		exact ? "Exact totals; mean_awake is of the calls that never slept:" :
			"Estimated from the samples, since filters and other formats leave no exact totals:");
	list(printer, query, &calls, exact);

	add_estimates(&sites, query, true);
	kc_printer_table(
		printer, "sites",
		"By the application's line, estimated from the samples:");
	list(printer, query, &sites, false);

	kc_list_kernel_work(printer, query);
	return 0;
}
