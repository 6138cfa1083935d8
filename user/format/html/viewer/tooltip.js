// SPDX-License-Identifier: MIT
// The tooltip beside the pointer, and its content for a frame.
import { byId, fieldList, fill, make, muted, swatch } from "./dom.js";
import { formatAmount, formatChange, formatCount, formatShare, formatWeight } from "./format.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Blocks } from "./blocks.js" */
/** @import { Cost } from "./cost.js" */
/** @import { Content, Field } from "./dom.js" */
/** @import { Box } from "./layout.js" */
/** @import { CallNode } from "./tree.js" */

const TOOLTIP_GAP = 14;
const TOOLTIP_LINES = 4;

/**
 * @param {Content[]} content
 * @param {number} x in pixels from the window's left edge
 * @param {number} y
 */
export function showTooltip(content, x, y) {
	const tooltip = byId("tooltip");

	fill(tooltip, content);
	tooltip.hidden = false;
	const { offsetWidth: width, offsetHeight: height } = tooltip;
	const left = Math.min(x + TOOLTIP_GAP, innerWidth - width - 8);
	const top = y + TOOLTIP_GAP + height < innerHeight ? y + TOOLTIP_GAP : y - TOOLTIP_GAP - height;
	tooltip.style.translate = `${Math.round(Math.max(left, 0))}px ${Math.round(Math.max(top, 0))}px`;
}

export function hideTooltip() {
	byId("tooltip").hidden = true;
}

/**
 * How a cost has changed in a comparison: by a share of the whole, or by an amount.
 * @param {Analysis} analysis
 * @param {Cost} cost
 */
export function describeChange({ scale, unit }, cost) {
	return formatChange(scale.change(cost), scale.absolute ? (size) => formatWeight(size, unit) : formatShare);
}

/**
 * @param {Analysis} analysis
 * @param {() => Blocks | undefined} find is called only if the event has blocks
 * @returns {Field[]}
 */
export function blockFields({ blockFigures }, find) {
	const blocks = blockFigures.length > 0 && find();
	return blockFigures.map(({ title, value, format }) => [title, blocks && format(value(blocks))]);
}

/**
 * @param {Analysis} analysis
 * @param {string} title
 * @param {Cost} cost
 * @returns {Field[]}
 */
export function costFields(analysis, title, cost) {
	const { scale, unit, oldUnit, sides } = analysis;
	const share = scale.share(cost);
	const amount = muted(` · ${formatAmount(cost.weight, cost.samples, unit)}`);

	if (!scale.comparing) {
		const margin = share > 0 && share < 1 && !scale.uncounted && cost.samples > 0 &&
			muted(` ± ${formatShare(scale.margin(cost))}`);
		return [[title, [formatShare(share), margin, amount]]];
	}
	const verdict = scale.verdict(cost);
	const remark = !cost.weight && cost.oldWeight ? ", removed"
		: cost.weight && !cost.oldWeight ? ", new"
			: scale.absolute && cost.oldWeight ? ` (${formatChange(cost.weight / cost.oldWeight - 1)})` : "";
	const noise = scale.absolute ? formatWeight(scale.noise(cost), unit) : formatShare(scale.noise(cost));
	return [
		[title, [
			make("b", { className: verdict }, describeChange(analysis, cost) + remark),
			muted(scale.uncounted ? " · the noise is unknown"
				: ` · ${verdict === "noise" ? "within" : "beyond"} the noise of ± ${noise}`),
		]],
		[sides[0], [formatShare(scale.oldShare(cost)),
			muted(` · ${formatAmount(cost.oldWeight, cost.oldSamples, oldUnit)}`)]],
		[sides[1], [formatShare(share), amount]],
	];
}

/**
 * A line for each of the first TOOLTIP_LINES named parts, and a count of the
 * rest. A part is a name, such as a source line, and its share of a node.
 * @param {[string, number][]} parts
 * @param {(name: string) => Content} [mark]
 */
function partLines(parts, mark) {
	const named = parts.filter(([name]) => name);
	const lines = named.slice(0, TOOLTIP_LINES).map(([name, share]) => make("div", {},
		[mark?.(name), name, parts.length > 1 && muted(` · ${formatShare(share)}`)]));
	const more = named.length - lines.length;
	return [...lines, more > 0 && muted(`and ${formatCount(more)} more`)];
}

/**
 * The tooltip's rows about a node's code: its kind, source line and binary.
 * @param {Analysis} analysis
 * @param {CallNode} node
 * @returns {Field[]}
 */
function codeFields({ model, tree }, node) {
	/** @type {Map<string, string>} */
	const colours = new Map();
	const kinds = tree.split(node, (frame) => {
		const { title, colour, family } = model.frameKind[frame];
		colours.set(title, colour);
		return family === "marker" ? "" : title;
	});
	return [
		["Code", partLines(kinds, (title) => swatch(colours.get(title) ?? ""))],
		["Source", partLines(tree.split(node, (frame) => model.sourceLine(frame)))],
		["Binary", partLines(tree.split(node, (frame) => model.binary(frame)))],
	];
}

/**
 * @param {Analysis} analysis
 * @param {Box} box
 */
export function describeBox(analysis, { node, crowd }) {
	const { model, tree, costs, scale, zoom } = analysis;

	if (crowd && crowd.length > 1) {
		const cost = tree.paid.sum(crowd.flatMap((member) => member.payers));
		return [make("h2", {}, `${formatCount(crowd.length)} functions, each too narrow to show`),
			fieldList(costFields(analysis, "Total", cost))];
	}
	const self = costs.self.sum(tree.reversed ? [] : node.stacks);
	return [make("h2", {}, model.functions[node.func].name), fieldList([
		...costFields(analysis, "Total", node.cost),
		...self.weight || self.oldWeight ? costFields(analysis, "Self", self).slice(0, 1) : [],
		["Of the zoom", !scale.comparing && node.depth > zoom.depth && scale.share(zoom.cost) < 1 &&
			formatShare(node.cost.weight / zoom.cost.weight)],
		...blockFields(analysis, () => analysis.blocks().ofNode(tree, node)),
		...codeFields(analysis, node),
	])];
}
