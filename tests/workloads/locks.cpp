// SPDX-License-Identifier: GPL-2.0-only
/*
 * locks KIND HOLD_MS sleep|burn ROUNDS
 *
 * One thread holds a lock across a slow call while another waits for it. The
 * waiter says on standard error how long each wait was.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <thread>

#include "workload.h"

namespace kudu
{
struct Lock {
	virtual void lock() = 0;
	virtual void unlock() = 0;
	virtual const void *address() = 0;
};

struct Mutex : Lock {
	pthread_mutex_t mutex;

	explicit Mutex(int protocol)
	{
		pthread_mutexattr_t attributes;

		pthread_mutexattr_init(&attributes);
		pthread_mutexattr_setprotocol(&attributes, protocol);
		pthread_mutex_init(&mutex, &attributes);
	}
	void lock() override
	{
		pthread_mutex_lock(&mutex);
	}
	void unlock() override
	{
		pthread_mutex_unlock(&mutex);
	}
	const void *address() override
	{
		return &mutex;
	}
};

struct RwLock : Lock {
	pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

	void lock() override
	{
		pthread_rwlock_wrlock(&rwlock);
	}
	void unlock() override
	{
		pthread_rwlock_unlock(&rwlock);
	}
	const void *address() override
	{
		return &rwlock;
	}
};

/* Like Kudu's, it sleeps for a few milliseconds at a time. */
struct SpinLock : Lock {
	std::atomic<int> word{ 0 };

	FRAME void lock() override
	{
		for (long turn = 0; word.exchange(1); turn++) {
			timespec delay = { 0, (1 + turn * 7 % 8) * MS };

			syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1,
				&delay);
		}
	}
	FRAME void unlock() override
	{
		word = 0;
		syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
	}
	const void *address() override
	{
		return &word;
	}
};

static sem_t held, done;

FRAME void SyncLog(int64_t ns, bool sleeps)
{
	int64_t end = now(CLOCK_MONOTONIC) + ns;

	if (sleeps)
		usleep(ns / 1000);
	while (now(CLOCK_MONOTONIC) < end)
		spin(100000);
}

FRAME void AppendBatch(Lock &lock, int64_t ns, bool sleeps)
{
	lock.lock();
	sem_post(&held);
	SyncLog(ns, sleeps);
	lock.unlock();
	sem_wait(&done);
}

FRAME void HandleRequest(Lock &lock)
{
	sem_wait(&held);
	int64_t start = now(CLOCK_MONOTONIC);

	lock.lock();
	int64_t waited = now(CLOCK_MONOTONIC) - start;

	lock.unlock();
	fprintf(stderr, "thread %d waited %.3f ms on lock %p\n", gettid(),
		(double)waited / MS, lock.address());
	sem_post(&done);
}

static Lock *MakeLock(const std::string &kind)
{
	if (kind == "spinlock")
		return new SpinLock;
	if (kind == "rwlock")
		return new RwLock;
	return new Mutex(kind == "pi" ? PTHREAD_PRIO_INHERIT :
					PTHREAD_PRIO_NONE);
}
} // namespace kudu

int main(int, char **argv)
{
	kudu::Lock &lock = *kudu::MakeLock(argv[1]);
	int rounds = atoi(argv[4]);

	setpriority(PRIO_PROCESS, 0, -20);
	sem_init(&kudu::held, 0, 0);
	sem_init(&kudu::done, 0, 0);
	std::thread([&] {
		pthread_setname_np(pthread_self(), "rpc worker");
		for (;;)
			kudu::HandleRequest(lock);
	}).detach();
	usleep(200000);
	for (int round = 0; round < rounds; round++)
		kudu::AppendBatch(lock, atoi(argv[2]) * MS, argv[3][0] == 's');
	usleep(200000);
	_exit(0);
}
