// SPDX-License-Identifier: GPL-2.0-only
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.function.LongUnaryOperator;

/**
 * Loads, runs and unloads classes that differ in their names alone, so that each gets the addresses
 * of an earlier one. TwinA is only ever called by viaA(), and TwinB by viaB().
 */
public final class Churn extends ClassLoader {
	static long sink;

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

	private static void run(LongUnaryOperator twin) {
		for (long end = System.nanoTime() + 200000000; System.nanoTime() < end;)
			sink = twin.applyAsLong(sink | 1);
	}

	private static void viaA(String template) throws Exception {
		run(new Churn().twin(template, "TwinA"));
	}

	private static void viaB(String template) throws Exception {
		run(new Churn().twin(template, "TwinB"));
	}

	public static void main(String[] args) throws Exception {
		String template = readTemplate();
		Random random = new Random(4);

		System.out.println("ready");
		/* A collector lags most while it starts. */
		while (System.in.available() == 0)
			sink++;
		for (;;) {
			if (random.nextInt(2) == 0)
				viaA(template);
			else
				viaB(template);
			/* A sample is named by what is at its addresses when the collector gets to it. */
			Thread.sleep(150);
			System.gc();
			System.gc();
		}
	}
}
