/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes up a recording of "wall", one step of a thread at a time. */
#ifndef KC_UNIT_WALL_H
#define KC_UNIT_WALL_H

#include "base/clock.h"
#include "profile/attributes.h"

#define MS NSEC_PER_MSEC
#define START (1000 * MS)
#define PID 100

#define JAVA_WORKER "j:java.lang.Thread.run j:a.Worker.run "
#define WORKER "n:worker_main "
#define COND " l:pthread_cond_wait k:futex_wait"
#define SLEEP " l:usleep k:do_nanosleep"
#define FSYNC " l:fdatasync k:vfs_fsync k:io_schedule"
#define EPOLL " l:epoll_wait k:do_epoll_wait"

static struct kc_profile *profile;
static u64 slow_ms;    /* if not 0, the recording is made with --slow */
static u64 clocks[64]; /* how far each thread has come, by tid */

struct step {
	u32 tid;
	u64 ms;
	const char *frames, *state;
	u32 waker; /* a tid; 0 for a timer */
	u32 holder;
	bool goes_on;
	/* With @slow_ms: what happened since the thread's previous step. */
	u8 slept, reads, writes;
	const char *attributes[3][2];
};

static inline void begin(void)
{
	profile = kc_profile_create(100000);
	kc_intern_event(profile, "wall", KC_WEIGHT_NANOSECONDS,
			KC_TALLY_MICROSECONDS, 10 * MS);
	memset(clocks, 0, sizeof(clocks));
}

/*
 * @text has the frames from the root, each after a letter for its kind: native,
 * libc, java, python or kernel.
 */
static inline u32 stack_of(const char *text)
{
	char *copy __autofree = kc_strdup(text), *rest = copy, *word;
	u32 stack = 0;

	while ((word = strsep(&rest, " "))) {
		struct kc_frame frame = {
			.function = kc_intern_function(profile, word + 2, NULL),
			.binary = kc_intern_binary(
				profile, *word == 'l' ? "/lib/libc.so.6" : "a",
				NULL),
			.kind = *word == 'k'	    ? KC_FRAME_KERNEL :
				strchr("jp", *word) ? KC_FRAME_JIT :
						      KC_FRAME_NATIVE,
			.language = *word == 'j' ? KC_LANGUAGE_JAVA :
				    *word == 'p' ? KC_LANGUAGE_PYTHON :
						   0,
		};

		stack = kc_intern_stack(profile, stack,
					kc_intern_frame(profile, &frame));
	}
	return stack;
}

static inline u32 thread_of(u32 tid)
{
	return kc_intern_thread(profile, PID, tid, "server", "server");
}

static inline u32 with_count(u32 set, const char *key, u64 count)
{
	return kc_with_nonzero(profile, set, key, KC_VALUE_NUMBER, count);
}

static inline void take(struct step step)
{
	bool runs = step.state && !strcmp(step.state, KC_STATE_ON_CPU);
	u32 set = kc_with_text(profile, 0, KC_STATE,
			       step.state ?: KC_STATE_SLEEPING);

	set = with_count(set, KC_SLOW, slow_ms * MS);
	set = with_count(set, KC_GAP_SLEPT, step.slept);
	set = with_count(set, KC_GAP_READS, step.reads);
	set = with_count(set, KC_GAP_WRITES, step.writes);
	for (int i = 0; i < 3 && step.attributes[i][0]; i++)
		set = kc_with_text(profile, set, step.attributes[i][0],
				   step.attributes[i][1]);
	if (step.holder)
		set = kc_intern_attribute(profile, set, KC_HOLDER,
					  KC_VALUE_THREAD,
					  thread_of(step.holder));
	if (step.waker)
		set = kc_intern_attribute(profile, set, KC_WAKER,
					  KC_VALUE_THREAD,
					  thread_of(step.waker));
	else if (!runs && !step.goes_on)
		set = kc_with_text(profile, set, KC_WAKER_CONTEXT, "hardirq");
	kc_profile_add(profile, &(struct kc_profile_sample){
					.key = { 0, thread_of(step.tid),
						 stack_of(step.frames), set },
					.time = START + clocks[step.tid] +
						(runs ? step.ms * MS : 0),
					.duration = runs ? 0 : step.ms * MS,
					.weight = step.ms * MS });
	clocks[step.tid] += step.ms * MS;
}

#define STEP(...) take((struct step){ .tid = __VA_ARGS__ })
#define WAIT(id, length, stack, ...) \
	STEP(id, .ms = (length), .frames = (stack), ##__VA_ARGS__)
#define RUN(id, length, stack) WAIT(id, length, stack, .state = KC_STATE_ON_CPU)
#define SYNC(id, length, stack)                                          \
	WAIT(id, length, stack FSYNC, .state = KC_STATE_UNINTERRUPTIBLE, \
	     .attributes = { { KC_OBJECT, "/data/wal" } })

#endif
