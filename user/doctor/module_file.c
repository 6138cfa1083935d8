// SPDX-License-Identifier: GPL-2.0-only
#include "doctor/module_file.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <version.h>

#include "base/file.h"

#define INSTALLED \
	"/lib/modules/%s/{weak-updates,extra,updates,updates/dkms}/kcollect.ko*"
#define DKMS_NAME "kcollect/" KC_VERSION
#define MODINFO "/sbin/modinfo"
#define MAX_MODINFO_BYTES BIT(20)

/* Never by PATH, since we may be root. */
static int spawn_modinfo(const char *path, int output, pid_t *pid)
{
	char *const argv[] = { MODINFO, "--", (char *)path, NULL };
	char *const env[] = { NULL };
	posix_spawn_file_actions_t actions;
	int err;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
					 O_WRONLY, 0);
	err = posix_spawn(pid, MODINFO, &actions, NULL, argv, env);
	posix_spawn_file_actions_destroy(&actions);
	return -err;
}

/* It knows each way in which distributions compress and sign modules. */
static void ask_modinfo(const char *path, struct kc_buffer *answer)
{
	int ends[2], err;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return;
	err = spawn_modinfo(path, ends[1], &pid);
	close(ends[1]);
	if (!err)
		kc_read_all(ends[0], MAX_MODINFO_BYTES, answer);
	close(ends[0]);
	if (!err)
		waitpid(pid, NULL, 0);
}

static void describe(struct kc_exam *exam, const char *path, bool is_installed)
{
	const char *text;
	KC_BUFFER(answer);
	char *magic;

	ask_modinfo(kc_exam_path(exam, path), &answer);
	text = kc_buffer_text(&answer);
	magic = kc_exam_field(exam, text, "vermagic:");
	exam->file = (struct kc_module_file){
		.path = path,
		.is_installed = is_installed,
		.version = kc_exam_field(exam, text, "version:"),
		.kernel = strsep(&magic, " "),
		.signer = kc_exam_field(exam, text, "signer:"),
	};
}

static const char *installed_for(struct kc_exam *exam, const char *release)
{
	return kc_exam_glob(exam, kc_exam_text(exam, INSTALLED, release));
}

static const char *built_path(struct kc_exam *exam)
{
	return kc_exam_text(exam, "%s/kcollect.ko", exam->checkout);
}

void kc_module_file_find(struct kc_exam *exam)
{
	const char *path = installed_for(exam, exam->release);

	if (path)
		describe(exam, path, true);
	if (!kc_module_file_fits(exam) && exam->checkout &&
	    kc_exam_has(exam, built_path(exam)))
		describe(exam, built_path(exam), false);
	path = exam->file.path ? NULL : installed_for(exam, "*");
	if (!path)
		return;
	/* Its folder tells its kernel, even without modinfo. */
	exam->file.path = path;
	path += strlen("/lib/modules/");
	exam->file.kernel =
		kc_exam_keep(exam, kc_strndup(path, strcspn(path, "/")));
}

bool kc_module_file_fits(const struct kc_exam *exam)
{
	const struct kc_module_file *file = &exam->file;

	/* Red Hat links a module there if another kernel's build suits. */
	return file->path && !strcmp(file->version ?: KC_VERSION, KC_VERSION) &&
	       (!strcmp(file->kernel ?: exam->release, exam->release) ||
		(file->is_installed && strstr(file->path, "/weak-updates/")));
}

bool kc_module_is_possible(struct kc_exam *exam)
{
	return !exam->in_container && kc_exam_has(exam, "/proc/modules") &&
	       strverscmp(exam->release, "5.10") >= 0;
}

const char *kc_module_dkms_install_command(struct kc_exam *exam)
{
	static const char *const installers[] = {
		[KC_FAMILY_DEBIAN] = "apt",
		[KC_FAMILY_REDHAT] = "dnf",
		[KC_FAMILY_SUSE] = "zypper",
	};
	const char *first = "";

	if (!kc_exam_has(exam, "/usr/sbin/dkms") && installers[exam->family])
		first = kc_exam_text(exam, "sudo %s install dkms && ",
				     installers[exam->family]);
	if (!exam->checkout)
		return kc_exam_text(exam, "%ssudo make dkms-install", first);
	return kc_exam_text(exam, "%ssudo make -C %s dkms-install", first,
			    kc_exam_quote(exam, exam->checkout));
}

static const char *dkms_command(struct kc_exam *exam)
{
	const char *which = kc_exam_text(exam, DKMS_NAME " -k %s",
					 kc_exam_quote(exam, exam->release));

	if (!exam->file.is_installed)
		return kc_exam_text(exam, "sudo dkms install %s", which);
	return kc_exam_text(
		exam,
		"sudo dkms build --force %s && sudo dkms install --force %s",
		which, which);
}

const char *kc_module_build_command(struct kc_exam *exam)
{
	if (exam->checkout)
		return kc_exam_text(exam, "make -C %s module",
				    kc_exam_quote(exam, exam->checkout));
	if (kc_exam_has(exam, "/usr/src/kcollect-" KC_VERSION "/dkms.conf"))
		return dkms_command(exam);
	switch (exam->family) {
	case KC_FAMILY_DEBIAN:
		return "sudo apt install ./kcollect-dkms_" KC_VERSION
		       "_all.deb";
	case KC_FAMILY_REDHAT:
		return "sudo dnf install ./kcollect-dkms-" KC_VERSION
		       "-*.noarch.rpm";
	default:
		return kc_module_dkms_install_command(exam);
	}
}

const char *kc_module_load_command(struct kc_exam *exam)
{
	if (!exam->checkout ||
	    (exam->file.is_installed && kc_module_file_fits(exam)))
		return "sudo modprobe kcollect";
	return kc_exam_text(exam, "sudo insmod %s",
			    kc_exam_quote(exam, built_path(exam)));
}
