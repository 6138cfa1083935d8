/* SPDX-License-Identifier: GPL-2.0-only */
/* The counters that a machine's PMUs describe in sysfs. */
#ifndef KC_SOURCE_PMU_H
#define KC_SOURCE_PMU_H

#include <uapi/kcollect.h>

#include "base/buffer.h"
#include "base/error.h"

#define KC_PMU_FOLDER "/sys/bus/event_source/devices"

/* The type, config, config1 and config2 of a struct perf_event_attr. */
struct kc_counter {
	u32 type;
	u64 config[3];
};

/*
 * The counters of one event. A hybrid processor has a core PMU for each kind of
 * CPU, and each CPU uses the first of @items that its PMU accepts.
 */
struct kc_counters {
	struct kc_counter items[KC_MAX_COUNTERS];
	u32 last; /* the index of the last item in use */
	/* Set if some kind of CPU supports none of the counters in @items. */
	bool is_partial;
};

/*
 * Parses @text into @counters. @text is "PMU/NAME/", "PMU/event=0x3c,umask=1/",
 * a mix such as "PMU/NAME,umask=1/", or a bare NAME, which stands for that
 * event of each core PMU that has it. @folder is normally KC_PMU_FOLDER.
 * Returns -ENOENT, and leaves @error unset, if a bare NAME is unknown.
 */
int kc_pmu_parse(const char *folder, const char *text,
		 struct kc_counters *counters, struct kc_error *error);

/* Fills @counters with a counter of the raw event @config for each core PMU. */
void kc_pmu_raw(const char *folder, u64 config, struct kc_counters *counters);

/*
 * Whether the machine has AMD's instruction-based sampling (IBS), which the
 * kernel then uses for precise (":p") hardware events.
 */
bool kc_pmu_has_ibs(const char *folder);

/* Appends a line "PMU/NAME/" for each event of a core PMU. */
void kc_pmu_list(const char *folder, struct kc_buffer *out);

#endif
