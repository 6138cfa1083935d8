// SPDX-License-Identifier: GPL-2.0-only
/* Allocates and maps one CPU's ring buffer, and publishes its records. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "ring/quota.h"
#include "ring/ring.h"

/* A profiler's buffers are no reason to call the OOM killer. */
#define KC_RING_GFP \
	(GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

static unsigned int kc_ring_data_pages(const struct kc_ring *ring)
{
	return ring->size >> PAGE_SHIFT;
}

/*
 * The number of pages in the reader's read-only mapping: one for the head
 * pointer, then the data pages, mapped twice in a row so that a record that
 * wraps around is contiguous. The page of the tail pointer comes next in
 * ring->pages, so this number is also that page's index.
 */
static unsigned int kc_ring_read_pages(const struct kc_ring *ring)
{
	return 1 + 2 * kc_ring_data_pages(ring);
}

static int kc_ring_alloc_pages(struct kc_ring *ring, int node)
{
	unsigned int count = kc_ring_data_pages(ring);
	unsigned int tail = kc_ring_read_pages(ring);
	unsigned int i;

	ring->pages = kvcalloc(tail + 1, sizeof(*ring->pages),
			       GFP_KERNEL | __GFP_NOWARN);
	if (!ring->pages)
		return -ENOMEM;

	for (i = 0; i <= count; i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		ring->pages[i] = alloc_pages_node(node, KC_RING_GFP, 0);
		if (!ring->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	memcpy(&ring->pages[1 + count], &ring->pages[1],
	       count * sizeof(*ring->pages));

	ring->pages[tail] = alloc_pages_node(node, KC_RING_GFP, 0);
	return ring->pages[tail] ? 0 : -ENOMEM;
}

int kc_ring_init(struct kc_ring *ring, const struct kc_config *config, int node,
		 struct kc_waker *waker)
{
	int err = kc_quota_charge(config->ring_bytes);

	if (err)
		return err;

	*ring = (struct kc_ring){
		.size = config->ring_bytes,
		.wakeup_bytes = config->wakeup_bytes,
		.waker = waker,
	};
	err = kc_ring_alloc_pages(ring, node);
	if (err)
		goto destroy;

	err = -ENOMEM;
	ring->data = vmap(&ring->pages[1], 2 * kc_ring_data_pages(ring), VM_MAP,
			  PAGE_KERNEL);
	if (!ring->data)
		goto destroy;

	ring->shared_head = page_address(ring->pages[0]);
	ring->shared_tail = page_address(ring->pages[kc_ring_read_pages(ring)]);
	return 0;

destroy:
	kc_ring_destroy(ring);
	return err;
}

/* Frees the ring, even one whose pages were allocated only in part. */
void kc_ring_destroy(struct kc_ring *ring)
{
	unsigned int tail = kc_ring_read_pages(ring), i;

	if (ring->data)
		vunmap(ring->data);
	for (i = 0; ring->pages && i <= tail; i++) {
		/* The data's pages are listed twice, and must be freed once. */
		if (ring->pages[i] &&
		    (i <= kc_ring_data_pages(ring) || i == tail))
			__free_page(ring->pages[i]);
		cond_resched();
	}
	kvfree(ring->pages);
	kc_quota_uncharge(ring->size);
}

static int kc_ring_map(struct vm_area_struct *vma, struct page **pages,
		       unsigned int count)
{
	if (!(vma->vm_flags & VM_MAYSHARE) || vma_pages(vma) != count)
		return -EINVAL;

	/*
	 * VM_DONTCOPY: a mapping holds the file, so a child's copy would keep
	 * the file open, and the sampling going, after the reader has died.
	 */
	kc_vm_flags_change(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP, 0);
	return vm_map_pages_zero(vma, pages, count);
}

int kc_ring_map_data(struct kc_ring *ring, struct vm_area_struct *vma)
{
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;

	kc_vm_flags_change(vma, 0, VM_MAYWRITE);
	return kc_ring_map(vma, ring->pages, kc_ring_read_pages(ring));
}

int kc_ring_map_tail(struct kc_ring *ring, struct vm_area_struct *vma)
{
	return kc_ring_map(vma, &ring->pages[kc_ring_read_pages(ring)], 1);
}

static u32 kc_ring_used(const struct kc_ring *ring)
{
	/*
	 * Pairs with the reader's release of the tail. The reader has finished
	 * with the bytes before the tail, so they may now be overwritten.
	 */
	u64 tail = smp_load_acquire(&ring->shared_tail->tail);

	return min_t(u64, READ_ONCE(ring->head) - tail, ring->size);
}

bool kc_ring_wants_reader(const struct kc_ring *ring)
{
	u64 since_overflow =
		READ_ONCE(ring->head) - READ_ONCE(ring->overflow_head);
	u32 used = kc_ring_used(ring);

	return used >= ring->wakeup_bytes || used > since_overflow;
}

bool kc_ring_is_half_full(const struct kc_ring *ring)
{
	return kc_ring_used(ring) >= max(ring->size / 2, ring->wakeup_bytes);
}

static u8 *kc_ring_front(const struct kc_ring *ring)
{
	return ring->data + (ring->head & (ring->size - 1));
}

void kc_ring_begin(struct kc_ring *ring, struct kc_writer *writer)
{
	writer->next = kc_ring_front(ring);
	writer->end = writer->next + (ring->size - kc_ring_used(ring));
	writer->overflow = false;
}

bool kc_ring_commit(struct kc_ring *ring, const struct kc_writer *writer)
{
	u64 head = ring->head + kc_writer_since(writer, kc_ring_front(ring));

	if (writer->overflow) {
		WRITE_ONCE(ring->overflow_head, ring->head);
	} else {
		WRITE_ONCE(ring->head, head);
		/*
		 * Pairs with the reader's acquire: a reader that sees the new
		 * head also sees the records.
		 */
		smp_store_release(&ring->shared_head->head, head);
	}
	if (kc_ring_wants_reader(ring))
		kc_waker_kick(ring->waker);
	return !writer->overflow;
}
