// SPDX-License-Identifier: GPL-2.0-only
// mangled: spin for ever below an operator and a method of a class template.
#include "workload.h"

namespace storage
{
template <typename Key, int Ways> struct Cache {
	FRAME void evict(const Key &key)
	{
		spin(key * Ways);
	}
};

struct Compactor {
	FRAME void operator()(long key)
	{
		Cache<long, 8>().evict(key);
	}
};
} // namespace storage

int main()
{
	announce_ready();
	for (;;)
		storage::Compactor()(100000);
}
