// SPDX-License-Identifier: GPL-2.0-only
/*
 * The io view of 'kcollect report', which ranks files, sockets and pipes by the
 * time that calls on them took. A sample of the event "syscall" is a whole
 * call. A sample of a wait is just one sleep, so the sleeps of one call are
 * joined.
 *
 * A profile adds every sample to a total: the sum of the samples with the same
 * thread, stack and attributes. The profile's timeline may also keep the
 * individual sample, with its time.
 */
#include "base/map.h"
#include "profile/attributes.h"
#include "profile/syscalls.h"
#include "report/report.h"

#define COUNT_WIDTH 9
#define BYTES_WIDTH 11
#define SYSCALL_WIDTH 11
#define KIND_WIDTH 9
#define DEVICE_WIDTH 9

/* @count calls, each of which took about @length ns. */
struct calls {
	u64 length; /* must be the first field: kc_compare_keys() sorts by it */
	double count;
};

/*
 * Sums the calls of one system call on one object: a file, socket or pipe. The
 * first four fields are string ids.
 */
struct row {
	u32 object, syscall, kind, device;
	u64 time;
	double count, bytes;
	bool has_bytes;
	/* Some samples are not in the timeline, so @calls is incomplete. */
	bool has_untimed;
	KC_VEC(struct calls) calls;
};

struct table {
	const struct kc_query *query;
	KC_TABLE(struct row) rows;
	/* For each of the profile's totals: 1 + its row, or 0 for none. */
	u32 *row_of_total;
};

/* A thread's latest call, pieced together from its sleeps seen so far. */
struct open_call {
	u32 row; /* 1 + the index of the call's row, or 0 if no call is open */
	u64 start, end, weight;
};

static u32 string_of(const struct kc_profile *profile, u32 set, const char *key)
{
	return kc_attribute_value(profile, set, key, KC_VALUE_STRING);
}

static u64 number_of(const struct table *table, u32 total, const char *key)
{
	const struct kc_profile *profile = table->query->profile;

	return kc_attribute_value(profile,
				  profile->totals.items[total].key.attributes,
				  key, KC_VALUE_NUMBER);
}

static u32 find_row(struct table *table, u32 set)
{
	const struct kc_profile *profile = table->query->profile;
	struct row row = { .object = string_of(profile, set, KC_OBJECT),
			   .syscall = string_of(profile, set, KC_SYSCALL),
			   .kind = string_of(profile, set, KC_OBJECT_KIND),
			   .device = string_of(profile, set, KC_DEVICE) };

	if (!row.kind || !strcmp(kc_string(profile, row.kind), KC_OBJECT_LOCK))
		return 0;
	return kc_intern_row_by(&table->rows, row, offsetof(struct row, time)) +
	       1;
}

static u64 rounded(double value)
{
	return value < 0x1p63 ? (u64)(value + 0.5) : UINT64_MAX;
}

static void add_calls(struct row *row, u64 time, double count)
{
	row->time = kc_add_capped(row->time, time);
	row->count += count;
	*kc_vec_add(&row->calls) =
		(struct calls){ rounded(time / count), count };
}

/*
 * Adds @call to its row. Only a random subset of short sleeps is sampled, and
 * each is weighted up to stand for the others. So a call that weighs more than
 * its length counts as several calls.
 */
static void close_call(struct table *table, struct open_call *call)
{
	u64 length = call->end - call->start;
	u64 time = max(call->weight, length);

	if (call->row && length)
		add_calls(&table->rows.items[call->row - 1], time,
			  (double)time / length);
	call->row = 0;
}

static void add_sleep(struct table *table, struct open_call *call,
		      const struct kc_timeline_sample *sleep)
{
	u32 row = table->row_of_total[sleep->total];

	if (row != call->row || !number_of(table, sleep->total, KC_SAME_CALL)) {
		close_call(table, call);
		*call = (struct open_call){ row, sleep->time, sleep->time, 0 };
	}
	call->end = max(call->end, kc_add_capped(sleep->time, sleep->duration));
	call->weight = kc_add_capped(call->weight, sleep->weight);
}

static void add_timeline(struct table *table)
{
	const struct kc_profile *profile = table->query->profile;
	KC_VEC(struct kc_timeline_sample) samples = {};
	struct kc_map by_thread = {};
	struct open_call *call;

	kc_vec_for_each(sample, &profile->timeline)
		if (table->row_of_total[sample->total])
			*kc_vec_add(&samples) = *sample;
	kc_vec_sort(&samples, kc_compare_keys);
	kc_vec_for_each(sample, &samples) {
		u32 row = table->row_of_total[sample->total];
		u64 count = number_of(table, sample->total, KC_CALLS);
		u32 thread = kc_oldest_thread(
			profile,
			profile->totals.items[sample->total].key.thread);

		if (count)
			add_calls(&table->rows.items[row - 1], sample->weight,
				  count);
		else
			add_sleep(table,
				  kc_map_get_or_add(&by_thread, thread,
						    sizeof(*call)),
				  sample);
	}
	kc_map_for_each(call, &by_thread)
		close_call(table, call);
	kc_map_free(&by_thread, free);
	kc_vec_free(&samples);
}

