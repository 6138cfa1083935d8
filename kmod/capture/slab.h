/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads kernel objects on which the module holds neither a reference nor a
 * lock. Such an object may be freed and reused at any moment, so whoever reads
 * it must check afterwards that it is still the same. Safe in any context.
 */
#ifndef KC_SLAB_H
#define KC_SLAB_H

#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

static inline bool kc_is_in_slab(const void *address)
{
	struct page *page;

	if (!virt_addr_valid(address))
		return false;
	page = pfn_to_online_page(PHYS_PFN(__pa(address)));
	return page && PageSlab(compound_head(page));
}

/*
 * Copies @size bytes, or returns false. A pointer that was read from a freed
 * object or from a stack can lead anywhere, and even the direct map has pages
 * that are unsafe to read, such as a device's. So this reads only slab pages.
 * @size is at most a page.
 */
static inline bool kc_slab_copy(void *to, const void *from, size_t size)
{
	return !size ||
	       (kc_is_in_slab(from) && kc_is_in_slab(from + size - 1) &&
		!copy_from_kernel_nofault(to, from, size));
}

/* Sets the variable @to to the field @from. Returns false if it cannot. */
#define kc_slab_read(to, from)                                     \
	({                                                         \
		BUILD_BUG_ON(sizeof(to) != sizeof(from));          \
		kc_slab_copy(&(to), (__force const void *)&(from), \
			     sizeof(to));                          \
	})

#endif
