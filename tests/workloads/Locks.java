// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

/**
 * For each m or r of its input, the main thread holds a monitor or a ReentrantLock across a slow
 * call while another waits for it; d makes a deadlock of the two. The argument is the call's length.
 */
public final class Locks {
	private static final class WriteAheadLog {
	}

	private static final Object LOG = new WriteAheadLog();
	private static final ReentrantLock INDEX = new ReentrantLock();
	private static final Semaphore HELD = new Semaphore(0);
	private static final Semaphore DONE = new Semaphore(0);
	private static volatile int kind;
	private static volatile long waited;

	private static void syncLog(long millis) throws InterruptedException {
		HELD.release();
		Thread.sleep(millis);
	}

	private static void appendBatch(long millis) throws InterruptedException {
		if (kind == 'r') {
			INDEX.lock();
			syncLog(millis);
			INDEX.unlock();
			return;
		}
		synchronized (LOG) {
			syncLog(millis);
			if (kind == 'd')
				INDEX.lock();
		}
	}

	private static void handleRequest() {
		long start = System.nanoTime();

		if (kind != 'm')
			INDEX.lock();
		if (kind == 'r') {
			INDEX.unlock();
		} else {
			synchronized (LOG) {
				waited = 0;
			}
		}
		waited = System.nanoTime() - start;
	}

	private static void serve() {
		for (;;) {
			HELD.acquireUninterruptibly();
			handleRequest();
			DONE.release();
		}
	}

	private static void round(int which, long millis) throws InterruptedException {
		kind = which;
		appendBatch(millis);
		DONE.acquire();
	}

	public static void main(String[] args) throws IOException, InterruptedException {
		new Thread(Locks::serve, "request handler of the Java server").start();
		/* Loading and linking must not count as waiting. */
		round('m', 50);
		round('r', 50);
		System.out.println("ready");
		for (int which; (which = System.in.read()) >= 0;) {
			round(which, Long.parseLong(args[0]));
			System.out.println("waited " + waited);
		}
	}
}
