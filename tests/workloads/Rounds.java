// SPDX-License-Identifier: GPL-2.0-only
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** The same program as rounds.c. */
public final class Rounds {
	private static final int DEPTH = 60;
	static long sink;

	private static long work(long state) {
		for (int turn = 0; turn < 50000; turn++) {
			state ^= state << 13;
			state ^= state >>> 7;
			state ^= state << 17;
		}
		return state;
	}

	private static long descend(int depth, long state) {
		return (depth > 1 ? descend(depth - 1, state) : work(state)) + depth;
	}

	public static void main(String[] args) throws IOException {
		BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

		System.out.println("ready");
		for (String line; (line = input.readLine()) != null;) {
			long start = System.nanoTime();

			for (long left = Long.parseLong(line); left > 0; left--)
				sink += descend(DEPTH, left);
			System.out.println("took " + (System.nanoTime() - start));
		}
	}
}
