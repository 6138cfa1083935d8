// SPDX-License-Identifier: GPL-2.0-only
/* A program for 32-bit arm that needs no library: it calls outer() for ever. */
#define FRAME __attribute__((__noinline__))

static FRAME void leaf(void)
{
	for (int turn = 0; turn < 20; turn++)
		__asm__ __volatile__("");
}

static FRAME void inner(void)
{
	leaf();
	leaf();
}

#ifdef __arm__
/* Its frame is as gcc makes it: fp points at the saved lr. */
static FRAME __attribute__((naked)) void like_gcc(void (*callee)(void))
{
	__asm__("push {fp, lr}; add fp, sp, #4; blx r0; pop {fp, pc}");
}

static void announce_ready(void)
{
	__asm__ __volatile__(
		"mov r0, #1; mov r1, %0; mov r2, #6; mov r7, #4; svc #0"
		:
		: "r"("ready\n")
		: "r0", "r1", "r2", "r7", "memory");
}

static FRAME __attribute__((used)) void outer(void)
{
	announce_ready();
	for (;;)
		like_gcc(inner);
}

__attribute__((naked)) void _start(void)
{
	__asm__("mov fp, #0; bl outer");
}
#else
int main(void)
{
	inner();
	return 0;
}
#endif
