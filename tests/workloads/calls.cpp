// SPDX-License-Identifier: GPL-2.0-only
/*
 * Calls serve() in each way that could confuse a profiler. For each slow call,
 * in the order of their starts, it prints how it ended, and the least and the
 * most nanoseconds that it can have taken. Then come the quick calls, and the
 * number of all calls.
 */
#include <csetjmp>
#include <cstdio>
#include <ctime>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <initializer_list>

#define REAL __attribute__((noinline, used))

enum how {
	QUICK,
	RETURNS,
	THROWS,
	CATCHES,
	JUMPS,
	YIELDS,
	RECURSES,
	THROWS_THROUGH,
	TAIL_CALLS,
	TAIL_CALLS_LIBC,
	QUICK_TAIL_CALL,
};

struct call {
	enum how how;
	long before, entered, leaving, after;
};

struct coroutine {
	ucontext_t context;
	char stack[1 << 16];
};

static const useconds_t SLOW_US = 30000;
static call calls[64];
static int nr_slow, nr_calls;
static jmp_buf escape;
static ucontext_t home;
static coroutine coroutines[3], *current;
static const volatile unsigned char *volatile site;

static long now()
{
	timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static call *begin(enum how how)
{
	calls[nr_slow] = { how, now(), 0, 0, 0 };
	return &calls[nr_slow++];
}

static REAL int finish(call *call)
{
	usleep(SLOW_US);
	call->leaving = now();
	return 0;
}

static REAL void raise_error()
{
	throw 1;
}

static REAL void catch_error()
{
	try {
		raise_error();
	} catch (int) {
	}
}

static void timed(enum how how);

extern "C" REAL int serve(enum how how, call *call)
{
	nr_calls++;
	site = static_cast<unsigned char *>(__builtin_return_address(0));
	if (how == QUICK)
		return 0;
	if (how == QUICK_TAIL_CALL)
		return getppid();
	call->entered = now();
	if (how == TAIL_CALLS)
		return finish(call);
	if (how == TAIL_CALLS_LIBC) {
		call->leaving = call->entered + 1000L * SLOW_US;
		return usleep(SLOW_US);
	}
	if (how == CATCHES)
		catch_error();
	if (how == YIELDS)
		swapcontext(&current->context, &home);
	if (how == RECURSES)
		timed(nr_slow % 4 ? RECURSES : RETURNS);
	finish(call);
	if (how == THROWS_THROUGH)
		serve(THROWS, begin(THROWS));
	if (how == THROWS)
		raise_error();
	if (how == JUMPS)
		longjmp(escape, 1);
	return 1;
}

static REAL void timed(enum how how)
{
	call *volatile call = begin(how);

	try {
		if (how != JUMPS || !setjmp(escape))
			serve(how, call);
	} catch (int) {
	}
	call->after = now();
	if (how == THROWS_THROUGH)
		call[1].after = call->after;
}

static REAL int forward(call *call)
{
	return serve(RETURNS, call);
}

static void resume(coroutine *next)
{
	current = next;
	swapcontext(&home, &next->context);
}

static void yielder()
{
	timed(YIELDS);
}

/* An exception on the main stack must not end the suspended calls. */
static void interleave()
{
	for (coroutine &each : coroutines) {
		getcontext(&each.context);
		each.context.uc_stack.ss_sp = each.stack;
		each.context.uc_stack.ss_size = sizeof(each.stack);
		each.context.uc_link = &home;
		makecontext(&each.context, yielder, 0);
		resume(&each);
	}
	timed(THROWS);
	resume(&coroutines[1]);
	resume(&coroutines[0]);
	std::thread(resume, &coroutines[2]).join();
}

static REAL int through_pointer(enum how how, call *call)
{
	static int (*volatile pointer)(enum how, struct call *) = serve;

	return pointer(how, call) + 1;
}

static bool site_is_probed()
{
#ifdef __x86_64__
	return site[0] == 0xcc;
#else
	return site[3] == 0xd4; /* brk */
#endif
}

/* Only a first call shows a profiler where an indirect call returns to. */
static void tail_call_through_pointer()
{
	call *call;

	through_pointer(QUICK_TAIL_CALL, nullptr);
	while (!site_is_probed())
		usleep(1000);
	call = begin(TAIL_CALLS);
	through_pointer(TAIL_CALLS, call);
	call->after = now();
}

int main()
{
	call *call = begin(RETURNS);

	forward(call);
	call->after = now();
	for (enum how how : { RETURNS, THROWS, CATCHES, JUMPS, RECURSES,
			      THROWS_THROUGH, TAIL_CALLS, TAIL_CALLS_LIBC }) {
		timed(how);
		usleep(2 * SLOW_US);
	}
	interleave();
	tail_call_through_pointer();
	for (int i = 0; i < 1000; i++)
		serve(i % 2 ? QUICK : QUICK_TAIL_CALL, nullptr);

	for (call = calls; call < calls + nr_slow; call++)
		printf("%d %ld %ld\n", call->how, call->leaving - call->entered,
		       call->after - call->before);
	printf("%d\n", nr_calls);
	return 0;
}
