// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "profile/rebuild.h"
#include "profile/notes.h"
#include "profile/quality.h"
#include "profile/sprint.h"
#include "profiles.h"
#include "test.h"

static const char *collapsed(const struct kc_profile *profile)
{
	return written_as(&kc_format_collapsed, profile,
			  (struct kc_write_options){});
}

static void add(struct kc_profile *profile, u32 stack, u64 time)
{
	struct kc_profile_sample sample = {
		.key.event = kc_intern_event(profile, "cpu",
					     KC_WEIGHT_NANOSECONDS,
					     KC_TALLY_PERIODS, 10),
		.key.stack = stack,
		.time = time,
		.weight = 10,
	};

	kc_profile_add(profile, &sample);
}

TEST(strings_are_printable_and_bounded)
{
	struct kc_profile *profile __autoprofile = kc_profile_create(0);
	u32 id = kc_intern_string(profile, "a\033[2J\xff");
	KC_BUFFER(huge);

	CHECK_TEXT(kc_string(profile, id), "a\\x1b[2J\\xff");
	CHECK_EQ(kc_intern_string(profile, kc_string(profile, id)), id);
	while (huge.size < 2 * KC_MAX_STRING)
		kc_buffer_add_text(&huge, "\xc3\xa9");
	id = kc_intern_string(profile, kc_buffer_text(&huge));
	CHECK_TEXT(kc_string(profile, id) + KC_MAX_STRING - 6, "\xc3\xa9...");
}

TEST(each_stack_has_one_id)
{
	struct kc_profile *profile __autoprofile = kc_profile_create(0);
	u32 stack = 0, ids[2000][3] = {};

	while (profile->stacks.count < ARRAY_SIZE(ids)) {
		u32 frame = test_below(ARRAY_SIZE(ids[0]));
		u32 *id = &ids[stack][frame];

		*id = *id ?: profile->stacks.count;
		CHECK_EQ(kc_intern_stack(profile, stack, frame), *id);
		stack = test_below(10) ? *id : 0;
	}
}

TEST(a_full_timeline_says_so_and_totals_go_on)
{
	struct kc_profile *profile __autoprofile = kc_profile_create(3);
	KC_BUFFER(summary);

	for (int i = 0; i < 5; i++)
		add(profile, stack_of(profile, "a"), i);
	CHECK_EQ(profile->timeline.count, 3);
	CHECK_TEXT(collapsed(profile), "a 5\n");
	kc_quality_summary(&summary, profile);
	CHECK(strstr(kc_buffer_text(&summary),
		     "the last 2 count in totals only"));
}

TEST(quality_counts_by_sample)
{
	struct kc_profile *profile __autoprofile = profile_of(
		"a;b 5\n[truncated];libx.so+0x10;b 2\n[broken];b 1\na;[frozen frames];b 2\n");
	KC_BUFFER(summary);

	profile->events.items[0].lost = 4;
	for (int i = 0; i < 2; i++)
		kc_profile_note(profile, "fix it", "%s is worse", "this");
	kc_quality_summary(&summary, profile);
	CHECK_TEXT(
		kc_buffer_text(&summary),
		"10 samples, 4 lost; stacks 70.0% complete (2 truncated, 1 broken), frames 89.4% named\n"
		"this is worse; fix it\n"
		"names are missing in libx.so (10.6% of frames); install the debug symbols of libx.so, or give --debug-dir\n");
}

TEST(symbols_are_asked_for_where_most_time_is_spent)
{
	struct kc_profile *profile __autoprofile = profile_of(
		"libx.so+0x1;libx.so+0x2;libhot.so+0x3 9\nlibx.so+0x1 1\n");
	KC_BUFFER(summary);

	kc_quality_summary(&summary, profile);
	CHECK(strstr(kc_buffer_text(&summary), "debug symbols of libhot.so"));
}

