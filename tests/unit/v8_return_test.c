// SPDX-License-Identifier: GPL-2.0-only
/* The return address is found at each instruction of V8's frameless code. */
#include "runtime/v8/frameless.h"
#include "test.h"

#define START 0x1000

static void check_on_stack(const u8 *bytes, size_t size, u64 offset, s32 at)
{
	struct kc_mapping mapping = { .start = START, .end = START + size };
	struct kc_code code = { .arch = &kc_x86_64,
				.mapping = &mapping,
				.window_start = START,
				.window_size = size };
	struct kc_v8_return found;

	memcpy(code.window, bytes, size);
	found = kc_v8_find_return(&code, START + offset, true);
	CHECK_EQ(found.place, KC_V8_ON_STACK);
	CHECK_EQ(found.at, at);
}

/* A builtin written in C++ gets extra arguments under its return address. */
TEST(v8_return_address_is_followed_through_a_copy)
{
	static const u8 bytes[] = {
		0x51, 0x57, 0x52,	      /* push rcx, rdi and rdx */
		0xff, 0x74, 0x24, 0x18,	      /* push 0x18(%rsp) */
		0x4c, 0x89, 0x54, 0x24, 0x20, /* mov %r10, 0x20(%rsp) */
		0x55,			      /* push %rbp */
		0x48, 0x89, 0xe5,	      /* mov %rsp, %rbp */
	};

	for (int pushed = 0; pushed <= 3; pushed++)
		check_on_stack(bytes, sizeof(bytes), pushed, 8 * pushed);
	check_on_stack(bytes, sizeof(bytes), 7, 0);
	check_on_stack(bytes, sizeof(bytes), 13, 8);
}
