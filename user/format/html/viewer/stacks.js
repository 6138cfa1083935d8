// SPDX-License-Identifier: MIT
// Shows one of the profile's stacks as a list.
import { functionLabel } from "./cells.js";
import { make, muted } from "./dom.js";
import { formatPlural } from "./format.js";

/** @import { Model } from "./model.js" */

/**
 * The frames of a stack, innermost first.
 * @param {Model} model
 * @param {number} stack
 */
export function framesOf({ data: { stacks } }, stack) {
	const frames = [];
	for (; stack; stack = stacks.parent[stack])
		frames.push(stacks.frame[stack]);
	return frames;
}

/**
 * @param {HTMLElement[]} lines one for each frame
 * @param {number} hidden how many of the first are collapsed into one line
 * @param {string} sort what that line calls them
 */
export function frameList(lines, hidden, sort) {
	return make("div", { className: "frames" }, [
		hidden > 0 && make("details", {}, [
			make("summary", {}, formatPlural(hidden, `${sort} frame`)), ...lines.slice(0, hidden)]),
		...lines.slice(hidden),
	]);
}

/**
 * The frames at the inner end that are beneath the application's language are collapsed into one
 * line: those of the kernel and, beneath managed code, the native ones too.
 * @param {Model} model
 * @param {number} stack
 */
export function stackList(model, stack) {
	const frames = framesOf(model, stack), families = frames.map((frame) => model.frameKind[frame].family);
	const kernel = Math.max(families.findIndex((family) => family !== "kernel"), 0);
	const hidden = Math.max(families.indexOf("managed"), kernel);
	const lines = frames.map((frame) => {
		const { name } = model.functions[model.frameFunction[frame]], source = model.sourceLine(frame);
		const [mark, short] = functionLabel(name, model.frameKind[frame]);
		return make("div", { className: "name", title: name }, [mark, short, source && muted(` ${source}`)]);
	});

	return frameList(lines, hidden, hidden === kernel ? "kernel" : kernel ? "native and kernel" : "native");
}
