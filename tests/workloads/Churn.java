// SPDX-License-Identifier: GPL-2.0-only
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Loads, runs and unloads classes that differ in their names alone, so that each gets the addresses
 * of an earlier one. TwinA is only ever called by viaA(), and TwinB by viaB().
 *
 * Each character of the input is a step: A and B change to that twin, and a dot keeps the twin.
 */
public final class Churn extends ClassLoader {
	static long sink;
	private static int steps;

	public static final class TwinX implements LongUnaryOperator {
		@Override
		public long applyAsLong(long state) {
			for (int turn = 0; turn < 2000; turn++)
				state = state * 31 ^ state >>> 7;
			return state;
		}
	}

	private LongUnaryOperator twin(String template, String name) throws Exception {
		byte[] code = template.replace("TwinX", name).getBytes(StandardCharsets.ISO_8859_1);

		return (LongUnaryOperator) defineClass(null, code, 0, code.length)
				.getConstructor().newInstance();
	}

	private static String readTemplate() throws IOException {
		try (DataInputStream in = new DataInputStream(
				Churn.class.getResourceAsStream("Churn$TwinX.class"))) {
			byte[] code = new byte[in.available()];

			in.readFully(code);
			return new String(code, StandardCharsets.ISO_8859_1);
		}
	}

	private static void spin(LongUnaryOperator twin) {
		for (long end = System.nanoTime() + 50000000; System.nanoTime() < end;)
			sink = twin.applyAsLong(sink | 1);
	}

	/** Runs until the input names a twin, and returns that. */
	private static int run(LongUnaryOperator twin) throws IOException {
		int step;

		do {
			for (int round = 0; round < 3; round++)
				spin(twin);
			System.out.println(steps == 0 ? "ready" : "did step ".concat(Integer.toString(steps)));
			steps++;
			while (System.in.available() == 0)
				spin(twin);
			step = System.in.read();
		} while (step == '.');
		return step;
	}

	private static int viaA(String template) throws Exception {
		return run(new Churn().twin(template, "TwinA"));
	}

	private static int viaB(String template) throws Exception {
		return run(new Churn().twin(template, "TwinB"));
	}

	public static void main(String[] args) throws Exception {
		String template = readTemplate();

		for (int step = 'A';;) {
			step = step == 'A' ? viaA(template) : viaB(template);
			System.gc();
			System.gc();
		}
	}
}
