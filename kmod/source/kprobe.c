// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "kprobe" event source (see source.h): samples the calls of a kernel
 * function.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

#include "compat/compat.h"
#include "source/hit.h"

#ifdef CONFIG_KPROBES
struct kc_kprobe {
	struct kprobe kprobe;
	const struct kc_event *event;
};

/*
 * The kprobe's handler. Safe in any context. On x86, a kprobe's trap moves the
 * pc past the probed address, so the sample gets a copy of @regs with the pc
 * put back. The kernel also counts that trap as an NMI. In that case
 * trigger.synchronous is false, as for a sample that an interrupt takes. The
 * sample then ignores one level of interrupt nesting, and so reports the
 * context of the probed code (task, softirq, hardirq or NMI) and not that of
 * the trap.
 */
static int kc_kprobe_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct kc_kprobe *probe =
		container_of(kprobe, struct kc_kprobe, kprobe);
	struct pt_regs at_entry = *regs;
	struct kc_trigger trigger = { .regs = &at_entry,
				      .at_entry = true,
				      .synchronous = !in_nmi() };

	instruction_pointer_set(&at_entry, (unsigned long)kprobe->addr);
	kc_hit(probe->event, &trigger);
	return 0;
}

/*
 * Refuses this module's functions, and those that are marked notrace, as the
 * kernel's own tracers do: the code that handles probes is made of such
 * functions. The notrace mark can be detected only where kprobes use ftrace.
 */
static bool kc_kprobe_is_safe(struct kprobe *kprobe)
{
	return !within_module((unsigned long)kprobe->addr, THIS_MODULE) &&
	       (kprobe_ftrace(kprobe) || !IS_ENABLED(CONFIG_KPROBES_ON_FTRACE));
}

static int kc_kprobe_register(struct kprobe *kprobe)
{
	int err = register_kprobe(kprobe);

	if (err == -ENOENT)
		return -ESRCH;
	if (err)
		return err == -ENOMEM ? err : -EOPNOTSUPP;
	if (kc_kprobe_is_safe(kprobe))
		return 0;
	unregister_kprobe(kprobe);
	return -EOPNOTSUPP;
}

static int kc_kprobe_attach(struct kc_event *event)
{
	struct kc_kprobe *probe = event->data;

	if (!capable(CAP_SYS_ADMIN) || kc_locked_down(LOCKDOWN_KPROBES))
		return -EPERM;

	probe->event = event;
	probe->kprobe.symbol_name = event->spec.name;
	probe->kprobe.pre_handler = kc_kprobe_hit;
	probe->kprobe.flags = KPROBE_FLAG_DISABLED;
	return kc_kprobe_register(&probe->kprobe);
}

/* enable_kprobe() fails if the function's module has been unloaded. */
static int kc_kprobe_arm(struct kc_event *event)
{
	struct kc_kprobe *probe = event->data;
	int err = enable_kprobe(&probe->kprobe);

	return err && err != -ENOMEM ? -ESRCH : err;
}

static void kc_kprobe_detach(struct kc_event *event)
{
	struct kc_kprobe *probe = event->data;

	unregister_kprobe(&probe->kprobe);
	event->skipped = probe->kprobe.nmissed;
}

const struct kc_source kc_source_kprobe = {
	.name = "kprobe",
	.unit = KC_UNIT_COUNT,
	.feature = KC_FEATURE_KPROBES,
	.default_period = 1,
	.takes_name = true,
	.data_size = sizeof(struct kc_kprobe),
	.state_size = sizeof(struct kc_hits),
	.attach = kc_kprobe_attach,
	.arm = kc_kprobe_arm,
	.detach = kc_kprobe_detach,
};
#endif