/*
 * Finds or creates the row for each of the query's totals. Adds to that row the
 * total's bytes, and those of its samples that are not in the timeline.
 */
static void add_totals(struct table *table)
{
	const struct kc_profile *profile = table->query->profile;
	struct kc_total *untimed __autofree = kc_untimed_totals(profile);

	for (u32 i = 0; i < profile->totals.count; i++) {
		const struct kc_total *total = &profile->totals.items[i];
		double each = number_of(table, i, KC_CALLS);
		struct row *row;

		if (!kc_query_has(table->query, total))
			continue;
		table->row_of_total[i] = find_row(table, total->key.attributes);
		if (!table->row_of_total[i])
			continue;
		row = &table->rows.items[table->row_of_total[i] - 1];
		row->has_bytes =
			each &&
			kc_syscall_transfers(kc_string(profile, row->syscall));
		row->bytes += each * total->cost.samples *
			      number_of(table, i, KC_TRANSFERRED);
		row->time = kc_add_capped(row->time, untimed[i].cost.weight);
		row->count += each * untimed[i].cost.samples;
		row->has_untimed |= untimed[i].cost.weight > 0;
	}
}

/* The call duration at percentile @share, from 0 to 1; 0 if unknown. */
static u64 percentile(const struct row *row, double share)
{
	double below = 0;
	u64 length = 0;

	if (row->has_untimed)
		return 0;
	kc_vec_for_each(calls, &row->calls) {
		if (share < 1 && below >= share * row->count)
			break;
		below += calls->count;
		length = calls->length;
	}
	return length;
}

static void cell_string(struct kc_printer *printer,
			const struct kc_profile *profile, const char *key,
			u32 string, int width)
{
	kc_cell_text(printer, key, string ? kc_string(profile, string) : NULL,
		     -width);
}

static void list_row(struct kc_printer *printer,
		     const struct kc_profile *profile, struct row *row,
		     bool of_calls)
{
	/*
	 * The number of calls is unknown if some waits are not in the timeline,
	 * since it is worked out from each wait's duration.
	 */
	double count = row->has_untimed && !of_calls ? 0 : row->count;

	kc_vec_sort(&row->calls, kc_compare_keys);
	kc_cell_time(printer, "time", row->time);
	kc_cell_optional(printer, "calls", rounded(count), !count, COUNT_WIDTH);
	kc_cell_optional(printer, "bytes", rounded(row->bytes), !row->has_bytes,
			 BYTES_WIDTH);
	kc_cell_time(printer, "mean", count ? rounded(row->time / count) : 0);
	kc_cell_time(printer, "p99", percentile(row, 0.99));
	kc_cell_time(printer, "max", percentile(row, 1));
	kc_cell_text(printer, "syscall",
		     row->syscall ? kc_string(profile, row->syscall) :
				    "page fault",
		     -SYSCALL_WIDTH);
	cell_string(printer, profile, "kind", row->kind, KIND_WIDTH);
	cell_string(printer, profile, "device", row->device, DEVICE_WIDTH);
	cell_string(printer, profile, "object", row->object, 0);
}

static int most_time_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return kc_compare(b->time, a->time) ?:
		       memcmp(a, b, offsetof(struct row, time));
}

int kc_view_io(struct kc_printer *printer, const struct kc_query *query,
	       struct kc_error *error)
{
	const struct kc_profile *profile = query->profile;
	u32 *row_of_total __autofree =
		kc_calloc(profile->totals.count + 1, sizeof(u32));
	struct table table = { query, .row_of_total = row_of_total };
	bool of_calls =
		!strcmp(kc_event_name(profile, query->event), "syscall");
	char *title __autofree = kc_asprintf(
		"%s by their file, socket or pipe%s:",
		of_calls ? "System calls" : "Calls and page faults that slept,",
		of_calls && profile->events.items[query->event].period == 1 ?
			"" :
			", estimated from the samples");

	kc_vec_reserve(&table.rows, 1);
	add_totals(&table);
	add_timeline(&table);
	kc_vec_sort(&table.rows, most_time_first);
	kc_printer_table(printer, "objects", title);
	kc_vec_for_each(row, &table.rows) {
		if (kc_printer_row(printer))
			list_row(printer, profile, row, of_calls);
		kc_vec_free(&row->calls);
	}
	kc_rows_free(&table.rows);
	return 0;
}
