// SPDX-License-Identifier: GPL-2.0-only
/* What "kcollect watch" prints of stalls, as text. */
#include "analysis/offcpu/stall_log.h"
#include "test.h"
#include "wall.h"

#define GROUPS 20

static void add_stall(struct kc_stall_log *log, const char *function)
{
	char *frames __autofree = kc_asprintf("n:main n:%s", function);
	struct kc_stall stall = { .thread = thread_of(1),
				  .stack = stack_of(frames),
				  .state = KC_STATE_SLEEPING };

	log->out.size = 0;
	kc_stall_log_add(&log->watcher, profile, &stall);
}

TEST(each_new_stack_is_printed_once)
{
	struct kc_stall_log log = { .filter = &(struct kc_filter){} };

	begin();
	log.meta = &profile->meta;
	for (int i = 0; i < 2 * GROUPS; i++) {
		char *function __autofree = kc_asprintf("stuck_%d", i % GROUPS);
		const char *text;

		add_stall(&log, function);
		text = kc_buffer_text(&log.out);
		/* The stack's root is in no other line. */
		CHECK_EQ(!!strstr(text, " main\n"), i < GROUPS);
	}
	kc_stall_log_free(&log);
	kc_profile_destroy(profile);
}
