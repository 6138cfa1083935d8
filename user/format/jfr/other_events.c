// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the events of the JDK and of async-profiler into samples, with the
 * names and attributes that kcollect's own recordings have.
 */
#include <limits.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "format/jfr/handlers.h"
#include "profile/attributes.h"
#include "profile/memory.h"

#define ANY (JFR_BY_JDK | JFR_BY_AGENT)

/* async-profiler's defaults. */
#define CPU_INTERVAL (10 * NSEC_PER_MSEC)
#define WALL_INTERVAL (50 * NSEC_PER_MSEC)
#define CPU_EVENTS " cpu cpu-clock ctimer itimer "

static u32 cpu_event(struct jfr_reader *reader, u64 period)
{
	return kc_intern_event(reader->profile, "cpu", KC_WEIGHT_NANOSECONDS,
			       KC_TALLY_PERIODS, period);
}

static u32 wait_event(struct jfr_reader *reader, const char *name, u64 period)
{
	return kc_intern_event(reader->profile, name, KC_WEIGHT_NANOSECONDS,
			       KC_TALLY_MICROSECONDS, period);
}

static u32 memory_event(struct jfr_reader *reader, const char *name)
{
	return kc_intern_event(reader->profile, name, KC_WEIGHT_BYTES,
			       KC_TALLY_WEIGHT, 1);
}

static void add_plain(struct jfr_reader *reader, const struct jfr_value *fields,
		      u32 event, u64 weight)
{
	struct kc_profile_sample sample =
		kc_jfr_sample(reader, fields, event, weight);

	kc_profile_add(reader->profile, &sample);
}

static void take_java_sample(struct jfr_reader *reader,
			     const struct jfr_value *fields)
{
	/*
	 * The JDK samples only a few of the running threads in each period, so
	 * a sample stands for no known time.
	 */
	add_plain(reader, fields, kc_jfr_count_event(reader, JFR_EXECUTION), 1);
}

static void take_native_sample(struct jfr_reader *reader,
			       const struct jfr_value *fields)
{
	add_plain(reader, fields, kc_jfr_count_event(reader, "native"), 1);
}

static void take_cpu_time(struct jfr_reader *reader,
			  const struct jfr_value *fields)
{
	u64 weight = kc_jfr_span(reader, fields[FIELD_SAMPLING_PERIOD]);

	reader->has_cpu_time_samples = true;
	add_plain(reader, fields, cpu_event(reader, weight), weight);
}

static void take_lost_cpu_time(struct jfr_reader *reader,
			       const struct jfr_value *fields)
{
	reader->lost_cpu_samples += (u32)fields[FIELD_LOST_SAMPLES].number;
}

static void take_lost_bytes(struct jfr_reader *reader,
			    const struct jfr_value *fields)
{
	reader->lost_bytes =
		kc_add_capped(reader->lost_bytes, fields[FIELD_AMOUNT].number);
}

/* One event may stand for several samples of a thread that went on sleeping. */
static void take_wall(struct jfr_reader *reader, const struct jfr_value *fields)
{
	const struct jfr_settings *settings = &reader->settings;
	u64 period = settings->has_wall ? settings->wall : settings->interval;
	u64 weight = (u32)fields[FIELD_SAMPLES].number ?: 1;
	bool sleeps = !strcmp(kc_jfr_get_text(reader, fields[FIELD_STATE]),
			      "STATE_SLEEPING");
	struct kc_profile_sample sample;

	period = period ?: WALL_INTERVAL;
	if (settings->are_known) {
		if (__builtin_mul_overflow(weight, period, &weight))
			weight = UINT64_MAX;
		sample = kc_jfr_sample(reader, fields,
				       wait_event(reader, "wall", period),
				       weight);
		sample.duration = sleeps ? weight : 0;
	} else {
		sample = kc_jfr_sample(reader, fields,
				       kc_jfr_count_event(reader, "wall"),
				       weight);
	}
	sample.key.attributes =
		kc_with_text(reader->profile, 0, KC_STATE,
			     sleeps ? KC_STATE_SLEEPING : KC_STATE_ON_CPU);
	kc_profile_add(reader->profile, &sample);
}

/*
 * async-profiler writes an execution sample for whichever event it was asked
 * for. With a second one for wall time, the state tells them apart.
 */
