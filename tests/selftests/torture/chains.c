// SPDX-License-Identifier: GPL-2.0-only
/* Random pointer chains, replaced while their threads start, exec and exit. */
#include "torture.h"

/* Few slots are used, so that one step's result is often the next's input. */
static struct kc_chain_step random_step(struct round *round, uint32_t nr_steps)
{
	uint8_t dst = 1 + round_random(round, 4);
	uint8_t src = 1 + round_random(round, 4);
	uint8_t other = round_random(round, 5);
	int64_t offset = (int64_t)round_random(round, 512) - 256;

	switch (round_random(round, 10)) {
	case 0:
		return LOAD(dst, src, offset, 1U << round_random(round, 4));
	case 1:
		return COPY(src, offset, 1 + round_random(round, 100));
	case 2:
		return COPY_TO(src, offset,
			       1 + round_random(round, KC_MAX_CHAIN_BYTES),
			       other);
	case 3:
		return ADD(dst, src, round_random(round, 64), other, offset);
	case 4:
		return REGISTER(dst, round_random(round, KC_CHAIN_REGISTERS));
	case 5:
		return SET(dst, random_wild_address(round));
	case 6:
		return JUMP_NE(src, other, round_random(round, nr_steps + 1));
	case 7:
		return TRY_COPY(src, offset,
				1 + round_random(round, KC_MAX_CHAIN_BYTES));
	default:
		return SET(dst, (uintptr_t)round->area +
					round_random(round, AREA_BYTES));
	}
}

struct kc_chain_spec random_chain(struct round *round)
{
	struct kc_chain_spec spec = {
		.nr_steps = round_random(round, KC_MAX_CHAIN_STEPS + 1),
	};

	for (size_t i = 0; i < spec.nr_steps; i++)
		spec.steps[i] = random_step(round, spec.nr_steps);
	return spec;
}

static void change_a_chain(struct round *round, struct session *session)
{
	pid_t pid = round->crowd[round_random(round, round->crowd_size)].pid;
	struct kc_thread_spec word = {
		.tid = pid,
		.flags = KC_THREAD_CHAIN_WORD,
		.chain = round_random(round, KC_MAX_CHAINS),
		.word = random_wild_address(round),
	};

	CHECK(!session_set_chain(session, pid, word.chain,
				 random_chain(round)));
	CHECK(!session_request(session, KC_IOC_SET_THREAD, &word));
}

void random_chains(struct round *round)
{
	uint64_t end = now() + 2 * SEC;
	struct session session;

	round_spawn_load(round);
	round_start(round, &session, DEFAULT_CONFIG);
	do {
		for (int i = 0; i < 8; i++)
			change_a_chain(round, &session);
		round_read(round, &session, 10 * MSEC);
	} while (now() < end);
	round_end(&session);
}
