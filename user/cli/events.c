// SPDX-License-Identifier: GPL-2.0-only
/* kcollect events: list the events that the option -e can sample on. */
#include <stdio.h>

#include "cli/commands.h"
#include "source/perf/events.h"
#include "source/tracefs.h"

#define ROW "%-24s %s%s\n"

/*
 * Returns a remark to print after the event @name if this machine lacks the
 * event or it needs the kernel module, and otherwise an empty string.
 */
static const char *obstacle(const char *name)
{
	struct kc_error error;
	struct kc_event event;

	if (kc_event_parse(&event, name, NSEC_PER_MSEC, &error))
		return " (not on this machine)";
	if (kc_event_needs_module(&event))
		return " (needs the module)";
	return kc_perf_lacks(&event) ? " (not on this machine)" : "";
}

static void print_lines(struct kc_buffer *names, const char *summary)
{
	for (char *rest = kc_buffer_text(names); rest && *rest;)
		printf(ROW, strsep(&rest, "\n"), summary, "");
	names->size = 0;
}

static void print_found_events(void)
{
	KC_BUFFER(names);
	char *name;

	for (unsigned int nth = 0; (name = kc_cache_event_name(nth)); nth++) {
		if (!*obstacle(name))
			printf(ROW, name, "a cache's counter", "");
		free(name);
	}
	kc_pmu_list(KC_PMU_FOLDER, &names);
	print_lines(&names, "a counter");
	if (kc_tracepoint_list(&names))
		kc_log("tracefs is out of reach, so tracepoints are left out; run as root");
	print_lines(&names, "a tracepoint");
}

enum kc_exit kc_command_events(int argc, char **argv)
{
	struct kc_command_line line = {
		.name = "events",
		.usage =
			"Usage: kcollect events\n\n"
			"Lists what -e takes. EVENT@N sets the period: cycles@1000000, cpu@5ms.",
	};
	/* A target, as in "asprof list PID", makes no difference. */
	enum kc_exit status = kc_parse_command_line(&line, argc, argv);

	if (status)
		return status;
	for (const struct kc_event_kind *kind = kc_event_kinds; kind->name;
	     kind++)
		printf(ROW, kind->name, kind->summary, obstacle(kind->name));
	printf(ROW, "rNNNN",
	       "a counter by its number in the processor's manual, in hex", "");
	printf(ROW, "PMU/FIELD=N,.../",
	       "a counter by the fields that its PMU has in sysfs", "");
	printf(ROW, "mem:ADDR[/LEN][:rwx]", "accesses to an address", "");
	printf(ROW, "kprobe:FUNC", "calls of a kernel function",
	       obstacle("kprobe:FUNC"));
	printf(ROW, "uprobe:FILE:FUNC", "calls of a program's function",
	       obstacle("uprobe:FILE:FUNC"));
	print_found_events();
	return KC_EXIT_DONE;
}
