// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a profiled process's memory for KC_IOC_READ, without waiting for its
 * mmap_lock or for a page fault.
 */
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "target/remote.h"
#include "capture/copy.h"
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
	size_t piece, copied;

	kthread_use_mm(peek->mm);
	do {
		piece = min_t(size_t, peek->size - peek->copied, SZ_4K);
		local_irq_disable();
		copied = kc_copy_user(peek->bytes + peek->copied,
				      peek->address + peek->copied, piece);
		local_irq_enable();
		peek->copied += copied;
	} while (copied && peek->copied < peek->size);
	kthread_unuse_mm(peek->mm);
}

/*
 * Returns -EFAULT if the range has device memory, where a read can have side
 * effects, or -EBUSY if that cannot be checked because mmap_lock is held.
 */
static int kc_peek_check(struct mm_struct *mm, unsigned long from, u32 size)
{
	struct vm_area_struct *vma;
	int err = 0;

	if (!mmap_read_trylock(mm))
		return -EBUSY;
	for (vma = find_vma(mm, from);
	     size && vma && vma->vm_start < from + size;
	     vma = find_vma(mm, vma->vm_end)) {
		if (vma->vm_flags & (VM_IO | VM_PFNMAP))
			err = -EFAULT;
	}
	mmap_read_unlock(mm);
	return err;
}

/* Returns how many bytes of @mm could be read, or a negative errno. */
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
	unsigned long from = kc_untagged(address);
	int state = kc_peek_check(mm, from, size);
	long copied;

	if (!size || state == -EFAULT)
		return state;

	copied = kc_peek_copy(mm, from, to, size);
	if (copied < 0)
		return copied;
	return copied == size ? 0 : state ?: -EFAULT;
}
