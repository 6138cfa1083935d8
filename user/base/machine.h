/* SPDX-License-Identifier: GPL-2.0-only */
/* What this machine can do, so that a message advises only what works here. */
#ifndef KC_BASE_MACHINE_H
#define KC_BASE_MACHINE_H

#include "base/types.h"

/* A glob in sysfs: a core PMU is either named "cpu" or has a "cpus" file. */
#define KC_CORE_PMUS "/sys/bus/event_source/devices/{cpu,*/cpus}"

bool kc_machine_has_pmu(void);
bool kc_machine_is_named(const char *name);

enum kc_module_loading {
	KC_MODULE_LOADABLE,    /* or loaded already */
	KC_MODULE_UNSUPPORTED, /* the kernel lacks CONFIG_MODULES */
	KC_MODULE_DISABLED,    /* by the sysctl kernel.modules_disabled */
};

enum kc_module_loading kc_machine_module_loading(void);

/* Returns @with, a remedy that takes the module, if it can be had here. */
static inline const char *kc_module_remedy(const char *with,
					   const char *without)
{
	return kc_machine_module_loading() == KC_MODULE_LOADABLE ? with :
								   without;
}

#endif
