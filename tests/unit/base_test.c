// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/clock.h"
#include "base/errno_name.h"
#include "base/index.h"
#include "base/map.h"
#include "base/quantity.h"
#include "base/reader.h"
#include "base/sort.h"
#include "base/text.h"
#include "test.h"

TEST(map_agrees_with_an_array)
{
	static int objects[512];
	int *expected[ARRAY_SIZE(objects)] = {};
	struct kc_map map = {};
	size_t count = 0;

	for (int i = 0; i < 100000; i++) {
		u64 key = test_below(ARRAY_SIZE(objects));
		int *value = test_below(2) ? &objects[i % 512] : NULL;
		int *old = value ? kc_map_put(&map, key << 12, value) :
				   kc_map_remove(&map, key << 12);

		CHECK(old == expected[key]);
		count += !!value - !!old;
		expected[key] = value;
		CHECK_EQ(map.count, count);
	}
	for (u64 key = 0; key < ARRAY_SIZE(objects); key++)
		CHECK(kc_map_get(&map, key << 12) == expected[key]);
	kc_map_free(&map, NULL);
}

TEST(index_gives_every_item_of_a_hash)
{
	struct kc_index index = {};
	u32 sum = 0;

	for (u32 id = 0; id < 1000; id++)
		kc_index_add(&index, id % 100, id);
	kc_index_for_each(match, &index, 7)
		sum += match.id;
	CHECK_EQ(sum, 4570);
	kc_index_free(&index);
}

struct keyed {
	u64 key, serial;
};

static int latest_first(const void *left, const void *right)
{
	return kc_compare(((const struct keyed *)right)->serial,
			  ((const struct keyed *)left)->serial);
}

TEST(sort_by_key_orders_keys_and_then_ties)
{
	for (size_t count = 0; count < 400; count++) {
		struct keyed before[400], after[400];
		u64 spread = test_below(UINT32_MAX) << test_below(32);
		bool reverses = test_below(2);

		for (size_t i = 0; i < count; i++)
			before[i] =
				(struct keyed){ test_below(99) * spread, i };
		memcpy(after, before, count * sizeof(*after));
		kc_sort_by_key(after, count, sizeof(*after),
			       reverses ? latest_first : NULL);
		for (size_t i = 0; i < count; i++) {
			const struct keyed *item = &after[i];

			CHECK_EQ(item->key, before[item->serial].key);
			CHECK(!i || item[-1].key < item->key ||
			      (item[-1].key == item->key &&
			       latest_first(item - 1, item) ==
				       (reverses ? -1 : 1)));
		}
	}
}

TEST(reader_stops_at_the_end)
{
	struct kc_reader reader = kc_reader_over("\x01\x02\xe5\x8e\x26\xff", 6);

	CHECK_EQ(kc_read_u16(&reader), 0x201);
	CHECK_EQ(kc_read_varint(&reader), 624485);
	CHECK(!reader.failed);
	CHECK_EQ(kc_read_u32(&reader), 0);
	CHECK(reader.failed);
	CHECK_EQ(kc_read_u8(&reader), 0);
}

TEST(string_must_end_within_its_room_and_the_input)
{
	struct kc_reader reader = kc_reader_over("ab\0\0cd", 6), copy = reader;

	CHECK(!kc_read_string(&copy, 2) && copy.failed);
	CHECK_TEXT(kc_read_string(&reader, 3), "ab");
	CHECK_TEXT(kc_read_string(&reader, SIZE_MAX), "");
	CHECK(!reader.failed);
	CHECK(!kc_read_string(&reader, SIZE_MAX) && reader.failed);
}

static void check_printable(const char *text, const char *expected)
{
	KC_BUFFER(out);

	kc_text_add_printable(&out, text, strlen(text));
	CHECK_TEXT(kc_buffer_text(&out), expected);
}

TEST(control_codes_and_bad_utf8_are_spelled_out)
{
	check_printable("plain <é> 日本 😀", "plain <é> 日本 😀");
	check_printable("\033[2J\n", "\\x1b[2J\\x0a");
	check_printable("\xc2\x9b", "\\xc2\\x9b");
	check_printable("\xc0\xaf", "\\xc0\\xaf");
	check_printable("\xed\xa0\x80", "\\xed\\xa0\\x80");
	check_printable("cut \xe6\x97", "cut \\xe6\\x97");
}

TEST(quantities_take_units)
{
	u64 value;

	CHECK(kc_parse_duration("1.5m", 1, &value));
	CHECK_EQ(value, 90 * NSEC_PER_SEC);
	CHECK(kc_parse_duration("30", NSEC_PER_SEC, &value));
	CHECK_EQ(value, 30 * NSEC_PER_SEC);
	CHECK(kc_parse_size("64k", &value));
	CHECK_EQ(value, 65536);
	CHECK(kc_parse_count("2.5M", &value));
	CHECK_EQ(value, 2500000);
}

TEST(nonsense_quantities_are_refused)
{
	static const char *const bad[] = {
		"",  ".",   "-1",  "1e3",  "0x10",
		"k", "1 k", "nan", "1..2", "99999999999999999999",
	};
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		CHECK(!kc_parse_count(bad[i], &value));
		CHECK(!kc_parse_duration(bad[i], 1, &value));
	}
	CHECK(!kc_parse_number("1k", &value));
}

TEST(errno_names_are_those_of_glibc)
{
	for (int code = -1; code < 200; code++) {
		char *number __autofree = kc_asprintf("%d", code);
		char *name __autofree = kc_errno_name(code);

		CHECK_TEXT(name, strerrorname_np(code) ?: number);
	}
}