TEST(the_brief_summary_has_what_matters_and_the_worst_first)
{
	struct kc_profile *profile __autoprofile = profile_of("a 1\n");
	KC_BUFFER(brief);
	KC_BUFFER(full);

	kc_profile_note(
		profile, "load it",
		"sampled with perf, as the kcollect module is not loaded");
	kc_profile_note(profile, NULL, "there are no lines for the kernel");
	for (int i = 0; i < 5; i++)
		kc_profile_note(profile, NULL, "%d is not unwound: no", i);
	kc_profile_note(profile, NULL, "something new");
	kc_profile_note(profile, NULL, "there are no samples, since");
	kc_quality_brief(&brief, profile);
	CHECK_TEXT(
		strstr(kc_buffer_text(&brief), "named"),
		"named; sampled with perf\n"
		"there are no samples, since\nsomething new\n"
		"0 is not unwound: no\n1 is not unwound: no\n2 is not unwound: no\n"
		"other files have such notes too (2); 'kcollect report --view quality' lists them from a .kcr recording\n"
		"there are no lines for the kernel\n");
	kc_quality_summary(&full, profile);
	CHECK(strstr(
		kc_buffer_text(&full),
		"4 is not unwound: no\nthere are no lines for the kernel\n"
		"sampled with perf, as the kcollect module is not loaded; load it\n"));
}

