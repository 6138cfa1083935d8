// SPDX-License-Identifier: GPL-2.0-only
/* Measures lost samples, incomplete stacks and missing symbols. */
#include "profile/quality.h"

#include <math.h>

#include "base/machine.h"
#include "base/markers.h"
#include "base/text.h"
#include "profile/loss.h"
#include "profile/notes.h"
#include "profile/sources.h"
#include "profile/sprint.h"

#define BINARIES_SHOWN 3
/*
 * The brief summary mentions missing names if they are this share of all
 * frames, or of the innermost frames, which are what a profile blames.
 */
#define UNNAMED_PERCENT 10
#define UNNAMED_LEAF_PERCENT 2

/*
 * The summary has a warning if at least this share of CPU time, and this many
 * samples, are in kernel functions that re-enable interrupts. Such time was
 * really spent elsewhere; see enables_interrupts().
 */
#define BLIND_PERCENT 5
#define BLIND_SAMPLES 10

static int most_frames_first(const void *a, const void *b)
{
	const struct kc_unnamed *left = a, *right = b;

	return (right->frames > left->frames) - (right->frames < left->frames) ?:
		       kc_compare(left->binary, right->binary);
}

static void count_root(struct kc_quality *quality,
		       const struct kc_profile *profile,
		       const struct kc_stack *stack, u64 samples)
{
	if (!stack->parent)
		quality->complete += samples;
	if (kc_is_root_marker(profile, stack, KC_TRUNCATED))
		quality->truncated += samples;
	else if (kc_is_root_marker(profile, stack, KC_BROKEN))
		quality->broken += samples;
	else
		return;
	quality->complete -= samples;
}

/*
 * Counts the recorded samples in @quality->samples, and also by stack id in the
 * array @through. Sets @quality->lost to the number of samples that were lost
 * during recording. The profile has placeholder rows for those (loss.h), which
 * are skipped.
 */
static void count_samples(struct kc_quality *quality,
			  const struct kc_profile *profile, u64 *through)
{
	struct kc_event_sum *sums __autofree = kc_sum_events(profile);
	bool *lost __autofree = kc_lost_totals(profile);

	for (u32 id = 0; id < profile->events.count; id++)
		quality->lost += sums[id].lost.samples;
	for (size_t id = 0; id < profile->totals.count; id++) {
		const struct kc_total *total = &profile->totals.items[id];
		bool uncounted = kc_is_uncounted(profile, total->key.event);
		u64 samples = uncounted ? total->cost.weight :
					  total->cost.samples;

		if (lost[id] || kc_is_side_event(profile, total->key.event))
			continue;
		quality->uncounted |= uncounted;
		quality->samples += samples;
		through[total->key.stack] += samples;
	}
}

static bool stands_for_code(const struct kc_profile *profile, u32 frame)
{
	const struct kc_frame *row = &profile->frames.items[frame];

	return (row->kind == KC_FRAME_MARKER && row->binary) ||
	       kc_is_marker(profile, frame, KC_UNKNOWN_METHOD) ||
	       kc_is_marker(profile, frame, KC_UNKNOWN_FRAMES) ||
	       kc_is_marker(profile, frame, KC_TOO_MANY_NAMES);
}

/* Sums @samples, which is by stack, into @leaves, which is by binary. */
static void count_unnamed_leaves(const struct kc_profile *profile,
				 const u64 *samples, double *leaves)
{
	for (u32 id = 1; id < profile->stacks.count; id++) {
		const struct kc_frame *leaf;

		if (!samples[id])
			continue;
		leaf = kc_leaf_frame(profile, id);
		if (!leaf->function)
			leaves[leaf->binary] += samples[id];
	}
}

/* These tools do not say whether a stack has reached its root. */
static bool has_unchecked_stacks(const struct kc_profile *profile)
{
	static const char *const tools[] = { KC_SOURCE_PERF_SCRIPT,
					     KC_SOURCE_BCC, KC_SOURCE_BPFTRACE,
					     NULL };

	return kc_after_prefix(kc_string(profile, profile->meta.source),
			       tools) ||
	       kc_notes_doubt_stacks(profile);
}

