// SPDX-License-Identifier: GPL-2.0-only
/* Checks for hardware performance counters. */
#include "base/machine.h"
#include "doctor/checks.h"

void kc_check_pmu(struct kc_doctor *ctx)
{
	bool is_virtual =
		kc_doctor_contains(ctx, "/proc/cpuinfo", " hypervisor");

	if (!kc_doctor_glob(ctx, KC_CORE_PMUS))
		kc_find(ctx, KC_VERDICT_NOTE, "pmu-missing",
			kc_doctor_text(ctx, "%s events",
				       kc_doctor_program(ctx)),
			"there are no hardware counters%s, so choose other events than cycles and the like",
			is_virtual ?
				" unless the hypervisor passes its PMU on" :
				"");
	else if (kc_doctor_number(ctx, "/proc/sys/kernel/nmi_watchdog", 0))
		kc_find(ctx, KC_VERDICT_NOTE, "pmu-shared",
			"sudo sysctl kernel.nmi_watchdog=0",
			"there are hardware counters; the NMI watchdog may hold one, which matters only if you need all");
	else
		kc_find(ctx, KC_VERDICT_OK, "pmu-present", NULL,
			"there are hardware counters");
}
