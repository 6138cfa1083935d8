/* SPDX-License-Identifier: GPL-2.0-only */
/* A notation for pointer chains: see struct kc_chain_spec. */
#ifndef SELFTEST_CHAIN_H
#define SELFTEST_CHAIN_H

#include <uapi/kcollect.h>

#define STEP(op, dst, src, other, size, offset) \
	((struct kc_chain_step){ KC_CHAIN_##op, dst, src, other, size, offset })

#define LOAD(dst, src, offset, size) STEP(LOAD, dst, src, 0, size, offset)
#define COPY_TO(src, offset, size, end) STEP(COPY, 0, src, end, size, offset)
#define COPY(src, offset, size) COPY_TO(src, offset, size, 0)
#define TRY_COPY(src, offset, size) STEP(TRY_COPY, 0, src, 0, size, offset)
#define ADD(dst, src, shift, other, offset) \
	STEP(ADD, dst, src, other, shift, offset)
#define SET(dst, value) ADD(dst, 0, 0, 0, value)
#define REGISTER(dst, number) STEP(REGISTER, dst, 0, 0, 0, number)
#define JUMP_EQ(src, other, to) STEP(JUMP_EQ, 0, src, other, 0, to)
#define JUMP_NE(src, other, to) STEP(JUMP_NE, 0, src, other, 0, to)
#define JUMP(to) JUMP_EQ(0, 0, to)

#define CHAIN(...)                                                            \
	((struct kc_chain_spec){                                              \
		.nr_steps = sizeof((struct kc_chain_step[]){ __VA_ARGS__ }) / \
			    sizeof(struct kc_chain_step),                     \
		.steps = { __VA_ARGS__ } })

#endif
