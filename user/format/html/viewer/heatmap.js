// SPDX-License-Identifier: MIT
// The heatmap, which shows the samples over time. The user drags over it to select a range of time,
// or a baseline: a second range that the first is compared with.
import { memoize } from "./analysis.js";
import { Surface } from "./canvas.js";
import { make, muted, typedById } from "./dom.js";
import { Heat, HEAT_ROWS, roundTime } from "./heat.js";
import { within } from "./samples.js";
import { formatAmount, formatDuration, formatTimeRange, formatTime } from "./format.js";
import { formatSpan, parseSpan } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Ranges } from "./ranges.js" */
/** @import { Span, Store } from "./state.js" */

const CELL_HEIGHT = 5;
const GRID_HEIGHT = CELL_HEIGHT * HEAT_ROWS;
const MIN_TICK_DISTANCE = 80;

export class Heatmap {
	#surface = new Surface(typedById("heatmap", HTMLCanvasElement));
	#measure = memoize((/** @type {ConstructorParameters<typeof Heat>} */ ...given) =>
		new Heat(...given));
	/** @type {{cell: number, name: "range" | "baseline", span: Span} | null} */
	#drag = null;

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 * @param {Ranges} ranges
	 */
	constructor(store, analysis, ranges) {
		const { canvas } = this.#surface;

		this.store = store;
		this.ranges = ranges;
		this.analysis = analysis;
		canvas.addEventListener("pointerdown", (event) => this.#grab(event));
		canvas.addEventListener("pointermove", (event) => this.#move(event));
		canvas.addEventListener("pointerup", () => this.#release());
		canvas.addEventListener("pointerleave", hideTooltip);
		canvas.addEventListener("lostpointercapture", () => {
			this.#drag = null;
			this.#draw();
		});
		canvas.addEventListener("keydown", (event) => this.#press(event));
	}

	get heat() {
		const { model, chosen, search, state } = this.analysis;
		const [from, to] = parseSpan(state.window) ?? [0, model.end];
		return this.#measure(model, chosen, search, from, to, this.#surface.canvas.clientWidth);
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		this.analysis = analysis;
		this.#draw();
	}

	/** What the line beneath the heatmap says about it. */
	hints() {
		const { model, range, baseline, search } = this.analysis;
		if (!model.data.timeline.count)
			return [muted("No timeline: this profile does not say when its samples were taken. " +
				"A .kcr recording does.")];
		const column = formatDuration(this.heat.columnTime).replace(/\.0+ /, " ");

		return [
			!range && !baseline && muted(`Drag to select a range of time. Each column is ${column}.`),
			search && muted("Only matching samples are shown."),
		];
	}

	#draw() {
		const surface = this.#surface, heat = this.heat;
		const { range, baseline, search } = this.analysis;
		const spans = { range, baseline, ...this.#drag && { [this.#drag.name]: this.#drag.span } };
		const marked = Object.values(spans).filter((span) => span !== null);

		surface.begin(11);
		const width = this.#xOf(heat.start + heat.columnTime), gap = 1 / surface.ratio;
		heat.weights.forEach((weight, cell) => {
			const left = Math.floor(cell / HEAT_ROWS) * width;
			const bottom = GRID_HEIGHT - cell % HEAT_ROWS * CELL_HEIGHT;
			const time = heat.start + cell * heat.cellTime;
			const inside = !spans.range || marked.some((span) => within(time, span));
			const strength = 0.12 + 0.68 * Math.min(weight / heat.hottest, 1);

			if (weight)
				surface.use(search ? "match" : "heat", strength * (inside ? 1 : 0.3));
			else
				surface.use("panel");
			surface.fill(left, bottom - CELL_HEIGHT, left + width - gap, bottom - gap);
		});
		this.#frame(spans.range, "accent", []);
		this.#frame(spans.baseline, "text", [4, 3]);
		this.#axis();
	}

	/** @param {number} time */
	#xOf(time) {
		const { start, edge } = this.heat;
		return (time - start) / (edge - start) * this.#surface.width;
	}

	/**
	 * @param {Span | null} span
	 * @param {string} colour
	 * @param {number[]} dashes
	 */
	#frame(span, colour, dashes) {
		if (!span)
			return;
		const surface = this.#surface, { columnTime } = this.heat;
		const left = surface.snap(this.#xOf(Math.floor(span[0] / columnTime) * columnTime));
		const right = Math.min(surface.width,
			surface.snap(this.#xOf(Math.ceil(span[1] / columnTime) * columnTime)));

		surface.use(colour);
		surface.context.lineWidth = 2;
		surface.context.setLineDash(dashes);
		surface.context.strokeRect(left + 1, 1, right - left - 2, GRID_HEIGHT - 2);
	}

	#axis() {
		const surface = this.#surface, { start, edge, columnTime } = this.heat;
		const least = (edge - start) * MIN_TICK_DISTANCE / surface.width;
		const step = Math.ceil(roundTime(least) / columnTime) * columnTime;

		surface.use("muted");
		for (let time = Math.ceil(start / step) * step; time + least / 2 < edge; time += step) {
			const x = this.#xOf(time);
			surface.fill(x, GRID_HEIGHT + 2, x + 1, GRID_HEIGHT + 8);
			surface.context.fillText(formatTime(time), surface.snap(x + 4), GRID_HEIGHT + 14);
		}
	}

	/** @param {MouseEvent} event */
	#cellAt(event) {
		const { x, y } = this.#surface.locate(event), { start, columnTime, columns } = this.heat;
		/** @type {(position: number, count: number) => number} */
		const index = (position, count) => Math.min(Math.max(Math.floor(position), 0), count - 1);
		return index(x / this.#xOf(start + columnTime), columns) * HEAT_ROWS +
			index((GRID_HEIGHT - y) / CELL_HEIGHT, HEAT_ROWS);
	}

	/** @param {PointerEvent} event */
	#grab(event) {
		if (event.button)
			return;
		const cell = this.#cellAt(event), bottom = cell - cell % HEAT_ROWS;
		const name = this.ranges.target(event.shiftKey);

		// A plain click takes the whole column.
		this.#drag = { cell, name, span: this.heat.spanOf(bottom, bottom + HEAT_ROWS - 1) };
		this.#surface.canvas.setPointerCapture(event.pointerId);
		this.#draw();
	}

	/** @param {PointerEvent} event */
	#move(event) {
		const heat = this.heat, drag = this.#drag, cell = this.#cellAt(event);

		if (drag && cell !== drag.cell) {
			drag.span = heat.spanOf(drag.cell, cell);
			this.#draw();
		}
		showTooltip([
			make("h2", {}, formatTimeRange(drag?.span ?? heat.spanOf(cell, cell))),
			!drag && formatAmount(heat.weights[cell], heat.samples[cell], this.analysis.unit),
		], event.clientX, event.clientY);
	}

	#release() {
		const drag = this.#drag;
		if (!drag)
			return;
		this.#drag = null;
		this.ranges.select({ [drag.name]: formatSpan(drag.span) });
	}

	/**
	 * The left and right arrow keys move the selection by one column. With
	 * Shift, they move only the selection's end.
	 *
	 * @param {KeyboardEvent} event
	 */
	#press(event) {
		const name = this.ranges.target(false);
		const { start, end, columnTime } = this.heat;
		const step = { ArrowLeft: -columnTime, ArrowRight: columnTime }[event.key];
		const span = this.analysis[name];

		if (name === "baseline" && (event.key === "Enter" || event.key === "Escape")) {
			this.ranges.select({});
			event.preventDefault();
		}
		if (!step || event.altKey)
			return;
		event.preventDefault();
		/** @type {Span} */
		const next = span ? [span[0] + (event.shiftKey ? 0 : step), span[1] + step]
			: [start, start + columnTime];
		if (next[0] >= start && next[0] < next[1] && next[1] <= end)
			this.store.set({ [name]: formatSpan(next) }, Boolean(span));
	}
}
