// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "elf/image.h"

#define ENTRY_CODE_BYTES 128
#define LARGEST_PAGE_BYTES 65536

void kc_binary_free(struct kc_binary *binary)
{
	if (!binary)
		return;
	kc_binary_free(binary->debug);
	kc_binary_free(binary->mini);
	kc_binary_free(binary->alt);
	kc_vec_free(&binary->stubs);
	kc_index_free(&binary->by_name);
	kc_vec_free(&binary->frames.index);
	kc_cfi_tables_free(&binary->tables);
	elf_end(binary->elf);
	kc_vec_free(&binary->code);
	kc_vec_free(&binary->data);
	kc_vec_free(&binary->functions);
	free(binary->build_id);
	if (binary->contents && !binary->image)
		munmap(binary->contents, binary->size);
	free(binary->image);
	free(binary);
}

const char *kc_binary_build_id(const struct kc_binary *binary)
{
	return binary->build_id ?: "";
}

bool kc_binary_read(const struct kc_binary *binary, u64 offset, void *out,
		    size_t size)
{
	struct iovec to = { out, size }, from = { .iov_len = size };

	if (!binary->contents || size > binary->size ||
	    offset > binary->size - size)
		return false;
	from.iov_base = binary->contents + offset;
	/* Where a load would raise SIGBUS, this fails. */
	return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

bool kc_binary_address(const struct kc_binary *binary, u64 offset, u64 *address)
{
	kc_vec_for_each(segment, &binary->code) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool kc_binary_bias(const struct kc_binary *binary, u64 start, u64 offset,
		    u64 *bias)
{
	kc_vec_for_each(segment, &binary->code) {
		/* A mapping starts on a page, and its segment may not. */
		if (offset < segment->offset + segment->size &&
		    offset + LARGEST_PAGE_BYTES > segment->offset) {
			*bias = start - offset + segment->offset -
				segment->address;
			return true;
		}
	}
	return false;
}

bool kc_binary_is_writable(const struct kc_binary *binary, u64 address)
{
	if (address - binary->sealed.address < binary->sealed.size)
		return false;
	kc_vec_for_each(segment, &binary->data)
		if (address - segment->address < segment->size)
			return true;
	return false;
}

bool kc_binary_near_entry(const struct kc_binary *binary, u64 address)
{
	return binary->entry && address - binary->entry < ENTRY_CODE_BYTES;
}
