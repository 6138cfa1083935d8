// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "target/remote.h"
#include "capture/arch.h"
#include "capture/peek.h"

struct kc_peek {
	struct work_struct work;
	struct mm_struct *mm;
	unsigned long address;
	size_t size;
	size_t copied;
	u8 bytes[];
};

static void kc_peek_work(struct work_struct *work)
{
	struct kc_peek *peek = container_of(work, struct kc_peek, work);

	kthread_use_mm(peek->mm);
	local_irq_disable();
	peek->copied =
		kc_arch_copy_user(peek->bytes, peek->address, peek->size);
	local_irq_enable();
	kthread_unuse_mm(peek->mm);
}

static bool kc_mmap_lock_is_free(struct mm_struct *mm)
{
	if (!mmap_read_trylock(mm))
		return false;
	mmap_read_unlock(mm);
	return true;
}

/* How much it read of the target, or a negative errno. */
static long kc_peek_copy(struct mm_struct *mm, unsigned long address,
			 void __user *to, u32 size)
{
	struct kc_peek *peek;
	long result;

	if (address > KC_USER_LIMIT - size)
		return 0;
	peek = kvzalloc(struct_size(peek, bytes, size), GFP_KERNEL);
	if (!peek)
		return -ENOMEM;

	peek->mm = mm;
	peek->address = address;
	peek->size = size;
	INIT_WORK(&peek->work, kc_peek_work);
	queue_work(kc_remote_queue, &peek->work);
	flush_work(&peek->work);

	result = peek->copied;
	if (result == size && copy_to_user(to, peek->bytes, size))
		result = -EFAULT;
	kvfree(peek);
	return result;
}

int kc_peek(struct mm_struct *mm, u64 address, void __user *to, u32 size)
{
	long copied;

	if (!size)
		return kc_mmap_lock_is_free(mm) ? 0 : -EBUSY;

	copied = kc_peek_copy(mm, kc_untagged(address), to, size);
	if (copied < 0)
		return copied;
	if (copied == size)
		return 0;
	return kc_mmap_lock_is_free(mm) ? -EFAULT : -EBUSY;
}
