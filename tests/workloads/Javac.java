// SPDX-License-Identifier: GPL-2.0-only
import javax.tools.ToolProvider;

/** Runs the Java compiler on its arguments, over and over. */
public final class Javac {
	public static void main(String[] args) {
		System.out.println("ready");
		while (ToolProvider.getSystemJavaCompiler().run(null, null, null, args) == 0)
			System.out.println("compiled");
		System.exit(1);
	}
}