static void take_agent_sample(struct jfr_reader *reader,
			      const struct jfr_value *fields)
{
	const struct jfr_settings *settings = &reader->settings;
	const char *name = kc_string(reader->profile, settings->event);
	bool has_state = strcmp(kc_jfr_get_text(reader, fields[FIELD_STATE]),
				"STATE_DEFAULT") != 0;
	u64 period = settings->interval;

	if (!settings->are_known) {
		add_plain(reader, fields, kc_jfr_count_event(reader, "samples"),
			  1);
	} else if (has_state && (settings->has_wall || !strcmp(name, "wall"))) {
		take_wall(reader, fields);
	} else if (!*name || kc_is_among(name, strlen(name), CPU_EVENTS)) {
		period = period ?: CPU_INTERVAL;
		add_plain(reader, fields, cpu_event(reader, period), period);
	} else {
		add_plain(reader, fields,
			  kc_intern_event(reader->profile, name,
					  KC_WEIGHT_COUNT, KC_TALLY_PERIODS,
					  period),
			  period ?: 1);
	}
}

static u32 with_class(struct kc_profile *profile, u32 set, const char *key,
		      u32 class)
{
	u32 function = profile->frames.items[class].function;

	return kc_with_nonzero(profile, set, key, KC_VALUE_STRING,
			       profile->functions.items[function].name);
}

/* @tlab is the value of KC_TLAB, or NULL. */
static void add_object(struct jfr_reader *reader,
		       const struct jfr_value *fields, const char *event,
		       enum jfr_name weight, const char *tlab)
{
	struct kc_profile *profile = reader->profile;
	struct kc_profile_sample sample =
		kc_jfr_sample(reader, fields, memory_event(reader, event),
			      fields[weight].number);
	u32 class = kc_jfr_get_class(reader, fields[FIELD_OBJECT_CLASS]);
	u32 set = with_class(profile, 0, KC_CLASS, class);

	if (class)
		sample.key.stack =
			kc_intern_stack(profile, sample.key.stack, class);
	if (tlab)
		set = kc_with_text(profile, set, KC_TLAB, tlab);
	sample.key.attributes =
		kc_with_nonzero(profile, set, KC_SIZE, KC_VALUE_NUMBER,
				fields[FIELD_ALLOCATION_SIZE].number);
	kc_profile_add(profile, &sample);
}

static void take_new_tlab(struct jfr_reader *reader,
			  const struct jfr_value *fields)
{
	add_object(reader, fields, KC_ALLOC, FIELD_TLAB_SIZE, KC_TLAB_NEW);
}

static void take_outside_tlab(struct jfr_reader *reader,
			      const struct jfr_value *fields)
{
	add_object(reader, fields, KC_ALLOC, FIELD_ALLOCATION_SIZE,
		   KC_TLAB_OUTSIDE);
}

static void take_allocation_sample(struct jfr_reader *reader,
				   const struct jfr_value *fields)
{
	add_object(reader, fields, JFR_ALLOC_SAMPLE, FIELD_WEIGHT, NULL);
}

static void take_live_object(struct jfr_reader *reader,
			     const struct jfr_value *fields)
{
	add_object(reader, fields, "live", FIELD_ALLOCATION_SIZE, NULL);
}

static void take_malloc(struct jfr_reader *reader,
			const struct jfr_value *fields)
{
	u64 size = fields[FIELD_SIZE].number;
	struct kc_profile_sample sample = kc_jfr_sample(
		reader, fields, memory_event(reader, KC_NATIVEMEM), size);

	sample.key.attributes =
		kc_with_number(reader->profile, 0, KC_SIZE, size);
	kc_profile_add(reader->profile, &sample);
}

/* @kind is the value of KC_LOCK_KIND, or NULL if the wait is for no lock. */
static void add_wait(struct jfr_reader *reader, const struct jfr_value *fields,
		     const char *kind, u32 class)
{
	struct kc_profile *profile = reader->profile;
	u32 holder = kc_jfr_get_thread(reader, fields[FIELD_PREVIOUS_OWNER]);
	struct kc_profile_sample sample = kc_jfr_sample(
		reader, fields, wait_event(reader, kind ? "lock" : "park", 1),
		kc_jfr_span(reader, fields[FIELD_DURATION]));
	u32 set =
		with_class(profile, 0, kind ? KC_LOCK_CLASS : KC_OBJECT, class);

	if (kind) {
		set = kc_with_text(profile, set, KC_LOCK_KIND, kind);
		set = kc_with_nonzero(profile, set, KC_LOCK, KC_VALUE_NUMBER,
				      fields[FIELD_ADDRESS].number);
		set = kc_with_nonzero(profile, set, KC_HOLDER, KC_VALUE_THREAD,
				      holder);
		set = kc_with_text(profile, set, KC_HOLDER_SOURCE,
				   holder ? KC_HOLDER_INFERRED :
					    KC_HOLDER_UNKNOWN);
	}
	sample.key.attributes = set;
	sample.duration = sample.weight;
	kc_profile_add(profile, &sample);
}

