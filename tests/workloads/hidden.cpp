// SPDX-License-Identifier: GPL-2.0-only
// hidden: spin for ever in an anonymous namespace, partly inlined, in a lambda.
#include "workload.h"

namespace
{
struct Page {
	__always_inline void scan()
	{
		spin(100000);
	}
};

// With this name, its symbol ends as those of Rust's older scheme do.
FRAME void h0123456789abcdef()
{
	auto visit = [](Page page) FRAME { page.scan(); };

	visit(Page());
}
} // namespace

int main()
{
	announce_ready();
	for (;;)
		h0123456789abcdef();
}
