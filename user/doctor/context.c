// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gathers what the checks of "kcollect doctor" share, and reads the examined
 * host's files for them. Those files are under ctx->root, which is "" unless
 * --root names a folder with a copy of the files.
 */
#include "doctor/context.h"

#include <glob.h>
#include <limits.h>

#include "base/file.h"
#include "base/text.h"

#define MAX_FILE_BYTES BIT(24)
/* The kernel gives its initial namespaces these inodes on every boot. */
#define FIRST_PID_NAMESPACE "pid:[4026531836]"
#define FIRST_USER_NAMESPACE "user:[4026531837]"
#define BUILT_PROGRAM "/build/kcollect"
#define PLAIN_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:_"

char *kc_doctor_keep(struct kc_doctor *ctx, char *text)
{
	*kc_vec_add(&ctx->texts) = text;
	return text;
}

void kc_find(struct kc_doctor *ctx, enum kc_check_verdict verdict,
	     const char *id, const char *command, const char *format, ...)
{
	struct kc_doctor_finding finding = { .check = ctx->check,
					     .id = id,
					     .verdict = verdict,
					     .text = kc_format_arguments(
						     format) };

	finding.command = command ? kc_strdup(command) : NULL;
	*kc_vec_add(ctx->findings) = finding;
}

const char *kc_doctor_quote(struct kc_doctor *ctx, const char *word)
{
	KC_BUFFER(inner);

	if (*word && !word[strspn(word, PLAIN_CHARACTERS)])
		return word;
	for (; *word; word++) {
		if (*word == '\'')
			kc_buffer_add_text(&inner, "'\\'");
		kc_buffer_add_byte(&inner, *word);
	}
	return kc_doctor_text(ctx, "'%s'", kc_buffer_text(&inner));
}

char *kc_doctor_field(struct kc_doctor *ctx, const char *text, const char *key)
{
	while (text && !kc_starts_with(text, key)) {
		text = strchr(text, '\n');
		text = text ? text + 1 : NULL;
	}
	if (!text)
		return NULL;
	text += strlen(key);
	text += strspn(text, " \t");
	return kc_doctor_keep(ctx, kc_strndup(text, strcspn(text, "\n")));
}

const char *kc_doctor_path(struct kc_doctor *ctx, const char *path)
{
	return kc_doctor_text(ctx, "%s%s", ctx->root, path);
}

bool kc_doctor_exists(struct kc_doctor *ctx, const char *path)
{
	return !access(kc_doctor_path(ctx, path), F_OK);
}

char *kc_doctor_read(struct kc_doctor *ctx, const char *path)
{
	KC_BUFFER(text);

	if (kc_read_file(kc_doctor_path(ctx, path), MAX_FILE_BYTES, &text))
		return NULL;
	if (text.size && text.bytes[text.size - 1] == '\n')
		text.size--;
	return kc_doctor_keep(ctx, kc_strdup(kc_buffer_text(&text)));
}

bool kc_doctor_contains(struct kc_doctor *ctx, const char *path,
			const char *text)
{
	return strstr(kc_doctor_read(ctx, path) ?: "", text);
}

long kc_doctor_number(struct kc_doctor *ctx, const char *path, long fallback)
{
	return kc_read_number(kc_doctor_path(ctx, path), fallback);
}

const char *kc_doctor_glob(struct kc_doctor *ctx, const char *pattern)
{
	glob_t found __cleanup(globfree) = {};
	KC_BUFFER(full);

	/* Escape ctx->root, which is a literal path and not a pattern. */
	for (const char *at = ctx->root; *at; at++)
		kc_buffer_printf(&full, "%s%c",
				 strchr("\\*?[{", *at) ? "\\" : "", *at);
	kc_buffer_add_text(&full, pattern);
	if (glob(kc_buffer_text(&full), GLOB_BRACE, NULL, &found))
		return NULL;
	return kc_doctor_text(ctx, "%s",
			      found.gl_pathv[found.gl_pathc - 1] +
				      strlen(ctx->root));
}

static char *read_link(struct kc_doctor *ctx, const char *path)
{
	char target[PATH_MAX];
	ssize_t size =
		readlink(kc_doctor_path(ctx, path), target, sizeof(target));

	return size < 0 ? NULL : kc_doctor_keep(ctx, kc_strndup(target, size));
}

/*
 * How to name this program in a suggested command. The full path is needed
 * unless the program is /usr/bin/kcollect, because sudo replaces PATH.
 */
