// Views describe what they want with h(), and patch() changes only what differs. So an update keeps
// the scroll position, the selection and the focus. A string only ever becomes a text node or an
// attribute's value, never markup.

/**
 * Besides attributes, `props` may have:
 *   key      tells an element from its siblings, when they come, go or move
 *   style    an object of CSS properties
 *   on...    event handlers
 *   patched  a function that gets the element after each update
 * @typedef {{tag: string, props: Record<string, any>, children: Child[]}} Shape
 * @typedef {Shape | string | number | false | null | undefined | Children} Child
 * @typedef {Child[]} Children
 */

const SVG_TAGS = new Set(["svg", "path"]);

/** @type {WeakMap<Node, Shape>} */
const shapes = new WeakMap();

/**
 * @param {string} selector a tag and its classes, as in "span.badge.done"
 * @param {?Record<string, any>} [props]
 * @param {Children} children
 * @returns {Shape}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props?.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: names || null }, children };
}

/** @param {Child} child @returns {(Shape | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Only a node of the same kind is used again.
 * @param {Shape | string | undefined} shape
 */
function kindOf(shape) {
  return typeof shape === "object" ? `${shape.tag} ${shape.props.key ?? ""}` : "";
}

/** @param {Shape | string} shape */
function create(shape) {
  if (typeof shape === "string") return document.createTextNode("");
  if (!SVG_TAGS.has(shape.tag)) return document.createElement(shape.tag);
  return document.createElementNS("http://www.w3.org/2000/svg", shape.tag);
}

/** @param {any} element @param {string} name @param {any} value @param {any} old */
function setProp(element, name, value, old) {
  if (name === "style") {
    for (const property in { ...old, ...value }) {
      if (value?.[property] !== old?.[property]) {
        element.style.setProperty(property, value?.[property] ?? "");
      }
    }
  } else if (name.startsWith("on")) {
    element[name] = value;
  } else if (name === "value") {
    if (element.value !== String(value)) element.value = value;
  } else if (value === null || value === undefined || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value);
  }
}

/** @param {Element} element @param {Shape} shape */
function updateElement(element, shape) {
  const old = shapes.get(element)?.props ?? {};
  shapes.set(element, shape);
  patch(element, shape.children);
  for (const name in { ...old, ...shape.props }) {
    if (name !== "key" && name !== "patched" && shape.props[name] !== old[name]) {
      setProp(element, name, shape.props[name], old[name]);
    }
  }
  shape.props.patched?.(element);
}

/** @param {Text} node @param {string} text */
function updateText(node, text) {
  if (node.data === text) return;
  if (text.startsWith(node.data)) node.appendData(text.slice(node.length));
  else node.data = text;
}

/**
 * Makes these the parent's children.
 * @param {Element} parent
 * @param {Child} children
 */
export function patch(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const kind = kindOf(shapes.get(node));
    if (!spare.get(kind)?.push(node)) spare.set(kind, [node]);
  }

  const wanted = flatten(children);
  const nodes = wanted.map((shape) => spare.get(kindOf(shape))?.pop() ?? create(shape));
  for (const node of [...spare.values()].flat()) node.remove();

  let next = parent.firstChild;
  nodes.forEach((node, index) => {
    // Moving a node would take the focus from it, so the others move around that one.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);

    const shape = wanted[index];
    if (typeof shape === "string") updateText(/** @type {Text} */ (node), shape);
    else updateElement(/** @type {Element} */ (node), shape);
  });
}
