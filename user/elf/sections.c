// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records where the ELF sections that kcollect uses are in a file, and reads
 * them within a memory budget.
 */
#include "elf/image.h"

bool kc_loader_charge(struct kc_loader *loader, u64 size)
{
	loader->too_large |= size > loader->budget;
	if (!loader->too_large)
		loader->budget -= size;
	return !loader->too_large;
}

Elf_Data *kc_loader_read(struct kc_loader *loader, u64 offset, u64 size,
			 Elf_Type type)
{
	if (!kc_loader_charge(loader, size))
		return NULL;
	return elf_getdata_rawchunk(loader->binary->elf, offset, size, type);
}

void kc_elf_section_note(struct kc_binary *binary, const char *name,
			 const GElf_Shdr *header)
{
	static const struct {
		const char *name;
		enum kc_elf_section_id id;
	} known[] = {
		{ ".plt", KC_ELF_PLT },
		{ ".plt.sec", KC_ELF_PLT_SEC },
		{ ".plt.got", KC_ELF_PLT_GOT },
		{ ".iplt", KC_ELF_IPLT },
		{ ".rela.plt", KC_ELF_RELA_PLT },
		{ ".rela.dyn", KC_ELF_RELA_DYN },
		{ ".rela", KC_ELF_RELA },
		{ ".text", KC_ELF_TEXT },
		{ ".data.rel.ro", KC_ELF_RELRO },
		{ ".gcc_except_table", KC_ELF_EXCEPTIONS },
		{ ".gopclntab", KC_ELF_GO_TABLE },
		{ ".data.rel.ro.gopclntab", KC_ELF_GO_TABLE },
		{ ".go.module", KC_ELF_GO_MODULE },
		{ ".go.buildinfo", KC_ELF_GO_BUILD_INFO },
		{ ".noptrdata", KC_ELF_GO_DATA },
		{ ".debug_frame", KC_ELF_DEBUG_FRAME },
		{ ".zdebug_frame", KC_ELF_ZDEBUG_FRAME },
		{ ".debug_info", KC_ELF_DEBUG_INFO },
		{ ".zdebug_info", KC_ELF_DEBUG_INFO },
		{ ".debug_addr", KC_ELF_DEBUG_ADDR },
		{ ".debug_info.dwo", KC_ELF_SPLIT_INFO },
		{ ".gnu_debuglink", KC_ELF_DEBUG_LINK },
		{ ".gnu_debugaltlink", KC_ELF_ALT_LINK },
		{ ".gnu_debugdata", KC_ELF_MINI_DEBUG },
	};

	if (header->sh_type == SHT_NOBITS)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(name, known[i].name))
			binary->sections[known[i].id] = (struct kc_elf_section){
				header->sh_offset, header->sh_addr,
				header->sh_size,
				header->sh_flags & SHF_COMPRESSED
			};
}

bool kc_section_read(const struct kc_binary *binary, enum kc_elf_section_id id,
		     u64 limit, struct kc_buffer *out)
{
	const struct kc_elf_section *section = &binary->sections[id];

	return section->size &&
	       section->size <= min(limit, (u64)binary->size) &&
	       kc_binary_read(binary, section->offset,
			      kc_buffer_extend(out, section->size),
			      section->size);
}
