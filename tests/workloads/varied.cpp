// SPDX-License-Identifier: GPL-2.0-only
/*
 * varied logs|formulas|tables: as rounds.c, but with stacks that differ from
 * sample to sample. Each request begins with the same seed, so that the same
 * number of rounds is the same work.
 */
#include <algorithm>
#include <cinttypes>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "workload.h"

static std::minstd_rand generator;

static unsigned int below(unsigned int limit)
{
	return generator() % limit;
}

static std::string word()
{
	std::string text(3 + below(8), ' ');

	for (char &letter : text)
		letter = 'a' + below(6);
	return text;
}

/* Matches log lines with regexes, and counts their paths in a tree of maps. */
namespace logs
{
struct Folder {
	std::map<std::string, std::unique_ptr<Folder>> children;
	size_t bytes = 0;

	void add(const std::string &path, size_t size)
	{
		static const std::regex first("/([a-z]+)(.*)");
		std::smatch parts;

		bytes += size;
		if (!std::regex_match(path, parts, first))
			return;
		auto &child = children[parts.str(1).substr(0, 2)];

		if (!child)
			child = std::make_unique<Folder>();
		child->add(parts.str(2), size);
	}

	size_t weigh() const
	{
		size_t sum = bytes;

		for (const auto &child : children)
			sum += child.first.size() * child.second->weigh();
		return sum;
	}
};

static std::string line()
{
	std::string text = below(3) ? "GET " : "POST ";

	for (unsigned int left = 1 + below(3); left; left--)
		text += "/" + word();
	return text + " " + std::to_string(below(100000));
}

static size_t round()
{
	static const std::regex request("(GET|POST) (\\S+) (\\d+)");
	std::map<std::string, int> methods;
	Folder root;

	for (int i = 0; i < 12; i++) {
		std::string text = line();
		std::smatch fields;

		if (!std::regex_search(text, fields, request))
			abort();
		methods[fields.str(1)]++;
		root.add(fields.str(2), std::stoul(fields.str(3)));
	}
	return root.weigh() + methods.size();
}
} // namespace logs

/*
 * Writes, parses and evaluates random formulas. The recursion follows the
 * formula, so most samples have a stack that no earlier one had.
 */
namespace formulas
{
using Variables = std::unordered_map<std::string, size_t>;
using Formula = std::function<size_t(Variables &)>;

static void write(std::ostream &out, int depth)
{
	if (!depth || !below(6)) {
		if (below(2))
			out << below(1000);
		else
			out << word();
		return;
	}
	out << '(';
	write(out, depth - 1);
	out << "+-*"[below(3)];
	write(out, below(depth));
	out << ')';
}

template <typename Operation> static Formula join(Formula left, Formula right)
{
	return [left = std::move(left),
		right = std::move(right)](Variables &variables) {
		return Operation()(left(variables), right(variables));
	};
}

static Formula parse_sum(std::istream &in);

static Formula parse_term(std::istream &in)
{
	std::string name;
	size_t number;

	if (in.peek() == '(') {
		Formula inner = parse_sum(in.ignore());

		in.ignore();
		return inner;
	}
	if (isdigit(in.peek()) && in >> number)
		return [number](Variables &) { return number; };
	while (isalpha(in.peek()))
		name += in.get();
	return [name](Variables &variables) { return ++variables[name]; };
}

static Formula parse_product(std::istream &in)
{
	Formula left = parse_term(in);

	if (in.peek() != '*')
		return left;
	return join<std::multiplies<>>(std::move(left),
				       parse_product(in.ignore()));
}

static Formula parse_sum(std::istream &in)
{
	Formula left = parse_product(in);

	if (in.peek() == '+')
		return join<std::plus<>>(std::move(left),
					 parse_sum(in.ignore()));
	if (in.peek() == '-')
		return join<std::minus<>>(std::move(left),
					  parse_sum(in.ignore()));
	return left;
}

static size_t round()
{
	Variables variables;
	size_t sum = 0;

	for (int i = 0; i < 4; i++) {
		std::stringstream text;

		write(text, 14);
		sum += parse_sum(text)(variables);
	}
	return sum;
}
} // namespace formulas

/* Sorts, merges, indexes and prints rows, as a storage engine does. */
namespace tables
{
struct Row {
	std::string key;
	double value;

	bool operator<(const Row &other) const
	{
		return key < other.key;
	}
};

using Rows = std::vector<Row>;

static Rows flush()
{
	Rows rows;

	for (unsigned int left = 4 + below(16); left; left--)
		rows.push_back({ word() + word(), below(10000) / 7.0 });
	std::stable_sort(rows.begin(), rows.end());
	return rows;
}

static Rows compact(int level)
{
	if (!level)
		return flush();
	Rows older = compact(level - 1), newer = compact(below(level)), both;

	std::merge(older.begin(), older.end(), newer.begin(), newer.end(),
		   std::back_inserter(both));
	return both;
}

static size_t round()
{
	std::map<std::string, std::multiset<double>> index;
	std::ostringstream report;

	for (const Row &row : compact(4))
		index[row.key.substr(0, 2)].insert(row.value);
	for (const auto &[prefix, values] : index)
		report << prefix << ' ' << *values.rbegin() << '\n';
	return report.str().size();
}
} // namespace tables

int main(int argc, char **argv)
{
	const std::map<std::string, size_t (*)()> kinds = {
		{ "logs", logs::round },
		{ "formulas", formulas::round },
		{ "tables", tables::round },
	};
	auto round = kinds.at(argc > 1 ? argv[1] : "");
	char line[32];

	announce_ready();
	while (fgets(line, sizeof(line), stdin)) {
		int64_t start = now(CLOCK_MONOTONIC);

		generator.seed();
		for (long left = strtol(line, NULL, 10); left > 0; left--)
			__asm__ __volatile__("" : : "r"(round()));
		printf("took %" PRId64 "\n", now(CLOCK_MONOTONIC) - start);
		fflush(stdout);
	}
	return 0;
}
