// SPDX-License-Identifier: GPL-2.0-only
// An HTTP server on the loopback interface, which prints "port N" and exits at a line of input.
// The path /block holds up its event loop. With the arguments PORT and PATH, this is a client
// that keeps asking, with so many milliseconds between requests as a third argument says.
"use strict";
const http = require("http");

function fib(n) {
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function renderReport(count) {
	return JSON.stringify(Array.from({length: count}, (unused, id) => ({id, name: `row ${id}`})));
}

function blockLoop(ms) {
	for (const end = Date.now() + ms; Date.now() < end;) renderReport(300);
}

function handler(request, response) {
	if (request.url === "/block") blockLoop(1500);
	response.end(request.url === "/empty" ? "" : fib(20) + renderReport(500)); // sends
}

function serve() {
	const server = http.createServer(handler);
	server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
	process.stdin.once("data", () => process.exit());
}

function load(port, path, pause) {
	const socket = require("net").connect(port, "127.0.0.1");
	const ask = () => socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
	let answers = 0;
	socket.on("data", (data) => {
		if (!data.includes("HTTP/1.1 200")) return;
		if (++answers === 1) console.log("ready");
		pause ? setTimeout(ask, pause) : ask();
	});
	socket.on("error", () => process.exit());
	for (let pipelined = pause ? 1 : 4; pipelined--;) ask();
}

process.argv.length > 2 ? load(Number(process.argv[2]), process.argv[3], process.argv[4]) : serve();
