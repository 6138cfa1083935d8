// SPDX-License-Identifier: GPL-2.0-only
/* The "function" source: the hits of an entry and of a return site. */
#include "allocator.h"
#include "lib/selftest.h"

#define MANY 2000

static REAL uintptr_t site_of_call(void)
{
	uintptr_t site;

	CHECK(take(1) == BLOCK + 1);
	site = take_returns_to;
	return site;
}

/* Under the probes, take() must still see its true return address. */
static uintptr_t true_site;

static void one_call(void)
{
	CHECK(site_of_call() == true_site);
}

static void many_calls(void)
{
	for (int i = 0; i < MANY; i++)
		one_call();
}

static void probe(struct session *session, uintptr_t address, uint32_t kind)
{
	struct kc_probe_spec spec = { .kind = kind, .tag = TAG };

	CHECK(!session_add_probe(session, address, spec));
}

static struct target prepare(struct session *session, void (*calls)(void),
			     uint64_t max_excess_hits, size_t ring_bytes)
{
	struct kc_config config = DEFAULT_CONFIG;
	struct target target;

	true_site = site_of_call();
	target = target_start(body_calls, calls);
	target_await_pause(target);
	config.ring_bytes = ring_bytes;
	session_run(session, config, function_event(max_excess_hits),
		    target.pid, 0);
	return target;
}

static void run(struct session *session, struct target target)
{
	target_resume(target);
	target_await_pause(target);
	session_drain(session);
}

TEST(entry_and_return_site_name_one_call)
{
	struct session session;
	struct target target = prepare(&session, one_call, MANY, MIB);
	const struct kc_probe_hit *hits = session.hits;

	probe(&session, true_site, KC_PROBE_RETURN_SITE);
	probe(&session, (uintptr_t)take, KC_PROBE_ENTER);
	run(&session, target);
	one_call(); /* This process is no target. */
	session_finish(&session);

	ASSERT_EQ(2, session.nr_hits);
	EXPECT_EQ(KC_PROBE_ENTER, hits[0].header.flags);
	EXPECT_EQ(KC_PROBE_RETURN_SITE, hits[1].header.flags);
	EXPECT_EQ(1, hits[0].site_is_probed);
	EXPECT_EQ(hits[0].sp, hits[1].sp);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(target.pid, hits[i].pid);
		EXPECT_EQ(true_site, hits[i].return_address);
		EXPECT_EQ(TAG, hits[i].tag);
		EXPECT_EQ(0, hits[i].lost);
	}
}

TEST(entry_says_that_its_site_has_no_probe)
{
	struct session session;
	struct target target = prepare(&session, one_call, MANY, MIB);

	probe(&session, (uintptr_t)take, KC_PROBE_ENTER);
	run(&session, target);
	ASSERT_EQ(1, session.nr_hits);
	EXPECT_EQ(0, session.hits[0].site_is_probed);
}

TEST(site_that_traps_without_entries_is_removed)
{
	struct session session;
	struct target target = prepare(&session, many_calls, 0, MIB);

	probe(&session, true_site, KC_PROBE_RETURN_SITE);
	run(&session, target);
	EXPECT_EQ(1, traps_of(&session).disabled_sites);
	EXPECT_EQ(2, traps_of(&session).traps);
}

TEST(site_that_traps_once_for_each_entry_stays)
{
	struct session session;
	struct target target = prepare(&session, many_calls, 2, MIB);

	probe(&session, true_site, KC_PROBE_RETURN_SITE);
	probe(&session, (uintptr_t)take, KC_PROBE_ENTER);
	run(&session, target);
	EXPECT_EQ(0, traps_of(&session).disabled_sites);
	EXPECT_EQ(2 * MANY, session.nr_hits);
}

TEST(hits_that_find_no_room_are_counted)
{
	struct session session;
	struct target target = prepare(&session, many_calls, 0, 64 * KIB);

	probe(&session, (uintptr_t)take, KC_PROBE_ENTER);
	run(&session, target);
	EXPECT_LT(session.nr_hits, MANY);
	EXPECT_EQ(MANY - session.nr_hits, traps_of(&session).lost_hits);
}

TEST(wrong_probes_are_refused)
{
	static const struct kc_probe_spec wrong[] = {
		{ .kind = KC_PROBE_LEAVE },
		{ .kind = KC_PROBE_CATCH + 1 },
		{ .kind = KC_PROBE_ENTER, .size_arg = 1 },
		{ .kind = KC_PROBE_ENTER, .flags = KC_PROBE_FORWARDS },
		{ .kind = KC_PROBE_ENTER, .reserved[3] = 1 },
	};
	struct kc_probe_spec enter = { .kind = KC_PROBE_ENTER };
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	EXPECT_EQ(ERANGE, session_add_event(&session, function_event(-1)));
	ASSERT_EQ(0, session_add_event(&session, function_event(1)));
	for (size_t i = 0; i < LENGTH(wrong); i++)
		EXPECT_EQ(EINVAL, session_add_probe(&session, (uintptr_t)take,
						    wrong[i]));
	probe(&session, (uintptr_t)take, KC_PROBE_ENTER);
	probe(&session, (uintptr_t)take, KC_PROBE_THROW);
	EXPECT_EQ(EEXIST, session_add_probe(&session, (uintptr_t)take, enter));
}

TEST_HARNESS_MAIN