/* Recordings hold these texts, so they are spelled out. */
TEST(saved_notes_keep_their_meaning)
{
	static const struct {
		const char *text;
		enum kc_note_rank rank;
		bool doubts_stacks;
	} notes[] = {
		{ "sampled with perf, as this kernel takes no modules",
		  .rank = KC_NOTE_BACKGROUND },
		{ "sampled with perf, as kernel.modules_disabled forbids",
		  .rank = KC_NOTE_BACKGROUND },
		{ "sampled with perf, as it may not be opened",
		  .rank = KC_NOTE_DETAIL },
		{ "kernel frames, and all time in the kernel, are missing",
		  .rank = KC_NOTE_SAMPLES },
		{ "waits come from polling /proc, but not user stacks",
		  .rank = KC_NOTE_SAMPLES },
		{ "a was deleted or replaced", .rank = KC_NOTE_STACKS },
		{ "debuginfod gave no debug file for a",
		  .rank = KC_NOTE_STACKS },
		{ "a lacks lines and inlined frames", .rank = KC_NOTE_DETAIL },
		{ "a lacks lines, as it could not be mapped",
		  .rank = KC_NOTE_DETAIL },
		{ "a lacks some inlined frames", .rank = KC_NOTE_DETAIL },
		{ "the JVM runs without DebugNonSafepoints",
		  .rank = KC_NOTE_DETAIL },
		{ "Java thread names are cut short", .rank = KC_NOTE_DETAIL },
		{ "2 stacks needed a fallback", .rank = KC_NOTE_DETAIL },
		{ "a has samples without their callers", KC_NOTE_SAMPLES,
		  true },
		{ "the stacks in a follow frame pointers", KC_NOTE_STACKS,
		  true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		struct kc_profile *profile __autoprofile = profile_of("a 1\n");
		KC_BUFFER(text);

		kc_profile_note(profile, NULL, "%s", notes[i].text);
		kc_sprint_notes(&text, profile, notes[i].rank, notes[i].rank,
				false);
		CHECK(strstr(kc_buffer_text(&text), notes[i].text));
		CHECK_EQ(kc_notes_doubt_stacks(profile),
			 notes[i].doubts_stacks);
	}
}

TEST(missing_names_are_mentioned_where_symbols_would_tell_more)
{
	static const struct {
		const char *stacks;
		bool is_in_brief, advises_symbols;
	} cases[] = {
		{ "a;b 99\nlibx.so+0x1;b 1\n", false, true },
		{ "a;b 97\na;libx.so+0x1 3\n", true, true },
		{ "a;libx.so+0x1;b 1\n", true, true },
		{ "a;python3.11+0x1;libpython3.9.so.1.0+0x2 1\n", false,
		  false },
		{ "a;[anon]+0x1 1\n", true, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kc_profile *profile __autoprofile =
			profile_of(cases[i].stacks);
		KC_BUFFER(brief);
		KC_BUFFER(full);

		kc_quality_brief(&brief, profile);
		kc_quality_summary(&full, profile);
		CHECK_EQ(!!strstr(kc_buffer_text(&brief), "names are missing"),
			 cases[i].is_in_brief);
		CHECK(strstr(kc_buffer_text(&full), "names are missing"));
		CHECK_EQ(!!strstr(kc_buffer_text(&full), "debug symbols"),
			 cases[i].advises_symbols);
	}
}

TEST(a_stack_is_truncated_behind_every_label_of_the_root)
{
	struct kc_profile *profile __autoprofile = profile_of(
		"a 1\n[process: a];[cgroup: b];[container: c];[namespace: d];[pod: e];"
		"[container_name: f];[labels: g];[virtual_thread: h];[truncated];b 1\n");
	KC_BUFFER(summary);

	kc_quality_summary(&summary, profile);
	CHECK(strstr(kc_buffer_text(&summary), "50.0% complete (1 truncated"));
}

TEST(markers_in_place_of_code_are_unnamed_frames)
{
	struct kc_profile *profile __autoprofile = profile_of(
		"a;[unknown method] 2\na;[unknown frames] 1\na;[too many names] 1\n"
		"[broken];[frozen frames];b 2\n");
	KC_BUFFER(summary);

	kc_quality_summary(&summary, profile);
	CHECK(strstr(kc_buffer_text(&summary), ", frames 60.0% named\n"));
}

static size_t name_with_inline(struct kc_merge *merge,
			       const struct kc_frame *frame,
			       u32 out[KC_MAX_EXPANSION])
{
	struct kc_frame named = kc_merge_translate(merge, frame);
	int *calls = merge->context;

	++*calls;
	if (frame->function)
		return 0;
	named.function = kc_intern_function(merge->to, "outer", NULL);
	out[0] = kc_intern_frame(merge->to, &named);
	named.function = kc_intern_function(merge->to, "inner", NULL);
	named.kind = KC_FRAME_INLINED_NATIVE;
	out[1] = kc_intern_frame(merge->to, &named);
	return 2;
}

TEST(a_merge_names_each_frame_once_and_moves_each_sample_once)
{
	struct kc_profile *from __autoprofile = kc_profile_create(0);
	struct kc_profile *to __autoprofile = kc_profile_create(0);
	int calls = 0;
	struct kc_merge merge __cleanup(
		kc_merge_free) = { .from = from,
				   .to = to,
				   .name_frame = name_with_inline,
				   .context = &calls };

	for (int round = 0; round < 3; round++) {
		add(from, stack_of(from, "main;x+0x1"), 0);
		add(from, stack_of(from, "x+0x1;main"), 0);
		from->events.items[0].lost++;
		kc_merge_run(&merge);
	}
	kc_merge_run(&merge);
	CHECK_EQ(calls, 2);
	CHECK_EQ(to->events.items[0].lost, 3);
	CHECK_TEXT(collapsed(to),
		   "main;outer;inner_[i] 3\nouter;inner_[i];main 3\n");
}

static struct kc_profile *copy_of(const struct kc_profile *profile)
{
	struct kc_buffer bytes __cleanup(kc_buffer_free) =
		bytes_of(&kc_format_kcr, profile);
	struct kc_error error;

	return load_from(bytes.bytes, bytes.size, &error);
}

TEST(merging_in_steps_equals_merging_each_step_afresh)
{
	struct kc_profile *from __autoprofile =
		kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_profile *stepwise __autoprofile =
		kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_profile *afresh __autoprofile =
		kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_merge merge __cleanup(kc_merge_free) = { .from = from,
							   .to = stepwise };

	for (int round = 0; round < 20; round++) {
		struct kc_profile *step __autoprofile = NULL;

		add_random_samples(from, 50);
		step = copy_of(from);
		kc_profile_absorb(afresh, step);
		kc_merge_run(&merge);
	}
	CHECK_EQ(stepwise->samples, 1000);
	check_same_samples(stepwise, afresh);
}

TEST(profiles_of_different_boots_share_one_clock)
{
	struct kc_profile *late __autoprofile = kc_profile_create(9);
	struct kc_profile *early __autoprofile = kc_profile_create(9);

	late->meta = (struct kc_meta){ .start_epoch = 5000,
				       .start_clock = 10,
				       .duration = 100 };
	early->meta = (struct kc_meta){ .start_epoch = 2000,
					.start_clock = 9000,
					.duration = 100 };
	add(late, 0, 17);
	add(early, 0, 9003);
	kc_profile_absorb(late, early);
	CHECK_EQ(late->meta.start_epoch, 2000);
	CHECK_EQ(late->meta.duration, 3100);
	CHECK_EQ(late->timeline.items[0].time - late->meta.start_clock, 3007);
	CHECK_EQ(late->timeline.items[1].time - late->meta.start_clock, 3);
}

TEST(include_and_exclude_split_a_profile_in_two)
{
	struct kc_profile *whole __autoprofile =
		kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_profile *with __autoprofile = NULL;
	struct kc_profile *without __autoprofile = NULL;
	struct kc_filter include __cleanup(kc_filter_free) = {};
	struct kc_filter exclude __cleanup(kc_filter_free) = {};
	struct kc_error error;

	add_random_samples(whole, 500);
	with = copy_of(whole);
	without = copy_of(whole);
	CHECK_EQ(kc_filter_add(&include, KC_RULE_INCLUDE, "^a\\.B", &error), 0);
	CHECK_EQ(kc_filter_add(&exclude, KC_RULE_EXCLUDE, "^a\\.B", &error), 0);
	kc_profile_narrow(with, &include);
	kc_profile_narrow(without, &exclude);
	CHECK(with->samples && without->samples);
	CHECK(!strstr(collapsed(without), "a.B.c"));
	kc_profile_absorb(with, without);
	check_same_samples(with, whole);
}

TEST(pools_lose_their_serial_numbers)
{
	static const char *const cases[][2] = {
		{ "pool-12-thread-3", "pool-*-thread-*" },
		{ "GC Thread#0", "GC Thread#*" },
		{ "C2 CompilerThread1", "C2 CompilerThread*" },
		{ "main", "main" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		KC_BUFFER(pool);

		kc_sprint_pool(&pool, cases[i][0]);
		CHECK_TEXT(kc_buffer_text(&pool), cases[i][1]);
	}
}

/* Draws 1000 samples, of which 30% are in the part, each of @weight. */
static void draw(struct kc_cost *part, struct kc_cost *whole, u64 weight)
{
	*part = (struct kc_cost){};
	*whole = (struct kc_cost){};
	for (int i = 0; i < 1000; i++) {
		bool inside = test_below(10) < 3;
		struct kc_cost one = { 1, inside ? weight : 1 };

		kc_cost_add(whole, one);
		if (inside)
			kc_cost_add(part, one);
	}
}

TEST(margins_cover_the_truth_19_times_in_20)
{
	for (u64 weight = 1; weight <= 10; weight += 9) {
		double truth = 0.3 * weight / (0.3 * weight + 0.7);
		int covered = 0;

		for (int trial = 0; trial < 2000; trial++) {
			struct kc_cost part, whole;

			draw(&part, &whole, weight);
			covered +=
				fabs(kc_fraction(part, whole) - truth) <=
				kc_margin(part, whole, (struct kc_accuracy){});
		}
		CHECK(covered > 1860 && covered < 1940);
	}
}

TEST(noise_raises_a_false_alarm_once_in_20)
{
	struct kc_share before, after;
	struct kc_diff diff = { .before.shares.items = &before,
				.after.shares.items = &after };
	int alarms = 0;

	for (int trial = 0; trial < 2000; trial++) {
		struct kc_change change;

		draw(&before.self, &before.total, 1);
		draw(&after.self, &after.total, 1);
		change = kc_diff_change(&diff, before.self, after.self);
		alarms += kc_change_is_real(&change);
	}
	CHECK(alarms > 60 && alarms < 140);
}

/* A worker hands over its waits after the merge, as they are no samples. */
TEST(thread_that_only_waited_keeps_its_rename_in_a_merge)
{
	struct kc_profile *from __autoprofile = kc_profile_create(0);
	struct kc_profile *to __autoprofile = kc_profile_create(0);
	struct kc_merge merge __cleanup(kc_merge_free) = { .from = from,
							   .to = to };
	u32 old = kc_intern_thread(from, 1, 2, "parent", "java");
	u32 now = kc_intern_thread(from, 1, 2, "snapshot", "java");

	kc_rename_thread(from, old, now);
	kc_merge_run(&merge);
	old = kc_merge_thread(&merge, old);

	CHECK_TEXT(kc_string(to, kc_thread_row(to, old)->name), "snapshot");
	CHECK_EQ(kc_current_thread(to, old), kc_merge_thread(&merge, now));
}
