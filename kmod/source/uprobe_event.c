// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "uprobe" event source (see source.h): samples the hits of one instruction
 * of a file, only in the profiled processes (the targets).
 */
#include "source/hit.h"

#ifdef CONFIG_UPROBES
#include "source/uprobe.h"

/*
 * The uprobe's handler. Runs in the process context of the thread that hit the
 * uprobe, and may sleep.
 */
static int kc_uprobe_hit(struct uprobe_consumer *consumer,
			 KC_UPROBE_HANDLER_PROTO())
{
	const struct kc_uprobe *uprobe = kc_uprobe_of(consumer);
	struct kc_trigger trigger = { .regs = regs, .synchronous = true };

	return kc_hit(uprobe->event, &trigger) ? 0 : kc_uprobe_ignore(uprobe);
}

static int kc_uprobe_attach(struct kc_event *event)
{
	struct kc_uprobe *uprobe = event->data;

	uprobe->base.consumer.handler = kc_uprobe_hit;
	return kc_uprobe_init(uprobe, event, event->spec.config[0],
			      event->spec.config[1]);
}

static int kc_uprobe_arm(struct kc_event *event)
{
	/*
	 * An earlier KC_IOC_START may have set the uprobe and then failed. Set
	 * it anew, so that it reaches the targets that were added since.
	 */
	if (kc_uprobe_clear(event->data))
		kc_uprobe_sync();
	return kc_uprobe_set(event->data);
}

static void kc_uprobe_detach(struct kc_event *event)
{
	struct kc_uprobe *uprobe = event->data;

	if (kc_uprobe_clear(uprobe))
		kc_uprobe_sync();
	path_put(&uprobe->path);
}

const struct kc_source kc_source_uprobe = {
	.name = "uprobe",
	.unit = KC_UNIT_COUNT,
	.feature = KC_FEATURE_UPROBES,
	.default_period = 1,
	.configs = 2,
	.data_size = sizeof(struct kc_uprobe),
	.state_size = sizeof(struct kc_hits),
	.attach = kc_uprobe_attach,
	.arm = kc_uprobe_arm,
	.detach = kc_uprobe_detach,
};
#endif
