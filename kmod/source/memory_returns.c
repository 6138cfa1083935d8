// SPDX-License-Identifier: GPL-2.0-only
/*
 * A return probe replaces a return address by that of a trampoline. No unwinder
 * gets past that, so an exception ends the program. And the kernel forgets the
 * true address once it sees a call on a higher stack, so a coroutine that
 * yields meanwhile is killed when it returns.
 *
 * With the address put back, the kernel treats the call as one that was left by
 * longjmp(). All of this runs in the thread's process context, and may sleep.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>

#ifdef CONFIG_UPROBES
#include "capture/arch.h"
#include "source/memory.h"

/* Where a call pushes nothing, the callee or a signal saves it within this. */
#define KC_LARGEST_FRAME SZ_16K
/*
 * From another stack, the end of the call's own is unknown, and beyond it lie
 * another thread's calls. One that has less room than this takes no signal.
 */
#define KC_DISTANT_FRAME SZ_2K

bool kc_is_trampoline(unsigned long address)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	const char *name = NULL;
	bool found;

	if (!address || offset_in_page(address) || mmap_read_lock_killable(mm))
		return false;

	vma = find_vma(mm, address);
	if (vma && vma->vm_start == address && vma->vm_ops && vma->vm_ops->name)
		name = vma->vm_ops->name(vma);
	found = name && !strcmp(name, "[uprobes]");
	mmap_read_unlock(mm);
	return found;
}

/* Innermost first. Only the thread itself changes the list. */
static const struct return_instance *kc_pending_returns(void)
{
	return current->utask ? current->utask->return_instances : NULL;
}

/*
 * How many bytes below its sp belong to @caller and to no other probed call.
 * Negative unless the kernel's own list proves that its return is pending.
 */
static long kc_pending_frame(const struct kc_caller *caller, u64 sp)
{
	const struct return_instance *pending = kc_pending_returns();
	u64 bytes = min_t(u64, KC_LARGEST_FRAME, caller->sp - sp);

	if (sp > caller->sp)
		bytes = KC_DISTANT_FRAME;
	for (; pending && pending->stack != caller->sp; pending = pending->next)
		bytes = min(bytes, caller->sp - pending->stack);
	if (!pending || pending->orig_ret_vaddr != caller->return_address)
		return -ENOENT;
	return bytes;
}

/* Stale copies lie about in a frame too, and to replace those does no harm. */
void kc_return_undo(struct kc_caller *caller, u64 sp)
{
	u64 __user *slot = (u64 __user *)(caller->sp + KC_CALL_PUSHES);
	long bytes;
	u64 word;

	if (!(caller->flags & KC_CALLER_PROBED))
		return;

	bytes = kc_pending_frame(caller, sp);
	if (KC_CALL_PUSHES && bytes >= 0)
		bytes = KC_CALL_PUSHES;
	for (; bytes > 0; bytes -= sizeof(word)) {
		slot--;
		if (get_user(word, slot))
			return;
		if (kc_is_trampoline(word) &&
		    !put_user(caller->return_address, slot))
			caller->flags = 0;
	}
}

void kc_returns_undo_below(u64 limit, u64 sp)
{
	const struct return_instance *pending;
	struct kc_caller caller;

	for (pending = kc_pending_returns(); pending; pending = pending->next) {
		caller = (struct kc_caller){
			.sp = pending->stack,
			.return_address = pending->orig_ret_vaddr,
			.flags = KC_CALLER_PROBED,
		};
		if (caller.sp < limit)
			kc_return_undo(&caller, sp);
	}
}
#endif
