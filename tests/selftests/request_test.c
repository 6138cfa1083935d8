// SPDX-License-Identifier: GPL-2.0-only
/* The order of requests, what they refuse, and their limits. */
#include "lib/selftest.h"

static int configure(struct kc_config config)
{
	struct session session;
	int err;

	session_open(&session);
	err = session_request(&session, KC_IOC_CONFIGURE, &config);
	session_close(&session);
	return err;
}

#define CONFIGURE_WITH(field, value)                      \
	({                                                \
		struct kc_config config = DEFAULT_CONFIG; \
		config.field = (value);                   \
		configure(config);                        \
	})

TEST(layouts_are_fixed)
{
	EXPECT_EQ(128, sizeof(struct kc_info));
	EXPECT_EQ(64, sizeof(struct kc_config));
	EXPECT_EQ(256, sizeof(struct kc_event_spec));
	EXPECT_EQ(64, sizeof(struct kc_counter_spec));
	EXPECT_EQ(16, sizeof(struct kc_precise));
	EXPECT_EQ(48, sizeof(struct kc_target_spec));
	EXPECT_EQ(120, sizeof(struct kc_thread_spec));
	EXPECT_EQ(800, sizeof(struct kc_chain_spec));
	EXPECT_EQ(1088, sizeof(struct kc_stats));
	EXPECT_EQ(72, sizeof(struct kc_sample));
	EXPECT_EQ(40, sizeof(struct kc_lost));
	EXPECT_EQ(48, sizeof(struct kc_read_spec));
	EXPECT_EQ(32, sizeof(struct kc_times));
	EXPECT_EQ(88, sizeof(struct kc_file));
	EXPECT_EQ(144, sizeof(struct kc_wait));
	EXPECT_EQ(16, sizeof(struct kc_wakeup));
	EXPECT_EQ(32, sizeof(struct kc_call));
	EXPECT_EQ(64, sizeof(struct kc_syscall_totals));
	EXPECT_EQ(32, sizeof(struct kc_syscalls_spec));
	EXPECT_EQ(592, sizeof(struct kc_symbol_spec));
	EXPECT_EQ(0x8080ce00, KC_IOC_INFO);
}

TEST(info_states_version_features_and_limits)
{
	struct session first, second;
	struct kc_info *info = &first.info;

	session_open(&first);
	session_open(&second);
	EXPECT_EQ(KC_ABI_MAJOR, info->abi_major);
	EXPECT_EQ(KC_ABI_MINOR, info->abi_minor);
	EXPECT_EQ(KC_FEATURE_TIMER | KC_FEATURE_PMU | KC_FEATURE_SIDE_READS |
			  KC_FEATURE_WAITS | KC_FEATURE_TRACEPOINTS |
			  KC_FEATURE_KPROBES | KC_FEATURE_UPROBES |
			  KC_FEATURE_SYSCALLS | KC_FEATURE_MEMORY |
			  KC_FEATURE_CHAINS | KC_FEATURE_FUNCTIONS,
		  info->features);
	EXPECT_EQ(info->session_id + 1, second.info.session_id);
	EXPECT_EQ(read_number("/sys/devices/system/cpu/possible", "0-") + 1,
		  info->nr_cpus);
	EXPECT_EQ(50 * USEC, info->min_timer_period_ns);
	EXPECT_EQ(page_size(), info->min_ring_bytes);
	EXPECT_EQ(sysconf(_SC_PHYS_PAGES) / 4 * page_size(),
		  info->max_total_bytes);
	EXPECT_EQ(25, info->max_cpu_percent);
	for (size_t i = 0; i < LENGTH(info->reserved); i++)
		EXPECT_EQ(0, info->reserved[i]);
}

TEST(requests_keep_their_order)
{
	struct kc_config config = DEFAULT_CONFIG;
	struct session session;

	session_open(&session);
	session.config = config;
	EXPECT_EQ(EBADFD, session_add_event(&session, timer_event(MSEC)));
	EXPECT_EQ(EBADFD, session_add_target(&session, getpid(), 0));
	EXPECT_EQ(EBADFD, session_set_stack(&session, getpid(), NULL, NULL));
	EXPECT_EQ(EBADFD, session_map(&session, 0));
	EXPECT_EQ(EBADFD, session_request(&session, KC_IOC_START, NULL));
	EXPECT_EQ(0, session_stats(&session)->threads);

	ASSERT_EQ(0, session_request(&session, KC_IOC_CONFIGURE, &config));
	EXPECT_EQ(EBADFD, session_request(&session, KC_IOC_CONFIGURE, &config));
	EXPECT_EQ(EBADFD, session_request(&session, KC_IOC_START, NULL));
	EXPECT_EQ(EBADFD, session_request(&session, KC_IOC_STOP, NULL));

	ASSERT_EQ(0, session_add_event(&session, timer_event(MSEC)));
	ASSERT_EQ(0, session_request(&session, KC_IOC_START, NULL));
	EXPECT_EQ(EBADFD, session_request(&session, KC_IOC_START, NULL));
	EXPECT_EQ(EBADFD, session_add_event(&session, timer_event(MSEC)));
	EXPECT_EQ(0, session_add_target(&session, getpid(), 0));

	ASSERT_EQ(0, session_request(&session, KC_IOC_STOP, NULL));
	EXPECT_EQ(EBADFD, session_request(&session, KC_IOC_START, NULL));
	EXPECT_EQ(EBADFD, session_add_target(&session, getpid(), 0));
	EXPECT_EQ(EBADFD, session_set_stack(&session, getpid(), NULL, NULL));
	session_finish(&session);
}

