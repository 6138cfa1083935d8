// SPDX-License-Identifier: GPL-2.0-only
/* What this machine can do, so that a message advises only what works here. */
#include "base/machine.h"

#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"

bool kc_machine_has_pmu(void)
{
	glob_t found __cleanup(globfree) = {};

	return !glob(KC_CORE_PMUS, GLOB_BRACE, NULL, &found);
}

bool kc_machine_is_named(const char *name)
{
	struct utsname system;

	return !uname(&system) && !strcmp(system.nodename, name);
}

enum kc_module_loading kc_machine_module_loading(void)
{
	if (!access("/sys/module/kcollect", F_OK))
		return KC_MODULE_LOADABLE;
	if (access("/proc/modules", F_OK))
		return KC_MODULE_UNSUPPORTED;
	return kc_read_number("/proc/sys/kernel/modules_disabled", 0) ?
		       KC_MODULE_DISABLED :
		       KC_MODULE_LOADABLE;
}