void kc_quality_measure(struct kc_quality *quality,
			const struct kc_profile *profile)
{
	u64 *through __autofree = kc_calloc(profile->stacks.count, sizeof(u64));
	double *unnamed __autofree =
		kc_calloc(profile->binaries.count, sizeof(double));
	double *leaves __autofree =
		kc_calloc(profile->binaries.count, sizeof(double));

	*quality = (struct kc_quality){ .unchecked =
						has_unchecked_stacks(profile) };
	count_samples(quality, profile, through);
	count_unnamed_leaves(profile, through, leaves);
	quality->broken = through[0];
	for (u32 id = profile->stacks.count - 1; id; id--) {
		const struct kc_stack *stack = &profile->stacks.items[id];
		const struct kc_frame *frame =
			&profile->frames.items[stack->frame];

		through[stack->parent] += through[id];
		count_root(quality, profile, stack, through[id]);
		if (stands_for_code(profile, stack->frame))
			quality->frames += through[id];
		if (frame->kind == KC_FRAME_MARKER)
			continue;
		quality->frames += through[id];
		if (frame->function)
			quality->named_frames += through[id];
		else
			unnamed[frame->binary] += through[id];
	}
	for (u32 id = 0; id < profile->binaries.count; id++)
		if (unnamed[id])
			*kc_vec_add(&quality->unnamed) =
				(struct kc_unnamed){ id, unnamed[id],
						     leaves[id] };
	kc_vec_sort(&quality->unnamed, most_frames_first);
}

void kc_quality_free(struct kc_quality *quality)
{
	kc_vec_free(&quality->unnamed);
}

/* Rounds down, so that 100% means all. */
static double percent(double part, double whole)
{
	return whole ? floor(1000.0 * part / whole) / 10 : 100;
}

void kc_sprint_samples(struct kc_buffer *out, u64 samples, bool uncounted)
{
	if (uncounted)
		kc_buffer_add_text(out, "an unknown number of samples");
	else
		kc_buffer_printf(out, "%llu samples", samples);
}

static void add_loss(struct kc_buffer *out, const struct kc_profile *profile,
		     u64 samples)
{
	u32 id;
	double share = kc_lost_share(profile, &id);
	const struct kc_profile_event *event =
		share ? &profile->events.items[id] : NULL;

	kc_sprint_loss(out, samples, share,
		       event ? event->unit : KC_WEIGHT_COUNT);
	if (!event || !kc_has_several_events(profile))
		return;
	out->size--;
	kc_buffer_printf(out, " in %s)", kc_string(profile, event->name));
}

static void add_figures(struct kc_buffer *out, const struct kc_profile *profile,
			const struct kc_quality *quality)
{
	kc_sprint_samples(out, quality->samples, quality->uncounted);
	if (profile->meta.duration) {
		kc_buffer_add_text(out, " in ");
		kc_sprint_weight(out, KC_WEIGHT_NANOSECONDS,
				 profile->meta.duration);
	}
	kc_buffer_add_text(out, ", ");
	add_loss(out, profile, quality->lost);
	if (quality->samples && quality->unchecked)
		kc_buffer_add_text(out, "; stacks may be incomplete");
	else if (quality->samples)
		kc_buffer_printf(out, "; stacks %.1f%% complete",
				 percent(quality->complete, quality->samples));
	if ((quality->truncated || quality->broken) && !quality->uncounted)
		kc_buffer_printf(out, " (%llu truncated, %llu broken)",
				 quality->truncated, quality->broken);
	if (quality->frames)
		kc_buffer_printf(out, ", frames %.1f%% named",
				 percent(quality->named_frames,
					 quality->frames));
}

static const char *path_of(const struct kc_profile *profile, u32 binary)
{
	return kc_string(profile, profile->binaries.items[binary].path);
}

/*
 * Debug symbols would name only the C functions of CPython, and not the Python
 * functions that its user looks for.
 */
static bool is_cpython(const struct kc_profile *profile, u32 binary)
{
	static const char *const names[] = { "python3", "libpython3", NULL };

	return kc_after_prefix(kc_base_name(path_of(profile, binary)), names);
}

static bool symbols_help(const struct kc_profile *profile, u32 binary)
{
	const char *path = path_of(profile, binary);

	return *path && *path != '[' && !is_cpython(profile, binary);
}

static bool names_matter(const struct kc_profile *profile,
			 const struct kc_quality *quality)
{
	double frames = 0, leaves = 0;

	kc_vec_for_each(row, &quality->unnamed) {
		if (is_cpython(profile, row->binary))
			continue;
		frames += row->frames;
		leaves += row->leaves;
	}
	return percent(frames, quality->frames) >= UNNAMED_PERCENT ||
	       percent(leaves, quality->samples) >= UNNAMED_LEAF_PERCENT;
}

