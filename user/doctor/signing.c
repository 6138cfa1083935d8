// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks whether the kernel requires signed modules, as under Secure Boot, and
 * whether it trusts the key that signed kcollect.ko.
 */

#include "base/file.h"
#include "base/text.h"
#include "doctor/checks.h"
#include "source/module/device.h"

#define EFI_FOLDER "/sys/firmware/efi"
#define SECURE_BOOT \
	EFI_FOLDER "/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4
#define UBUNTU_KEY "/var/lib/shim-signed/mok/MOK"
#define MAX_CERTIFICATE_BYTES 65536
#define MIN_KEY_ID_DIGITS 16

struct key {
	const char *secret, *certificate;
	bool can_enrol;
};

static bool is_enforced(struct kc_doctor *ctx)
{
	const char *lockdown = kc_doctor_read(ctx, KC_LOCKDOWN_MODES);

	return kc_doctor_contains(
		       ctx, "/sys/module/module/parameters/sig_enforce", "Y") ||
	       (lockdown && !strstr(lockdown, "[none]"));
}

/*
 * If the EFI variable is unreadable, assume that any UEFI host has Secure Boot,
 * since Secure Boot is the likeliest reason why signatures are enforced.
 */
static bool has_secure_boot(struct kc_doctor *ctx)
{
	KC_BUFFER(variable);

	if (kc_read_file(kc_doctor_path(ctx, SECURE_BOOT), 64, &variable) ||
	    variable.size <= EFI_ATTRIBUTE_BYTES)
		return kc_doctor_exists(ctx, EFI_FOLDER);
	return variable.bytes[EFI_ATTRIBUTE_BYTES];
}

/*
 * The key to sign with. Under Secure Boot, that is DKMS's machine owner key
 * (MOK). Without Secure Boot no key can be enrolled, so the only choice is the
 * key that the kernel was built with.
 */
static struct key usual_key(struct kc_doctor *ctx)
{
	const char *built =
		kc_doctor_text(ctx, "/lib/modules/%s/build/certs/signing_key",
			       kc_doctor_quote(ctx, ctx->release));

	if (!has_secure_boot(ctx))
		return (struct key){ kc_doctor_text(ctx, "%s.pem", built),
				     kc_doctor_text(ctx, "%s.x509", built),
				     false };
	if (kc_doctor_exists(ctx, UBUNTU_KEY ".der"))
		return (struct key){ UBUNTU_KEY ".priv", UBUNTU_KEY ".der",
				     true };
	return (struct key){ "/var/lib/dkms/mok.key", "/var/lib/dkms/mok.pub",
			     true };
}

/*
 * The hash algorithm to sign with. A kernel is only sure to support the
 * algorithm that its own modules are signed with.
 */
static const char *known_hash(struct kc_doctor *ctx)
{
	const char *path = kc_doctor_text(ctx, "/lib/modules/%s/build/.config",
					  ctx->release);
	char *hash = kc_doctor_field(ctx, kc_doctor_read(ctx, path),
				     "CONFIG_MODULE_SIG_HASH=\"");

	if (!hash)
		return "sha256";
	*strchrnul(hash, '"') = '\0';
	return kc_doctor_quote(ctx, hash);
}

/*
 * Returns the shell command that gets the module signed with @key. A compressed
 * module cannot be signed in place, since the signature goes inside the
 * compression, so it is rebuilt instead.
 */
static const char *sign_command(struct kc_doctor *ctx, const struct key *key)
{
	if (key->can_enrol && ctx->checkout &&
	    !kc_doctor_exists(ctx, key->certificate))
		return kc_module_dkms_install_command(ctx);
	if (!kc_ends_with(ctx->file.path, ".ko") ||
	    (key->can_enrol && !kc_doctor_exists(ctx, key->certificate)))
		return kc_module_build_command(ctx);
	return kc_doctor_text(
		ctx, "sudo /lib/modules/%s/build/scripts/sign-file %s %s %s %s",
		kc_doctor_quote(ctx, ctx->release), known_hash(ctx),
		key->secret, key->certificate,
		kc_doctor_quote(ctx, ctx->file.path));
}

