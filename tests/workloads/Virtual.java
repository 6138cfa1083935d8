// SPDX-License-Identifier: GPL-2.0-only
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/**
 * Virtual threads whose stacks are known. They are started by reflection, since the workloads are
 * compiled for Java 8.
 *
 *   deep         two threads that work 300 frames deep; from a line of input on, they litter too,
 *                and full collections are frequent
 *   waits        threads that are parked, blocked and pinned
 *   crowd N      that many parked threads, a quarter of them in fewer()
 *   rounds KIND  Rounds.java, 240 frames deeper, in a virtual or a platform thread
 */
public class Virtual {
	static final int DEPTH = 300;
	static final CountDownLatch never = new CountDownLatch(1);
	static final Object held = new Object(), silent = new Object();
	static volatile long sink;
	static volatile Object garbage;
	static volatile boolean litters;

	interface Task {
		void run() throws InterruptedException;
	}

	static Runnable unchecked(Task task) {
		return () -> {
			try {
				task.run();
			} catch (InterruptedException error) {
				throw new IllegalStateException(error);
			}
		};
	}

	static Thread start(String name, Task task) throws ReflectiveOperationException {
		Class<?> type = Class.forName("java.lang.Thread$Builder");
		Object builder = Thread.class.getMethod("ofVirtual").invoke(null);

		type.getMethod("name", String.class).invoke(builder, name);
		return (Thread) type.getMethod("start", Runnable.class).invoke(builder, unchecked(task));
	}

	static void spin(int turns) {
		long state = sink;

		for (int turn = 0; turn < turns; turn++)
			state = state * 6364136223846793005L + (state >>> 17) + 1;
		sink = state;
	}

	static void litter() {
		for (int piece = 0; piece < 1000; piece++) {
			spin(1000);
			garbage = new byte[1024];
		}
	}

	static void work() {
		for (int round = 0; round < 100; round++) {
			if (litters)
				litter();
			else
				spin(1000000);
			Thread.yield();
		}
	}

	/** Yields on the way down too, so that the frames end up in several chunks. */
	static void straight(int depth) {
		if (depth % 100 == 50)
			Thread.yield();
		if (depth == DEPTH)
			work();
		else
			straight(depth + 1);
	}

	/** Has more arguments than fit in registers, which a frozen frame shares with its caller. */
	static long ping(int depth, long a, long b, long c, long d, long e, long f, long g, long h) {
		return pong(depth + 1) + a + b + c + d + e + f + g + h;
	}

	static long pong(int depth) {
		if (depth % 100 == 50)
			Thread.yield();
		if (depth < DEPTH)
			return ping(depth + 1, sink, 2, 3, 4, 5, 6, 7, sink);
		work();
		return 0;
	}

	static void deep() throws Exception {
		Thread straight = start("straight", () -> {
			for (;;)
				straight(1);
		});
		Thread zigzag = start("zigzag \u03b6", () -> {
			for (;;)
				sink = ping(1, 1, 2, 3, 4, 5, 6, 7, 8);
		});

		System.out.println("ids " + straight.getId() + " " + zigzag.getId());
		System.out.println("ready");
		litters = System.in.read() >= 0;
		while (litters) {
			Thread.sleep(1000);
			System.gc();
		}
	}

	static void sleeping(int depth) throws InterruptedException {
		if (depth < DEPTH)
			sleeping(depth + 1);
		else
			Thread.sleep(Long.MAX_VALUE);
	}

	static void queued() throws InterruptedException {
		never.await();
	}

	static void blocked() {
		synchronized (held) {
			sink++;
		}
	}

	static void waiting() throws InterruptedException {
		synchronized (silent) {
			for (;;)
				silent.wait();
		}
	}

	/** The JVM calls a class's initializer from native code, so no release can unmount it. */
	static class Pinned {
		static {
			while (sink >= 0)
				LockSupport.park();
		}
	}

	static void reading() {
		try {
			sink = System.in.read();
		} catch (java.io.IOException error) {
			throw new IllegalStateException(error);
		}
	}

	static void waits() throws ReflectiveOperationException, InterruptedException {
		ExecutorService executor = (ExecutorService) Executors.class
				.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
		Thread[] threads = {
			start("sleeper", () -> sleeping(1)), start("blocked", Virtual::blocked),
			start("waiter", Virtual::waiting), start("pinned", Pinned::new),
		};

		start("reader", Virtual::reading);
		for (int i = 0; i < 5; i++)
			executor.execute(unchecked(Virtual::queued));
		for (Thread thread : threads)
			while (thread.getState() == Thread.State.RUNNABLE)
				Thread.sleep(10);
		garbage = executor;
	}

	static void fewer(CountDownLatch started) {
		started.countDown();
		for (;;)
			LockSupport.park();
	}

	static void more(CountDownLatch started) {
		started.countDown();
		for (;;)
			LockSupport.park();
	}

	static void crowd(int count) throws ReflectiveOperationException, InterruptedException {
		CountDownLatch started = new CountDownLatch(count);

		for (int i = 0; i < count; i++)
			start("one of " + i, i % 4 == 0 ? () -> fewer(started) : () -> more(started));
		started.await();
	}

	static void dive(int depth, Runnable task) {
		if (depth > 1)
			dive(depth - 1, task);
		else
			task.run();
	}

	static void rounds() {
		for (int i = 0; i < 1000; i++)
			dive(240, i % 2 == 0 ? Thread::yield : () -> sink++);
		dive(240, () -> {
			Thread.yield();
			try {
				Rounds.main(null);
			} catch (java.io.IOException error) {
				throw new IllegalStateException(error);
			}
		});
	}

	public static void main(String[] args) throws Exception {
		if (args[0].equals("rounds")) {
			if (args[1].equals("virtual"))
				start("rounds", Virtual::rounds).join();
			else
				rounds();
			return;
		}
		synchronized (held) {
			if (args[0].equals("waits"))
				waits();
			else if (args[0].equals("crowd"))
				crowd(Integer.parseInt(args[1]));
			else
				deep();
			System.out.println("ready");
			never.await();
		}
	}
}
