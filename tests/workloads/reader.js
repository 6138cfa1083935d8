// SPDX-License-Identifier: GPL-2.0-only
// Make system calls for ever from JavaScript functions with known names.
"use strict";
const fs = require("fs");

const zeros = fs.openSync("/dev/zero", "r");
const buffer = Buffer.alloc(1 << 20);

function readZeros() {
	return fs.readSync(zeros, buffer);
}

function serveForever() {
	for (let turn = 0; ; turn++) {
		readZeros();
		if (turn === 50)
			fs.writeSync(1, "ready\n");
	}
}

serveForever();
