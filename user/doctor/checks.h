/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The list of the checks that "kcollect doctor" runs. To add one, write a file
 * that defines kc_check_NAME(), add a row here, and list the results that it
 * can report (its findings) in kcollect-doctor(1).
 */
#ifndef KC_DOCTOR_CHECKS_H
#define KC_DOCTOR_CHECKS_H

#include "doctor/context.h"
#include "doctor/module_file.h"

/*
 * The checks, in the order in which their findings are printed. A check that
 * does not apply adds no finding.
 */
#define KC_CHECKS(X)   \
	X(container)   \
	X(headers)     \
	X(module)      \
	X(signing)     \
	X(lockdown)    \
	X(permissions) \
	X(paranoia)    \
	X(pointers)    \
	X(pmu)         \
	X(process)     \
	X(symbols)     \
	X(jvm)         \
	X(runtime)

#define KC_DECLARE_CHECK(name) void kc_check_##name(struct kc_doctor *ctx);
KC_CHECKS(KC_DECLARE_CHECK)

#endif