TEST(unknown_requests_and_bad_pointers)
{
	struct session session;

	session_open(&session);
	EXPECT_EQ(ENOTTY,
		  session_request(&session, _IO(KC_IOC_MAGIC, 99), NULL));
	EXPECT_EQ(ENOTTY, session_request(&session, _IOR(KC_IOC_MAGIC, 0, int),
					  &session.info));
	EXPECT_EQ(EFAULT, session_request(&session, KC_IOC_INFO, NULL));
	EXPECT_EQ(EFAULT, session_request(&session, KC_IOC_CONFIGURE, NULL));
}

#ifdef __x86_64__
TEST(compat_collector_has_the_same_layouts)
{
	struct kc_info *info = mmap(NULL, sizeof(*info), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1,
				    0);
	struct session session;
	int result = 54; /* ioctl, for i386 */

	session_open(&session);
	__asm__ __volatile__("int $0x80"
			     : "+a"(result)
			     : "b"(session.fd), "c"(KC_IOC_INFO), "d"(info)
			     : "r8", "r9", "r10", "r11", "memory");
	ASSERT_EQ(0, result);
	EXPECT_EQ(0, memcmp(info, &session.info, sizeof(*info)));
}
#endif

TEST(configuration_is_checked)
{
	struct session session;
	struct kc_info *info = &session.info;

	session_open(&session);
	EXPECT_EQ(EINVAL, CONFIGURE_WITH(flags, 1U << 31));
	EXPECT_EQ(EINVAL, CONFIGURE_WITH(reserved[10], 1));
	EXPECT_EQ(EINVAL, CONFIGURE_WITH(ring_bytes, 3 * MIB));
	EXPECT_EQ(ERANGE, CONFIGURE_WITH(ring_bytes, info->min_ring_bytes / 2));
	EXPECT_EQ(0, CONFIGURE_WITH(ring_bytes, info->min_ring_bytes));
	EXPECT_EQ(ERANGE, CONFIGURE_WITH(ring_bytes, info->max_ring_bytes * 2));
	EXPECT_EQ(EINVAL, CONFIGURE_WITH(wakeup_bytes, 0));
	EXPECT_EQ(0, CONFIGURE_WITH(wakeup_bytes, config.ring_bytes));
	EXPECT_EQ(EINVAL, CONFIGURE_WITH(wakeup_bytes, config.ring_bytes + 1));
	EXPECT_EQ(0, CONFIGURE_WITH(stack_bytes, info->max_stack_bytes));
	EXPECT_EQ(ERANGE,
		  CONFIGURE_WITH(stack_bytes, info->max_stack_bytes + 1));
	EXPECT_EQ(ERANGE, CONFIGURE_WITH(max_threads, 0));
	EXPECT_EQ(0, CONFIGURE_WITH(max_threads, info->max_threads));
	EXPECT_EQ(ERANGE, CONFIGURE_WITH(max_threads, info->max_threads + 1));
}

TEST(events_are_checked)
{
	struct kc_event_spec spec = timer_event(MSEC);
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	spec.flags = 1;
	EXPECT_EQ(EINVAL, session_add_event(&session, spec));
	spec = timer_event(MSEC);
	spec.reserved[7] = 1;
	EXPECT_EQ(EINVAL, session_add_event(&session, spec));
	spec = timer_event(MSEC);
	spec.config[2] = 1;
	EXPECT_EQ(EINVAL, session_add_event(&session, spec));
	spec = timer_event(MSEC);
	memset(spec.source, 'c', sizeof(spec.source));
	EXPECT_EQ(ENOENT, session_add_event(&session, spec));

	spec = pmu_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX, MSEC);
	EXPECT_EQ(EOPNOTSUPP, session_add_event(&session, spec));
	spec = pmu_event(PERF_TYPE_TRACEPOINT, 1, MSEC);
	EXPECT_EQ(EOPNOTSUPP, session_add_event(&session, spec));
	spec = pmu_event(12345, 0, MSEC);
	EXPECT_EQ(EOPNOTSUPP, session_add_event(&session, spec));
}

/* A probe's PMU would follow the pointer, and that page would be read in. */
TEST(probes_are_refused_unseen)
{
	struct kc_event_spec spec = pmu_event(0, 0, MSEC);
	char *name =
		mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct session session;
	unsigned char resident;

	spec.config[1] = (uintptr_t)name;
	session_prepare(&session, DEFAULT_CONFIG);
	spec.type =
		read_number("/sys/bus/event_source/devices/kprobe/type", "");
	EXPECT_EQ(EOPNOTSUPP, session_add_event(&session, spec));
	spec.type =
		read_number("/sys/bus/event_source/devices/uprobe/type", "");
	EXPECT_EQ(EOPNOTSUPP, session_add_event(&session, spec));
	ASSERT_EQ(0, mincore(name, 1, &resident));
	EXPECT_EQ(0, resident & 1);
}

