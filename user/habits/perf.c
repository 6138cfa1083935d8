// SPDX-License-Identifier: GPL-2.0-only
/* Tables from perf's command line (Linux 6.1) to kcollect's. */
#include "habits/habits.h"
#include "habits/table.h"

#define THEN_REPORT " -o FILE.kcr, and use 'kcollect report FILE.kcr --view "

static const struct kc_equivalent commands[] = {
	{ " script ",
	  "use 'kcollect convert FILE -o OUT.collapsed', or -o OUT.html for a flame graph" },
	{ " annotate ",
	  "for cost by source line, use 'kcollect report FILE --view lines FUNCTION'" },
	{ " stat ",
	  "use perf stat for counts, and -e EVENT to sample where they arise" },
	{ " trace ", "record with -e syscall" THEN_REPORT "syscalls'" },
	{ " sched ", "record with -e wall" THEN_REPORT "states'" },
	{ " timechart ",
	  "record with -e wall -o FILE.html, which has a timeline" },
	{ " lock ",
	  "for a program's locks, record with -e lock" THEN_REPORT "locks'" },
	{ " probe ",
	  "a probe needs no setting up: give -e kprobe:FUNCTION, or -e uprobe:FILE:FUNCTION" },
	{ " evlist ", "use 'kcollect report FILE --view quality'" },
	{ " archive buildid-cache buildid-list inject ",
	  "record with -o FILE.kcr, which has the names; --debug-dir adds those that it lacks" },
	{ " c2c mem kmem kvm ftrace ",
	  "only perf does that; 'kcollect events' lists what can be sampled" },
	{ " help ", "run 'kcollect --help'" },
	{ " version ", "run 'kcollect --version'" },
	{},
};

/* Of perf record and perf top. */
static const struct kc_equivalent sampling_options[] = {
	{ " -c --count ", "write the period after the event: -e cycles@1M" },
	{ " --all-cpus ", "give --all" },
	{ " -C --cpu ",
	  "all CPUs are sampled; choose the threads with --tid or --thread" },
	{ " -G ", "give --cgroup PATH" },
	{ " -u --uid ", "give the user's processes with --pid, or --cgroup" },
	{ " --no-inherit ", "give --no-children" },
	{ " -m --mmap-pages ", "give --ring-size SIZE" },
	{ " --off-cpu ", "give -e offcpu" },
	{},
};

/* Of perf record alone. */
static const struct kc_equivalent record_options[] = {
	{ " --switch-events ", "give -e wall" },
	{ " --switch-output ",
	  "use 'kcollect start --rotate TIME -o NAME-%t.kcr'" },
	{ " --overwrite ",
	  "use 'kcollect start --keep TIME', and then 'kcollect dump'" },
	{ " -D --delay ", "drop the first samples with --from TIME" },
	{ " -z --compression-level ", NOT_NEEDED "a .kcr file is compressed" },
	{ " -T --timestamp -P --period --sample-cpu -k --clockid ", NOT_NEEDED
	  "a .kcr file has each sample's weight, CPU and CLOCK_MONOTONIC time" },
	{ " -b --branch-any --branch-filter ",
	  "only perf records branches; stacks need no option" },
	{},
};

/* Of perf report, perf top and perf diff. */
static const struct kc_equivalent display_options[] = {
	{ " -s --sort --hierarchy ",
	  "rows are by SELF; 'kcollect report' also has --view threads and --view lines" },
	{ " --children ", NOT_NEEDED "the column TOTAL includes callees" },
	{ " --no-children ", NOT_NEEDED
	  "the column SELF leaves out callees; for one process, give --where pid=N" },
	{ " -g --call-graph -G --inverted ",
	  "use 'kcollect report FILE --view tree', or --view callers FUNCTION" },
	{ " -i --input ", "give the file's name alone" },
	{ " --stdio ", NOT_NEEDED "the output is always text" },
	{ " --tui --gtk ", "to browse a profile, write it with -o FILE.html" },
	{ " -c --comms ", "give --thread NAME" },
	{ " --tid ", "give --thread TID" },
	{ " --pid ", "give --where pid=N" },
	{ " -S --symbols --symbol-filter -d --dsos ",
	  "choose by function, with --include REGEX" },
	{ " -K --hide_kernel_symbols ", "give --exclude '_\\[k]$'" },
	{ " --hide_user_symbols ", "give --include '_\\[k]$'" },
	{ " --time ", "give --from TIME and --to TIME" },
	{ " --percent-limit -E --entries ",
	  "give --limit ROWS to 'kcollect report'" },
	{ " --show-nr-samples --show-total-period -F --fields ",
	  "'kcollect report FILE --json' has each row's samples and weight" },
	{ " --header --header-only --stats ",
	  "use 'kcollect report FILE --view quality'" },
	{ " -k --vmlinux --symfs ", "give --debug-dir DIR" },
	{ " --inline ", NOT_NEEDED "inlined frames are shown; see --lines" },
	{ " -f --force ", NOT_NEEDED "a file's owner does not matter" },
	{},
};

const char *kc_perf_command(const char *word)
{
	return kc_remedy_for(commands, word);
}

const char *kc_perf_option(const char *command, const char *word)
{
	const char *remedy = NULL;

	if (kc_is_one_of(command, " record start top "))
		remedy = kc_remedy_for(sampling_options, word);
	if (!remedy && kc_is_one_of(command, " record start "))
		remedy = kc_remedy_for(record_options, word);
	if (!remedy && kc_is_one_of(command, " report top diff "))
		remedy = kc_remedy_for(display_options, word);
	return remedy;
}

const char *kc_perf_event(const char *name)
{
	if (*name == '{')
		return "there are no groups, so leave out the braces";
	if (kc_starts_with(name, "probe:"))
		return "for a kernel function, give kprobe:FUNCTION";
	return NULL;
}

const char *kc_perf_output(const char *path)
{
	return kc_ends_with(path, ".data") ?
		       "kcollect writes no perf.data; give -o FILE.kcr, for 'kcollect report'" :
		       NULL;
}

bool kc_is_perf_call_graph(const char *value)
{
	return kc_is_among(value, strcspn(value, ","), " fp dwarf lbr ");
}

const char *kc_perf_sleep_time(char *const *words)
{
	if (!words[0] || strcmp(kc_base_name(words[0]), "sleep") != 0)
		return NULL;
	return words[1] && !words[2] ? words[1] : NULL;
}
