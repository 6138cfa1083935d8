// SPDX-License-Identifier: MIT
// Computes the boxes of the flame graph, for the nodes that are wide enough to see.

/** @import { CallNode, CallTree } from "./tree.js" */

export const ROW_HEIGHT = 17;
const MIN_BOX_WIDTH = 1;

/**
 * @typedef {object} Box
 * @property {CallNode} node
 * @property {number} left in pixels
 * @property {number} right
 * @property {CallNode[] | null} crowd if `node` is too narrow to draw: `node`
 *     and its later siblings, which all share this box
 */

/**
 * The horizontal range of the graph that fills the canvas, in fractions of the
 * entire profile.
 * @typedef {{left: number, width: number}} Lens
 */

/**
 * Gives the boxes of each depth, from left to right.
 * @param {CallTree} tree
 * @param {Lens} lens
 * @param {number} pixels
 */
export function layOut(tree, lens, pixels) {
	const toPixels = (/** @type {number} */ at) =>
		Math.min(Math.max((at - lens.left) / lens.width, 0), 1) * pixels;
	/** @type {(first: CallNode, last: CallNode, crowd: CallNode[] | null) => Box} */
	const box = (first, last, crowd) =>
		({ node: first, left: toPixels(first.left), right: toPixels(last.left + last.width), crowd });
	const narrowest = MIN_BOX_WIDTH / pixels * lens.width;
	const rows = [];

	for (let row = [box(tree.root, tree.root, null)]; row.length;) {
		rows.push(row);
		row = row.flatMap(({ node, crowd }) => {
			const children = crowd ? [] : tree.children(node);
			const boxes = [];
			for (const child of children) {
				if (child.width < narrowest) {
					const rest = children.slice(boxes.length);
					boxes.push(box(child, rest[rest.length - 1], rest));
					break;
				}
				boxes.push(box(child, child, null));
			}
			// Rounding can leave a sliver of what lies outside the lens.
			return boxes.filter(({ left, right }) => right - left > 1e-4);
		});
	}
	return rows;
}
