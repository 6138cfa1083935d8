// SPDX-License-Identifier: GPL-2.0-only
/*
 * Operations on whole profiles, each of which moves samples between profiles
 * with a struct kc_merge (merge.h), and also updates the metadata and the time
 * span.
 */
#include "profile/rebuild.h"

static void absorb_string(struct kc_profile *to, u32 *id, const char *text)
{
	if (!*id)
		*id = kc_intern_string(to, text);
	else if (*text && strcmp(kc_string(to, *id), text) != 0)
		*id = kc_intern_string(to, "(several)");
}

static void absorb_strings(struct kc_profile *to, const struct kc_profile *from)
{
	absorb_string(to, &to->meta.host, kc_string(from, from->meta.host));
	absorb_string(to, &to->meta.kernel, kc_string(from, from->meta.kernel));
	absorb_string(to, &to->meta.command,
		      kc_string(from, from->meta.command));
	absorb_string(to, &to->meta.target, kc_string(from, from->meta.target));
	absorb_string(to, &to->meta.source, kc_string(from, from->meta.source));
}

/*
 * Shifts the times of @profile to the Unix epoch, so that profiles from
 * different hosts and boots can be lined up.
 */
static void adopt_epoch_clock(struct kc_profile *profile)
{
	u64 shift = profile->meta.start_epoch - profile->meta.start_clock;

	if (!shift)
		return;
	kc_vec_for_each(timed, &profile->timeline)
		timed->time += shift;
	profile->meta.start_clock += shift;
}

static void absorb_span(struct kc_meta *to, const struct kc_meta *from)
{
	u64 end = max(to->start_epoch + to->duration,
		      from->start_epoch + from->duration);

	if (!to->start_epoch || !from->start_epoch) {
		to->start_epoch += from->start_epoch;
		to->duration = max(to->duration, from->duration);
	} else {
		to->start_epoch = min(to->start_epoch, from->start_epoch);
		to->duration = end - to->start_epoch;
	}
	to->start_clock = to->start_epoch;
}

void kc_profile_absorb(struct kc_profile *to, const struct kc_profile *from)
{
	struct kc_merge merge __cleanup(kc_merge_free) = {
		/* The cast is safe: kc_merge_copy() only reads @from. */
		.from = (struct kc_profile *)from,
		.to = to,
		.time_shift = from->meta.start_epoch - from->meta.start_clock,
	};

	adopt_epoch_clock(to);
	absorb_strings(to, from);
	absorb_span(&to->meta, &from->meta);
	kc_merge_copy(&merge);
}

static void clip_span(struct kc_meta *meta, const struct kc_filter *filter)
{
	u64 skipped = min(filter->from, meta->duration);

	if (filter->to)
		meta->duration = max(min(filter->to, meta->duration), skipped);
	meta->duration -= skipped;
	meta->start_clock += skipped;
	if (meta->start_epoch)
		meta->start_epoch += skipped;
}

static void copy_meta(struct kc_profile *to, const struct kc_profile *from)
{
	to->meta = (struct kc_meta){
		.start_epoch = from->meta.start_epoch,
		.start_clock = from->meta.start_clock,
		.duration = from->meta.duration,
	};
	absorb_strings(to, from);
}

void kc_profile_renew(struct kc_profile *profile, struct kc_merge *carry)
{
	struct kc_profile *old = kc_profile_create(profile->timeline_limit);
	struct kc_profile empty = *old;

	*old = *profile;
	*profile = empty;
	profile->renewals = old->renewals + 1;
	copy_meta(profile, old);
	carry->from = old;
	carry->to = profile;
	kc_merge_run(carry);
}

void kc_renewal_end(struct kc_merge *carry)
{
	kc_merge_free(carry);
	kc_profile_destroy(carry->from);
}

void kc_profile_rebuild(struct kc_profile *profile, struct kc_merge merge)
{
	kc_profile_renew(profile, &merge);
	kc_renewal_end(&merge);
}

void kc_profile_narrow(struct kc_profile *profile,
		       const struct kc_filter *filter)
{
	kc_profile_rebuild(profile,
			   (struct kc_merge){ .filter = filter,
					      .has_all_threads = true });
	/*
	 * The first rebuild also copied stacks and names that are used only by
	 * samples that @filter rejected. A second rebuild drops them.
	 */
	kc_profile_rebuild(profile, (struct kc_merge){});
	clip_span(&profile->meta, filter);
}
