// SPDX-License-Identifier: GPL-2.0-only
// Compute for ever with known callers, lines and shares. The tests find each line by its comment.
"use strict";

function spin(turns) {
	let hash = 1;
	for (let turn = 0; turn < turns; turn++) hash = (hash ^ turn) + (hash >> 7) & 0xffff; // spin
	return hash;
}

function sixty() {
	return spin(6000) + 1; // sixty
}

class Shop {
	thirty() {
		return spin(3000) + 1; // thirty
	}
}

const été𝒳 = {};
été𝒳.ten = function () {
	return spin(1000) + 1; // ten
};

function round(shop) {
	let sum = sixty(); // calls sixty
	sum += shop.thirty(); // calls thirty
	return sum + été𝒳.ten(); // calls ten
}

// The following spend their time in prologues, builtins without a frame, and C++ that calls back.
function tiny(value) {
	return value ^ 1;
}

function left(values) {
	return values.map(tiny).length + tiny.call(null, 1);
}

function revive(key, value) {
	return tiny(value);
}

function right(text) {
	return /(a+)+b/.test(text) + JSON.parse("[1]", revive).length;
}

function calls() {
	for (let turn = 0; turn < 20; turn++) left([1, 2, 3, 4]);
	return right("aaaaaaa");
}

const body = {shares: round, calls}[process.argv[2]];
const shop = new Shop();
let batches = 0;

function batch() {
	for (let turn = 0; turn < 1000; turn++) body(shop);
}

function main() {
	batch();
	if (++batches === 3) console.log("ready");
	setImmediate(main);
}

main();
