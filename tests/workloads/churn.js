// SPDX-License-Identifier: GPL-2.0-only
// Keep making closures and code, so that their addresses are reused. runN only ever calls makeN,
// closureN and freshN. The argument is the number of freshN between two full collections.
"use strict";
require("v8").setFlagsFromString("--expose-gc");
const collect = require("vm").runInNewContext("gc");

const KINDS = 5;
const LOOP = "let sum = 0; for (let i = 0; i < turns; i++) sum = (sum + [i, seed].length) | 0;";
let generation = 0;

function compile(name, parameters, body) {
	// The comment keeps V8 from finding the source in its cache.
	return new Function(`return function ${name}(${parameters}) {${body}} // ${generation}`)();
}

const kinds = Array.from({length: KINDS}, (unused, kind) => ({
	make: compile(`make${kind}`, "seed", `return function closure${kind}(turns) {${LOOP}};`),
	run: compile(`run${kind}`, "make, fresh", `
		for (let turn = 0; turn < 300; turn++) {
			make(new Array(2000))(400);
			fresh(turn, 400);
		}`),
}));

function main() {
	const kind = generation % KINDS;
	kinds[kind].run(kinds[kind].make, compile(`fresh${kind}`, "seed, turns", LOOP));
	if (++generation % Number(process.argv[2]) === 0) collect();
	if (generation === 2 * KINDS) console.log("ready");
	setImmediate(main);
}

main();
