// SPDX-License-Identifier: GPL-2.0-only
/*
 * Says where a variable is, and waits for a line. Then it does each of several
 * things COUNT times, each in a function of its own.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workload.h"

#define COUNT 200

static volatile long watched;

static char *untouched_pages(void)
{
	return mmap(NULL, COUNT * sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static FRAME void fault(char *pages, long page_size)
{
	for (int i = 0; i < COUNT; i++)
		pages[i * page_size] = 1;
}

static FRAME void fault_in_the_kernel(char *page)
{
	if (read(open("/dev/zero", O_RDONLY), page, 64) != 64)
		err(1, "read");
}

static FRAME void tick(void)
{
	watched = getpriority(PRIO_PROCESS, 0);
}

static FRAME void nap(void)
{
	for (int i = 0; i < COUNT; i++)
		usleep(500);
}

/* A short sleep can be over before it begins, and others can push in. */
static void count_naps(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	nap();
	getrusage(RUSAGE_THREAD, &after);
	printf("slept %ld preempted %ld\n", after.ru_nvcsw - before.ru_nvcsw,
	       after.ru_nivcsw - before.ru_nivcsw);
}

static void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static FRAME void migrate(void)
{
	for (int i = 1; i <= COUNT; i++)
		move_to(i % 2);
}

/* One in four finds something. */
static FRAME void poll_eagerly(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0), ends[2];
	char bytes[100] = "";

	if (pipe2(ends, O_NONBLOCK) ||
	    epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event))
		err(1, "epoll");
	for (int i = 0; i < COUNT; i++) {
		struct iovec part = { bytes, sizeof(bytes) };

		if (i % 4 == 0 && writev(ends[1], &part, 1) < 0)
			err(1, "writev");
		if (epoll_pwait(poller, &event, 1, 0, NULL) !=
		    (readv(ends[0], &part, 1) > 0))
			errx(1, "epoll is wrong");
	}
}

int main(void)
{
	move_to(0);
	fault(untouched_pages(), 0);
	printf("watch %p\n", &watched);
	announce_ready();
	getchar();

	fault(untouched_pages(), sysconf(_SC_PAGESIZE));
	fault_in_the_kernel(untouched_pages());
	for (int i = 0; i < COUNT; i++)
		tick();
	count_naps();
	migrate();
	poll_eagerly();
	return 0;
}
