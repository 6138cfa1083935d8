/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sets up a session of kcollect's kernel module, that is, an open descriptor of
 * /dev/kcollect with its ring buffers, its events and its targets (the tasks to
 * profile). When the module refuses a step, @error explains why.
 */
#ifndef KC_SOURCE_MODULE_DEVICE_H
#define KC_SOURCE_MODULE_DEVICE_H

#include "source/source.h"

#define KC_LOCKDOWN_MODES "/sys/kernel/security/lockdown"

enum kc_lockdown {
	KC_LOCKDOWN_NONE,
	KC_LOCKDOWN_INTEGRITY,
	/* The module refuses sessions under the two values below. */
	KC_LOCKDOWN_CONFIDENTIALITY,
	/* Lockdown is on, in a kernel that has only one level, as in RHEL 8. */
	KC_LOCKDOWN_ONLY_LEVEL,
};

/* Finds the current level in @modes, the text of KC_LOCKDOWN_MODES. */
enum kc_lockdown kc_parse_lockdown(const char *modes);

struct kc_device {
	int fd;
	struct kc_info info;
	struct kc_config config;
};

/*
 * Opens /dev/kcollect, and checks the module's ABI version. -ENODEV: the module
 * is not loaded, or we may not use it. Close @device->fd even on failure.
 */
int kc_device_open(struct kc_device *device, struct kc_error *error);
/*
 * Allocates the ring buffers, and adds the events of @request. @setup, the
 * record that describes the recording, supplies the periods for off-CPU
 * sampling.
 */
int kc_device_configure(struct kc_device *device,
			const struct kc_request *request,
			const struct kc_setup_record *setup,
			struct kc_error *error);
int kc_device_add_targets(struct kc_device *device,
			  const struct kc_request *request,
			  struct kc_error *error);
/*
 * Adds a target process, at any time. -ENOSPC if that exceeds the limit on
 * targets or on threads.
 */
int kc_device_add_process(struct kc_device *device,
			  const struct kc_request *request, u32 pid,
			  struct kc_error *error);
int kc_device_start(struct kc_device *device, struct kc_error *error);

/* Sets the error for a module that is not loaded. */
int kc_fail_not_loaded(struct kc_error *error);
/*
 * Sets the error for EADDRINUSE: another session has conflicting uprobes on the
 * same memory allocator.
 */
int kc_fail_shared_probe(struct kc_error *error);

#endif
