// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "doctor/checks.h"

#define DEVICE "/dev/" KC_DEVICE_NAME
#define CONTAINER_COMMAND             \
	"docker run --device " DEVICE \
	" --cap-add PERFMON --cap-add SYS_PTRACE --cap-add SYSLOG IMAGE"

static bool may_open_sessions(const struct kc_exam *exam)
{
	return kc_exam_capable(exam, CAP_SYS_ADMIN) ||
	       (kc_exam_capable(exam, CAP_PERFMON) &&
		kc_exam_capable(exam, CAP_SYS_PTRACE));
}

static const char *mknod_command(struct kc_exam *exam)
{
	char *minor =
		kc_exam_read(exam, "/sys/class/misc/" KC_DEVICE_NAME "/dev");
	const char *major = strsep(&minor, ":");

	if (!minor)
		return "sudo rmmod kcollect && sudo modprobe kcollect";
	return kc_exam_text(exam,
			    "sudo rm -f " DEVICE " && sudo mknod -m 600 " DEVICE
			    " c %s %s",
			    kc_exam_quote(exam, major),
			    kc_exam_quote(exam, minor));
}

/* Only trying shows what a device cgroup or a security module will say. */
static void check_device(struct kc_exam *exam)
{
	int fd __autoclose =
		open(kc_exam_path(exam, DEVICE), O_RDWR | O_CLOEXEC);
	int err = errno;

	if (fd >= 0)
		kc_find(exam, KC_VERDICT_OK, "permitted", NULL,
			DEVICE " opens");
	else if (err == EUSERS)
		kc_find(exam, KC_VERDICT_PROBLEM, "sessions-exhausted",
			kc_exam_text(exam, "%s status", kc_exam_program(exam)),
			"the module is at its limit on sessions; end one of them");
	else if (err == EACCES || err == EPERM)
		kc_find(exam, KC_VERDICT_PROBLEM, "device-refused",
			exam->in_container ? CONTAINER_COMMAND :
			err == EACCES	   ? kc_exam_with_sudo(exam) :
					     NULL,
			DEVICE
			" is refused, by its mode, a cgroup or the kernel's policy: %s",
			strerror(err));
	else
		kc_find(exam, KC_VERDICT_PROBLEM, "device-missing",
			exam->in_container ? CONTAINER_COMMAND :
					     mknod_command(exam),
			"the module is loaded, but " DEVICE
			" does not lead to it: %s",
			strerror(err));
}

void kc_check_permissions(struct kc_exam *exam)
{
	if (exam->in_user_namespace)
		return;
	if (!may_open_sessions(exam))
		kc_find(exam, KC_VERDICT_PROBLEM, "not-permitted",
			exam->in_container ? CONTAINER_COMMAND :
					     kc_exam_with_sudo(exam),
			"the module takes CAP_SYS_ADMIN, or CAP_PERFMON with CAP_SYS_PTRACE");
	else if (exam->is_loaded)
		check_device(exam);
	else
		kc_find(exam, KC_VERDICT_OK, "permitted", NULL,
			"you may use the module");
}
