// SPDX-License-Identifier: GPL-2.0-only
/* Whatever Go's table says, its names are text and its rows are sound. */
#include "base/memory.h"
#include "elf/go.h"
#include "fuzz.h"

static void check_rows(const struct kc_go_table *table,
		       const struct kc_symbol *symbol)
{
	u64 addresses[] = { symbol->start, symbol->end - 1, symbol->end };

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		struct kc_cfi_row *row __autofree =
			kc_go_row(table, addresses[i]);
		struct kc_go_position position;

		require(!kc_go_position(table, addresses[i], &position) ||
			strlen(position.file) < table->files.left + 1);
		require(!row || (row->cfa.offset >= 0 && row->count <= 2));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_go_table table = {};
	struct kc_symbol symbol;

	if (!kc_go_parse(&table, data, size))
		return 0;
	memcpy(&table.text, data + KC_GO_TEXT_FIELD, sizeof(table.text));
	for (u32 i = 0; i < table.count; i++) {
		if (!kc_go_symbol(&table, i, &symbol, &(s64){ KC_GO_FUEL }))
			continue;
		require(symbol.start < symbol.end &&
			strlen(symbol.name) < size);
		check_rows(&table, &symbol);
	}
	return 0;
}
