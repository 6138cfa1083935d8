// SPDX-License-Identifier: GPL-2.0-only
/*
 * Replays a recording: reads back the records that --save-raw wrote to a file,
 * and delivers them through struct kc_source_ops (source.h), as the kernel
 * module and perf deliver theirs.
 */
#include <errno.h>

#include "base/memory.h"
#include "source/source.h"

#define RECORDS_PER_DRAIN 1024

struct replay {
	struct kc_source source;
	struct kc_raw_file file;
	size_t position;
	bool ended;
	u64 latest;
};

static struct replay *replay_of(struct kc_source *source)
{
	return container_of(source, struct replay, source);
}

static int start(struct kc_source *source, struct kc_error *error)
{
	return 0;
}

static void never_wait(struct kc_source *source, int wake_fd, int timeout_ms)
{
}

static bool drain(struct kc_source *source, struct kc_record_sink *sink)
{
	struct replay *replay = replay_of(source);

	for (int i = 0; i < RECORDS_PER_DRAIN; i++) {
		const struct kc_record *record =
			kc_raw_next(&replay->file, &replay->position);

		if (!record)
			return false;
		replay->ended |= record->type == KC_RECORD_END;
		replay->latest = max(replay->latest, record->time);
		if (record->type != KC_RECORD_REPLAY_ENTRY)
			sink->put(sink, record);
	}
	return true;
}

static void finish(struct kc_source *source, struct kc_record_sink *sink)
{
	struct replay *replay = replay_of(source);

	if (!replay->ended || replay->position < replay->file.size)
		kc_put_note(
			sink,
			"if the file is truncated or damaged there, copy it again",
			"the replay stopped early, at byte %zu of %zu",
			replay->position, replay->file.size);
	if (!replay->ended)
		kc_put_bare(sink, KC_RECORD_END, replay->latest);
}

static void close_replay(struct kc_source *source)
{
	kc_raw_close(&replay_of(source)->file);
	free(replay_of(source));
}

static const struct kc_source_ops replay_ops = {
	.start = start,
	.wait = never_wait,
	.drain = drain,
	.finish = finish,
	.close = close_replay,
};

static bool is_setup(const struct kc_record *record)
{
	const struct kc_setup_record *setup;

	if (!record || record->type != KC_RECORD_SETUP)
		return false;
	setup = kc_record_as(record, struct kc_setup_record);
	return setup->event_count && setup->event_count <= KC_MAX_EVENTS;
}

int kc_replay_open(struct kc_source **source, const char *path,
		   struct kc_error *error)
{
	struct replay *replay = kc_new(struct replay);
	const struct kc_record *first;
	int err;

	replay->source = (struct kc_source){ .ops = &replay_ops,
					     .saved = &replay->file };
	err = kc_raw_open(&replay->file, path, error);
	first = kc_raw_next(&replay->file, &replay->position);
	if (!is_setup(first)) {
		close_replay(&replay->source);
		return err   ?:
			       kc_fail(error, -EINVAL,
				       "copy it again, or record anew",
				       "%s is damaged at its very start", path);
	}
	kc_buffer_add(&replay->source.setup, first, first->size);
	*source = &replay->source;
	return 0;
}
