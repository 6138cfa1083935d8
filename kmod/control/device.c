// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file operations of /dev/kcollect. Each open file is a session: one
 * profiling run, with its own ring buffers (see session/session.h).
 */
#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "target/remote.h"
#include "capture/peek.h"
#include "source/syscall.h"
#include "session/session.h"
#include "control/access.h"
#include "control/control.h"
#include "control/symbol.h"

union kc_argument {
	struct kc_info info;
	struct kc_config config;
	struct kc_event_spec event;
	struct kc_counter_spec counter;
	struct kc_target_spec target;
	struct kc_thread_spec thread;
	struct kc_chain_spec chain;
	/*
	 * For KC_IOC_STATS. Only @totals.stats, at the start of the struct, is
	 * copied to user space.
	 */
	struct kc_totals totals;
	struct kc_read_spec read;
	struct kc_symbol_spec symbol;
	struct kc_syscalls_spec syscalls;
	struct kc_probe_spec probe;
	struct kc_traps traps;
};

static int kc_device_open(struct inode *inode, struct file *file)
{
	struct kc_session *session;
	int err = kc_access_check();

	if (err)
		return err;

	session = kc_session_open(!kc_access_sees_kernel());
	if (IS_ERR(session))
		return PTR_ERR(session);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

/*
 * Ends the session. No ring is still mapped, since each mapping holds a
 * reference to the file.
 */
static int kc_device_release(struct inode *inode, struct file *file)
{
	kc_session_close(file->private_data);
	return 0;
}

/*
 * Whoever holds the descriptor may read the session's counters and stop it.
 * Anything else takes the same capabilities as opening the device.
 */
static int kc_device_permit(unsigned int request)
{
	switch (request) {
	case KC_IOC_INFO:
	case KC_IOC_STATS:
	case KC_IOC_SYSCALLS:
	case KC_IOC_TRAPS:
	case KC_IOC_STOP:
		return 0;
	case KC_IOC_CONFIGURE:
	case KC_IOC_ADD_EVENT:
	case KC_IOC_ADD_COUNTER:
	case KC_IOC_ADD_TARGET:
	case KC_IOC_ADD_PROBE:
	case KC_IOC_SET_THREAD:
	case KC_IOC_SET_CHAIN:
	case KC_IOC_START:
	case KC_IOC_READ:
	case KC_IOC_SYMBOL:
		return kc_access_check();
	default:
		return -ENOTTY;
	}
}

static int kc_device_serve(struct kc_session *session, unsigned int request,
			   union kc_argument *argument)
{
	switch (request) {
	case KC_IOC_INFO:
		kc_module_info(&argument->info);
		argument->info.session_id = session->id;
		return 0;
	case KC_IOC_CONFIGURE:
		return kc_session_configure(session, &argument->config);
	case KC_IOC_ADD_EVENT:
		return kc_session_add_event(session, &argument->event);
	case KC_IOC_ADD_COUNTER:
		return kc_session_add_counter(session, &argument->counter);
	case KC_IOC_ADD_TARGET:
		return kc_session_add_target(session, &argument->target);
	case KC_IOC_ADD_PROBE:
		return kc_session_add_probe(session, &argument->probe);
	case KC_IOC_TRAPS:
		kc_session_traps(session, &argument->traps);
		return 0;
	case KC_IOC_SET_THREAD:
		return kc_session_set_thread(session, &argument->thread);
	case KC_IOC_SET_CHAIN:
		return kc_session_set_chain(session, &argument->chain);
	case KC_IOC_START:
		return kc_session_start(session);
	case KC_IOC_STOP:
		return kc_session_stop(session);
	case KC_IOC_STATS:
		kc_session_read_stats(session, &argument->totals);
		return 0;
	case KC_IOC_SYMBOL:
		if (session->scope.hide_kernel)
			return -EPERM;
		return kc_symbol_look_up(&argument->symbol);
	default:
		return -ENOTTY;
	}
}

static int kc_device_read(struct kc_session *session,
			  const struct kc_read_spec *spec)
{
	struct mm_struct *mm;
	int err;

	if (memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	if (spec->length > KC_MAX_READ_BYTES)
		return -ERANGE;

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	mm = kc_session_get_mm(session, spec->tid);
	mutex_unlock(&session->lock);
	if (IS_ERR(mm))
		return PTR_ERR(mm);

	err = kc_peek(mm, spec->address, u64_to_user_ptr(spec->buffer),
		      spec->length);
	kc_remote_put_mm(mm);
	return err;
}

/*
 * Copies the argument in, serves the request, and copies the result out. A user
 * page can take for ever to fault in, so no lock is held during the copies.
 */
static int kc_device_exchange(struct kc_session *session, unsigned int request,
			      void __user *user, union kc_argument *argument)
{
	size_t size = min_t(size_t, _IOC_SIZE(request), sizeof(*argument));
	int err;

	if ((_IOC_DIR(request) & _IOC_WRITE) &&
	    copy_from_user(argument, user, size))
		return -EFAULT;
	if (request == KC_IOC_READ)
		return kc_device_read(session, &argument->read);
	if (request == KC_IOC_SYSCALLS)
		return kc_syscalls_read(&session->scope, &argument->syscalls);

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	err = kc_device_serve(session, request, argument);
	mutex_unlock(&session->lock);

	if (!err && (_IOC_DIR(request) & _IOC_READ) &&
	    copy_to_user(user, argument, size))
		return -EFAULT;
	return err;
}

static long kc_device_ioctl(struct file *file, unsigned int request,
			    unsigned long address)
{
	union kc_argument *argument;
	int err = kc_device_permit(request);

	if (err)
		return err;

	argument = kzalloc(sizeof(*argument), GFP_KERNEL);
	if (!argument)
		return -ENOMEM;
	err = kc_device_exchange(file->private_data, request,
				 (void __user *)address, argument);
	kfree(argument);
	return err;
}

static int kc_device_mmap(struct file *file, struct vm_area_struct *vma)
{
	return kc_session_mmap(file->private_data, vma);
}

static __poll_t kc_device_poll(struct file *file, poll_table *wait)
{
	return kc_session_poll(file->private_data, file, wait);
}

static const struct file_operations kc_device_operations = {
	.owner = THIS_MODULE,
	.open = kc_device_open,
	.release = kc_device_release,
	.unlocked_ioctl = kc_device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = kc_device_mmap,
	.poll = kc_device_poll,
};

struct miscdevice kc_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KC_DEVICE_NAME,
	.fops = &kc_device_operations,
	.mode = 0600,
};
