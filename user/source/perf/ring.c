// SPDX-License-Identifier: GPL-2.0-only
/* Opens one perf ring buffer, and reads its records. */
#include "source/perf/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/*
 * With the sample_type of kc_perf_attr_init(), a sample has its timestamp
 * SAMPLE_TIME_OFFSET bytes after its start. Any other record has its timestamp
 * TRAILER_TIME_OFFSET bytes before its end.
 */
#define SAMPLE_TIME_OFFSET 32
#define TRAILER_TIME_OFFSET 24
/* An upper bound on the size of a record about a task or a mapping. */
#define TASK_RECORD_BYTES 8192

void kc_perf_attr_init(struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER5,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

void kc_perf_attr_track_tasks(struct perf_event_attr *attr)
{
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
}

int kc_perf_event_open(struct perf_event_attr *attr, int pid, int cpu,
		       unsigned long flags)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1,
			 flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static const u8 *byte_at(const struct kc_perf_ring *ring, u64 offset)
{
	return ring->data + ((ring->tail + offset) & (ring->size - 1));
}

/*
 * Records are 8-byte aligned, so neither a header nor a timestamp can wrap
 * around the end of the ring.
 */
static u64 time_of(const struct kc_perf_ring *ring,
		   const struct perf_event_header *record)
{
	return *(const u64 *)byte_at(ring, record->type == PERF_RECORD_SAMPLE ?
						   SAMPLE_TIME_OFFSET :
						   record->size -
							   TRAILER_TIME_OFFSET);
}

static bool peek(struct kc_stream *stream, u64 *time)
{
	const struct kc_perf_ring *ring =
		container_of(stream, struct kc_perf_ring, stream);

	if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) ==
	    ring->tail)
		return false;
	*time = time_of(ring,
			(const struct perf_event_header *)byte_at(ring, 0));
	return true;
}

/*
 * Whether the ring, while its tail was at @old_tail, was so full that a
 * side-band record may have been dropped. perf reports a loss only with the
 * next record, which may never come.
 */
static bool may_have_lost(const struct kc_perf_ring *ring, u64 old_tail)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) -
		       old_tail >
	       ring->size - TASK_RECORD_BYTES;
}

static void take(struct kc_stream *stream, struct kc_record_sink *sink)
{
	struct kc_perf_ring *ring =
		container_of(stream, struct kc_perf_ring, stream);
	const struct perf_event_header *record =
		(const struct perf_event_header *)byte_at(ring, 0);
	size_t before_wrap = ring->data + ring->size - byte_at(ring, 0);
	struct kc_buffer *unwrapped = &ring->reader->unwrapped;
	u64 time = time_of(ring, record), old_tail = ring->tail;

	if (record->size > before_wrap) {
		unwrapped->size = 0;
		kc_buffer_add(unwrapped, record, before_wrap);
		kc_buffer_add(unwrapped, ring->data,
			      record->size - before_wrap);
		record = (const struct perf_event_header *)unwrapped->bytes;
	}
	ring->reader->convert(ring->reader, record, time, sink);
	ring->tail += record->size;
	__atomic_store_n(&ring->control->data_tail, ring->tail,
			 __ATOMIC_RELEASE);
	if (ring->system_wide && may_have_lost(ring, old_tail))
		kc_put_bare(sink, KC_RECORD_RESCAN, time);
}

int kc_perf_ring_open(struct kc_perf_ring **ring, struct kc_perf_reader *reader,
		      u32 cpu, u64 size, bool system_wide)
{
	struct perf_event_mmap_page *control;
	struct perf_event_attr attr;
	int fd;

	kc_perf_attr_init(&attr);
	if (system_wide)
		kc_perf_attr_track_tasks(&attr);
	attr.disabled = !system_wide;
	attr.watermark = 1;
	attr.wakeup_watermark = size / 4;
	fd = kc_perf_event_open(&attr, system_wide ? -1 : 0, cpu, 0);
	if (fd < 0)
		return fd;
	control = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE,
		       MAP_SHARED, fd, 0);
	if (control == MAP_FAILED) {
		close(fd);
		return -ENOMEM;
	}
	*ring = kc_new(struct kc_perf_ring);
	**ring = (struct kc_perf_ring){
		.stream = { .peek = peek, .take = take },
		.reader = reader,
		.fd = fd,
		.cpu = cpu,
		.control = control,
		.data = (const u8 *)control + getpagesize(),
		.size = size,
		.system_wide = system_wide,
	};
	return 0;
}

void kc_perf_ring_close(struct kc_perf_ring *ring)
{
	munmap(ring->control, getpagesize() + ring->size);
	close(ring->fd);
	free(ring);
}
