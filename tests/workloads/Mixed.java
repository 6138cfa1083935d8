// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/**
 * Spends its time where stacks are hard to walk: in calls of tiny methods, intrinsics, adapters,
 * exceptions, JNI and collections. All of it happens in work(), DEPTH calls of descend() deep.
 */
public final class Mixed {
	private static final int DEPTH = 25;
	private static final byte[] DATA = new byte[8192];
	private static final Object[] KEPT = new Object[1 << 16];
	private static final LongUnaryOperator[] STEPS = {
		x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7,
	};
	static long sink;

	private static long calls(long x) {
		for (int i = 0; i < 20000; i++)
			x = STEPS[i & 3].applyAsLong(x);
		return x;
	}

	private static long intrinsics(long x) throws Exception {
		CRC32 crc = new CRC32();

		for (int i = 0; i < 50; i++) {
			System.arraycopy(DATA, 0, DATA, 1 + i, 4000);
			crc.update(DATA, 0, 2000);
			x += (long) Math.exp(Math.sin(i)) + System.nanoTime();
		}
		for (String name : new String[] { "SHA-1", "SHA-256", "SHA-512" })
			x += MessageDigest.getInstance(name).digest(DATA)[0];
		return x + crc.getValue();
	}

	private static long fail(long x) {
		throw new IllegalStateException("expected " + x);
	}

	private static long exceptions(long x) {
		for (int i = 0; i < 10; i++) {
			try {
				x += fail(x);
			} catch (IllegalStateException expected) {
				x++;
			}
		}
		return x;
	}

	static long target(long x) {
		return x + 1;
	}

	private static long indirect(long x) throws Throwable {
		MethodHandle handle = MethodHandles.lookup().findStatic(Mixed.class, "target",
				MethodType.methodType(long.class, long.class));
		Method method = Mixed.class.getDeclaredMethod("target", long.class);

		for (int i = 0; i < 1000; i++)
			x = (Long) method.invoke(null, (long) handle.invokeExact(x));
		return x;
	}

	private static long natives() throws IOException {
		Deflater deflater = new Deflater();
		byte[] out = new byte[DATA.length];

		try (InputStream zeros = Files.newInputStream(Paths.get("/dev/zero"))) {
			deflater.setInput(DATA, 0, 1000);
			deflater.finish();
			return deflater.deflate(out) + zeros.read(out);
		} finally {
			deflater.end();
		}
	}

	private static long garbage(long x) {
		for (int i = 0; i < 2000; i++) {
			synchronized (KEPT) {
				KEPT[(int) (x + 31 * i) & KEPT.length - 1] = Arrays.copyOf(DATA, 100);
			}
		}
		return x;
	}

	private static long work(long x) throws Throwable {
		return garbage(indirect(exceptions(intrinsics(calls(x))))) + natives();
	}

	private static long descend(int depth, long x) throws Throwable {
		return (depth > 1 ? descend(depth - 1, x) : work(x)) + depth;
	}

	public static void main(String[] args) throws Throwable {
		sink = descend(DEPTH, 0);
		System.out.println("ready");
		for (;;)
			sink += descend(DEPTH, sink);
	}
}
