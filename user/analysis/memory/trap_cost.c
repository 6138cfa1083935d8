// SPDX-License-Identifier: GPL-2.0-only
/*
 * Estimates the CPU time that the profiled processes lose to the traps of
 * uprobes on their allocators, and warns if it is large.
 */
#include "analysis/memory/trap_cost.h"

#include "base/log.h"
#include "source/module/uprobe.h"

#define CHECK_INTERVAL_NS (NSEC_PER_SEC / 2)
#define WARNING_PERCENT 3
/*
 * Traps that take less than this share of one CPU get no warning, even if the
 * process does little else.
 */
#define LEAST_CPU_PERCENT 1

static u64 cpu_time_of(const struct kc_ids *pids)
{
	clockid_t clock;
	u64 sum = 0;

	kc_vec_for_each(pid, pids)
		if (!clock_getcpuclockid(*pid, &clock))
			sum += kc_clock_ns(clock);
	return sum;
}

void kc_trap_cost_begin(struct kc_trap_cost *cost, struct kc_source *source,
			const struct kc_ids *pids)
{
	*cost = (struct kc_trap_cost){ .source = source,
				       .pids = pids,
				       .trap_ns = kc_uprobe_trap_ns() };
}

static void warn(struct kc_profile *profile, u64 rate, u64 percent)
{
	static const char remedy[] =
		"keep the run short; a longer period does not make the traps fewer";
	char *text __autofree = kc_asprintf(
		"the probes trap %llu times a second, which takes roughly %llu%% of a CPU",
		rate, percent);

	kc_log("%s; %s", text, remedy);
	kc_profile_note(profile, remedy, "%s", text);
}

void kc_trap_cost_check(struct kc_trap_cost *cost, struct kc_profile *profile)
{
	struct kc_trap_cost last = *cost;
	u64 elapsed = kc_now() - last.checked_at;
	u64 traps, spent, used;

	if (!cost->source || elapsed < CHECK_INTERVAL_NS)
		return;

	cost->checked_at += elapsed;
	cost->traps = cost->source->ops->traps(cost->source).traps;
	cost->cpu_ns = cpu_time_of(cost->pids);
	traps = cost->traps - last.traps;
	spent = traps * cost->trap_ns;
	used = cost->cpu_ns - min(last.cpu_ns, cost->cpu_ns);
	if (!last.checked_at || 100 * spent <= LEAST_CPU_PERCENT * elapsed ||
	    100 * spent <= WARNING_PERCENT * used)
		return;

	warn(profile, traps * NSEC_PER_MSEC / (elapsed / 1000),
	     100 * spent / elapsed);
	cost->source = NULL;
}
