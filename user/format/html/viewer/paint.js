// SPDX-License-Identifier: MIT
// Draws the boxes of the flame graph.
import { ROW_HEIGHT } from "./layout.js";
import { abbreviations, formatCount } from "./format.js";
import { describeChange } from "./tooltip.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Surface } from "./canvas.js" */
/** @import { Cost, Scale } from "./cost.js" */
/** @import { Box } from "./layout.js" */

const LABEL_PADDING = 4;
const MIN_LABEL_WIDTH = 22;
const MIN_CROWD_LABEL_WIDTH = 170;
const MIN_CLASS_LENGTH = 5;
const ROOM_FOR_PACKAGE = 640;
const SHORT_PACKAGE = 12;
const MARK_HEIGHT = 4;
const BASELINE = 12;
/** Names are cut to this many characters, which is more than a box can show. */
const MAX_LABEL = 600;
/** Opacities that tell neighbours of one kind apart. A function always gets the same. */
const SHADES = [1, 0.84, 0.68, 0.52];
const FADED = 0.28;

/**
 * A frame's colour in a comparison. Its strength, from 1 to 3, grows with the
 * relative change in the frame's share or weight.
 * @param {Scale} scale
 * @param {Cost} cost
 */
function changeColour(scale, cost) {
	const verdict = scale.verdict(cost);
	const part = Math.abs(scale.change(cost)) / Math.max(...scale.sizes(cost));
	return verdict === "noise" ? verdict : `${verdict}-${part < 0.25 ? 1 : part < 0.6 ? 2 : 3}`;
}

/**
 * As much of a name as fits. The package is dropped first, then the start of the class, and last
 * the end of the function's own name.
 * @param {CanvasRenderingContext2D} context
 * @param {string[]} forms as from abbreviations()
 * @param {number} room
 */
function fitLabel(context, forms, room) {
	const widthOf = (/** @type {string} */ text) => context.measureText(text).width;
	const texts = forms.map((text) => text.slice(0, MAX_LABEL));
	const fitting = texts.findIndex((text) => widthOf(text) <= room);
	const bare = texts[texts.length - 1];

	if (fitting === 0 || fitting === 1)
		return texts[fitting];
	const keepsEnd = fitting > 0;
	const text = keepsEnd ? texts[1] : bare;
	const shortest = keepsEnd ? bare.length + MIN_CLASS_LENGTH : 2;
	for (let length = Math.floor(text.length * room / widthOf(text)); length >= shortest; length--) {
		const cut = (keepsEnd ? `…${text.slice(-length)}` : `${text.slice(0, length)}…`)
			.replace(/\p{Surrogate}/u, "");
		if (widthOf(cut) <= room)
			return cut;
	}
	return keepsEnd ? bare : "";
}

export class Painter {
	/**
	 * @param {Surface} surface
	 * @param {Analysis} analysis
	 */
	constructor(surface, analysis) {
		this.surface = surface;
		this.analysis = analysis;
		// A search dims the frames that do not match it. Ignore a search with no matches,
		// since it would dim the whole graph.
		this.search = analysis.search?.inCallees[0] ? analysis.search : null;
	}

	/**
	 * @param {Box} box
	 * @param {number} top
	 */
	paint(box, top) {
		const { surface, search } = this;
		const { model, scale, zoom } = this.analysis;
		const { node, crowd, left } = box;
		const right = box.right - (box.right - left > 3 ? 1 : 1 / surface.ratio / 2);
		const matches = this.#matches(box);
		const faded = !matches && Boolean(crowd || search || node.depth < zoom.depth);
		const shade = matches || scale.comparing ? 1 : SHADES[model.functions[node.func].hash % SHADES.length];

		surface.use(matches ? "match" : this.#colour(box), faded ? FADED : shade);
		surface.fill(left, top, right, top + ROW_HEIGHT - 1);
		if (!crowd && scale.comparing && !node.cost.weight)
			this.#hatch(left, right, top);
		if (right - left < (crowd ? MIN_CROWD_LABEL_WIDTH : MIN_LABEL_WIDTH))
			return;
		surface.use(matches ? "match-label" : "label", faded ? 0.72 : 1);
		if (crowd)
			surface.context.fillText(`${formatCount(crowd.length)} narrower functions`,
				surface.snap(left + LABEL_PADDING), top + BASELINE);
		else
			this.#label(box, top + BASELINE);
	}

	/**
	 * Draws a mark on the edge of the canvas for each search match in `rows`.
	 * @param {Box[][]} rows those that are out of sight
	 * @param {boolean} below
	 */
	markMatches(rows, below) {
		const { surface } = this;
		const top = below ? surface.height - MARK_HEIGHT : 0;

		surface.use("match");
		for (const box of this.search ? rows.flat() : [])
			if (this.#matches(box))
				surface.fill(box.left, top, box.right, top + MARK_HEIGHT);
	}

	/** @param {Box} box */
	#matches({ node, crowd }) {
		const { search } = this;
		return search && (crowd?.some((member) => search.leadsToMatch(this.analysis.tree, member)) ??
			search.isMatch(node));
	}

	/** @param {Box} box */
	#colour({ node, crowd, left, right }) {
		const { tree, scale } = this.analysis;

		// A crowd is one box for sibling frames that are each too narrow to draw. A wide
		// crowd holds too many different frames to take the colour of its first one.
		if (crowd && right - left >= MIN_LABEL_WIDTH)
			return "marker";
		return scale.comparing ? changeColour(scale, node.cost) : tree.kind(node).colour;
	}

	/**
	 * @param {number} left
	 * @param {number} right
	 * @param {number} top
	 */
	#hatch(left, right, top) {
		const { context } = this.surface;

		context.save();
		context.beginPath();
		context.rect(left, top, right - left, ROW_HEIGHT - 1);
		context.clip();
		context.beginPath();
		for (let x = left - left % 6; x < right + ROW_HEIGHT; x += 6) {
			context.moveTo(x, top);
			context.lineTo(x - ROW_HEIGHT, top + ROW_HEIGHT);
		}
		this.surface.use("page", 0.55);
		context.lineWidth = 1.5;
		context.stroke();
		context.restore();
	}

	/**
	 * @param {Box} box
	 * @param {number} y
	 */
	#label({ node, left, right }, y) {
		const { context } = this.surface;
		const { model, scale } = this.analysis;
		const { name, kind } = model.functions[node.func];
		const start = this.surface.snap(left + LABEL_PADDING);
		let room = right - left - 2 * LABEL_PADDING;

		if (scale.comparing && room > 130 && scale.verdict(node.cost) !== "noise") {
			const change = describeChange(this.analysis, node.cost);
			room -= context.measureText(change).width;
			context.fillText(change, start + room, y);
			room -= 2 * LABEL_PADDING;
		}
		const forms = abbreviations(name, kind.family === "managed");
		// Unless the box is very wide, drop a long package name even if it would fit. A
		// stack of frames of similar width is hard to read if only some show the package.
		if (room < ROOM_FOR_PACKAGE && name.length - forms[1]?.length > SHORT_PACKAGE)
			forms[0] = forms[1];
		context.fillText(fitLabel(context, forms, room), start, y);
	}

	/**
	 * @param {Box} box
	 * @param {number} top
	 */
	outline({ left, right }, top) {
		const { surface } = this;
		const x = surface.snap(left), width = Math.max(surface.snap(right) - x - 2, 1);

		surface.use("text");
		surface.context.strokeRect(x + 0.5, surface.snap(top) + 0.5, width, ROW_HEIGHT - 2);
	}
}
