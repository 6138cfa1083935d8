// SPDX-License-Identifier: GPL-2.0-only
/* Classifies functions and threads by the words in their names. */
#include "report/names.h"

#include <ctype.h>
#include <strings.h>

/* What compilers append to a function's name when they clone or split it. */
static const char *const clone_suffixes[] = {
	".part.", ".isra.", ".constprop.", ".lto_priv.",
	".llvm.", ".cold",  " [clone ",	   NULL,
};

/*
 * Appends @name without its template arguments, parameters and clone suffix,
 * and with one dot between its components.
 */
static void sprint_bare(struct kc_buffer *out, const char *name)
{
	int depth = 0;

	for (; *name && !kc_after_prefix(name, clone_suffixes); name++) {
		if (*name == '<' || *name == '(')
			depth++;
		else if ((*name == '>' || *name == ')') && depth)
			depth--;
		else if (!depth && (*name != ':' || name[1] != ':'))
			kc_buffer_add_byte(out, *name == ':' ? '.' : *name);
	}
}

/*
 * Returns the length of the word at the start of @text. A word ends at a
 * non-letter, or where the next word of a camel-case name begins:
 * "parseXMLFile" has the words "parse", "XML" and "File".
 */
static size_t word_length(const u8 *text)
{
	size_t length = 1;

	while (islower(text[length]) ||
	       (isupper(text[length]) && isupper(text[length - 1]) &&
		!islower(text[length + 1])))
		length++;
	return length;
}

static bool is_among(const char *word, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (!strncasecmp(word, *words, length) && !(*words)[length])
			return true;
	return false;
}

bool kc_name_has_word(const char *name, unsigned int components,
		      const char *const *words)
{
	const char *text, *at;
	KC_BUFFER(bare);

	sprint_bare(&bare, name);
	text = kc_buffer_text(&bare);
	for (at = text + bare.size; at > text; at--)
		if (at[-1] == '.' && !--components)
			break;
	while (*at) {
		size_t length = isalpha((u8)*at) ? word_length((u8 *)at) : 1;

		if (is_among(at, length, words))
			return true;
		at += length;
	}
	return false;
}

/*
 * Prefixes of the names of HotSpot's GC threads. JDK 8 leaves these threads
 * unnamed, so gc_frames[] has their functions too. From JDK 26 on, the kernel
 * has only the first 7 and the last 6 characters of a long name, hence short
 * prefixes such as "Shenand".
 */
static const char *const gc_threads[] = {
	"GC Thread",	"GC task thread", "G1 ",	 "Gang worker",
	"CMS ",		"Shenand",	  "ShenControl", "ShenRegulator",
	"ShenUncommit", "ShenWorker",	  "ZWorker",	 "ZDriver",
	"ZDirector",	"XWorker",	  "XDriver",	 NULL,
};

static const char *const gc_frames[] = {
	"GCTaskThread::run",
	"GangWorker::loop",
	"ConcurrentGCThread::run",
	"ConcurrentMarkThread::run",
	"VM_G1",
	"VM_ParallelGC",
	"VM_GenCollect",
	"VM_SerialCollect",
	"VM_SerialGC",
	/*
	 * Go's garbage collector runs on any thread, even in an allocation, so
	 * only its frames can identify it.
	 */
	"runtime.gc",
	"runtime.GC",
	"runtime.bgsweep",
	"runtime.bgscavenge",
	"runtime.sweepone",
	"runtime.(*sweepLocked).sweep",
	"runtime.(*mheap).reclaim",
	"runtime.markroot",
	"runtime.wbBufFlush",
	"v8::internal::Heap::CollectGarbage",
	"v8::internal::ConcurrentMarking::",
	"v8::internal::IncrementalMarking::",
	"v8::internal::ScavengerCollector::",
	"v8::internal::Sweeper::",
	"gc_collect_main",
	"_PyGC_Collect",
	NULL,
};

bool kc_is_gc_thread(const char *name)
{
	return kc_after_prefix(name, gc_threads);
}

bool kc_is_gc_function(const char *name)
{
	return kc_after_prefix(name, gc_frames);
}

bool kc_is_jit_thread(const char *name)
{
	/* JDK 26 and later abbreviate the names, as in "C2 Comp..hread0". */
	static const char *const prefixes[] = {
		"C1 Comp", "C2 Comp", "JVMCI", "Sweeper thread", NULL,
	};

	return kc_after_prefix(name, prefixes);
}
