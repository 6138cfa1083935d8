/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The CAP_* constants, with CAP_PERFMON, which headers before Linux 5.8 lack.
 */
#ifndef KC_BASE_CAPABILITY_H
#define KC_BASE_CAPABILITY_H

#include <linux/capability.h>

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

#endif
