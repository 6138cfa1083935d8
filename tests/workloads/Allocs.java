// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;

/** Leaks direct buffers at each "l" of its input, and allocates 60:30:10 from an "a" on. */
public class Allocs {
    static final List<ByteBuffer> BUFFERS = new ArrayList<>();
    static volatile Object kept;

    static final class Row {
        long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z;
    }

    /** A row has 224 bytes with its header, and so has this array. */
    static void sixty() {
        kept = new byte[208]; // @sixty
    }

    static void thirty() {
        kept = new Row();
    }

    static void ten() {
        kept = new String[5000 * 224 / 4];
    }

    static void allocate() {
        Random random = new Random(1);
        for (;;) {
            for (int i = 0; i < 45000; i++) {
                if (random.nextInt(3) == 0)
                    thirty();
                else
                    sixty();
            }
            ten();
        }
    }

    static void leak() {
        for (int i = 0; i < 20; i++) {
            BUFFERS.add(ByteBuffer.allocateDirect(1 << 20)); // @leak
            new Deflater().end(); // @zlib
        }
    }

    public static void main(String[] args) throws IOException {
        new Deflater().end();
        System.out.println("ready");
        while (System.in.read() == 'l') {
            leak();
            System.out.println("leaked");
        }
        allocate();
    }
}
