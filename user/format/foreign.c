// SPDX-License-Identifier: GPL-2.0-only
/* The formats that kcollect does not read, and what to do with each. */
#include "format/foreign.h"

#include <errno.h>

#include "format/lines.h"

/* How much of a text is searched for what marks its format. */
#define SEARCHED_BYTES (16U << 20)
#define TAR_MAGIC_OFFSET 257

#define PIPE(command) "run: " command " | kcollect report -"
#define FLAME_GRAPH(script) "with FlameGraph's scripts, " PIPE(script " FILE")
#define ORIGINAL "give the recording that it was made from"

/* Programs for jq that print collapsed text. */
#define SPEEDSCOPE_JQ                                              \
	".shared.frames as $f | .profiles[] | select(.samples) | " \
	"[.samples, .weights] | transpose[] | "                    \
	"\"\\(.[0] | map($f[.].name) | join(\";\")) \\(.[1])\""
#define CPUPROFILE_JQ                                                 \
	"(.nodes | INDEX(.id)) as $n | "                              \
	"(reduce .samples[] as $s ({}; .[\"\\($s)\"] += 1)) as $c | " \
	"def go(p): (p + (.callFrame.functionName | "                 \
	"sub(\"^$\"; \"(anonymous)\"))) as $p | "                     \
	"\"\\($p) \\($c[\"\\(.id)\"] // 0)\", "                       \
	"($n[\"\\(.children[]?)\"] | go($p + \";\")); .nodes[0] | go(\"\")"

struct binary_format {
	size_t offset;
	const char *magic;
	const char *what, *remedy;
};

static const struct binary_format binary_formats[] = {
	{ 0, "PK\3\4", "a zip archive", PIPE("unzip -p FILE") },
	{ 0, "\x28\xb5\x2f\xfd", "a zstd file", PIPE("zstd -dc FILE") },
	{ 0, "\3757zXZ", "an xz file", PIPE("xz -dc FILE") },
	{ 4, "1AY&SY", "a bzip2 file", PIPE("bzip2 -dc FILE") },
	{ 0, "\x04\x22\x4d\x18", "an lz4 file", PIPE("lz4 -dc FILE") },
	{ 0, "7z\xbc\xaf\x27\x1c", "a 7z archive", PIPE("7z e -so FILE") },
	{ 0, "\x1f\x8b", "a gzip file inside a gzip file",
	  PIPE("gzip -dc FILE") },
	{ TAR_MAGIC_OFFSET, "ustar", "a tar archive", PIPE("tar -xOf FILE") },
	{ 0, "kcollect raw ", "a file of --save-raw",
	  "run: kcollect --replay FILE -o run.kcr" },
	{ 0, "JAVA PROFILE 1.0", "a Java heap dump (.hprof)",
	  "it has no samples to convert: open it in Eclipse MAT, or record with -e alloc" },
	{ 0, "gmon\1", "a profile of gprof",
	  "it has no stacks to convert: run 'gprof PROGRAM FILE'" },
};

/* A format of text that begins with @start, and has @mark somewhere. */
struct text_format {
	const char *start, *mark;
	const char *what, *remedy;
};

#define CHROME_TRACE \
	"a Chrome trace", FLAME_GRAPH("stackcollapse-chrome-tracing.py")
#define FIREFOX                               \
	"a profile for the Firefox Profiler", \
		"open it at profiler.firefox.com, or " ORIGINAL
#define CALLGRIND              \
	"a callgrind profile", \
		"it has no stacks to convert: run 'callgrind_annotate FILE'"
#define JFR_TEXT "output of 'jfr print'", "give the .jfr file itself"
#define PICTURE "a web page or a picture", ORIGINAL

