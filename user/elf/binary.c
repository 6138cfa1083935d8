// SPDX-License-Identifier: GPL-2.0-only
/*
 * Maps, reads and frees a loaded ELF file (struct kc_binary), and converts
 * between its file offsets and its addresses.
 */
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "elf/image.h"

#define ENTRY_CODE_BYTES 128
#define MAX_CODE_CANDIDATES 16
#define LARGEST_PAGE_BYTES 65536

/*
 * Huge sparse files could exhaust our address space. So no file over
 * MAX_MAPPED_BYTES is mapped, and the mapped files over LARGE_FILE_BYTES may
 * total at most MAX_LARGE_FILES_BYTES. Smaller files are not counted: their
 * number would reach vm.max_map_count before they filled the address space, and
 * they must still be mapped when large files have used up the limit.
 */
#define MAX_MAPPED_BYTES BIT(36)
#define LARGE_FILE_BYTES BIT(30)
#define MAX_LARGE_FILES_BYTES BIT(40)

static atomic_ullong large_files_bytes;

static u64 large_bytes(const struct kc_binary *binary)
{
	return binary->size > LARGE_FILE_BYTES ? binary->size : 0;
}

/*
 * Keeps access to the file through a mapping, since an open descriptor would
 * count against ulimit -n.
 */
void kc_binary_map(struct kc_binary *binary, int fd)
{
	u8 *contents = MAP_FAILED;
	struct stat file;
	u64 large, total;

	if (fstat(fd, &file))
		return;
	binary->size = min(binary->size, (size_t)file.st_size);
	if (binary->size > MAX_MAPPED_BYTES)
		return;
	large = large_bytes(binary);
	total = atomic_fetch_add(&large_files_bytes, large) + large;
	if (!large || total <= MAX_LARGE_FILES_BYTES)
		contents =
			mmap(NULL, binary->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (contents == MAP_FAILED) {
		large_files_bytes -= large;
		return;
	}
	binary->contents = contents;
	binary->loaded_at = kc_now();
}

u64 kc_binary_size(const struct kc_binary *binary)
{
	return binary->size;
}

bool kc_binary_is_mapped(const struct kc_binary *binary)
{
	return binary->contents;
}

void kc_binary_free(struct kc_binary *binary)
{
	if (!binary)
		return;
	kc_binary_free(binary->debug);
	kc_binary_free(binary->mini);
	kc_binary_free(binary->alt);
	kc_binary_free(binary->package);
	kc_vec_free(&binary->stubs);
	kc_index_free(&binary->by_name);
	kc_vec_free(&binary->frames.index);
	kc_cfi_tables_free(&binary->tables);
	elf_end(binary->elf);
	kc_vec_free(&binary->loaded);
	kc_vec_free(&binary->code);
	kc_vec_free(&binary->data);
	kc_vec_free(&binary->functions);
	for (int kind = 0; kind < KC_UNSIZED_KINDS; kind++)
		kc_vec_free(&binary->unsized[kind]);
	free(binary->build_id);
	if (binary->contents && !binary->image) {
		munmap(binary->contents, binary->size);
		large_files_bytes -= large_bytes(binary);
	}
	free(binary->image);
	free(binary);
}

const char *kc_binary_build_id(const struct kc_binary *binary)
{
	return binary->build_id ?: "";
}

u16 kc_binary_machine(const struct kc_binary *binary)
{
	return binary->machine;
}

bool kc_binary_read(const struct kc_binary *binary, u64 offset, void *out,
		    size_t size)
{
	struct iovec to = { out, size }, from = { .iov_len = size };

	if (!binary->contents || size > binary->size ||
	    offset > binary->size - size)
		return false;
	from.iov_base = binary->contents + offset;
	/*
	 * If the file has been truncated, memcpy() would raise SIGBUS, whereas
	 * process_vm_readv() just fails.
	 */
	return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

bool kc_binary_read_at(const struct kc_binary *binary, u64 address, void *out,
		       size_t size)
{
	kc_vec_for_each(segment, &binary->loaded) {
		u64 offset = address - segment->address;

		if (offset < segment->size && size <= segment->size - offset)
			return kc_binary_read(binary, segment->offset + offset,
					      out, size);
	}
	return false;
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

bool kc_binary_find_code(const struct kc_binary *binary, u64 *offset,
			 const u8 bytes[KC_CODE_PROOF_BYTES])
{
	u8 own[KC_CODE_PROOF_BYTES];
	int tries = MAX_CODE_CANDIDATES;

	kc_vec_for_each(anchor, &binary->loaded) {
		u64 address = *offset - anchor->offset + anchor->address;

		kc_vec_for_each(code, &binary->code) {
			u64 at = address - code->address + code->offset;

			if (address - code->address >= code->size)
				continue;
			if (!tries--)
				return false;
			if (kc_binary_read(binary, at, own, sizeof(own)) &&
			    !memcmp(own, bytes, sizeof(own))) {
				*offset = at;
				return true;
			}
		}
	}
	return false;
}

bool kc_binary_bias(const struct kc_binary *binary, u64 start, u64 offset,
		    u64 *bias)
{
	kc_vec_for_each(segment, &binary->code) {
		/*
		 * A mapping is page-aligned, so it may begin before its
		 * segment.
		 */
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
	if (address - binary->relro.address < binary->relro.size)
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
