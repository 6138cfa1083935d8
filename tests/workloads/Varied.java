// SPDX-License-Identifier: GPL-2.0-only
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/**
 * Does fixed work on request, as Rounds does, but in the JDK's libraries, so that its stacks vary.
 * The argument chooses the work: orders, ledger or messages.
 */
public final class Varied {
	/** The inputs repeat, so that the JIT compiler soon stops meeting new branches. */
	private static final int INPUTS = 64;
	private static final String[] WORDS = {"ash", "birch", "cedar", "elm", "fir", "larch", "oak"};
	static long sink;

	private interface Work {
		int round(Random random) throws Exception;
	}

	private static String word(Random random) {
		return WORDS[random.nextInt(WORDS.length)];
	}

	/** Formats an XML document, parses it, and searches its text with a regex in a stream. */
	private static final class Orders implements Work {
		private final Pattern address = Pattern.compile("(\\w+)(?:\\.\\w+)*@(\\w+\\.)+(org|net)");
		private final DocumentBuilder parser;

		Orders() throws Exception {
			parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
		}

		private String customer(Element order) {
			Matcher match = address.matcher(order.getTextContent());

			return match.find() ? match.group(1) : order.getAttribute("id");
		}

		@Override
		public int round(Random random) throws Exception {
			StringBuilder text = new StringBuilder("<orders>");

			for (int i = 0; i < 6; i++)
				text.append(String.format(Locale.ROOT,
					"<order id='%04x' price='%.2f'>for %s.%s@example.org &amp; co</order>",
					random.nextInt(1 << 16), 100 * random.nextDouble(), word(random),
					word(random)));
			byte[] bytes = text.append("</orders>").toString().getBytes(StandardCharsets.UTF_8);
			NodeList orders = parser.parse(new ByteArrayInputStream(bytes))
				.getElementsByTagName("order");

			return IntStream.range(0, orders.getLength())
				.mapToObj(i -> (Element)orders.item(i))
				.collect(Collectors.groupingBy(this::customer, Collectors.summingDouble(
					order -> Double.parseDouble(order.getAttribute("price")))))
				.size();
		}
	}

	/** Prints and parses dates and decimals, and sorts and sums them in streams. */
	private static final class Ledger implements Work {
		private final DateTimeFormatter dates =
			DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
		private final LocalDateTime opened = LocalDateTime.of(2020, 1, 1, 0, 0);

		private String entry(Random random) {
			return String.join(",", dates.format(opened.plusSeconds(random.nextInt(1 << 25))),
				word(random), BigDecimal.valueOf(random.nextInt(1 << 20), 2).toString());
		}

		private static BigDecimal withInterest(String[] entry) {
			return new BigDecimal(entry[2]).multiply(new BigDecimal("1.0125").pow(6))
				.setScale(2, RoundingMode.HALF_EVEN);
		}

		@Override
		public int round(Random random) {
			Map<String, BigDecimal> sums = IntStream.range(0, 12)
				.mapToObj(i -> entry(random).split(","))
				.sorted(Comparator.comparing(entry -> LocalDateTime.parse(entry[0], dates)))
				.collect(Collectors.toMap(entry -> entry[1], Ledger::withInterest,
					BigDecimal::add, TreeMap::new));

			return sums.toString().length();
		}
	}

	/** Serializes nested collections, encodes them in a URI, and reads them back. */
	private static final class Messages implements Work {
		private static String encode(Object message) throws Exception {
			ByteArrayOutputStream bytes = new ByteArrayOutputStream();

			try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
				out.writeObject(message);
			}
			return URLEncoder.encode(Base64.getEncoder().encodeToString(bytes.toByteArray()),
				"UTF-8");
		}

		@Override
		public int round(Random random) throws Exception {
			Map<String, List<Object>> message = new TreeMap<>();

			for (int i = 0; i < 8; i++)
				message.computeIfAbsent(word(random), key -> new ArrayList<>())
					.add(i % 2 == 0 ? word(random) : (Object)random.nextLong());
			byte[] bytes = CompletableFuture.completedFuture("queue:/in?" + encode(message))
				.thenApply(URI::create).thenApply(URI::getQuery)
				.thenApply(Base64.getDecoder()::decode).get();

			try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
				return in.readObject().hashCode();
			}
		}
	}

	private static Work named(String name) throws Exception {
		switch (name) {
		case "orders":
			return new Orders();
		case "ledger":
			return new Ledger();
		case "messages":
			return new Messages();
		default:
			throw new IllegalArgumentException(name);
		}
	}

	private static void round(Work work, long number) throws Exception {
		sink += work.round(new Random(number % INPUTS));
	}

	public static void main(String[] args) throws Exception {
		BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
		Work work = named(args[0]);

		System.out.println("ready");
		for (String line; (line = input.readLine()) != null;) {
			// From an empty heap, the same rounds cause the same collections.
			System.gc();
			long start = System.nanoTime();

			for (long left = Long.parseLong(line); left > 0; left--)
				round(work, left);
			System.out.println("took " + (System.nanoTime() - start));
		}
	}
}
