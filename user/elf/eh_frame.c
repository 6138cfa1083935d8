// SPDX-License-Identifier: GPL-2.0-only
/* Parses and indexes the CIEs and FDEs of .eh_frame and .debug_frame. */
#include "elf/eh_frame.h"

#include <dwarf.h>

#include "base/sort.h"

/*
 * The size limit of a CIE or an FDE. It bounds the cost of a lookup, since each
 * lookup interprets the entry's instructions from their start.
 */
#define MAX_ENTRY_BYTES BIT(20)
#define MAX_AUGMENTATION 8
#define DEBUG_CIE_ID UINT32_MAX

static u64 read_number(struct kc_reader *in, u8 format)
{
	switch (format) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return kc_read_u64(in);
	case DW_EH_PE_udata4:
		return kc_read_u32(in);
	case DW_EH_PE_sdata4:
		return (s32)kc_read_u32(in);
	case DW_EH_PE_udata2:
		return kc_read_u16(in);
	case DW_EH_PE_sdata2:
		return (s16)kc_read_u16(in);
	case DW_EH_PE_uleb128:
		return kc_read_varint(in);
	case DW_EH_PE_sleb128:
		return kc_read_signed_varint(in);
	default:
		in->failed = true;
		return 0;
	}
}

u64 kc_read_encoded(struct kc_reader *in, u8 encoding, u64 here)
{
	u8 base = encoding & 0x70;

	in->failed |= base && base != DW_EH_PE_pcrel;
	return read_number(in, encoding & 0x0f) + (base ? here : 0);
}

/*
 * The entry at @offset, without its length field; empty at the section's end.
 */
static struct kc_reader entry_at(const struct kc_eh_frame *frames, u64 offset)
{
	struct kc_reader in = kc_reader_over(frames->bytes, frames->size);
	const u8 *body;
	u32 length;

	kc_read_bytes(&in, offset);
	length = kc_read_u32(&in);
	body = kc_read_bytes(&in, length);
	return kc_reader_over(body, body ? length : 0);
}

/*
 * Reads a DW_EH_PE_* encoding. DW_EH_PE_absptr has the size of the file's
 * addresses, so in a 32-bit file it is replaced by DW_EH_PE_udata4.
 */
static u8 read_encoding(const struct kc_eh_frame *frames, struct kc_reader *in)
{
	u8 encoding = kc_read_u8(in);

	if (frames->narrow && (encoding & 0x0f) == DW_EH_PE_absptr)
		return encoding | DW_EH_PE_udata4;
	return encoding;
}

static bool read_augmentation(const struct kc_eh_frame *frames,
			      struct kc_cie *cie, const char *letters,
			      struct kc_reader data)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->address_encoding = read_encoding(frames, &data);
		else if (*letters == 'P') /* skip the personality routine */
			read_number(&data, read_encoding(frames, &data) & 0x0f);
		else if (*letters == 'L')
			kc_read_u8(&data);
		else if (*letters == 'S')
			cie->signal_frame = true;
		/* 'B' and 'G', for arm64's PAC and MTE, have no data. */
		else if (*letters != 'B' && *letters != 'G')
			return false;
	}
	return !data.failed;
}

static bool read_cie(const struct kc_eh_frame *frames, u64 offset,
		     struct kc_cie *cie)
{
	struct kc_reader in = entry_at(frames, offset);
	char letters[MAX_AUGMENTATION + 1] = "";
	u32 id = kc_read_u32(&in);
	u8 version = kc_read_u8(&in);

	for (size_t i = 0; i < MAX_AUGMENTATION && (!i || letters[i - 1]); i++)
		letters[i] = kc_read_u8(&in);
	*cie = (struct kc_cie){ .has_augmentation = letters[0] == 'z',
				.address_encoding = frames->narrow ?
							    DW_EH_PE_udata4 :
							    DW_EH_PE_udata8 };
	if (version == 4) /* skip address_size and segment_size */
		kc_read_u16(&in);
	cie->code_unit = kc_read_varint(&in);
	cie->data_unit = kc_read_signed_varint(&in);
	cie->return_reg = version == 1 ? kc_read_u8(&in) : kc_read_varint(&in);
	if (letters[0] &&
	    !(cie->has_augmentation &&
	      read_augmentation(frames, cie, letters + 1, kc_read_block(&in))))
		return false;
	cie->instructions = in;
	return id == (frames->is_debug_frame ? DEBUG_CIE_ID : 0) &&
	       (version == 1 || version == 3 || version == 4) && !in.failed &&
	       in.left <= MAX_ENTRY_BYTES;
}

static bool read_fde(const struct kc_eh_frame *frames, u64 offset,
		     struct kc_fde *fde)
{
	struct kc_reader in = entry_at(frames, offset);
	u64 cie = kc_read_u32(&in);
	u8 encoding;

	/*
	 * In .eh_frame, the pointer to the CIE is relative. A pointer of 0
	 * means that this entry is itself a CIE, so point past the end to make
	 * read_cie() fail.
	 */
	if (!frames->is_debug_frame)
		cie = cie ? offset + sizeof(u32) - cie : frames->size;
	if (!read_cie(frames, cie, &fde->cie))
		return false;
	encoding = fde->cie.address_encoding;
	fde->start = kc_read_encoded(
		&in, encoding, frames->address + offset + 2 * sizeof(u32));
	fde->length = read_number(&in, encoding & 0x0f);
	if (fde->cie.has_augmentation)
		kc_read_block(&in);
	fde->instructions = in;
	/* Linkers keep the FDEs of discarded functions, with address 0. */
	if (frames->is_debug_frame && !fde->start)
		return false;
	return fde->length && !in.failed && in.left <= MAX_ENTRY_BYTES;
}

void kc_eh_frame_index(struct kc_eh_frame *frames)
{
	struct kc_fde fde;
	u64 length;

	for (u64 at = 0; (length = entry_at(frames, at).left);
	     at += sizeof(u32) + length)
		if (read_fde(frames, at, &fde))
			*kc_vec_add(&frames->index) =
				(struct kc_fde_entry){ fde.start, at };
	kc_vec_sort_by_key(&frames->index, NULL);
}

bool kc_eh_frame_find(const struct kc_eh_frame *frames, u64 address,
		      struct kc_fde *fde)
{
	const struct kc_fde_entry *all = frames->index.items;
	size_t begun = kc_vec_count_up_to(&frames->index, address);

	return begun && read_fde(frames, all[begun - 1].offset, fde) &&
	       address - fde->start < fde->length;
}
