// SPDX-License-Identifier: GPL-2.0-only
/*
 * Creates the exporters of a background session ("kcollect start"), which are
 * the destinations of its samples (exporter.h), and passes each operation on to
 * all of them.
 */
#include "daemon/exporters.h"

#include "daemon/checkpoint.h"
#include "daemon/push.h"

int kc_exporters_open(struct kc_exporters *exporters,
		      struct kc_session_options *options,
		      struct kc_error *error)
{
	struct kc_archive *archive = &exporters->archive;
	int err = 0;

	exporters->disk.when_gone = "files are being written again";
	exporters->recorder = (struct kc_recorder){
		.exporter.ops = &kc_recorder_ops,
		.keep_ns = options->keep_ns,
		.max_bytes = options->memory_bytes,
	};
	*archive = (struct kc_archive){
		.exporter = { &kc_archive_ops,
			      .timer.period = options->rotate_ns },
		.options = options->write_options,
		.framing = options->framing,
		.disk = &exporters->disk,
		.cap.max_bytes = options->max_disk_bytes,
		.max_pending_rows = options->memory_bytes / KC_BYTES_PER_ROW,
	};
	*kc_vec_add(&exporters->all) = &exporters->recorder.exporter;
	*kc_vec_add(&exporters->all) =
		kc_checkpoint_open(options->files, options->file_count,
				   &exporters->recorder, &exporters->disk);
	*kc_vec_add(&exporters->all) = &archive->exporter;
	if (options->endpoint.url)
		err = kc_push_open(kc_vec_add(&exporters->all), options, error);
	kc_vec_for_each(series, &options->series)
		err = err ?: kc_archive_add_series(archive, *series, error);
	return err;
}

void kc_exporters_start_timers(struct kc_exporters *exporters, u64 now)
{
	kc_vec_for_each(each, &exporters->all)
		(*each)->timer.due = now + (*each)->timer.period;
}

bool kc_exporters_poll(struct kc_exporters *exporters, bool is_last)
{
	bool any = false;

	kc_vec_for_each(each, &exporters->all) {
		(*each)->is_due = is_last || kc_timer_expired(&(*each)->timer);
		any |= (*each)->is_due;
	}
	return any;
}

void kc_exporters_add(struct kc_exporters *exporters,
		      const struct kc_profile *interval)
{
	kc_vec_for_each(each, &exporters->all)
		(*each)->ops->add(*each, interval);
}

int kc_exporters_flush(struct kc_exporters *exporters, bool is_last)
{
	int err = 0;

	kc_vec_for_each(each, &exporters->all) {
		if ((*each)->ops->flush)
			err = (*each)->ops->flush(*each, is_last) ?: err;
		(*each)->is_due = false;
	}
	return err;
}

void kc_exporters_dump(struct kc_exporters *exporters,
		       struct kc_trigger *trigger)
{
	struct kc_profile *profile __autoprofile =
		kc_recorder_join(&exporters->recorder);

	kc_trigger_annotate(trigger, profile);
	kc_archive_dump(&exporters->archive, profile, trigger->cause);
}

void kc_exporters_status(struct kc_exporters *exporters,
			 struct kc_message *reply)
{
	kc_vec_for_each(each, &exporters->all)
		if ((*each)->ops->status)
			(*each)->ops->status(*each, reply);
}

void kc_exporters_close(struct kc_exporters *exporters)
{
	kc_vec_for_each(each, &exporters->all)
		(*each)->ops->close(*each);
	kc_vec_free(&exporters->all);
}
