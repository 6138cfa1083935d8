/* SPDX-License-Identifier: GPL-2.0-only */
/* Determines which Java classes can never be unloaded. */
#ifndef KC_RUNTIME_HOTSPOT_LOADER_H
#define KC_RUNTIME_HOTSPOT_LOADER_H

#include "runtime/hotspot/object.h"

/*
 * The ClassLoaderData of the JDK's own three loaders, each 0 until it is found.
 */
struct kc_jvm_loaders {
	const struct kc_jvm_objects *objects;
	u64 boot, platform, application;
};

/* Whether the Klass at @class can never be unloaded. False if unknown. */
bool kc_jvm_is_permanent(struct kc_jvm_loaders *loaders, u64 class);

#endif