static const char *program_path(struct kc_doctor *ctx)
{
	const char *path = read_link(ctx, "/proc/self/exe");

	return !path || !strcmp(path, "/usr/bin/kcollect") ?
		       "kcollect" :
		       kc_doctor_quote(ctx, path);
}

const char *kc_doctor_with_sudo(struct kc_doctor *ctx)
{
	return kc_doctor_text(
		ctx, "sudo %s doctor%s", program_path(ctx),
		ctx->pid ? kc_doctor_text(ctx, " --pid %u", ctx->pid) : "");
}

const char *kc_doctor_program(struct kc_doctor *ctx)
{
	return kc_doctor_text(ctx, "%s%s",
			      kc_doctor_capable(ctx, CAP_SYS_ADMIN) ? "" :
								      "sudo ",
			      program_path(ctx));
}

static enum kc_family find_family(struct kc_doctor *ctx)
{
	static const struct {
		const char *id;
		enum kc_family family;
	} ids[] = {
		{ "debian", KC_FAMILY_DEBIAN }, { "ubuntu", KC_FAMILY_DEBIAN },
		{ "fedora", KC_FAMILY_REDHAT }, { "rhel", KC_FAMILY_REDHAT },
		{ "suse", KC_FAMILY_SUSE },
	};
	const char *text = kc_doctor_read(ctx, "/etc/os-release");
	const char *id = kc_doctor_field(ctx, text, "ID=") ?: "";
	const char *like = kc_doctor_field(ctx, text, "ID_LIKE=") ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (strstr(id, ids[i].id) || strstr(like, ids[i].id))
			return ids[i].family;
	return KC_FAMILY_UNKNOWN;
}

static const char *find_checkout(struct kc_doctor *ctx)
{
	char *path = read_link(ctx, "/proc/self/exe");

	if (!path || !kc_ends_with(path, BUILT_PROGRAM))
		return NULL;
	path[strlen(path) - strlen(BUILT_PROGRAM)] = '\0';
	return kc_doctor_exists(ctx, kc_doctor_text(ctx, "%s/Kbuild", path)) ?
		       path :
		       NULL;
}

static bool in_other_ns(struct kc_doctor *ctx, const char *link,
			const char *first)
{
	return strcmp(read_link(ctx, link) ?: first, first) != 0;
}

void kc_doctor_init(struct kc_doctor *ctx, const char *root,
		    struct kc_doctor_findings *findings)
{
	const char *status;

	*ctx = (struct kc_doctor){ .root = root, .findings = findings };
	ctx->release = kc_doctor_read(ctx, "/proc/sys/kernel/osrelease") ?:
			       "unknown";
	ctx->family = find_family(ctx);
	ctx->checkout = find_checkout(ctx);
	ctx->is_loaded = kc_doctor_exists(ctx, KC_MODULE_FOLDER);
	ctx->in_user_namespace =
		in_other_ns(ctx, "/proc/self/ns/user", FIRST_USER_NAMESPACE);
	/*
	 * A container that shares the host's pid namespace is recognized by the
	 * file that Docker or Podman puts in it, together with the lack of
	 * /lib/modules.
	 */
	ctx->in_container =
		ctx->in_user_namespace ||
		in_other_ns(ctx, "/proc/self/ns/pid", FIRST_PID_NAMESPACE) ||
		(kc_doctor_glob(ctx, "{/.dockerenv,/run/.containerenv}") &&
		 !kc_doctor_exists(ctx, "/lib/modules"));

	status = kc_doctor_read(ctx, "/proc/self/status");
	if (!ctx->in_user_namespace)
		ctx->capabilities =
			strtoull(kc_doctor_field(ctx, status, "CapEff:") ?: "",
				 NULL, 16);
}

void kc_doctor_attach(struct kc_doctor *ctx,
		      const struct kc_proc_status *status)
{
	ctx->pid = status->pid;
	kc_host_init(&ctx->host, NULL, NULL);
	kc_process_init(&ctx->process, &ctx->host, ctx->pid);
	kc_access_open(&ctx->process.access);
	ctx->is_readable = !kc_process_scan(&ctx->process) &&
			   ctx->process.mappings.count &&
			   ctx->process.access.memory >= 0;
}

void kc_doctor_free(struct kc_doctor *ctx)
{
	if (ctx->pid) {
		kc_process_free(&ctx->process);
		kc_host_free(&ctx->host);
	}
	kc_vec_for_each(text, &ctx->texts)
		free(*text);
	kc_vec_free(&ctx->texts);
}
