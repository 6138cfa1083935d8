// SPDX-License-Identifier: GPL-2.0-only
#include "elf/image.h"

void kc_section_note(struct kc_binary *binary, const char *name,
		     const GElf_Shdr *header)
{
	static const struct {
		const char *name;
		enum kc_section_id id;
	} known[] = {
		{ ".plt", KC_SECTION_PLT },
		{ ".plt.sec", KC_SECTION_PLT_SEC },
		{ ".plt.got", KC_SECTION_PLT_GOT },
		{ ".iplt", KC_SECTION_IPLT },
		{ ".rela.plt", KC_SECTION_RELA_PLT },
		{ ".rela.dyn", KC_SECTION_RELA_DYN },
		{ ".text", KC_SECTION_TEXT },
		{ ".debug_info", KC_SECTION_DEBUG_INFO },
		{ ".zdebug_info", KC_SECTION_DEBUG_INFO },
		{ ".gnu_debuglink", KC_SECTION_DEBUG_LINK },
		{ ".gnu_debugaltlink", KC_SECTION_ALT_LINK },
		{ ".gnu_debugdata", KC_SECTION_MINI_DEBUG },
	};

	if (header->sh_type == SHT_NOBITS)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(name, known[i].name))
			binary->sections[known[i].id] =
				(struct kc_section){ header->sh_offset,
						     header->sh_addr,
						     header->sh_size };
}

bool kc_section_read(const struct kc_binary *binary, enum kc_section_id id,
		     u64 limit, struct kc_buffer *out)
{
	const struct kc_section *section = &binary->sections[id];

	return section->size &&
	       section->size <= min(limit, (u64)binary->size) &&
	       kc_binary_read(binary, section->offset,
			      kc_buffer_extend(out, section->size),
			      section->size);
}