/*
 * Returns the certificate of @key, in hex, if the certificate contains the name
 * of the module's signer, and otherwise NULL.
 */
static const char *signers_certificate(struct kc_doctor *ctx,
				       const struct key *key)
{
	const char *signer = ctx->file.signer;
	KC_BUFFER(der);
	KC_BUFFER(hex);

	if (kc_read_file(kc_doctor_path(ctx, key->certificate),
			 MAX_CERTIFICATE_BYTES, &der) ||
	    !memmem(der.bytes, der.size, signer, strlen(signer)))
		return NULL;
	for (size_t i = 0; i < der.size; i++)
		kc_buffer_printf(&hex, "%02x", der.bytes[i]);
	return kc_doctor_text(ctx, "%s", kc_buffer_text(&hex));
}

/*
 * Whether @keys, the text of /proc/keys, lists the module's signer. A key
 * appears there as "NAME: ID: X509...". All keys that DKMS makes have the same
 * name, so the ID must also occur in @certificate (in hex), unless that is
 * NULL.
 */
static bool is_listed(struct kc_doctor *ctx, const char *keys,
		      const char *certificate)
{
	const char *name = kc_doctor_text(ctx, " %s: ", ctx->file.signer);

	while ((keys = strstr(keys, name))) {
		char *id __autofree = NULL;

		keys += strlen(name);
		id = kc_strndup(keys, strspn(keys, "0123456789abcdef"));
		if (strlen(id) >= MIN_KEY_ID_DIGITS &&
		    (!certificate || strstr(certificate, id)))
			return true;
	}
	return false;
}

static void check_signer(struct kc_doctor *ctx, const char *rule,
			 const struct key *key)
{
	const char *keys = kc_doctor_read(ctx, "/proc/keys") ?: "";
	const char *certificate = signers_certificate(ctx, key);
	const char *signer = ctx->file.signer;

	if (!strstr(keys, ".builtin_trusted_keys"))
		kc_find(ctx, KC_VERDICT_NOTE, "keys-hidden",
			kc_doctor_with_sudo(ctx),
			"%s; only root can see whether the key '%s' is trusted",
			rule, signer);
	else if (is_listed(ctx, keys, certificate))
		kc_find(ctx, KC_VERDICT_OK, "key-enrolled", NULL,
			"%s, and the kernel has the key '%s'", rule, signer);
	else if (certificate && key->can_enrol)
		kc_find(ctx, KC_VERDICT_PROBLEM, "key-not-enrolled",
			kc_doctor_text(ctx, "sudo mokutil --import %s",
				       key->certificate),
			"%s, and the kernel rejects the key '%s'; enrol it, reboot, and confirm at the console",
			rule, signer);
	else
		kc_find(ctx, KC_VERDICT_PROBLEM, "key-unknown",
			sign_command(ctx, key),
			"%s, and the kernel rejects the key '%s'; sign with this host's",
			rule, signer);
}

static void check_file(struct kc_doctor *ctx)
{
	struct key key = usual_key(ctx);
	const char *rule = key.can_enrol ?
				   "Secure Boot admits only signed modules" :
				   "this kernel admits only signed modules";

	if (ctx->is_loaded)
		kc_find(ctx, KC_VERDICT_OK, "signature-accepted", NULL,
			"%s, and has taken this one", rule);
	else if (!kc_module_file_fits(ctx) || !ctx->file.kernel)
		kc_find(ctx, KC_VERDICT_NOTE, "signature-needed",
			kc_doctor_with_sudo(ctx),
			"%s; check again once there is a module that modinfo can read",
			rule);
	else if (!ctx->file.signer)
		kc_find(ctx, KC_VERDICT_PROBLEM, "module-unsigned",
			sign_command(ctx, &key), "%s, and %s has no signature",
			rule, ctx->file.path);
	else
		check_signer(ctx, rule, &key);
}

void kc_check_signing(struct kc_doctor *ctx)
{
	if (!kc_module_is_possible(ctx))
		return;
	if (is_enforced(ctx))
		check_file(ctx);
	else
		kc_find(ctx, KC_VERDICT_OK, "signature-optional", NULL,
			"modules need no signature");
}
