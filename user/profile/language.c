// SPDX-License-Identifier: GPL-2.0-only
/* Infers a frame's language from its name and source file. */
#include "profile/language.h"

#include <ctype.h>

#include "base/text.h"
#include "profile/sprint.h"

/* The first elements of the import paths of Go's standard library. */
static const char *const go_library[] = {
	"archive", "bufio",   "bytes",	  "cmp",      "compress", "container",
	"context", "crypto",  "database", "debug",    "embed",	  "encoding",
	"errors",  "expvar",  "flag",	  "fmt",      "go",	  "hash",
	"html",	   "image",   "index",	  "internal", "io",	  "iter",
	"log",	   "maps",    "math",	  "mime",     "net",	  "os",
	"path",	   "plugin",  "reflect",  "regexp",   "runtime",  "slices",
	"sort",	   "strconv", "strings",  "sync",     "syscall",  "testing",
	"text",	   "time",    "unicode",  "unique",   "vendor",	  "weak",
	NULL,
};

/* What gcc and clang append to the names of copies and parts of a function. */
static const char *const clone_marks[] = {
	".part.", ".isra.", ".constprop.", ".cold", ".lto_priv.", ".llvm.", NULL
};

/*
 * The prefixes of the names that V8 writes to perf maps and jitdumps, and of
 * its builtins' symbols.
 */
static const char *const v8_tags[] = {
	"JS:",	     "LazyCompile:", "Function:",	 "InterpretedFunction:",
	"Script:",   "Eval:",	     "BytecodeHandler:", "Builtin:",
	"RegExp:",   "RegExp.",	     "Handler:",	 "Stub:",
	"Builtins_", NULL,
};

static const struct {
	const char *suffix;
	enum kc_language language;
} sources[] = {
	{ ".java", KC_LANGUAGE_JAVA },	    { ".kt", KC_LANGUAGE_JAVA },
	{ ".scala", KC_LANGUAGE_JAVA },	    { ".py", KC_LANGUAGE_PYTHON },
	{ ".js", KC_LANGUAGE_JAVASCRIPT },  { ".mjs", KC_LANGUAGE_JAVASCRIPT },
	{ ".cjs", KC_LANGUAGE_JAVASCRIPT }, { ".ts", KC_LANGUAGE_JAVASCRIPT },
	{ ".go", KC_LANGUAGE_GO },
};

const char *kc_language_name(enum kc_language language)
{
	static const char *const names[KC_LANGUAGES] = {
		[KC_LANGUAGE_OTHER] = "other",
		[KC_LANGUAGE_JAVA] = "java",
		[KC_LANGUAGE_PYTHON] = "python",
		[KC_LANGUAGE_JAVASCRIPT] = "javascript",
		[KC_LANGUAGE_GO] = "go",
	};

	return names[language];
}

bool kc_is_in_go_library(const char *name)
{
	size_t length = strcspn(name, "./");
	/* In "go.etcd.io/bbolt.Open", "go" starts a domain, not a package. */
	bool has_domain = name[length] == '.' &&
			  name[strcspn(name, "/[(")] == '/';

	for (const char *const *path = go_library; *path && !has_domain; path++)
		if (strlen(*path) == length && !memcmp(*path, name, length))
			return name[length];
	return false;
}

/*
 * Matches "java/util/HashMap.get". In a Go name, a lower-case letter would
 * follow the last slash.
 */
static bool is_slashed_java(const char *name)
{
	const char *slash = strrchr(name, '/');

	return slash && isupper((u8)slash[1]) && strchr(slash, '.') &&
	       !memchr(name, '.', slash - name) && !strpbrk(name, " :");
}

/*
 * Returns false for names that only start like Go's: a C compiler's clone of a
 * function, such as "main.cold", or "io.netty.util.Recycler.get", which has too
 * many dots for Go's package io.
 */
static bool has_go_shape(const char *name)
{
	size_t dots = 0;

	for (const char *const *mark = clone_marks; *mark; mark++)
		if (strstr(name, *mark))
			return false;
	for (const char *at = name; *at && !strchr("/[", *at); at++)
		dots += *at == '.';
	return dots <= 2 || strchr(name, '/') || strstr(name, ".func");
}

static bool is_go(const char *name)
{
	const char *slash = strchr(name, '/');

	if (!strchr(name, '.') || name[strcspn(name, " :[")] == ' ' ||
	    name[strcspn(name, ":[")] == ':')
		return false;
	if (strstr(name, ".(*"))
		return true;
	return (kc_is_in_go_library(name) || kc_starts_with(name, "main.") ||
		(slash && slash != name && strchr(slash, '.') &&
		 !strchr(name, '$'))) &&
	       has_go_shape(name);
}

/*
 * A JVM method is named "pkg.Class.method". The perf maps of HotSpot and OpenJ9
 * add a signature, and perf-map-agent writes "Lpkg/Class;::method".
 */
static bool is_jvm_method(const char *name)
{
	return strstr(name, ";::") || (strchr(name, '.') && !strchr(name, ':'));
}

/*
 * Whether @name includes a source file that ends in @suffix, as some profilers
 * write it: "run (app.py:3)" or "f /app.js:3:7".
 */
static bool names_source(const char *name, const char *suffix)
{
	const char *found = strstr(name, suffix);

	return found && strpbrk(name, " :") &&
	       strchr(":)", found[strlen(suffix)]);
}

static enum kc_language infer_from_source(const char *name, const char *file)
{
	/*
	 * A fast path for most native frames. Every suffix in sources[] has a
	 * dot, so none can match if there is no file and @name has no dot.
	 */
	if (!*file && !strchr(name, '.'))
		return KC_LANGUAGE_OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (kc_ends_with(file, sources[i].suffix) ||
		    names_source(name, sources[i].suffix))
			return sources[i].language;
	return KC_LANGUAGE_OTHER;
}

enum kc_language kc_infer_language(enum kc_frame_kind kind, const char *name,
				   const char *file)
{
	/*
	 * The collapsed-stack format uses the same suffix, "_[i]", whether a
	 * JIT or a native compiler has inlined the code. So a frame read as
	 * KC_FRAME_INLINED may be native.
	 */
	bool may_be_native = !kc_kind_is_managed(kind) ||
			     kind == KC_FRAME_INLINED;
	enum kc_language language;

	if (kind == KC_FRAME_MARKER || kc_kind_is_kernel(kind))
		return KC_LANGUAGE_OTHER;
	if (kind == KC_FRAME_STUB)
		return KC_LANGUAGE_JAVA;
	if (kc_starts_with(name, "py::") && kc_kind_is_managed(kind))
		return KC_LANGUAGE_PYTHON;
	for (const char *const *tag = v8_tags; *tag; tag++)
		if (kc_starts_with(name, *tag) && name[strlen(*tag)] != ':')
			return KC_LANGUAGE_JAVASCRIPT;
	language = infer_from_source(name, file);
	if (language)
		return language;
	if (is_slashed_java(name))
		return KC_LANGUAGE_JAVA;
	if (may_be_native && is_go(name))
		return KC_LANGUAGE_GO;
	return kc_kind_is_managed(kind) && is_jvm_method(name) ?
		       KC_LANGUAGE_JAVA :
		       KC_LANGUAGE_OTHER;
}
