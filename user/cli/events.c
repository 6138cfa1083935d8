// SPDX-License-Identifier: GPL-2.0-only
/* kcollect events: what -e takes. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "kernel/perf_events.h"

enum kc_exit kc_command_events(int argc, char **argv)
{
	const struct kc_option_group groups[] = { {} };
	struct kc_command_line line = {
		.name = "events",
		.usage =
			"Usage: kcollect events\n\n"
			"Lists what -e takes. EVENT@N sets the period: cycles@1000000, cpu@5ms.",
		.groups = groups,
	};
	enum kc_exit status = kc_parse_options_only(&line, argc, argv);

	if (status)
		return status;
	for (const struct kc_event_kind *kind = kc_event_kinds; kind->name;
	     kind++)
		printf("%-24s %s%s\n", kind->name, kind->summary,
		       kind->role != KC_ROLE_PLAIN ? " (needs the module)" :
		       kc_perf_lacks(kind)	   ? " (not on this machine)" :
						     "");
	printf("%-24s %s\n", "rNNNN",
	       "a counter by its number in the processor's manual, in hex");
	return KC_EXIT_DONE;
}
