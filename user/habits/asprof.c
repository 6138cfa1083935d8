// SPDX-License-Identifier: GPL-2.0-only
/* Tables from async-profiler's command line (release 4) to kcollect's. */
#include "habits/habits.h"
#include "habits/table.h"

#define IN_THE_PAGE NOT_NEEDED "the .html page "

static const struct kc_equivalent actions[] = {
	{ " start stop dump status list collect ",
	  "put the command first, before the options" },
	{ " resume ",
	  "use 'kcollect start' again, and merge the two recordings with 'kcollect convert'" },
	{ " metrics meminfo ", "use 'kcollect status --json'" },
	{ " check ", "use 'kcollect events', or 'kcollect doctor --pid N'" },
	{ " load jcmd threaddump dumpheap inspectheap ",
	  "kcollect sends no commands to a JVM, so use the JDK's jcmd" },
	{},
};

static const struct kc_equivalent options[] = {
	{ " -j --jstackdepth ",
	  "limit the depth in bytes, with --stack-size SIZE" },
	{ " -s --simple --dot ",
	  NOT_NEEDED "a class always has its package, with dots" },
	{ " -n --norm ",
	  NOT_NEEDED "the names of lambdas are always normalized" },
	{ " --sig ",
	  "names have no signatures; --lines tells overloads apart" },
	{ " -a --ann ",
	  NOT_NEEDED "frames always have suffixes such as _[j] and _[i]" },
	{ " -l --lib ",
	  NOT_NEEDED "a .pprof or .kcr file has each frame's library" },
	{ " -I ", "give --include REGEX to record, start, report or convert" },
	{ " -X ", "give --exclude REGEX to record, start, report or convert" },
	{ " -L --log ",
	  "there are no log levels; 'kcollect report FILE.kcr --view quality' has all notes" },
	{ " -v --version ", "run 'kcollect --version' alone" },
	{ " --features ",
	  "stacks are always mixed, and --offsets shows addresses" },
	{ " --filter ", "give --tid N,N, or --thread NAME" },
	{ " --minwidth --width --height ", IN_THE_PAGE "scales as you zoom" },
	{ " --reverse --inverted ",
	  IN_THE_PAGE "can reverse and flip its graph" },
	{ " --samples --total ", NOT_NEEDED
	  "graphs show total time or bytes, and 'kcollect report --json' has samples too" },
	{ " --timeout ", "use 'kcollect start -d TIME -o FILE'" },
	{ " --loop --chunktime --chunksize ",
	  "use 'kcollect start --rotate TIME -o NAME-%t.jfr'" },
	{ " --memlimit ", "use 'kcollect start --keep TIME --memory SIZE'" },
	{ " --ratelimit ", "give each event a longer period: -e alloc@2m" },
	{ " --tlab ", "give -e alloc" },
	{ " --live ",
	  "kcollect cannot tell which Java objects live; --leaks does that for native memory" },
	{ " --nofree ", NOT_NEEDED "only --leaks records frees" },
	{ " --trace ",
	  "kcollect instruments no methods, so give -e wall --include METHOD" },
	{ " --begin --end --nostop ",
	  "give --include FUNCTION to keep the samples inside it, or --from and --to" },
	{ " --ttsp ",
	  "record with -e wall -o FILE.kcr, and use 'kcollect report FILE.kcr --view pauses'" },
	{ " --nobatch ",
	  NOT_NEEDED "-e wall records each long wait once, with its length" },
	{ " --proc ", "use 'kcollect --all --frames process'" },
	{ " --all-user ",
	  "drop samples in the kernel with --exclude '_\\[k]$', or use :u, as in cycles:u" },
	{ " --sched ",
	  "scheduling policies are not recorded; --threads groups by thread" },
	{ " --cstack ", NOT_NEEDED
	  "native frames are always unwound, with or without frame pointers" },
	{ " --signal ", NOT_NEEDED "the target gets no signal" },
	{ " --clock ", NOT_NEEDED "the clock is always CLOCK_MONOTONIC" },
	{ " --jfropts ", "give -o FILE.jfr" },
	{ " --jfrsync ",
	  "give -o FILE.jfr, and record the JVM's own events with 'jcmd PID JFR.start'" },
	{ " --libpath --fdtransfer ",
	  NOT_NEEDED "nothing is loaded into the target, even in a container" },
	{ " --record-cpu ", NOT_NEEDED "a .kcr file has each sample's CPU" },
	{ " --target-cpu ",
	  "all CPUs are sampled; choose the threads with --tid or --thread" },
	{},
};

static const struct kc_equivalent formats[] = {
	{ " collapsed folded ",
	  "give -o FILE.collapsed, or --format collapsed with any file" },
	{ " flamegraph html ", "give -o FILE.html" },
	{ " jfr ", "give -o FILE.jfr" },
	{ " flat traces summary ",
	  "give -o FILE.txt, or --format txt -o - for standard output" },
	{ " tree ",
	  "give -o FILE.kcr, and use 'kcollect report FILE.kcr --view tree'" },
	{ " otlp ", "there is no OTLP output, so give -o FILE.pprof" },
	{},
};

static const struct kc_equivalent features[] = {
	{ " mixed vtable comptask pcaddr stats ",
	  "-F is samples a second; stacks are always mixed, and --offsets shows addresses" },
	{},
};

static const struct kc_equivalent events[] = {
	{ " malloc calloc realloc mmap ", "give -e nativemem" },
	{ " read write send recv sendto recvfrom ", "give -e syscall" },
	{ " trace ", "give the tracepoint's name, as in sched:sched_switch" },
	{ " kretprobe uretprobe ",
	  "probe the function's entry, with kprobe: or uprobe:" },
	{},
};

const char *kc_asprof_action(const char *word)
{
	return kc_remedy_for(actions, word);
}

const char *kc_asprof_argument(const char *command, const char *word)
{
	if (*word == '-')
		return kc_is_one_of(command,
				    " record start stop dump status ") ?
			       kc_remedy_for(options, word) :
			       NULL;
	if (kc_is_one_of(command, " stop dump status "))
		return "leave out the target; stop and dump choose by --session NAME";
	if (kc_is_one_of(command, " doctor ask "))
		return "give a process as --pid N";
	return NULL;
}

const char *kc_asprof_format(const char *value)
{
	return kc_remedy_for(formats, value);
}

const char *kc_asprof_features(const char *value)
{
	return kc_remedy_for(features, value);
}

const char *kc_asprof_event(const char *name)
{
	if (strchr(name, '/'))
		return NULL;
	if (strchr(name, '='))
		return "write a period after @, as in alloc@2m";
	if (strstr(name, "::") || kc_starts_with(name, "Java_") ||
	    kc_starts_with(name, "JVM_"))
		return "for a native function, give uprobe:FILE:FUNCTION";
	if (strchr(name, '.') && !strchr(name, ':'))
		return "for a Java method, give --include METHOD; else see 'kcollect events'";
	return kc_remedy_for(events, name);
}
