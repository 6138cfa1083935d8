// SPDX-License-Identifier: MIT
// Draws the timeline. The coloured bands of its rows are written as pixels, since there would be
// tens of thousands of rectangles. Where states alternate within a pixel, they are stacked.
import { spanOfOperation } from "./chain.js";
import { abbreviations, clockOffset, formatClock, formatDuration, formatTime, formatZone, withoutFolder } from "./format.js";
import { roundTime } from "./heat.js";
import { causeOfCode, codeOfCause, IDLE, IDLE_MATCH, isBehind } from "./lanes.js";
import { CHANNELS, ON_CPU } from "./slices.js";
import { nameCallSite } from "./waits.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Surface } from "./canvas.js" */
/** @import { Picked } from "./chain.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Row } from "./rows.js" */
/** @import { Slices } from "./slices.js" */
/** @import { Span } from "./state.js" */

export const LANE_HEIGHT = 18;
export const AXIS_HEIGHT = 22;
const CPU_WIDTH = 40;
const TICK_DISTANCE = 110;
const LEAST_LABEL_WIDTH = 46;
const STRIPE_PERIOD = 6;

/** @typedef {{pick: string, span: Span, cause: string, text: string}} Mark */
/** @typedef {Row & {top: number, height: number, marks?: Mark[]}} PlacedRow */
/**
 * @typedef {object} Scene
 * @property {Span} window
 * @property {number} left the edge between the names and the bands
 * @property {PlacedRow[]} pinned the rows that do not scroll
 * @property {PlacedRow[]} rows the others, including those out of sight
 * @property {Picked | null} picked
 * @property {{range: Span | null, baseline: Span | null, threads: string}} selection
 * @property {number} cursor the index of the row that the keys act on, or -1
 */

/**
 * @param {string} colour "#rrggbb"
 * @param {number} opacity
 */
function packColour(colour, opacity) {
	const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.trim().slice(at, at + 2), 16));
	return new Uint32Array(Uint8Array.of(red, green, blue, 255 * opacity).buffer)[0];
}

/**
 * The most threads that are not idle in any slice, rounded up, and the mean number on a CPU.
 * @param {Float32Array} values
 */
function measureSlices(values) {
	let peak = 0, onCpu = 0;

	for (let at = 0; at < values.length; at += CHANNELS) {
		let sum = 0;
		for (let code = 1; code < IDLE; code++)
			sum += values[at + code];
		peak = Math.max(peak, sum);
		onCpu += values[at + ON_CPU];
	}
	return { peak: Math.max(Math.ceil(peak - 0.05), 1), onCpu: onCpu * CHANNELS / values.length };
}

export class BandPainter {
	/**
	 * @param {Surface} surface
	 * @param {Analysis} analysis
	 * @param {Slices} slices
	 * @param {Scene} scene
	 */
	constructor(surface, analysis, slices, scene) {
		const { window: [from, to], left, pinned } = scene, last = pinned[pinned.length - 1];
		const colourOf = (/** @type {number} */ code) =>
			surface.colour(code === IDLE_MATCH ? "match" : causeOfCode(code || IDLE));

		this.surface = surface;
		this.analysis = analysis;
		this.slices = slices;
		this.scene = scene;
		this.perPixel = (to - from) / Math.max(surface.width - left, 1);
		this.sliceTime = 2 ** Math.ceil(Math.log2(this.perPixel));
		this.firstSlice = Math.floor(from / this.sliceTime);
		this.sliceCount = Math.ceil(to / this.sliceTime) - this.firstSlice;
		/** The edge between the pinned rows and the others. */
		this.fold = last.top + last.height;
		this.solid = Uint32Array.from({ length: CHANNELS }, (_, code) => packColour(colourOf(code), 1));
		this.stripe = this.solid.map((_, code) => packColour(colourOf(code), isBehind(code) ? 0.3 : 1));
	}