/* The first that matches counts. */
static const struct text_format text_formats[] = {
	{ "{\"", "speedscope.app/file-format-schema", "a speedscope profile",
	  "if it is sampled, and not evented, " PIPE("jq -r '" SPEEDSCOPE_JQ
						     "' FILE") },
	{ "{\"", "\"traceEvents\"", CHROME_TRACE },
	{ "[{", "\"ph\"", CHROME_TRACE },
	{ "{\"nodes\"", "\"callFrame\"", "a V8 CPU profile (.cpuprofile)",
	  PIPE("jq -r '" CPUPROFILE_JQ "' FILE") },
	{ "{\"", "\"hitCount\"", "an old V8 CPU profile (.cpuprofile)",
	  "record it again with 'node --cpu-prof', or with kcollect" },
	{ "{\"", "\"stackTable\"", FIREFOX },
	{ "{\"meta\"", "\"interval\"", FIREFOX },
	{ "{\"recording\"", "", JFR_TEXT },
	{ "{\"type\"", "\"attached_probes\"", "JSON from bpftrace",
	  "run bpftrace without -f json" },
	{ "{\"", "", "JSON of an unknown kind", ORIGINAL },
	{ "jdk.", "startTime = ", JFR_TEXT },
	{ "<!DOCTYPE", "async-profiler",
	  "an HTML flame graph of async-profiler",
	  "run: jfrconv -o collapsed FILE out.collapsed" },
	{ "<!", "", PICTURE },
	{ "<?xml", "", PICTURE },
	{ "<html", "</", PICTURE },
	{ "<svg", "</", PICTURE },
	{ "#callgrindformat", "", CALLGRIND },
	{ "version:1creator:", "", CALLGRIND },
	{ "v8-version,", "", "a log of 'node --prof'",
	  "run 'node --prof-process FILE', or record with 'node --cpu-prof'" },
	{ "heapprofile:", "", "a heap profile in pprof's old text format",
	  PIPE("go tool pprof -proto PROGRAM FILE") },
	{ "---Executionprofile---", "", "a text report of async-profiler",
	  "record with '-o jfr' or '-o collapsed'" },
	{ "", "\nFull thread dump ", "a Java thread dump",
	  FLAME_GRAPH("stackcollapse-jstack.pl") },
	{ "", " stacks with outstanding allocations:",
	  "a report of bcc's memleak", "record with '-e nativemem --leaks'" },
};

static bool has_magic(const struct kc_input *input,
		      const struct binary_format *format)
{
	size_t size = strlen(format->magic);

	/* A name in collapsed text can have a magic's letters, but not a NUL.
	 */
	return input->size >= format->offset + size &&
	       !memcmp(input->bytes + format->offset, format->magic, size) &&
	       (format->offset != TAR_MAGIC_OFFSET ||
		memchr(input->bytes, 0, TAR_MAGIC_OFFSET));
}

/* Fills @out with the first characters that are not white space. */
static void squeeze(struct kc_line_reader *lines, char *out, size_t room)
{
	struct kc_slice line;
	size_t size = 0;

	while (size + 1 < room && kc_next_line(lines, &line))
		for (; line.start < line.end && size + 1 < room; line.start++)
			if (*line.start != ' ' && *line.start != '\t')
				out[size++] = *line.start;
	out[size] = '\0';
}

static int refuse(const struct kc_input *input, const char *what,
		  const char *remedy, struct kc_error *error)
{
	return kc_fail(error, -EBADMSG, remedy,
		       "%s is %s, which kcollect does not read", input->name,
		       what);
}

static int refuse_text(const struct kc_input *input, struct kc_error *error)
{
	KC_LINES_OF(lines, input, SEARCHED_BYTES);
	char start[32];

	squeeze(&lines, start, sizeof(start));
	for (size_t i = 0; i < ARRAY_SIZE(text_formats); i++) {
		const struct text_format *format = &text_formats[i];

		if (!strncasecmp(start, format->start, strlen(format->start)) &&
		    kc_slice_has(lines.all, format->mark))
			return refuse(input, format->what, format->remedy,
				      error);
	}
	return 0;
}

int kc_refuse_foreign(const struct kc_input *input, struct kc_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary_formats); i++)
		if (has_magic(input, &binary_formats[i]))
			return refuse(input, binary_formats[i].what,
				      binary_formats[i].remedy, error);
	return refuse_text(input, error);
}
