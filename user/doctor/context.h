/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The context that all checks of "kcollect doctor" share. The checks learn
 * about the host only from files under one folder, kc_doctor.root, so a copy of
 * those files gives the same results. Every string returned here stays valid
 * until kc_doctor_free().
 */
#ifndef KC_DOCTOR_CONTEXT_H
#define KC_DOCTOR_CONTEXT_H

#include <string.h>

#include "base/capability.h"
#include "doctor/doctor.h"
#include "process/process.h"

#define KC_MODULE_FOLDER "/sys/module/" KC_DEVICE_NAME

/* Groups of distributions that share a package manager. */
enum kc_family {
	KC_FAMILY_UNKNOWN,
	KC_FAMILY_DEBIAN,
	KC_FAMILY_REDHAT,
	KC_FAMILY_SUSE,
};

/*
 * A kcollect.ko on disk. @version, @kernel (the release that it was built for)
 * and @signer are NULL if the file lacks them, or if modinfo(8) could not read
 * them.
 */
struct kc_module_file {
	const char *path; /* NULL if no kcollect.ko was found */
	/* @path is in the running kernel's folder under /lib/modules. */
	bool is_installed;
	const char *version, *kernel, *signer;
};

struct kc_doctor {
	const char *root;
	const char *check; /* the name of the running check */
	struct kc_doctor_findings *findings;
	KC_VEC(char *) texts;

	const char *release; /* the kernel's release, as in uname -r */
	enum kc_family family;
	/* Our effective capabilities; 0 outside the initial user namespace. */
	u64 capabilities;
	bool in_user_namespace, in_container;
	bool is_loaded;
	/*
	 * The source tree that this program was built in and runs from, or
	 * NULL.
	 */
	const char *checkout;
	struct kc_module_file file;

	u32 pid; /* of --pid; if 0, the fields below are unset */
	struct kc_host host;
	struct kc_process process;
	bool is_readable; /* we can read @process's mappings and memory */
};

void kc_doctor_init(struct kc_doctor *ctx, const char *root,
		    struct kc_doctor_findings *findings);
void kc_doctor_attach(struct kc_doctor *ctx,
		      const struct kc_proc_status *status);
void kc_doctor_free(struct kc_doctor *ctx);

/*
 * Adds a finding, one result of the running check. @id is the finding's stable
 * name, and @command is a shell command to suggest, such as a fix, or NULL.
 * @format gives the finding's text, a lower-case clause.
 */
void kc_find(struct kc_doctor *ctx, enum kc_check_verdict verdict,
	     const char *id, const char *command, const char *format, ...)
	__printf(5, 6);

/* Returns @text, which may be NULL, and has kc_doctor_free() free it. */
char *kc_doctor_keep(struct kc_doctor *ctx, char *text);
#define kc_doctor_text(ctx, ...) kc_doctor_keep(ctx, kc_asprintf(__VA_ARGS__))
/*
 * Quotes @word for a shell. Use it on every part of a suggested command that
 * comes from outside the program.
 */
const char *kc_doctor_quote(struct kc_doctor *ctx, const char *word);
/*
 * Finds the first line of @text that starts with @key, and returns the rest of
 * that line without leading blanks. NULL if there is none, or @text is NULL.
 */
char *kc_doctor_field(struct kc_doctor *ctx, const char *text, const char *key);

/*
 * These take paths as the examined host sees them, and kc_doctor_path() puts
 * @ctx->root in front. If the file cannot be read, kc_doctor_read() returns
 * NULL, and kc_doctor_number() returns @fallback.
 */
const char *kc_doctor_path(struct kc_doctor *ctx, const char *path);
bool kc_doctor_exists(struct kc_doctor *ctx, const char *path);
char *kc_doctor_read(struct kc_doctor *ctx, const char *path);
bool kc_doctor_contains(struct kc_doctor *ctx, const char *path,
			const char *text);
long kc_doctor_number(struct kc_doctor *ctx, const char *path, long fallback);
/* Returns the path that sorts last of those that match @pattern, or NULL. */
const char *kc_doctor_glob(struct kc_doctor *ctx, const char *pattern);

static inline bool kc_doctor_capable(const struct kc_doctor *ctx,
				     int capability)
{
	return ctx->capabilities & BIT(capability);
}

/* The shell command that repeats this "kcollect doctor" under sudo. */
const char *kc_doctor_with_sudo(struct kc_doctor *ctx);
/*
 * The command that runs this program, with sudo unless we have CAP_SYS_ADMIN.
 */
const char *kc_doctor_program(struct kc_doctor *ctx);

#endif
