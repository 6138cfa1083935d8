// SPDX-License-Identifier: GPL-2.0-only
// driver.js chromium|firefox PROGRAM: drives a browser for page.py. Each line of input is a call in
// JSON, and gets a line in reply.
"use strict";
const readline = require("node:readline");
const playwright = require("playwright-core");

/** Runs in the page, and notes what each canvas has on it. */
function watchCanvases() {
	const prototype = CanvasRenderingContext2D.prototype;
	const { fillRect, fillText, clip, scale, stroke } = prototype;
	const { moveTo, bezierCurveTo } = Path2D.prototype;

	prototype.scale = function (...given) {
		this.canvas.boxes = [];
		this.canvas.curves = [];
		scale.apply(this, given);
	};
	prototype.fillRect = function (x, y, width, height) {
		this.canvas.boxes.push({ x, y, width, height, colour: this.fillStyle,
			opacity: this.globalAlpha, texts: [], hatched: false });
		fillRect.call(this, x, y, width, height);
	};
	prototype.fillText = function (...given) {
		this.canvas.boxes.at(-1).texts.push(given[0]);
		fillText.apply(this, given);
	};
	// A curve is noted as its first x, and its first and last y.
	Path2D.prototype.moveTo = function (...given) {
		this.start ??= given;
		moveTo.apply(this, given);
	};
	Path2D.prototype.bezierCurveTo = function (...given) {
		this.curve = [...this.start, given[5]];
		bezierCurveTo.apply(this, given);
	};
	prototype.stroke = function (...given) {
		if (given[0]?.curve)
			this.canvas.curves.push(given[0].curve);
		stroke.apply(this, given);
	};
	prototype.clip = function (...given) {
		if (this.canvas.id === "flame")
			this.canvas.boxes.at(-1).hatched = true;
		clip.apply(this, given);
	};
}

async function serve(browser) {
	const complaints = [];
	let page, settings;

	async function newPage(options, watch) {
		await page?.context().close();
		page = await (await browser.newContext(options)).newPage();
		page.setDefaultTimeout(60000);
		page.on("pageerror", (error) => complaints.push(error.stack));
		page.on("console", (message) => complaints.push(message.text()));
		page.on("request", (request) => /^(file|data):/.test(request.url()) ||
			complaints.push(`request for ${request.url()}`));
		if (watch)
			await page.addInitScript(watchCanvases);
	}

	let visits = 0;
	const verbs = {
		// A new tab takes a second, so one is used again if nothing is to differ.
		async open(url, fragment, options, watch) {
			if (!watch || settings !== JSON.stringify(options))
				await newPage(options, watch);
			settings = JSON.stringify(options);
			await page.mouse.move(0, 0);
			await page.goto(`${url}?${visits++}#${fragment}`);
		},
		// In milliseconds, of all threads of the page's process.
		async cpuTime() {
			const session = await page.context().newCDPSession(page);
			await session.send("Performance.enable");
			const { metrics } = await session.send("Performance.getMetrics");
			await session.detach();
			return metrics.find(({ name }) => name === "ProcessTime").value * 1000;
		},
		complaints: () => complaints.splice(0),
	};

	for await (const line of readline.createInterface({ input: process.stdin })) {
		const [path, ...given] = JSON.parse(line);
		const [method, part] = path.split(".").reverse();
		const owner = path in verbs ? verbs : part ? page[part] : page;
		try {
			const result = await owner[method](...given);
			const plain = !["screenshot", "reload", "goBack"].includes(method);
			console.log(JSON.stringify({ result: plain ? result ?? null : null }));
		} catch (error) {
			console.log(JSON.stringify({ error: String(error) }));
		}
	}
	await browser.close();
}

const [name, executablePath] = process.argv.slice(2);

// Only this channel drives a Firefox that Playwright has not patched, by WebDriver BiDi.
(name === "firefox" ? playwright._bidiFirefox.launch({ executablePath, channel: "moz-firefox" })
	: playwright.chromium.launch({
		executablePath,
		args: ["--disable-gpu", "--disable-quic",
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
	})).then(serve);