	/** @param {number} time */
	#xOf(time) {
		const { left, window } = this.scene;
		return Math.min(Math.max(left + (time - window[0]) / this.perPixel, left - 4), this.surface.width + 4);
	}

	paint() {
		const { surface, scene } = this;
		const rows = scene.rows.filter(({ top, height }) => top + height > this.fold && top < surface.height);

		this.#clipped(0, this.fold, () => rows.forEach((row) => this.#row(row)));
		this.#clipped(scene.left, this.fold, () => this.#operations(rows));
		// Bands ignore the clip, so the pinned rows are drawn over them.
		surface.use("page");
		surface.fill(0, 0, surface.width, this.fold);
		this.#axis();
		scene.pinned.forEach((row) => this.#row(row));
		surface.use("line");
		surface.fill(0, this.fold - 1, surface.width, this.fold);
		this.#clipped(scene.left, AXIS_HEIGHT, () => this.#selection());
		this.#clipped(scene.left, this.fold, () => this.#chain());
	}

	/**
	 * @param {number} left
	 * @param {number} top
	 * @param {() => void} draw
	 */
	#clipped(left, top, draw) {
		const { context, width, height } = this.surface, region = new Path2D();

		region.rect(left, top, width, height);
		context.save();
		context.clip(region);
		draw();
		context.restore();
	}

	#axis() {
		const { surface, scene: { window: [from, to], left } } = this;
		const { model, state: { clock } } = this.analysis, { started } = model.source;
		const step = roundTime(TICK_DISTANCE * this.perPixel), zero = started && started + clockOffset(started, clock);
		const width = surface.width - left;

		surface.use("muted");
		surface.context.fillText(started ? `Time of day, ${formatZone(started, clock)}` : "Time", 0, 14, left - CPU_WIDTH);
		this.#alignRight("CPU", 14);
		for (let time = from + (step - (zero + from) % step) % step; time < to; time += step) {
			const x = this.#xOf(time), text = started ? formatClock(started + time, clock, step) : formatTime(time);
			surface.fill(x, 5, x + 1, AXIS_HEIGHT);
			if (x + 4 + surface.context.measureText(text).width < surface.width)
				surface.context.fillText(text, surface.snap(x + 4), 15);
		}
		// Like a scroll bar, this shows which part of the recording is in view.
		surface.use("accent");
		if (to - from < model.end)
			surface.fill(left + from / model.end * width - 1, 0, left + to / model.end * width + 1, 3);
	}

	/**
	 * @param {string} text
	 * @param {number} y
	 */
	#alignRight(text, y) {
		const { context } = this.surface;
		context.fillText(text, this.scene.left - 6 - context.measureText(text).width, y);
	}

	/**
	 * Shortens a text in the middle, since names differ at either end.
	 * @param {string} text
	 * @param {number} room
	 */
	#fit(text, room) {
		const widthOf = (/** @type {string} */ each) => this.surface.context.measureText(each).width;
		const width = widthOf(text);

		for (let half = Math.floor(text.length * room / width / 2); width > room && half > 1; half--) {
			const cut = `${text.slice(0, half)}…${text.slice(-half)}`;
			if (widthOf(cut) <= room)
				return cut;
		}
		return width > room ? "" : text;
	}

	/** @param {PlacedRow} row */
	#row(row) {
		const { surface, scene: { left, picked, selection, rows, cursor } } = this, { subject, top, height } = row;
		const indent = row.isMember ? 12 : 0, baseline = top + 13;
		const isMarked = row === rows[cursor] || picked?.lanes.some((lane) => lane === subject);

		surface.use(isMarked || row.filter && row.filter === selection.threads ? "accent-wash" : "page");
		surface.fill(0, top, left, top + height);
		surface.use(subject || row.marks ? "text" : "accent");
		surface.context.fillText(this.#fit(row.name, left - indent - (subject ? CPU_WIDTH : 4)), indent, baseline);
		if (row.marks)
			this.#clipped(left, top, () => this.#marks(row, row.marks ?? []));
		if (!subject)
			return;
		const { values, wide } = this.slices.read(subject, this.sliceTime, this.firstSlice, this.sliceCount);
		const { peak, onCpu } = measureSlices(values), threads = Math.min(peak, row.lanes.length);

		surface.use("muted");
		this.#alignRight(onCpu >= 0.005 ? `${Math.round(onCpu * 100)}%` : "", baseline);
		if (height > LANE_HEIGHT)
			surface.context.fillText(this.#fit(`up to ${threads} busy at once`, left), 0, baseline + 14);
		this.#band(values, top + 1, height - 3, threads);
		for (const sample of wide)
			this.#labelWait(sample, top);
	}

	/**
	 * @param {Float32Array} values
	 * @param {number} top
	 * @param {number} cssHeight
	 * @param {number} threads how many fill the height
	 */
	#band(values, top, cssHeight, threads) {
		const { surface, solid, stripe, scene: { left, window } } = this, { ratio } = surface;
		const width = Math.round((surface.width - left) * ratio), height = Math.round(cssHeight * ratio);
		const image = surface.blankImage(Math.max(width, 1), height), pixels = new Uint32Array(image.data.buffer);
		const period = Math.round(STRIPE_PERIOD * ratio), perPixel = this.perPixel / ratio / this.sliceTime;
		const start = window[0] / this.sliceTime - this.firstSlice;

		for (let x = 0; x < width; x++) {
			const at = Math.floor(start + (x + 0.5) * perPixel) * CHANNELS;
			// Rounding up keeps a small share visible. Idle time fills what others leave.
			for (let code = 1, sum = 0, y = 0; code < CHANNELS; code++) {
				if (!values[at + code])
					continue;
				sum += values[at + code];
				for (const end = Math.min(Math.ceil(sum / threads * height - 0.15), height); y < end; y++)
					pixels[(height - 1 - y) * width + x] = (x + height - y) % period * 2 < period ? solid[code] : stripe[code];
			}
		}
		surface.context.putImageData(image, Math.round(left * ratio), Math.round(top * ratio));
	}

	/**
	 * @param {string[]} forms the text, and shorter forms of it
	 * @param {Span} span
	 * @param {number} top
	 */
	#label(forms, span, top) {
		const { surface } = this, left = Math.max(this.#xOf(span[0]), this.scene.left) + 3;
		const room = Math.min(this.#xOf(span[1]), surface.width) - left - 3;
		const text = room + 6 >= LEAST_LABEL_WIDTH &&
			forms.find((each) => surface.context.measureText(each).width + 4 <= room);

		if (!text)
			return;
		surface.use("page", 0.88);
		surface.fill(left, top + 3, left + surface.context.measureText(text).width + 4, top + LANE_HEIGHT - 4);
		surface.use("text");
		surface.context.fillText(text, surface.snap(left + 2), top + 12.5);
	}

	/**
	 * @param {number} sample
	 * @param {number} top
	 */
	#labelWait(sample, top) {
		const { lanes } = this.slices, { model } = lanes, length = formatDuration(lanes.lengthOf(sample));
		const site = nameCallSite(model, model.data.totals.stack[lanes.timeline.total[sample]]);
		const place = abbreviations(site, !/::|\+0x/.test(site)).slice(0, 2).at(-1);
		const object = withoutFolder(lanes.attributeOf(sample, "object"));

		this.#label([[length, place, object], [length, place], [length]].map((parts) => parts.filter(Boolean).join(" · ")),
			lanes.spanOf(sample), top);
	}

	/**
	 * @param {PlacedRow} row
	 * @param {Mark[]} marks
	 */
	#marks({ top, height }, marks) {
		const { surface, scene: { window: [from, to] } } = this;
		let drawn = -Infinity;

		for (const [i, { span, cause, text }] of marks.entries()) {
			const left = this.#xOf(span[0]), right = Math.max(this.#xOf(span[1]), left + 2);
			if (span[1] < from || span[0] > to || right < drawn + 0.5)
				continue;
			drawn = right;
			surface.use(causeOfCode(codeOfCause(cause)));
			surface.fill(left, top + 1, right, top + height - 2);
			// The next mark may cover the rest of this one.
			const length = formatDuration(span[1] - span[0]), end = Math.min(span[1], marks[i + 1]?.span[0] ?? Infinity);
			this.#label([`${length} · ${text}`, length], [span[0], end], top);
		}
	}

	/**
	 * Puts a bracket over each slow operation, in its thread's row.
	 * @param {PlacedRow[]} rows
	 */
	#operations(rows) {
		const { surface, scene: { window: [from, to] } } = this;
		const tops = new Map(rows.flatMap(({ subject, top }) => subject && "tid" in subject ? [[subject.tid, top]] : []));

		surface.use("text");
		for (const operation of this.analysis.model.operations) {
			const top = tops.get(operation.tid), span = spanOfOperation(operation);
			if (top === undefined || span[1] < from || span[0] > to)
				continue;
			const [left, right] = span.map((time) => this.#xOf(time));
			surface.fill(left, top - 1, right, top + 1);
			surface.fill(left, top, left + 1, top + 5);
			surface.fill(right - 1, top, right, top + 5);
		}
	}

	/**
	 * @param {Span} span
	 * @param {number} top
	 * @param {number} bottom
	 */
	#outline(span, top, bottom) {
		const { surface } = this, [left, right] = span.map((time) => surface.snap(this.#xOf(time)));

		surface.context.lineWidth = 2;
		surface.context.strokeRect(left, top, Math.max(right - left, 1), bottom - top);
	}

	#selection() {
		const { surface, scene: { selection: { range, baseline }, picked } } = this;

		if (range) {
			surface.use("accent", 0.1);
			surface.fill(this.#xOf(range[0]), 0, this.#xOf(range[1]), surface.height);
			surface.use("accent");
			this.#outline(range, 0, surface.height + 2);
		}
		surface.use("text");
		if (picked && !picked.links.length)
			this.#outline(picked.span, 0, surface.height + 2);
		surface.context.setLineDash([4, 3]);
		if (baseline)
			this.#outline(baseline, 0, surface.height + 2);
	}

	/** Outlines each link of the picked chain, with an arrow from its waker to the end of its wait. */
	#chain() {
		const { surface, scene: { picked, rows } } = this;
		const topOf = (/** @type {Lane} */ lane) => rows.find(({ subject }) => subject === lane)?.top ?? 0;

		picked?.links.forEach(({ lane, span }, i) => {
			const waker = picked.links[i + 1], top = topOf(lane);
			surface.use("text");
			this.#outline(span, top, top + LANE_HEIGHT - 1);
			if (waker)
				this.#arrow(surface.snap(this.#xOf(span[1])), topOf(waker.lane) + LANE_HEIGHT / 2, top + LANE_HEIGHT / 2);
		});
	}

	/**
	 * The arrow bends to the right, to stand clear of the outlines.
	 * @param {number} x
	 * @param {number} from
	 * @param {number} to
	 */
	#arrow(x, from, to) {
		const { surface } = this, { context } = surface, path = new Path2D();

		path.moveTo(x, from);
		path.bezierCurveTo(x + 26, from, x + 26, to, x + 3, to);
		path.moveTo(x + 9, to - 4);
		path.lineTo(x + 3, to);
		path.lineTo(x + 9, to + 4);
		for (const [colour, width] of /** @type {const} */ ([["page", 5], ["text", 2]])) {
			surface.use(colour);
			context.lineWidth = width;
			context.stroke(path);
		}
	}
}
