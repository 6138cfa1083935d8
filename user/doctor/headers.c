// SPDX-License-Identifier: GPL-2.0-only
/* Checks for the kernel headers needed to build kcollect's kernel module. */
#include "doctor/checks.h"

static const char *install_command(struct kc_doctor *ctx)
{
	const char *release = kc_doctor_quote(ctx, ctx->release);
	const char *flavour = strrchr(ctx->release, '-');

	switch (ctx->family) {
	case KC_FAMILY_DEBIAN:
		return kc_doctor_text(ctx, "sudo apt install linux-headers-%s",
				      release);
	case KC_FAMILY_REDHAT:
		/*
		 * The devel package of every kernel flavour provides the RPM
		 * capability kernel-devel-uname-r.
		 */
		return kc_doctor_text(
			ctx, "sudo dnf install 'kernel-devel-uname-r = '%s",
			release);
	case KC_FAMILY_SUSE:
		return kc_doctor_text(ctx, "sudo zypper install kernel%s-devel",
				      kc_doctor_quote(ctx,
						      flavour ?: "-default"));
	default:
		return NULL;
	}
}

void kc_check_headers(struct kc_doctor *ctx)
{
	const char *folder =
		kc_doctor_text(ctx, "/lib/modules/%s/build", ctx->release);
	bool are_needed = !ctx->is_loaded && !kc_module_file_fits(ctx);

	if (!kc_module_is_possible(ctx))
		return;
	if (kc_doctor_exists(ctx, kc_doctor_text(ctx, "%s/Makefile", folder)))
		kc_find(ctx, KC_VERDICT_OK, "headers-present", NULL,
			"the kernel's headers are in %s", folder);
	else
		kc_find(ctx, are_needed ? KC_VERDICT_PROBLEM : KC_VERDICT_NOTE,
			"headers-missing", install_command(ctx),
			"%s lacks the kernel's headers, which a build of the module needs",
			folder);
}
