// SPDX-License-Identifier: GPL-2.0-only
/* Whole runs, on a source that the test plays. */
#include <semaphore.h>
#include <unistd.h>

#include "base/file.h"
#include "collect/collector.h"
#include "records.h"
#include "test.h"

#define SAMPLES 1000

struct stage {
	struct kc_source source;
	struct kc_request request;
	struct kc_profile *result;
	u16 flags; /* of the first thread's samples */
	sem_t never;
};

static int start(struct kc_source *source, struct kc_error *error)
{
	kc_source_describe(source,
			   &container_of(source, struct stage, source)->request,
			   "test", 0);
	return 0;
}

/* Two threads of this process, each stopped here with none of its stack. */
static bool drain(struct kc_source *source, struct kc_record_sink *sink)
{
	const struct stage *stage = container_of(source, struct stage, source);
	u64 regs[KC_MAX_REGS] = { [7] = (u64)__builtin_frame_address(0) };
	static const u8 padding[65536];
	KC_BUFFER(record);

	for (int i = 0; i < SAMPLES; i++) {
		struct kc_sample *sample;

		sample_begin(&record, i % 2 ? 0 : stage->flags);
		sample = (struct kc_sample *)record.bytes;
		sample->header.time = kc_now() + NSEC_PER_SEC;
		sample->pid = getpid();
		sample->tid = getpid() + i % 2;
		sample_add_regs(&record, KC_REGS_X86_64, (u64)drain, regs);
		sample_add_memory(&record, 0, padding, sizeof(padding));
		sink->put(sink, kc_record_seal(&record));
	}
	return false;
}

static void finish(struct kc_source *source, struct kc_record_sink *sink)
{
	kc_put_lost(sink, kc_now(), 0, 7, 7);
	kc_put_bare(sink, KC_RECORD_END, kc_now());
}

static bool hang(struct kc_source *source, const struct kc_thread_spec *spec)
{
	return sem_wait(&container_of(source, struct stage, source)->never);
}

static bool play(struct stage *stage, unsigned int workers, u64 patience_ns)
{
	static const struct kc_source_ops ops = { .start = start,
						  .drain = drain,
						  .finish = finish,
						  .set_thread = hang };
	struct kc_collect_options options = { .source = &stage->source,
					      .pids = &stage->request.pids,
					      .patience_ns = patience_ns,
					      .workers = workers };
	struct kc_collector *collector;
	struct kc_error error;

	stage->source.ops = &ops;
	stage->request =
		(struct kc_request){ .events = { { "cpu", .period = 1 } },
				     .event_count = 1,
				     .target = "",
				     .command_line = "" };
	*kc_vec_add(&stage->request.pids) = getpid();
	stage->result = kc_profile_create(0);
	options.result = stage->result;
	sem_init(&stage->never, 0, 0);
	CHECK_EQ(kc_collector_start(&collector, &options, &error), 0);
	return kc_collector_finish(collector);
}

static u64 accounted_for(const struct kc_profile *profile)
{
	return profile->samples + profile->events.items[0].lost;
}

TEST(every_sample_is_delivered_or_counted_as_lost)
{
	static struct stage stage;

	CHECK(play(&stage, 2, 600 * NSEC_PER_SEC));
	CHECK_EQ(stage.result->samples, SAMPLES);
	CHECK_EQ(accounted_for(stage.result), SAMPLES + 7);
}

TEST(worker_that_hangs_is_given_up_and_its_samples_count_as_lost)
{
	static struct stage stage = { .flags = KC_SAMPLE_FOREIGN_STACK };
	const struct kc_profile *result;

	CHECK(!play(&stage, 1, NSEC_PER_SEC));
	result = stage.result;
	CHECK_EQ(accounted_for(result), SAMPLES + 7);
	CHECK(strstr(kc_string(result, result->notes.items[1].text), "hung"));
}