static void take_monitor(struct jfr_reader *reader,
			 const struct jfr_value *fields)
{
	add_wait(reader, fields, KC_LOCK_KIND_MONITOR,
		 kc_jfr_get_class(reader, fields[FIELD_MONITOR_CLASS]));
}

/* The JDK records every park, and most are those of idle threads. */
static void take_park(struct jfr_reader *reader, const struct jfr_value *fields)
{
	static const char *const locks[] = {
		"java.util.concurrent.locks.Reentrant",
		"java.util.concurrent.locks.StampedLock",
		"java.util.concurrent.Semaphore", NULL
	};
	const struct kc_profile *profile = reader->profile;
	u32 class = kc_jfr_get_class(reader, fields[FIELD_PARKED_CLASS]);
	bool is_lock = kc_after_prefix(
		kc_function_name(profile, &profile->frames.items[class]),
		locks);

	add_wait(reader, fields, is_lock ? KC_LOCK_KIND_PARK : NULL, class);
}

static void take_native_lock(struct jfr_reader *reader,
			     const struct jfr_value *fields)
{
	add_wait(reader, fields, KC_LOCK_KIND_NATIVE, 0);
}

static void take_setting(struct jfr_reader *reader,
			 const struct jfr_value *fields)
{
	struct jfr_settings *settings = &reader->settings;
	char *name __autofree =
		kc_strdup(kc_jfr_get_text(reader, fields[FIELD_NAME]));
	char *value __autofree = kc_strndup(
		kc_jfr_get_text(reader, fields[FIELD_VALUE]), NAME_MAX);
	u64 number;

	if (!kc_parse_number(value, &number))
		number = 0;
	/* The version comes first, and so begins another run. */
	if (!strcmp(name, "version")) {
		*settings = (struct jfr_settings){ .are_known = true };
	} else if (!strcmp(name, "event")) {
		settings->event = kc_intern_string(reader->profile, value);
	} else if (!strcmp(name, "interval")) {
		settings->interval = number;
	} else if (!strcmp(name, "wall")) {
		settings->has_wall = true;
		settings->wall = number;
	}
}

/* The JVM's arguments may be secret, so they are left out. */
static void take_jvm(struct jfr_reader *reader, const struct jfr_value *fields)
{
	char *target __autofree = NULL;

	reader->pid = fields[FIELD_PID].number;
	if (!reader->pid)
		return;
	target = kc_asprintf("java (pid %u)", reader->pid);
	reader->profile->meta.target =
		kc_intern_string(reader->profile, target);
}

static void take_os(struct jfr_reader *reader, const struct jfr_value *fields)
{
	/* The JDK puts the name of the distribution before uname's line. */
	char *release = strstr(
		kc_jfr_get_text(reader, fields[FIELD_OS_VERSION]), "uname:");

	release = release ? strstr(release, "Linux ") : NULL;
	if (!release)
		return;
	release += strlen("Linux ");
	release[strcspn(release, "\n ")] = '\0';
	reader->profile->meta.kernel =
		kc_intern_string(reader->profile, release);
}

const struct jfr_handler kc_jfr_other_handlers[] = {
	{ "jdk.ActiveSetting", JFR_BY_AGENT, true, take_setting },
	{ "jdk.JVMInformation", ANY, true, take_jvm },
	{ "jdk.OSInformation", ANY, true, take_os },
	{ "jdk.ExecutionSample", JFR_BY_JDK, false, take_java_sample },
	{ "jdk.ExecutionSample", JFR_BY_AGENT, false, take_agent_sample },
	{ "jdk.NativeMethodSample", ANY, false, take_native_sample },
	{ "jdk.CPUTimeSample", ANY, false, take_cpu_time },
	{ "jdk.CPUTimeSamplesLost", ANY, false, take_lost_cpu_time },
	{ "jdk.DataLoss", ANY, false, take_lost_bytes },
	{ "jdk.ObjectAllocationInNewTLAB", ANY, false, take_new_tlab },
	{ "jdk.ObjectAllocationOutsideTLAB", ANY, false, take_outside_tlab },
	{ "jdk.ObjectAllocationSample", ANY, false, take_allocation_sample },
	{ "jdk.JavaMonitorEnter", ANY, false, take_monitor },
	{ "jdk.ThreadPark", ANY, false, take_park },
	{ "profiler.WallClockSample", ANY, false, take_wall },
	{ "profiler.LiveObject", ANY, false, take_live_object },
	{ "profiler.Malloc", ANY, false, take_malloc },
	{ "profiler.NativeLock", ANY, false, take_native_lock },
	{},
};
