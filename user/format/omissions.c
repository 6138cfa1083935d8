// SPDX-License-Identifier: GPL-2.0-only
/* Lists the information that a format would drop from a profile. */
#include "format/omissions.h"

#include "profile/loss.h"

static const struct {
	enum kc_detail detail;
	const char *name;
} names[] = {
	{ KC_TIMES, "times" },
	{ KC_CPUS, "CPUs" },
	{ KC_THREADS, "threads (without --threads)" },
	{ KC_PROCESSES, "processes" },
	{ KC_ATTRIBUTES, "attributes" },
	{ KC_LINES, "lines (without --lines)" },
	{ KC_SOURCE_FILES, "source files" },
	{ KC_BUILD_IDS, "build ids" },
	{ KC_LOSSES, "losses" },
	{ KC_COUNTS, "exact counts" },
	{ KC_HOST, "the host and command" },
};

static unsigned int details_of(const struct kc_profile *profile)
{
	struct kc_event_sum *sums __autofree = kc_sum_events(profile);
	unsigned int found =
		profile->meta.host || profile->meta.command ? KC_HOST : 0;

	/*
	 * A live recording keeps a timeline of single samples only if some
	 * output needs one. Even without a timeline, its samples had times and
	 * CPUs, so tell the user if the format drops those.
	 */
	if (profile->meta.start_clock && !profile->timeline_limit)
		found |= KC_TIMES | KC_CPUS;
	kc_vec_for_each(timed, &profile->timeline)
		found |= KC_TIMES | (timed->cpu != KC_NO_CPU ? KC_CPUS : 0);
	kc_vec_for_each(total, &profile->totals)
		found |= (total->key.thread ? KC_THREADS : 0) |
			 (total->key.attributes ? KC_ATTRIBUTES : 0);
	kc_vec_for_each(thread, &profile->threads)
		found |= thread->pid || thread->process ? KC_PROCESSES : 0;
	kc_vec_for_each(frame, &profile->frames)
		found |= frame->line ? KC_LINES : 0;
	kc_vec_for_each(function, &profile->functions)
		found |= function->file ? KC_SOURCE_FILES : 0;
	kc_vec_for_each(binary, &profile->binaries)
		found |= binary->build_id ? KC_BUILD_IDS : 0;
	for (u32 id = 0; id < profile->events.count; id++)
		if (sums[id].lost.weight > sums[id].marked.weight)
			found |= KC_LOSSES;
	return found | (profile->counts.count ? KC_COUNTS : 0);
}

bool kc_omissions_mislead(const struct kc_profile *profile,
			  const struct kc_format *format)
{
	return format->omits & details_of(profile) & (KC_LOSSES | KC_COUNTS);
}

void kc_sprint_omissions(struct kc_buffer *out,
			 const struct kc_profile *profile,
			 const struct kc_format *format,
			 const struct kc_write_options *options)
{
	unsigned int left = format->omits & details_of(profile) &
			    ~(options->threads ? KC_THREADS : 0) &
			    ~(options->lines ? KC_LINES : 0);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!(left & names[i].detail))
			continue;
		left &= ~names[i].detail;
		kc_buffer_add_text(out, names[i].name);
		if (left)
			kc_buffer_add_text(out,
					   left & (left - 1) ? ", " : " and ");
	}
}
