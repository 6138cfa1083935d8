// SPDX-License-Identifier: GPL-2.0-only
/* The host-wide view. */
#include <version.h>

#include "lib/netlink.h"
#include "lib/selftest.h"

static struct netlink netlink;

static const struct nlattr *field(size_t message, int type)
{
	CHECK(message < netlink.nr_messages);
	return message_attribute(netlink.messages[message], type, 0);
}

#define NUMBER(message, type, bits) \
	attribute_number(field(message, KC_ATTR_##type), (bits) / 8)

static uint64_t event_number(const struct nlattr *event, int type)
{
	return attribute_number(nested_attribute(event, type), sizeof(__u64));
}

TEST(info_agrees_with_the_device)
{
	struct session session;

	session_open(&session);
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	netlink_open(&netlink);
	ASSERT_EQ(0, netlink_request(&netlink, KC_CMD_GET_INFO, 0, NULL, 0));
	EXPECT_STREQ(KC_VERSION, attribute_data(field(0, KC_ATTR_RELEASE)));
	EXPECT_EQ(KC_ABI_MAJOR, NUMBER(0, ABI_MAJOR, 16));
	EXPECT_EQ(KC_ABI_MINOR, NUMBER(0, ABI_MINOR, 16));
	EXPECT_EQ(session.info.features, NUMBER(0, FEATURES, 32));
	session.info.session_id = 0;
	EXPECT_EQ(0,
		  memcmp(&session.info, attribute_data(field(0, KC_ATTR_INFO)),
			 sizeof(session.info)));
}

TEST(sources_are_listed)
{
	netlink_open(&netlink);
	ASSERT_EQ(0, netlink_dump(&netlink, KC_CMD_GET_SOURCES));
	ASSERT_EQ(10, netlink.nr_messages);
	EXPECT_STREQ("cpu", attribute_data(field(0, KC_ATTR_SOURCE)));
	EXPECT_EQ(KC_UNIT_NANOSECONDS, NUMBER(0, UNIT, 32));
	EXPECT_EQ(SEC / 99, NUMBER(0, PERIOD, 64));
	EXPECT_STREQ("pmu", attribute_data(field(1, KC_ATTR_SOURCE)));
	EXPECT_EQ(KC_UNIT_COUNT, NUMBER(1, UNIT, 32));
	EXPECT_STREQ("wait", attribute_data(field(2, KC_ATTR_SOURCE)));
}

TEST(sessions_are_listed_with_their_counters)
{
	struct target target = target_start(body_spin, NULL);
	struct kc_config config = DEFAULT_CONFIG;
	struct session idle, busy;
	struct kc_event_stats *stats = busy.stats.events;
	const struct nlattr *event;

	netlink_open(&netlink);
	session_open(&idle);
	config.ring_bytes = 64 * KIB;
	session_run(&busy, config, timer_event(MSEC), target.pid, 0);
	AWAIT(session_stats(&busy)->events[0].lost);

	ASSERT_EQ(0, netlink_dump(&netlink, KC_CMD_GET_SESSIONS));
	ASSERT_EQ(2, netlink.nr_messages);
	EXPECT_EQ(idle.info.session_id, NUMBER(0, SESSION_ID, 64));
	EXPECT_EQ(KC_STATE_OPEN, NUMBER(0, STATE, 32));
	EXPECT_EQ(NULL, field(0, KC_ATTR_EVENT));
	EXPECT_EQ(KC_STATE_RUNNING, NUMBER(1, STATE, 32));
	EXPECT_EQ(getpid(), NUMBER(1, OWNER_PID, 32));
	EXPECT_EQ(64 * KIB, NUMBER(1, RING_BYTES, 32));
	EXPECT_EQ(1, NUMBER(1, TARGETS, 32));
	EXPECT_EQ(1, NUMBER(1, THREADS, 32));

	session_finish(&busy);
	session_close(&idle);
	ASSERT_EQ(0, netlink_dump(&netlink, KC_CMD_GET_SESSIONS));
	ASSERT_EQ(1, netlink.nr_messages);
	EXPECT_EQ(KC_STATE_STOPPED, NUMBER(0, STATE, 32));
	EXPECT_EQ(0, NUMBER(0, FLAGS, 32));
	EXPECT_EQ(busy.stats.busy_ns, NUMBER(0, BUSY_NS, 64));
	event = field(0, KC_ATTR_EVENT);
	EXPECT_STREQ("cpu",
		     attribute_data(nested_attribute(event, KC_ATTR_SOURCE)));
	EXPECT_EQ(MSEC, event_number(event, KC_ATTR_PERIOD));
	EXPECT_EQ(stats->taken, event_number(event, KC_ATTR_TAKEN));
	EXPECT_EQ(stats->delivered, event_number(event, KC_ATTR_DELIVERED));
	EXPECT_EQ(stats->lost, event_number(event, KC_ATTR_LOST));
	EXPECT_EQ(stats->throttled, event_number(event, KC_ATTR_THROTTLED));
}

TEST(loss_is_listed_by_weight)
{
	struct target target = target_start(body_spin_on_cpu_0, NULL);
	struct kc_config config = DEFAULT_CONFIG;
	uint64_t stackless = 0, kept = 0, total;
	const struct kc_event_stats *stats;
	const struct nlattr *event;
	struct session session;
	struct sample sample;

	netlink_open(&netlink);
	config.flags = KC_CONFIG_STACKLESS;
	config.ring_bytes = page_size();
	config.stack_bytes = 256;
	session_run(&session, config, timer_event(MSEC), target.pid, 0);
	AWAIT(session_stats(&session)->events[0].lost);
	ASSERT_EQ(0, session_request(&session, KC_IOC_STOP, NULL));
	while (session_next(&session, &sample)) {
		if (sample.flags & KC_SAMPLE_STACKLESS)
			stackless++;
		else
			kept += sample.fixed->weight;
	}
	stats = session_stats(&session)->events;
	total = session.seen[0].weight + stats->lost_weight;

	ASSERT_EQ(0, netlink_dump(&netlink, KC_CMD_GET_SESSIONS));
	event = field(0, KC_ATTR_EVENT);
	EXPECT_LT(0, stackless);
	EXPECT_EQ(stackless, event_number(event, KC_ATTR_STACKLESS));
	EXPECT_EQ(total, event_number(event, KC_ATTR_WEIGHT));
	EXPECT_EQ(total - kept, event_number(event, KC_ATTR_LOST_WEIGHT));
}

TEST(longest_list_is_complete)
{
	struct kc_config config = DEFAULT_CONFIG;
	struct session session;
	size_t count = 0;

	config.ring_bytes = page_size();
	do {
		session_prepare(&session, config);
		while (!session_add_event(&session, timer_event(MSEC)))
			;
	} while (++count < session.info.max_sessions);

	netlink_open(&netlink);
	ASSERT_EQ(0, netlink_dump(&netlink, KC_CMD_GET_SESSIONS));
	ASSERT_EQ(count, netlink.nr_messages);
	for (size_t i = 0; i < count; i++) {
		EXPECT_EQ(session.info.session_id + 1 - count + i,
			  NUMBER(i, SESSION_ID, 64));
		EXPECT_EQ(KC_STATE_CONFIGURED, NUMBER(i, STATE, 32));
		EXPECT_NE(NULL,
			  message_attribute(netlink.messages[i], KC_ATTR_EVENT,
					    KC_MAX_EVENTS - 1));
	}
}

TEST(forced_stop_wakes_the_collector_and_loses_nothing)
{
	struct target target = target_start(body_spin, NULL);
	struct session before, victim, after;
	struct sample sample;

	session_watch(&before, target.pid, 0);
	session_watch(&victim, target.pid, 0);
	session_open(&after);
	netlink_open(&netlink);
	AWAIT(session_stats(&victim)->events[0].delivered);
	if (!fork_child()) {
		pause_for(100 * MSEC);
		_exit(netlink_stop(&netlink, victim.info.session_id));
	}
	EXPECT_EQ(POLLHUP, session_poll(&victim, 0, -1));
	ASSERT_LT(0, wait(NULL));
	session_finish(&victim);
	EXPECT_EQ(KC_STATS_FORCED_STOP, victim.stats.flags);
	EXPECT_EQ(0, session_poll(&after, 0, 0));
	session_wait_at(&before, &sample, target.pid, spin_loop);

	EXPECT_EQ(0, netlink_stop(&netlink, after.info.session_id));
	EXPECT_EQ(EBADFD,
		  session_request(&after, KC_IOC_CONFIGURE, &before.config));
	session_close(&victim);
	EXPECT_EQ(ESRCH, netlink_stop(&netlink, victim.info.session_id));
}

TEST(session_ends_with_its_collector)
{
	struct session session;
	pid_t collector = fork_child();

	if (!collector) {
		session_watch(&session, getpid(), 0);
		body_sleep(NULL);
	}
	netlink_open(&netlink);
	AWAIT(!netlink_dump(&netlink, KC_CMD_GET_SESSIONS) &&
	      netlink.nr_messages && NUMBER(0, STATE, 32) == KC_STATE_RUNNING);
	ASSERT_EQ(0, kill(collector, SIGKILL));
	AWAIT(!netlink_dump(&netlink, KC_CMD_GET_SESSIONS) &&
	      !netlink.nr_messages);
}

TEST(bad_requests_are_refused)
{
	struct {
		struct nlattr header;
		uint32_t value;
	} attribute = { { sizeof(attribute), KC_ATTR_STATE }, 0 };

	netlink_open(&netlink);
	EXPECT_EQ(EOPNOTSUPP, netlink_request(&netlink, 99, 0, NULL, 0));
	EXPECT_EQ(EINVAL,
		  netlink_request(&netlink, KC_CMD_STOP_SESSION, 0, NULL, 0));
	EXPECT_EQ(EINVAL, netlink_request(&netlink, KC_CMD_GET_INFO, 0,
					  &attribute, sizeof(attribute)));
}

TEST_HARNESS_MAIN
