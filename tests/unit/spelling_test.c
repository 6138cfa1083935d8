// SPDX-License-Identifier: GPL-2.0-only
/* Values, times of day and events, as people write them. */
#include <stdlib.h>

#include "base/quantity.h"
#include "base/text.h"
#include "base/time_of_day.h"
#include "daemon/status.h"
#include "pipeline/event_options.h"
#include "test.h"

#define HOUR (3600 * NSEC_PER_SEC)
/* 2023-11-14 22:13:20 UTC, by date(1). */
#define START (1700000000 * NSEC_PER_SEC)
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

static s64 seconds_in(const char *text)
{
	u64 ns;

	return kc_parse_duration(text, NSEC_PER_SEC, &ns) ?
		       (s64)(ns / NSEC_PER_SEC) :
		       -1;
}

TEST(durations)
{
	CHECK_EQ(seconds_in("1h30m"), 5400);
	CHECK_EQ(seconds_in("1d 2H 3min 4s"), 93784);
	CHECK_EQ(seconds_in("1.5 hours"), 5400);
	CHECK_EQ(seconds_in("1m1000ms"), 61);
	CHECK_EQ(seconds_in("1h30"), -1);
	CHECK_EQ(seconds_in("30m1h"), -1);
	CHECK_EQ(seconds_in("1m1m"), -1);
	CHECK_EQ(seconds_in("1 2"), -1);
	CHECK_EQ(seconds_in("1,5s"), -1);
	CHECK_EQ(seconds_in("100000d2000000h"), -1);
}

TEST(rates_and_percentages)
{
	u64 value;

	CHECK(kc_parse_rate("99Hz", &value) && value == 99);
	CHECK(kc_parse_rate("1.5 kHz", &value) && value == 1500);
	CHECK(kc_parse_percent("80%", &value) && value == 80);
	CHECK(!kc_parse_rate("99%", &value));
	CHECK(!kc_parse_percent("80%%", &value));
}

/* In ms from @start, for a profile that lasts @length. */
static s64 found_at(const char *text, u64 start, u64 length)
{
	u64 epoch;

	CHECK(kc_parse_time_of_day(text, start, start + length, &epoch));
	return (s64)(epoch - start) / (s64)NSEC_PER_MSEC;
}

TEST(times_of_day)
{
	setenv("TZ", BERLIN, 1);
	tzset();
	CHECK_EQ(found_at("23:13:21", START, HOUR), 1000);
	CHECK_EQ(found_at("23:14", START, HOUR), 40000);
	CHECK_EQ(found_at("23:13:19", START, HOUR), -1000);
	CHECK_EQ(found_at("0:13:20", START, 2 * HOUR), 3600000);
	CHECK_EQ(found_at("23:13:19", START, 25 * HOUR), 86399000);
	CHECK_EQ(found_at("22:13:20.25Z", START, HOUR), 250);
	CHECK_EQ(found_at("22:13:21 UTC", START, HOUR), 1000);
	CHECK_EQ(found_at("03:43:21+05:30", START, HOUR), 1000);
	CHECK_EQ(found_at("2023-11-14T22:13:20.120Z", START, HOUR), 120);
	CHECK_EQ(found_at("2023-11-15 23:13:20,500", START, HOUR), 86400500);
	/* From 2024-03-31 01:00 CET. An hour later, clocks jump to 03:00. */
	CHECK_EQ(found_at("03:30", 1711843200 * NSEC_PER_SEC, 4 * HOUR),
		 5400000);
}

TEST(what_is_no_time_of_day)
{
	static const char *const texts[] = {
		"",	      "22",
		"24:00",      "22:60",
		"22:30:",     "22:30:00pm",
		"2023-11-14", "2023-02-30 10:00",
		"22:30:00+",  "9999-01-01 00:00",
	};
	u64 epoch;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		CHECK(!kc_parse_time_of_day(texts[i], START, START, &epoch));
}

TEST(any_text_is_refused_or_gives_a_time_nearby)
{
	static const char *const parts[] = { "1", "23", "59", ":", ":", ".",
					     " ", "Z",	"+",  "h", "m", "s" };
	int times = 0;

	for (int round = 0; round < 20000; round++) {
		KC_BUFFER(text);
		u64 value;

		for (u64 left = test_below(8); left; left--)
			kc_buffer_add_text(
				&text, parts[test_below(ARRAY_SIZE(parts))]);
		if (kc_parse_time_of_day(kc_buffer_text(&text), START, START,
					 &value)) {
			CHECK(value + 12 * HOUR - START <= 24 * HOUR);
			CHECK_EQ(seconds_in(kc_buffer_text(&text)), -1);
			times++;
		} else if (kc_parse_duration(kc_buffer_text(&text), 1,
					     &value)) {
			CHECK(value <= INT64_MAX);
		}
	}
	CHECK(times > 0);
}

/* Checks the events of "-e @list" with the other options in @settings. */
static void check_events(const char *list, struct kc_settings *settings,
			 const char *expected)
{
	struct kc_error error;
	KC_BUFFER(text);

	if (list)
		*kc_vec_add(&settings->event_names) = list;
	if (kc_settings_add_events(settings, &error)) {
		kc_buffer_add_text(&text, error.cause);
		settings->request.event_count = 0;
	}
	for (u32 i = 0; i < settings->request.event_count; i++) {
		kc_buffer_add_text(&text, i ? ", " : "");
		kc_sprint_event(&text, settings->request.events[i].name,
				settings->request.events[i].period);
	}
	kc_settings_free(settings);
	CHECK_TEXT(kc_buffer_text(&text), expected);
}

#define WITH(...) (&(struct kc_settings){ __VA_ARGS__ })

TEST(lists_synonyms_and_letter_case)
{
	check_events("ITimer, Alloc,nativelock", WITH(),
		     "cpu at 99 Hz, alloc every 512.00 KiB, lock at 99 Hz");
	check_events("llc-LOAD-misses:P@5,CYCLES:U@7,KPROBE:Foo", WITH(),
		     "LLC-load-misses:P every 5, cycles:u every 7, kprobe:Foo");
	check_events("mem:0x1000/8:w,uprobe:/a,b/c:f<x,y>", WITH(),
		     "mem:0x1000/8:w, uprobe:/a,b/c:f<x,y>");
	check_events("cpu,", WITH(), "there is no event ''");
	CHECK_EQ(kc_event_length("cpu/event=1,umask=2/u@5,cs"), 23);
}

TEST(intervals_mean_what_they_do_in_async_profiler)
{
	check_events(NULL, WITH(.intervals.any = "1ms"), "cpu at 1000 Hz");
	check_events(NULL, WITH(.intervals.any = "500000"), "cpu at 2000 Hz");
	check_events(
		"cpu,alloc,cs,wall@3ms", WITH(.intervals.any = "2m"),
		"cpu at 500 Hz, alloc every 512.00 KiB, cs every 2000000, wall every 3.00 ms");
	check_events(NULL, WITH(.intervals.alloc = "2m"),
		     "alloc every 2.00 MiB");
	check_events("cpu,lock",
		     WITH(.intervals = { .lock = "10m",
					 .wall = "0",
					 .nativemem = "0" }),
		     "cpu at 99 Hz, lock at 100 Hz, wall at 99 Hz, nativemem");
	check_events("alloc", WITH(.intervals.any = "1m"),
		     "-i applies to none of these events");
	check_events(NULL, WITH(.intervals.any = "1ms", .hz = 5),
		     "-F and -i both set the rate");
}
