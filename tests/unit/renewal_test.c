// SPDX-License-Identifier: GPL-2.0-only
/* Tests of merges whose profiles are renewed between two runs. */
#include "profile/rebuild.h"
#include "test.h"

TEST(late_name_after_a_renewal_leaves_other_frames_alone)
{
	struct kc_profile *middle __autoprofile = kc_profile_create(0);
	struct kc_profile *result __autoprofile = kc_profile_create(0);
	struct kc_merge onward = { .from = middle, .to = result };
	struct kc_merge merge = { .to = middle, .onward = &onward };
	u32 old = kc_intern_marker(result, "old"), bystander, late;

	kc_merge_map_frame(&onward, kc_intern_marker(middle, "old"), &old, 1);
	kc_profile_rebuild(middle, (struct kc_merge){});
	kc_profile_rebuild(result, (struct kc_merge){});

	/* Both take the ids that "old" had. */
	bystander = kc_intern_marker(result, "bystander");
	late = kc_intern_marker(middle, "late");
	kc_merge_replace_frame(&merge, late, middle->frames.items[late]);
	CHECK_TEXT(kc_function_name(result, &result->frames.items[bystander]),
		   "bystander");
	kc_merge_free(&onward);
}