TEST(periods_are_bounded)
{
	struct kc_event_spec specs[] = {
		timer_event(0),
		pmu_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0),
		pmu_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0),
	};
	struct session session;
	struct kc_info *info = &session.info;

	session_prepare(&session, DEFAULT_CONFIG);
	for (size_t i = 0; i < LENGTH(specs); i++) {
		uint64_t least = i < 2 ? info->min_timer_period_ns :
					 info->min_counter_period;
		uint64_t periods[] = { 0, 1, least - 1, info->max_period + 1,
				       1ULL << 63 };

		for (size_t j = 0; j < LENGTH(periods); j++) {
			specs[i].period = periods[j];
			EXPECT_EQ(ERANGE,
				  session_add_event(&session, specs[i]));
		}
	}
	EXPECT_EQ(0,
		  session_add_event(&session, timer_event(info->max_period)));
}

TEST(events_are_numbered_up_to_their_limit)
{
	struct kc_event_spec spec = timer_event(MSEC);
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	for (unsigned int id = 0; id < KC_MAX_EVENTS; id++) {
		ASSERT_EQ(0,
			  session_request(&session, KC_IOC_ADD_EVENT, &spec));
		EXPECT_EQ(id, spec.id);
	}
	EXPECT_EQ(ERANGE, session_add_event(&session, spec));
}

TEST(targets_are_checked)
{
	struct target target = target_start(target_pause, NULL);
	struct kc_target_spec spec = { .id = getpid() };
	struct session session;
	siginfo_t info;

	session_prepare(&session, DEFAULT_CONFIG);
	EXPECT_EQ(EINVAL, session_request(&session, KC_IOC_ADD_TARGET, &spec));
	spec.kind = KC_TARGET_PROCESS;
	spec.reserved[3] = 1;
	EXPECT_EQ(EINVAL, session_request(&session, KC_IOC_ADD_TARGET, &spec));
	EXPECT_EQ(EINVAL, session_add_target(&session, getpid(), 1U << 31));
	EXPECT_EQ(ESRCH, session_add_target(&session, 0, 0));
	EXPECT_EQ(ESRCH,
		  session_add_target(&session, getpid() + (1ULL << 32), 0));

	target_resume(target);
	ASSERT_EQ(0, waitid(P_PID, target.pid, &info, WEXITED | WNOWAIT));
	EXPECT_EQ(ESRCH, session_add_target(&session, target.pid, 0));
	target_join(target);
	EXPECT_EQ(ESRCH, session_add_target(&session, target.pid, 0));
}

TEST(thread_descriptions_are_checked)
{
	struct kc_thread_spec spec = { .tid = getpid() };
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	EXPECT_EQ(ESRCH, session_request(&session, KC_IOC_SET_THREAD, &spec));
	ASSERT_EQ(0, session_add_target(&session, getpid(), 0));
	EXPECT_EQ(0, session_request(&session, KC_IOC_SET_THREAD, &spec));
	EXPECT_EQ(EINVAL,
		  session_set_stack(&session, getpid(), &spec + 1, &spec));

	spec.flags = KC_THREAD_SIDE_READS;
	spec.side[KC_MAX_SIDE_READS - 1].length = KC_MAX_SIDE_BYTES;
	EXPECT_EQ(0, session_request(&session, KC_IOC_SET_THREAD, &spec));
	spec.side[KC_MAX_SIDE_READS - 1].length++;
	EXPECT_EQ(ERANGE, session_request(&session, KC_IOC_SET_THREAD, &spec));
	spec.flags = 1U << 31;
	EXPECT_EQ(EINVAL, session_request(&session, KC_IOC_SET_THREAD, &spec));
	spec.flags = 0;
	spec.reserved[1] = 1;
	EXPECT_EQ(EINVAL, session_request(&session, KC_IOC_SET_THREAD, &spec));
}

TEST(targets_are_limited)
{
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	for (unsigned int i = 0; i < session.info.max_targets; i++)
		ASSERT_EQ(0, session_add_target(&session, getpid(), 0));
	EXPECT_EQ(ERANGE, session_add_target(&session, getpid(), 0));
	EXPECT_EQ(1, session_stats(&session)->threads);
}

TEST(sessions_are_limited)
{
	struct session session;

	session_open(&session);
	for (unsigned int i = 1; i < session.info.max_sessions; i++)
		ASSERT_LE(0, open(DEVICE, O_RDWR));
	ASSERT_EQ(-1, open(DEVICE, O_RDWR));
	EXPECT_EQ(EUSERS, errno);
	session_close(&session);
	EXPECT_LE(0, open(DEVICE, O_RDWR));
}

TEST_HARNESS_MAIN
