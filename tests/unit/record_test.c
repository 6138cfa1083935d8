// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "record/order.h"
#include "records.h"
#include "test.h"

static const struct kc_record *typical_sample(struct kc_buffer *out)
{
	static const u64 kernel[] = { 0xffff01, 0xffff02 },
			 regs[KC_MAX_REGS] = { 7 };
	static const struct kc_section future = { sizeof(future), 999, 0 };

	sample_begin(out, 0);
	sample_add_kernel(out, kernel, ARRAY_SIZE(kernel));
	kc_buffer_add(out, &future, sizeof(future));
	sample_add_regs(out, KC_REGS_X86_64, 0x401000, regs);
	sample_add_memory(out, 0x7000, "0123456789", 10);
	sample_add_memory(out, 0x9000, "abcdefgh", 8);
	return kc_record_seal(out);
}

TEST(sample_is_indexed_and_unknown_sections_are_skipped)
{
	struct kc_sample_view view __cleanup(kc_sample_view_free) = {};
	KC_BUFFER(buffer);

	CHECK(kc_sample_parse(&view, typical_sample(&buffer)));
	CHECK_EQ(view.kernel_depth, 2);
	CHECK_EQ(view.kernel[1], 0xffff02);
	CHECK_EQ(view.regs->pc, 0x401000);
	CHECK_EQ(view.regs->reg[0], 7);
	CHECK_EQ(kc_sample_find(&view, 0x7002, 8)->bytes[2], '2');
	CHECK_EQ(kc_sample_find(&view, 0x9000, 8)->bytes[0], 'a');
	CHECK(!kc_sample_find(&view, 0x7003, 8));
	CHECK(!kc_sample_find(&view, 0x6fff, 8));
}

static void check_inside(const void *part, size_t size, const u8 *whole,
			 size_t whole_size)
{
	CHECK((const u8 *)part >= whole && size <= whole_size &&
	      (const u8 *)part + size <= whole + whole_size);
}

TEST(damaged_sample_is_refused_or_stays_inside_its_record)
{
	struct kc_sample_view view __cleanup(kc_sample_view_free) = {};
	int refused = 0;
	KC_BUFFER(buffer);

	typical_sample(&buffer);
	for (int round = 0; round < 50000; round++) {
		u8 *bytes __autofree = kc_memdup(buffer.bytes, buffer.size);
		const struct kc_record *record =
			(const struct kc_record *)bytes;

		for (int i = 0; i < 3; i++)
			bytes[test_below(buffer.size)] = test_random();
		if (!kc_record_valid(record, buffer.size) ||
		    record->type != KC_RECORD_SAMPLE ||
		    !kc_sample_parse(&view, record)) {
			refused++;
			continue;
		}
		if (view.kernel_depth)
			check_inside(view.kernel, view.kernel_depth * 8ULL,
				     bytes, record->size);
		if (view.regs)
			check_inside(view.regs->reg, view.regs->count * 8ULL,
				     bytes, record->size);
		kc_vec_for_each(range, &view.memory)
			check_inside(range->bytes, range->length, bytes,
				     record->size);
	}
	CHECK(refused > 5000 && refused < 45000);
}

TEST(text_without_an_end_is_invalid)
{
	struct kc_map_record map = { .header.type = KC_RECORD_MAP };
	struct record_log log;

	record_log_init(&log);
	kc_put_map(&log.sink, &map, "1234567");
	CHECK(kc_record_valid(record_log_at(&log, 0), log.records.size));
	CHECK(!kc_record_valid(record_log_at(&log, 0), log.records.size - 8));
	log.records.bytes[log.records.size - 1] = '8';
	CHECK(!kc_record_valid(record_log_at(&log, 0), log.records.size));
	kc_buffer_free(&log.records);
}

struct clock_stream {
	struct kc_stream stream;
	u64 next;
	int left;
};

static bool peek(struct kc_stream *stream, u64 *time)
{
	const struct clock_stream *clock =
		container_of(stream, struct clock_stream, stream);

	*time = clock->next;
	return clock->left;
}

static void take(struct kc_stream *stream, struct kc_record_sink *sink)
{
	struct clock_stream *clock =
		container_of(stream, struct clock_stream, stream);

	kc_put_bare(sink, KC_RECORD_END, clock->next);
	clock->next += test_below(200);
	clock->left--;
}

TEST(streams_merge_in_order_and_wait_at_the_watermark)
{
	struct kc_order order __cleanup(kc_order_free) = {};
	struct clock_stream streams[37];
	struct record_log log;
	size_t total = 0, checked = 0;
	u64 previous = 0;

	record_log_init(&log);
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		streams[i] =
			(struct clock_stream){ { .peek = peek, .take = take },
					       test_below(100),
					       test_below(100) };
		total += streams[i].left;
		kc_order_add(&order, &streams[i].stream);
	}
	for (u64 watermark = 0; watermark < 25000; watermark += 777) {
		kc_order_drain(&order, watermark, &log.sink);
		for (; checked < log.count; checked++) {
			u64 time = record_log_at(&log, checked)->time;

			CHECK(time >= previous && time <= watermark);
			previous = time;
		}
	}
	CHECK_EQ(log.count, total);
	kc_buffer_free(&log.records);
}
