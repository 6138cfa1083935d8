// SPDX-License-Identifier: GPL-2.0-only
/* Recognizes a few instructions of x86-64 and arm64 in Go's runtime. */
#include "runtime/go/code.h"

#define ARM_BYTES 4
#define ARM_TLS_REGISTER 27

static void skip(struct kc_go_code *code, size_t bytes)
{
	kc_read_bytes(&code->bytes, bytes);
	code->address += bytes;
}

/*
 * If @code starts with a 64-bit mov or lea whose operand is relative to rip,
 * returns the operand's address; else 0.
 */
static u64 x86_reference(const struct kc_go_code *code)
{
	u32 head = kc_u32_at(code->bytes, 0) & 0xc7fffb;

	if (head != 0x058b48 && head != 0x058d48)
		return 0;
	return code->address + 7 + (s32)kc_u32_at(code->bytes, 3);
}

/*
 * If @code starts with an adrp, and then a 64-bit add or ldr that uses the
 * adrp's result, returns the address that the pair forms; else 0.
 */
static u64 arm_reference(const struct kc_go_code *code)
{
	u32 adrp = kc_u32_at(code->bytes, 0);
	u32 next = kc_u32_at(code->bytes, ARM_BYTES);
	s64 pages = (s32)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
	u64 page = (code->address & ~0xfffULL) + pages * 4096;
	u64 offset = next >> 10 & 0xfff;

	if ((adrp & 0x9f000000) != 0x90000000 ||
	    (next >> 5 & 31) != (adrp & 31))
		return 0;
	if ((next & 0xffc00000) == 0x91000000)
		return page + offset;
	return (next & 0xffc00000) == 0xf9400000 ? page + offset * 8 : 0;
}

u64 kc_go_next_reference(struct kc_go_code *code)
{
	u64 address = 0;

	while (!address && code->bytes.left) {
		address = code->is_arm64 ? arm_reference(code) :
					   x86_reference(code);
		skip(code, code->is_arm64 ? ARM_BYTES : 1);
	}
	return address;
}

/*
 * Reads a thread-local @offset from "mov %fs:OFFSET, REG", or in a PIE from
 * "mov $OFFSET, REG" before a use of fs. False if @in starts with neither.
 */
static bool x86_tls_offset(struct kc_reader in, s64 *offset)
{
	u32 head = kc_u32_at(in, 0);

	if ((head & 0xc7fffbff) == 0x048b4864) {
		*offset = (s32)kc_u32_at(in, 5);
		return true;
	}
	*offset = (s32)kc_u32_at(in, 3);
	return (head & 0xf8fffe) == 0xc0c748 && (u8)kc_u32_at(in, 7) == 0x64;
}

/*
 * Reads a thread-local @offset from "movz x27, #LOW", or from "movz x27, #HIGH,
 * lsl 16" and "movk x27, #LOW". False if @in starts with neither.
 */
static bool arm_tls_offset(struct kc_reader in, s64 *offset)
{
	const u32 mask = 0xffe0001f;
	u32 first = kc_u32_at(in, 0), second = kc_u32_at(in, ARM_BYTES);

	*offset = (u16)(first >> 5);
	if ((first & mask) == (0xd2800000 | ARM_TLS_REGISTER))
		return true;
	*offset = *offset << 16 | (u16)(second >> 5);
	return (first & mask) == (0xd2a00000 | ARM_TLS_REGISTER) &&
	       (second & mask) == (0xf2800000 | ARM_TLS_REGISTER);
}

bool kc_go_tls_offset(struct kc_go_code code, s64 *offset)
{
	if (!code.is_arm64)
		return x86_tls_offset(code.bytes, offset);
	for (; code.bytes.left; skip(&code, ARM_BYTES))
		if (arm_tls_offset(code.bytes, offset))
			return true;
	return false;
}

u32 kc_go_cgo_frame_bytes(struct kc_go_code code)
{
	/* sub $64, %rsp; and $-16, %rsp */
	static const u8 wide[] = {
		0x48, 0x83, 0xec, 64, 0x48, 0x83, 0xe4, 0xf0
	};

	return !code.is_arm64 && code.bytes.left &&
			       memmem(code.bytes.next, code.bytes.left, wide,
				      sizeof(wide)) ?
		       64 :
		       16;
}