/* Names where the time is spent help more than those of the callers. */
static void add_symbol_remedy(struct kc_buffer *out,
			      const struct kc_profile *profile,
			      const struct kc_quality *quality)
{
	const struct kc_unnamed *best = NULL;

	kc_vec_for_each(row, &quality->unnamed)
		if (symbols_help(profile, row->binary) &&
		    (!best ||
		     row->leaves > best->leaves + quality->samples / 2.0))
			best = row;
	if (best)
		kc_buffer_printf(
			out,
			"; install the debug symbols of %s, or give --debug-dir",
			kc_base_name(path_of(profile, best->binary)));
}

static void add_unnamed(struct kc_buffer *out, const struct kc_profile *profile,
			const struct kc_quality *quality)
{
	size_t count = quality->unnamed.count;

	kc_buffer_add_text(out, "names are missing in");
	for (size_t i = 0; i < count && i < BINARIES_SHOWN; i++) {
		const struct kc_unnamed *row = &quality->unnamed.items[i];
		const char *path = path_of(profile, row->binary);

		kc_buffer_printf(out, "%s %s (%.1f%% of frames)", i ? "," : "",
				 *path ? kc_base_name(path) :
					 "code without a file",
				 100 - percent(quality->frames - row->frames,
					       quality->frames));
	}
	if (count > BINARIES_SHOWN)
		kc_buffer_printf(out, " and %zu more", count - BINARIES_SHOWN);
	add_symbol_remedy(out, profile, quality);
	kc_buffer_add_byte(out, '\n');
}

/*
 * Whether @stack ends where the kernel re-enables interrupts. A sampling timer
 * that expired while interrupts were off fires there, so the time is attributed
 * to the wrong function.
 */
static bool enables_interrupts(const struct kc_profile *profile, u32 stack)
{
	const struct kc_frame *leaf = kc_leaf_frame(profile, stack);
	const char *name = kc_function_name(profile, leaf);

	return kc_kind_is_kernel(leaf->kind) &&
	       (strstr(name, "_unlock_irq") || strstr(name, "_irq_enable") ||
		strstr(name, "_irq_restore") ||
		kc_starts_with(name, "finish_task_switch"));
}

static const char *blind_spot_remedy(const struct kc_profile *profile)
{
	if (kc_machine_is_named(kc_string(profile, profile->meta.host)) &&
	    !kc_machine_has_pmu())
		return "that takes a hardware counter, and this host has none";
	return "with a PMU, -e cycles can, on x86 and on arm64 with pseudo-NMIs";
}

static void add_blind_spot(struct kc_buffer *out,
			   const struct kc_profile *profile)
{
	struct kc_cost all = {}, late = {};

	kc_vec_for_each(total, &profile->totals) {
		if (strcmp(kc_event_name(profile, total->key.event), "cpu") !=
		    0)
			continue;
		kc_cost_add(&all, total->cost);
		if (enables_interrupts(profile, total->key.stack))
			kc_cost_add(&late, total->cost);
	}
	if (late.samples >= BLIND_SAMPLES &&
	    percent(late.weight, all.weight) >= BLIND_PERCENT)
		kc_buffer_printf(
			out,
			"%.1f%% of the CPU time is attributed to where the kernel turns interrupts back on, since a timer cannot see what ran before; %s\n",
			percent(late.weight, all.weight),
			blind_spot_remedy(profile));
}

static void summarize(struct kc_buffer *out, const struct kc_profile *profile,
		      bool is_brief)
{
	struct kc_quality quality __cleanup(kc_quality_free) = {};

	kc_quality_measure(&quality, profile);
	add_figures(out, profile, &quality);
	if (is_brief && kc_fell_back_on_perf(profile))
		kc_buffer_add_text(out, "; sampled with perf");
	kc_buffer_add_byte(out, '\n');
	kc_sprint_notes(out, profile, KC_NOTE_EMPTY, KC_NOTE_SAMPLES, is_brief);
	add_blind_spot(out, profile);
	if (profile->timeline_overflow)
		kc_buffer_printf(
			out,
			"the timeline was full, so the last %llu count in totals only; record to a .kcr file alone, or for less time\n",
			profile->timeline_overflow);
	kc_sprint_notes(out, profile, KC_NOTE_STACKS, KC_NOTE_STACKS, is_brief);
	if (quality.unnamed.count &&
	    (!is_brief || names_matter(profile, &quality)))
		add_unnamed(out, profile, &quality);
	kc_sprint_notes(out, profile, KC_NOTE_DETAIL,
			is_brief ? KC_NOTE_DETAIL : KC_NOTE_BACKGROUND,
			is_brief);
}

void kc_quality_summary(struct kc_buffer *out, const struct kc_profile *profile)
{
	summarize(out, profile, false);
}

void kc_quality_brief(struct kc_buffer *out, const struct kc_profile *profile)
{
	summarize(out, profile, true);
}
