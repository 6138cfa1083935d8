// SPDX-License-Identifier: GPL-2.0-only
/*
 * Appends the samples of a background session ("kcollect start"), as they come,
 * to its output files in kcollect's own format (.kcr), so that the files are
 * usable even if kcollect is killed. After a failed write, or when they grow
 * too large, the files are started over: they are rewritten from the recorder
 * (recorder.h), which keeps the session's samples in memory.
 */
#include "daemon/checkpoint.h"

/*
 * The delay after a failed write. It is long, because a retry starts the files
 * over, and so writes all that the recorder holds.
 */
#define RETRY_NS (60 * NSEC_PER_SEC)

struct checkpoint {
	struct kc_exporter exporter;
	const struct kc_recorder *recorder;
	struct kc_problem *disk;
	KC_VEC(const struct kc_output *) outputs;
	/* The files being appended to, one at the path of each of @outputs. */
	KC_VEC(struct kc_output) files;
	/*
	 * What the files hold, except that the individual timed samples are
	 * dropped once written. NULL while the files are closed.
	 */
	struct kc_profile *profile;
	/* The recorder's added_bytes when the files were opened. */
	u64 bytes_at_start;
	u64 retry_at; /* when to retry; 0 unless the last write failed */
};

static void close_files(struct checkpoint *checkpoint)
{
	kc_vec_for_each(file, &checkpoint->files)
		kc_output_close(file);
	checkpoint->files.count = 0;
	kc_profile_destroy(checkpoint->profile);
	checkpoint->profile = NULL;
}

/*
 * Starts the files over, with all that the recorder holds. The old files stay
 * until the new ones are renamed over them.
 */
static void start_files(struct checkpoint *checkpoint)
{
	close_files(checkpoint);
	checkpoint->profile = kc_recorder_join(checkpoint->recorder);
	checkpoint->bytes_at_start = checkpoint->recorder->added_bytes;
	kc_vec_for_each(output, &checkpoint->outputs)
		kc_output_open_again(kc_vec_add(&checkpoint->files), *output);
}

/*
 * Whether to start the files over. If the recorder keeps only recent samples
 * (--keep), the files may grow to twice the recorder's limits on time and size.
 */
static bool is_full(const struct checkpoint *checkpoint)
{
	const struct kc_recorder *recorder = checkpoint->recorder;

	return recorder->keep_ns &&
	       (checkpoint->profile->meta.duration / 2 > recorder->keep_ns ||
		recorder->added_bytes - checkpoint->bytes_at_start >
			recorder->max_bytes);
}

static void add(struct kc_exporter *exporter, const struct kc_profile *interval)
{
	struct checkpoint *checkpoint =
		container_of(exporter, struct checkpoint, exporter);
	struct kc_profile *profile;
	struct kc_error error = {};
	int err = 0;

	if (!checkpoint->outputs.count || kc_now() < checkpoint->retry_at)
		return;
	if (!checkpoint->profile || is_full(checkpoint))
		start_files(checkpoint);
	else
		kc_interval_add(checkpoint->profile, interval);
	profile = checkpoint->profile;
	kc_intervals_finish(profile);
	kc_vec_for_each(file, &checkpoint->files)
		err = kc_output_update(file, profile, &error) ?: err;
	profile->timeline_forgotten += profile->timeline.count;
	profile->timeline.count = 0;
	if (err)
		close_files(checkpoint);
	if (err || checkpoint->retry_at)
		kc_problem_update(checkpoint->disk, &error);
	checkpoint->retry_at = err ? kc_now() + RETRY_NS : 0;
}

static void close_checkpoint(struct kc_exporter *exporter)
{
	struct checkpoint *checkpoint =
		container_of(exporter, struct checkpoint, exporter);

	close_files(checkpoint);
	kc_vec_free(&checkpoint->files);
	kc_vec_free(&checkpoint->outputs);
	free(checkpoint);
}

struct kc_exporter *kc_checkpoint_open(const struct kc_output *outputs,
				       size_t count,
				       const struct kc_recorder *recorder,
				       struct kc_problem *disk)
{
	static const struct kc_exporter_ops ops = { .add = add,
						    .close = close_checkpoint };
	struct checkpoint *checkpoint = kc_new(struct checkpoint);

	checkpoint->exporter.ops = &ops;
	checkpoint->recorder = recorder;
	checkpoint->disk = disk;
	for (size_t i = 0; i < count; i++)
		if (outputs[i].real_path && outputs[i].format->append)
			*kc_vec_add(&checkpoint->outputs) = &outputs[i];
	return &checkpoint->exporter;
}
