/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A struct kc_binary is one loaded ELF file, and keeps no descriptor open.
 * Lookups in it always give the same result, and are thread-safe except where
 * noted. Addresses are the file's own virtual addresses, before the load bias
 * is added.
 */
#ifndef KC_ELF_BINARY_H
#define KC_ELF_BINARY_H

#include "base/types.h"

struct kc_binary;

/*
 * These two load a binary. Both yield a NULL binary if the input is not ELF.
 * The caller still owns @fd and @bytes. kc_binary_from_fd() subtracts the
 * memory that it keeps from @budget. It returns -EFBIG if the budget is too
 * small, and -E2BIG if the file uses extended section numbering.
 */
int kc_binary_from_fd(struct kc_binary **binary, int fd, u64 *budget);
struct kc_binary *kc_binary_from_bytes(const void *bytes, size_t size);
void kc_binary_free(struct kc_binary *binary);

/* The size of the file, up to the last byte that its headers refer to. */
u64 kc_binary_size(const struct kc_binary *binary);
/*
 * False if the file could not be mapped, as when it is too large. The binary
 * then has no source lines, and kc_binary_read() fails.
 */
bool kc_binary_is_mapped(const struct kc_binary *binary);

/* The build id in hex; empty if @binary has none. */
const char *kc_binary_build_id(const struct kc_binary *binary);

/*
 * Copies from the file. Returns false beyond the end of the file, which
 * somebody may have truncated since it was loaded. Each call costs a system
 * call, since reading the mapping of a truncated file directly would raise
 * SIGBUS.
 */
bool kc_binary_read(const struct kc_binary *binary, u64 offset, void *out,
		    size_t size);

/* As kc_binary_read(), for the bytes that the file loads at @address. */
bool kc_binary_read_at(const struct kc_binary *binary, u64 address, void *out,
		       size_t size);

/* The address of the code at a file offset; false if no code lies there. */
bool kc_binary_address(const struct kc_binary *binary, u64 offset,
		       u64 *address);

#define KC_CODE_PROOF_BYTES 128

/*
 * Whether @bytes, which were read from a process, match the binary's code near
 * the file offset *@offset. That offset is only a guess, since the caller may
 * have extrapolated it from the mapping of another segment, and each segment
 * has its own difference between address and file offset. So this converts
 * *@offset to an address using each loaded segment's difference in turn, and
 * compares the code at that address. On success, *@offset is set to the true
 * file offset.
 */
bool kc_binary_find_code(const struct kc_binary *binary, u64 *offset,
			 const u8 bytes[KC_CODE_PROOF_BYTES]);

/*
 * Computes the load bias, given that the file offset @offset is mapped
 * executable at @start.
 */
bool kc_binary_bias(const struct kc_binary *binary, u64 start, u64 offset,
		    u64 *bias);

/* Whether @address is in a writable segment, and not in its RELRO part. */
bool kc_binary_is_writable(const struct kc_binary *binary, u64 address);

/* Whether @address is in the first few instructions at the ELF entry point. */
bool kc_binary_near_entry(const struct kc_binary *binary, u64 address);

struct kc_symbol {
	u64 start;
	u64 end;
	const char *name; /* mangled, and perhaps with a version */
	bool thumb;	  /* on 32-bit arm: Thumb code */
};

/* The function that contains @address, or NULL; never just the nearest one. */
const struct kc_symbol *kc_binary_function(struct kc_binary *binary,
					   u64 address);

/* Finds a defined symbol of any type. This is a linear search. */
bool kc_binary_lookup(const struct kc_binary *binary, const char *name,
		      u64 *address);
/* Whether @binary defines @name in .dynsym, which is quicker to search. */
bool kc_binary_exports(const struct kc_binary *binary, const char *name);

/*
 * These two are not thread-safe: only the thread that symbolizes frames may
 * call them. kc_binary_stub() returns the PLT stub at @address, named after its
 * target. kc_binary_locate() finds a function of the kernel or a kernel module
 * by name. If several have that name, it picks the one whose size fits @room,
 * the distance to the next function, and fails unless exactly one does.
 */
const struct kc_symbol *kc_binary_stub(struct kc_binary *binary, u64 address);
bool kc_binary_locate(struct kc_binary *binary, const char *name, u64 room,
		      u64 *address);

/*
 * Compares two symbol names for the same address, as strcmp() does, so that the
 * name that is best to show sorts first.
 */
int kc_compare_aliases(const char *a, const char *b);

#endif
