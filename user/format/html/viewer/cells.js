// SPDX-License-Identifier: MIT
// What the table of functions and the call tree have in common.
import { make, muted, swatch } from "./dom.js";
import { abbreviations, formatShare, formatWeight } from "./format.js";
import { describeChange } from "./tooltip.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { BlockFigure, Blocks } from "./blocks.js" */
/** @import { Cost } from "./cost.js" */
/** @import { Kind } from "./model.js" */

/**
 * A cost's share, or its amount if amounts are being compared.
 * @param {Analysis} analysis
 * @param {Cost} cost
 */
export function shareCell({ scale, unit }, cost) {
	const share = scale.share(cost);
	const cell = make("td", { className: "number meter" },
		scale.absolute ? formatWeight(cost.weight, unit) : formatShare(share));
	cell.style.setProperty("--share", `${share * 100}%`);
	return cell;
}

/**
 * The cell to the right of a shareCell(). In a comparison, it shows how `cost` has changed.
 * Otherwise it shows the amount, such as a time or a number of bytes.
 * @param {Analysis} analysis
 * @param {Cost} cost
 */
export function secondCell(analysis, cost) {
	const { scale, unit } = analysis;
	if (!scale.comparing)
		return make("td", { className: "number amount muted" }, formatWeight(cost.weight, unit));
	const verdict = scale.verdict(cost), title = scale.uncounted ? "May be noise" : "Within noise";

	return make("td", verdict === "noise" ? { className: "number muted", title }
		: { className: `number ${verdict}` }, describeChange(analysis, cost));
}

/**
 * @param {BlockFigure} figure
 * @param {Blocks} blocks
 */
export function blockCell({ value, format }, blocks) {
	return make("td", { className: "number" }, format(value(blocks)));
}

/**
 * The package name goes last, so that a narrow column cuts off the package and not the method.
 * @param {string} name
 * @param {Kind} kind
 */
export function functionLabel(name, kind) {
	const short = kind.family === "managed" && abbreviations(name, true)[1] || name;
	return [swatch(kind.colour), short, short !== name && muted(` ${name.slice(0, -short.length - 1)}`)];
}

/**
 * Makes a row the one at which Tab stops in its table. The arrow keys reach the others.
 * @param {Element | null | undefined} row
 */
export function makeTabStop(row) {
	if (!(row instanceof HTMLElement))
		return null;
	row.parentElement?.querySelector("tr[tabindex='0']")?.setAttribute("tabindex", "-1");
	row.tabIndex = 0;
	return row;
}
