// SPDX-License-Identifier: GPL-2.0-only
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongUnaryOperator;

/**
 * Gives a flight recorder something of every kind: CPU time in a lambda and in a very deep stack,
 * allocations, a native call, waits for a monitor and a ReentrantLock, and a park that is for no
 * lock. It does so in three rounds, and has the recorder begin a new chunk after each.
 */
public final class Flight {
	private static final class Ledger {
	}

	private static final Object LEDGER = new Ledger();
	private static final ReentrantLock INDEX = new ReentrantLock();
	static volatile Object kept;
	static long sink;

	private static long spin(int depth, LongUnaryOperator step) {
		long x = 1;

		if (depth > 0)
			return spin(depth - 1, step) + 1;
		for (int i = 0; i < 8000000; i++)
			x = step.applyAsLong(x);
		return x;
	}

	private static void allocate() {
		for (int i = 0; i < 40; i++) {
			kept = new long[40000][];
			for (int j = 0; j < 2000; j++)
				kept = new Ledger();
		}
	}

	private static void contend(CountDownLatch started) {
		started.countDown();
		synchronized (LEDGER) {
			sink++;
		}
		INDEX.lock();
		INDEX.unlock();
	}

	private static void await(Thread thread, Thread.State state) throws InterruptedException {
		do
			Thread.sleep(25);
		while (thread.getState() != state);
		Thread.sleep(25);
	}

	private static void hold(int round) throws InterruptedException {
		CountDownLatch started = new CountDownLatch(1);
		Thread waiter = new Thread(() -> contend(started), "caf\u00e9 \ud835\udd18 " + round);

		INDEX.lock();
		synchronized (LEDGER) {
			waiter.start();
			started.await();
			await(waiter, Thread.State.BLOCKED);
		}
		await(waiter, Thread.State.WAITING);
		INDEX.unlock();
		waiter.join();
	}

	/** By reflection, since jdk.jfr is not among the classes of --release 8. */
	private static void beginChunk() throws Exception {
		try (AutoCloseable other = (AutoCloseable) Class.forName("jdk.jfr.Recording")
				.getConstructor().newInstance()) {
			other.getClass().getMethod("start").invoke(other);
		}
	}

	public static void main(String[] args) throws Exception {
		for (int round = 0; round < 3; round++) {
			sink += spin(0, x -> x * 31 + x / 7) + spin(100, x -> x / 3 + x * 5);
			allocate();
			hold(round);
			new CountDownLatch(1).await(25, java.util.concurrent.TimeUnit.MILLISECONDS);
			sink += new ProcessBuilder("sleep", "0.05").start().getInputStream().read();
			if (args.length == 0)
				beginChunk();
		}
	}
}
