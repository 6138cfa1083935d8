// SPDX-License-Identifier: GPL-2.0-only
// Make system calls for ever from JavaScript functions with known names.
"use strict";
const fs = require("fs");

const random = fs.openSync("/dev/urandom", "r");
const buffer = Buffer.alloc(1 << 18);

function readRandom() {
	return fs.readSync(random, buffer);
}

function serveForever() {
	for (let turn = 0; ; turn++) {
		readRandom();
		if (turn === 50)
			fs.writeSync(1, "ready\n");
	}
}

serveForever();
