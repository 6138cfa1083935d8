// SPDX-License-Identifier: GPL-2.0-only
/* Our CFI rows against those of libdw, over all the code of real libraries. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/memory.h"
#include "elf/cfi.h"
#include "fake_elf.h"
#include "test.h"

#define CODE_BYTES 2000000

static void compare_rule(const struct kc_cfi_rule *rule, Dwarf_Frame *frame,
			 int reg)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	CHECK_EQ(dwarf_frame_register(frame, reg, storage, &ops, &count), 0);
	/* libdw adds that sp is the CFA. */
	if (!rule)
		CHECK(!count ||
		      (count == 2 && ops[1].atom == DW_OP_stack_value));
	else if (rule->how == KC_CFI_OFFSET)
		CHECK_EQ(rule->offset, count == 2 ? ops[1].number : 0);
	else if (rule->how == KC_CFI_REGISTER)
		CHECK_EQ(rule->base, ops[0].number);
	else
		CHECK(count > 1);
}

static void compare_row(const struct kc_cfi_row *row, Dwarf_Frame *frame)
{
	bool signal_frame;
	Dwarf_Op *ops;
	size_t count;

	CHECK_EQ(row->return_reg,
		 dwarf_frame_info(frame, NULL, NULL, &signal_frame));
	CHECK_EQ(row->signal_frame, signal_frame);
	CHECK_EQ(dwarf_frame_cfa(frame, &ops, &count), 0);
	CHECK_EQ(row->cfa.how == KC_CFI_REGISTER, count == 1);
	if (count == 1) {
		CHECK_EQ(row->cfa.base, ops->number);
		CHECK_EQ(row->cfa.offset, ops->number2);
	}
	for (int reg = 0; reg < KC_CFI_REGS; reg++)
		compare_rule(kc_cfi_rule_for(row, reg), frame, reg);
}

static void compare_library(const char *path, bool hide_sections)
{
	struct kc_binary *binary;
	Dwarf_CFI *cfi;
	KC_BUFFER(image);
	int rows = 0;
	Elf *elf;

	CHECK_EQ(kc_read_file(path, BIT(30), &image), 0);
	if (hide_sections) {
		((Elf64_Ehdr *)image.bytes)->e_shoff = 0;
		((Elf64_Ehdr *)image.bytes)->e_shnum = 0;
	}
	binary = kc_binary_from_bytes(image.bytes, image.size);
	elf = elf_memory((char *)image.bytes, image.size);
	cfi = dwarf_getcfi_elf(elf);
	for (u64 address = 0; address < CODE_BYTES;
	     address += 1 + test_below(100)) {
		struct kc_cfi_row *row __autofree =
			kc_binary_cfi_row(binary, address);
		Dwarf_Frame *frame __autofree = NULL;

		CHECK_EQ(!row, !!dwarf_cfi_addrframe(cfi, address, &frame));
		if (row)
			compare_row(row, frame);
		rows += !!row;
	}
	CHECK(rows > 10000);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	kc_binary_free(binary);
}

TEST(x86_64_libc)
{
	compare_library("/usr/lib/x86_64-linux-gnu/libc.so.6", false);
}

TEST(x86_64_libstdcxx_without_section_headers)
{
	compare_library("/usr/lib/x86_64-linux-gnu/libstdc++.so.6", true);
}

TEST(arm64_libc)
{
	compare_library("/usr/aarch64-linux-gnu/lib/libc.so.6", false);
}

/* As compilers write the personality routine of 32-bit C++ that is not PIC. */
TEST(an_absolute_pointer_has_the_size_of_an_address)
{
	for (u8 i = 0; i < 4; i++) {
		struct fake_elf elf __cleanup(
			fake_elf_free) = { .abi = fake_abi(i) };
		struct fake_section frames = { .name = ".eh_frame",
					       .type = SHT_PROGBITS };
		struct kc_cfi_row *row __autofree = NULL;
		struct kc_binary *binary;

		fake_cfi_write(&(struct fake_cfi){ .abi = elf.abi,
						   .version = 1,
						   .augmentation = "zPLR",
						   .encoding = DW_EH_PE_absptr,
						   .start = 0x100,
						   .length = 0x10 },
			       &frames.contents);
		fake_elf_add(&elf, frames);
		binary = fake_elf_load(&elf);
		row = kc_binary_cfi_row(binary, 0x10f);
		CHECK(row && !kc_binary_cfi_row(binary, 0x110));
		kc_binary_free(binary);
	}
}
