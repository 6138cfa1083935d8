// SPDX-License-Identifier: GPL-2.0-only
// regex_check.mjs FILE: holds the viewer's regex.js to the JavaScript engine's own matching, on
// random patterns and short texts. Prints how many of the texts matched, and how many did not.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const { compileRegex } = await import(`data:text/javascript;base64,${readFileSync(process.argv[2], "base64")}`);
const ATOMS = String.raw`a b B . \. \w \W \d [ab] [^a] [\]a] [(|] \x61 \u0062 { } ] \$ 1 _ [] [^]`.split(" ");
const ASSERTIONS = ["^", "$", "\\b", "\\B"];
const QUANTIFIERS = ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0}", "{1,}", "{0,2}", "{1,3}?"];
let seed = 1, names = 0;

const below = (limit) => (seed = seed * 48271 % 2147483647) % limit;
const any = (items) => items[below(items.length)];
const several = (most, make) => Array.from({ length: below(most + 1) }, make);

function term(depth) {
	const sort = below(depth ? 10 : 7);
	return sort < 6 ? any(ATOMS) + any(QUANTIFIERS) : sort < 7 ? any(ASSERTIONS)
		: sort < 9 ? `${any(["(", "(?:", `(?<n${names++}>`])}${pattern(depth - 1)})${any(QUANTIFIERS)}`
			: `${any(["(?=", "(?!", "(?<=", "(?<!"])}${pattern(depth - 1)})`;
}

function pattern(depth) {
	const branch = () => term(depth) + several(3, () => term(depth)).join("");
	return below(4) ? branch() : `${branch()}|${below(8) ? branch() : ""}`;
}

const counts = [0, 0];
for (let i = 0; i < 1500; i++) {
	const source = pattern(2), flags = any(["", "i"]);
	const matches = compileRegex(source, flags), native = new RegExp(source, flags);
	for (let j = 0; j < 10; j++) {
		const text = several(7, () => any("aabbB.1_$]{")).join("");
		assert.equal(matches(text), native.test(text), `/${source}/${flags} on "${text}"`);
		counts[Number(!matches(text))]++;
	}
}
console.log(...counts);
