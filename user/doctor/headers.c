// SPDX-License-Identifier: GPL-2.0-only
#include "doctor/checks.h"

static const char *install_command(struct kc_exam *exam)
{
	const char *release = kc_exam_quote(exam, exam->release);
	const char *flavour = strrchr(exam->release, '-');

	switch (exam->family) {
	case KC_FAMILY_DEBIAN:
		return kc_exam_text(exam, "sudo apt install linux-headers-%s",
				    release);
	case KC_FAMILY_REDHAT:
		/* Every flavour's package provides this name. */
		return kc_exam_text(
			exam, "sudo dnf install 'kernel-devel-uname-r = '%s",
			release);
	case KC_FAMILY_SUSE:
		return kc_exam_text(exam, "sudo zypper install kernel%s-devel",
				    kc_exam_quote(exam, flavour ?: "-default"));
	default:
		return NULL;
	}
}

void kc_check_headers(struct kc_exam *exam)
{
	const char *folder =
		kc_exam_text(exam, "/lib/modules/%s/build", exam->release);
	bool are_needed = !exam->is_loaded && !kc_module_file_fits(exam);

	if (!kc_module_is_possible(exam))
		return;
	if (kc_exam_has(exam, kc_exam_text(exam, "%s/Makefile", folder)))
		kc_find(exam, KC_VERDICT_OK, "headers-present", NULL,
			"the kernel's headers are in %s", folder);
	else
		kc_find(exam, are_needed ? KC_VERDICT_PROBLEM : KC_VERDICT_NOTE,
			"headers-missing", install_command(exam),
			"%s lacks the kernel's headers, which a build of the module needs",
			folder);
}
