// SPDX-License-Identifier: GPL-2.0-only
/*
 * Undoes pending return probes (uretprobes).
 *
 * A return probe replaces a return address by that of a trampoline. No unwinder
 * gets past the trampoline, so a C++ exception thrown inside a probed call ends
 * the program. And the kernel forgets the true address once it sees a probed
 * call at a higher stack address, so a coroutine that yields inside a probed
 * call is killed when that call returns.
 *
 * So a probe is undone before either can happen: the true return address is put
 * back on the stack. The kernel then treats the call as one that was left by
 * longjmp(). All of this runs in the thread's process context, and may sleep.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "compat/compat.h"
#include "capture/arch.h"
#include "source/memory/returns.h"

/*
 * On arm64 a call pushes nothing. The callee, or the kernel for a signal, saves
 * the link register somewhere below the sp at the call, so an undo must search
 * the stack for that copy. The search goes from the call's sp down to the
 * thread's present sp, if the two are at most this far apart.
 */
#define KC_LARGEST_FRAME SZ_16K
/*
 * If the thread's sp is farther than KC_LARGEST_FRAME from the call's sp, the
 * thread may be on another stack, and where the call's own stack ends is
 * unknown. Another thread's stack may lie beyond that end, and must never be
 * written to. So the search then covers only this many bytes. That is safe,
 * since a stack with less room left could not even take a signal.
 */
#define KC_DISTANT_FRAME SZ_2K
/*
 * After an undo, the call's struct return_instance stays in the thread's list
 * of pending return probes. The call's stack may then pass to another thread,
 * which may have a trampoline of its own at the same stack address. A second
 * undo would overwrite that trampoline. So an undone return_instance is marked
 * by this value in ->func, a field that the kernel reads only when the call
 * returns through the trampoline.
 */
#define KC_UNDONE 0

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

/*
 * The kernel's list of current's pending return probes, innermost first. Only
 * the thread itself changes it.
 */
static struct return_instance *kc_pending_returns(void)
{
	return current->utask ? current->utask->return_instances : NULL;
}

/*
 * Finds @caller in the kernel's list, which proves that its return probe is
 * still pending. Returns NULL if it is not. Also reduces *@bytes, so that the
 * search of the stack stops short of any deeper call that is probed.
 */
static struct return_instance *kc_find_pending(const struct kc_caller *caller,
					       u64 *bytes)
{
	struct return_instance *pending = kc_pending_returns();

	for (; pending && pending->stack != caller->sp; pending = pending->next)
		*bytes = min(*bytes, caller->sp - pending->stack);
	if (!pending || pending->func == KC_UNDONE ||
	    pending->orig_ret_vaddr != caller->return_address)
		return NULL;
	return pending;
}

/*
 * On x86 the return address has one known position on the stack. On arm64 every
 * word of the frame that holds the trampoline's address is replaced. Some of
 * those may be stale copies, and replacing them does no harm.
 */
void kc_return_undo(struct kc_caller *caller, u64 sp)
{
	u64 __user *slot = (u64 __user *)(caller->sp + KC_CALL_PUSHES);
	struct return_instance *pending;
	u64 bytes = caller->sp - sp;
	u64 word;

	/*
	 * A shadow stack would keep the trampoline's address, and the return
	 * would fault.
	 */
	if (!(caller->flags & KC_CALLER_PROBED) || kc_has_shadow_stack())
		return;

	if (bytes > KC_LARGEST_FRAME)
		bytes = KC_DISTANT_FRAME;
	pending = kc_find_pending(caller, &bytes);
	if (!pending)
		return;

	if (KC_CALL_PUSHES)
		bytes = KC_CALL_PUSHES;
	for (; bytes >= sizeof(word); bytes -= sizeof(word)) {
		slot--;
		if (get_user(word, slot))
			return;
		if (kc_is_trampoline(word) &&
		    !put_user(caller->return_address, slot)) {
			caller->flags = 0;
			pending->func = KC_UNDONE;
		}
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
