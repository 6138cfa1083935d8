// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies user memory on a machine with several NUMA nodes.
 *
 * NUMA balancing keeps making a process's pages PROT_NONE, and learns from the
 * next fault which node uses each of them. A thread seldom touches its outer
 * stack frames, and a sleeping one touches nothing, so most pages of most
 * stacks stay that way. Page faults cannot be handled while a sample is taken.
 * So this code finds such a page in the page table instead, and reads it
 * through the kernel's direct map, which also leaves the balancer's statistics
 * alone.
 *
 * A page table does not tell these pages from resident ones that mprotect() has
 * made PROT_NONE, so those are read too, as they are through /proc/PID/mem.
 *
 * Every function here needs interrupts off, and is safe in any context.
 */
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "capture/copy.h"

#define KC_BOUNCE_BYTES 256

/*
 * Returns the page frame number of the PROT_NONE page at @address in current's
 * address space, or 0 if there is no such page. As in get_user_pages_fast(),
 * having interrupts off keeps the page tables from being freed, and each entry
 * is read only once, since it may change.
 */
static unsigned long kc_protnone_pfn(unsigned long address)
{
	pgd_t *pgdp = pgd_offset(current->mm, address), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t pmd;
	pte_t pte;

	if (!pgd_present(pgd) || pgd_bad(pgd))
		return 0;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d) || p4d_bad(p4d))
		return 0;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud) || pud_bad(pud))
		return 0;
	pmd = READ_ONCE(*pmd_offset_lockless(pudp, pud, address));
	if (pmd_protnone(pmd))
		return pmd_pfn(pmd) + pte_index(address);
	if (!pmd_present(pmd) || pmd_bad(pmd))
		return 0;
	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	return pte_protnone(pte) && !pte_special(pte) ? pte_pfn(pte) : 0;
}

/*
 * Copies from within one page, which kc_protnone_pfn() has found at @pfn.
 * Nothing pins that page: it can be unmapped and given to another process
 * meanwhile. @to may be in a ring buffer that user space can read at any
 * moment. So each piece is read into a bounce buffer, and goes to @to only if
 * the page table still maps the same page afterwards.
 */
static size_t kc_copy_protnone(u8 *to, unsigned long from, size_t size,
			       unsigned long pfn)
{
	const u8 *bytes = __va(PFN_PHYS(pfn) + offset_in_page(from));
	struct page *page = pfn_to_online_page(pfn);
	u8 bounce[KC_BOUNCE_BYTES];
	size_t done, piece;

	/* A read of a device's memory can have side effects. */
	if (!page || PageReserved(page))
		return 0;
	/*
	 * If the CPU mispredicts a branch in kc_protnone_pfn(), it can mistake
	 * a huge page's contents for a page table. The profiled process chooses
	 * those contents, and so could choose the @pfn that is read
	 * speculatively.
	 */
	kc_arch_stop_speculation();
	for (done = 0; done < size; done += piece) {
		piece = min(size - done, sizeof(bounce));
		if (copy_from_kernel_nofault(bounce, bytes + done, piece))
			break;
		/* Finish reading the page before rechecking its entry. */
		smp_rmb();
		if (kc_protnone_pfn(from) != pfn)
			break;
		memcpy(to + done, bounce, piece);
	}
	return done;
}

/*
 * Checks each page for PROT_NONE before copying from it, rather than after a
 * copy has failed, since a walk of the page table is far cheaper than a fault.
 */
size_t kc_copy_user_numa(void *to, unsigned long from, size_t size)
{
	size_t done = 0, piece, copied;
	unsigned long pfn;

	if (!current->mm || !kc_arch_page_tables_are_stable())
		return kc_arch_copy_user(to, from, size);
	do {
		piece = min_t(size_t, size - done,
			      PAGE_SIZE - offset_in_page(from));
		pfn = kc_protnone_pfn(from);
		copied = pfn ? kc_copy_protnone(to + done, from, piece, pfn) :
			       kc_arch_copy_user(to + done, from, piece);
		from += copied;
		done += copied;
	} while (copied == piece && done < size);
	return done;
}
