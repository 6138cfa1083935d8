// SPDX-License-Identifier: GPL-2.0-only
/* Finds kcollect.ko, and composes the commands that build and load it. */
#include "doctor/module_file.h"

#include <fnmatch.h>
#include <version.h>

#include "base/file.h"

#define INSTALLED \
	"/lib/modules/%s/{weak-updates,extra,updates,updates/dkms}/kcollect.ko*"
#define DKMS_NAME "kcollect/" KC_VERSION
#define MODINFO "/sbin/modinfo"
#define MAX_MODINFO_BYTES BIT(20)

/*
 * Reads the module at @path with modinfo(8), which knows every way in which
 * distributions compress and sign modules. modinfo is run by its full path and
 * with no environment, since we may be root.
 */
static void run_modinfo(const char *path, struct kc_buffer *output)
{
	char *const argv[] = { MODINFO, "--", (char *)path, NULL };
	char *const env[] = { NULL };

	kc_read_output(argv, env, MAX_MODINFO_BYTES, output);
}

static void describe(struct kc_doctor *ctx, const char *path, bool is_installed)
{
	const char *text;
	KC_BUFFER(output);
	char *magic;

	run_modinfo(kc_doctor_path(ctx, path), &output);
	text = kc_buffer_text(&output);
	magic = kc_doctor_field(ctx, text, "vermagic:");
	ctx->file = (struct kc_module_file){
		.path = path,
		.is_installed = is_installed,
		.version = kc_doctor_field(ctx, text, "version:"),
		.kernel = strsep(&magic, " "),
		.signer = kc_doctor_field(ctx, text, "signer:"),
	};
}

static const char *installed_for(struct kc_doctor *ctx, const char *release)
{
	return kc_doctor_glob(ctx, kc_doctor_text(ctx, INSTALLED, release));
}

static const char *built_path(struct kc_doctor *ctx)
{
	return kc_doctor_text(ctx, "%s/kcollect.ko", ctx->checkout);
}

void kc_module_file_find(struct kc_doctor *ctx)
{
	const char *path = installed_for(ctx, ctx->release);

	if (path)
		describe(ctx, path, true);
	if (!kc_module_file_fits(ctx) && ctx->checkout &&
	    kc_doctor_exists(ctx, built_path(ctx)))
		describe(ctx, built_path(ctx), false);
	path = ctx->file.path ? NULL : installed_for(ctx, "*");
	if (!path)
		return;
	/* The module is for another kernel, whose release is in its path. */
	ctx->file.path = path;
	path += strlen("/lib/modules/");
	ctx->file.kernel =
		kc_doctor_keep(ctx, kc_strndup(path, strcspn(path, "/")));
}

bool kc_module_file_fits(const struct kc_doctor *ctx)
{
	const struct kc_module_file *file = &ctx->file;

	/*
	 * Red Hat links a module into weak-updates when a build for another
	 * kernel is compatible with this one.
	 */
	return file->path && !strcmp(file->version ?: KC_VERSION, KC_VERSION) &&
	       (!strcmp(file->kernel ?: ctx->release, ctx->release) ||
		(file->is_installed && strstr(file->path, "/weak-updates/")));
}

/* Red Hat has backported what the module needs to RHEL 8.10's 4.18.0-553. */
static bool is_supported(const char *release)
{
	return strverscmp(release, "5.10") >= 0 ||
	       !fnmatch("4.18.0-553.*el8*", release, 0);
}

bool kc_module_is_possible(struct kc_doctor *ctx)
{
	return !ctx->in_container && kc_doctor_exists(ctx, "/proc/modules") &&
	       is_supported(ctx->release);
}

/*
 * Returns a command prefix that enables the EPEL repository, or "" if none is
 * needed. RHEL and its rebuilds, unlike Fedora and Amazon Linux, have the dkms
 * package only in EPEL.
 */
static const char *add_epel(struct kc_doctor *ctx)
{
	if (!kc_doctor_contains(ctx, "/etc/os-release", "platform:el") ||
	    kc_doctor_exists(ctx, "/usr/sbin/dkms") ||
	    kc_doctor_glob(ctx, "/etc/yum.repos.d/*epel*.repo"))
		return "";
	return "sudo dnf install epel-release && ";
}

const char *kc_module_dkms_install_command(struct kc_doctor *ctx)
{
	static const char *const installers[] = {
		[KC_FAMILY_DEBIAN] = "apt",
		[KC_FAMILY_REDHAT] = "dnf",
		[KC_FAMILY_SUSE] = "zypper",
	};
	const char *first = "";

	if (!kc_doctor_exists(ctx, "/usr/sbin/dkms") && installers[ctx->family])
		first = kc_doctor_text(ctx, "%ssudo %s install dkms && ",
				       add_epel(ctx), installers[ctx->family]);
	if (!ctx->checkout)
		return kc_doctor_text(ctx, "%ssudo make dkms-install", first);
	return kc_doctor_text(ctx, "%ssudo make -C %s dkms-install", first,
			      kc_doctor_quote(ctx, ctx->checkout));
}

static const char *dkms_command(struct kc_doctor *ctx)
{
	const char *which = kc_doctor_text(ctx, DKMS_NAME " -k %s",
					   kc_doctor_quote(ctx, ctx->release));

	if (!ctx->file.is_installed)
		return kc_doctor_text(ctx, "sudo dkms install %s", which);
	return kc_doctor_text(
		ctx,
		"sudo dkms build --force %s && sudo dkms install --force %s",
		which, which);
}

const char *kc_module_build_command(struct kc_doctor *ctx)
{
	if (ctx->checkout)
		return kc_doctor_text(ctx, "make -C %s module",
				      kc_doctor_quote(ctx, ctx->checkout));
	if (kc_doctor_exists(ctx, "/usr/src/kcollect-" KC_VERSION "/dkms.conf"))
		return dkms_command(ctx);
	switch (ctx->family) {
	case KC_FAMILY_DEBIAN:
		return "sudo apt install ./kcollect-dkms_" KC_VERSION
		       "_all.deb";
	case KC_FAMILY_REDHAT:
		return kc_doctor_text(
			ctx,
			"%ssudo dnf install ./kcollect-dkms-" KC_VERSION
			"-*.noarch.rpm",
			add_epel(ctx));
	default:
		return kc_module_dkms_install_command(ctx);
	}
}

/* SUSE's modprobe can be set to refuse modules that SUSE does not support. */
static const char *modprobe_command(struct kc_doctor *ctx)
{
	if (kc_doctor_glob(
		    ctx,
		    "{/etc,/lib,/usr/lib}/modprobe.d/10-unsupported-modules.conf"))
		return "sudo modprobe --allow-unsupported-modules kcollect";
	return "sudo modprobe kcollect";
}

const char *kc_module_load_command(struct kc_doctor *ctx)
{
	if (!ctx->checkout ||
	    (ctx->file.is_installed && kc_module_file_fits(ctx)))
		return modprobe_command(ctx);
	return kc_doctor_text(ctx, "sudo insmod %s",
			      kc_doctor_quote(ctx, built_path(ctx)));
}
