// SPDX-License-Identifier: GPL-2.0-only
/* The table of the event sources that this kernel supports. */
#include <linux/string.h>

#include "source/sources.h"

static const struct kc_source *const kc_sources[] = {
	&kc_source_timer,    &kc_source_pmu,	    &kc_source_wait,
	&kc_source_syscall,  &kc_source_tracepoint,
#ifdef CONFIG_KPROBES
	&kc_source_kprobe,
#endif
#ifdef CONFIG_UPROBES
	&kc_source_uprobe,   &kc_source_alloc,	    &kc_source_nativemem,
	&kc_source_function,
#endif
};

const struct kc_source *kc_source_at(unsigned int index)
{
	return index < ARRAY_SIZE(kc_sources) ? kc_sources[index] : NULL;
}

u32 kc_source_features(void)
{
	u32 features = 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kc_sources); i++)
		features |= kc_sources[i]->feature;
	return features;
}

const struct kc_source *kc_source_find(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kc_sources); i++) {
		if (!strncmp(kc_sources[i]->name, name, KC_NAME_LEN))
			return kc_sources[i];
	}
	return NULL;
}
