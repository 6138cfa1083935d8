/* SPDX-License-Identifier: GPL-2.0-only */
/* A table from another tool's words to remedies. Private to this folder. */
#ifndef KC_HABITS_TABLE_H
#define KC_HABITS_TABLE_H

#include "base/text.h"

#define NOT_NEEDED "leave it out: "

/* A table of these ends with a zeroed row. */
struct kc_equivalent {
	const char *words; /* with a space before and after each */
	const char *remedy;
};

/* Looks up @text without any "=VALUE", ":VALUE" or ",MORE". */
static inline const char *kc_remedy_for(const struct kc_equivalent *table,
					const char *text)
{
	for (; table->words; table++)
		if (kc_is_among(text, strcspn(text, "=:,"), table->words))
			break;
	return table->remedy;
}

static inline bool kc_is_one_of(const char *word, const char *words)
{
	return kc_is_among(word, strlen(word), words);
}

#endif
