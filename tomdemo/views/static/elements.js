// DOM builders that every view uses. Text is set only as text nodes, never as markup.
window.tomdemo ??= {};

/**
 * Creates an element, as in `createElement("p.note", {title: "x"}, "text", child)`. Classes get the prefix "td-".
 * A plain object in `contents` sets properties, attributes and CSS variables. Empty contents are skipped.
 */
tomdemo.createElement = (selector, ...contents) => {
  const [tag, ...classNames] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classNames.map((name) => `td-${name}`));
  for (const content of contents.flat(3)) {
    if (content === null || content === undefined || content === false || content === "") continue;
    if (content instanceof Node || typeof content !== "object") {
      node.append(content);
      continue;
    }
    for (const [key, value] of Object.entries(content)) {
      if (key.startsWith("--")) node.style.setProperty(key, value);
      else if (key.includes("-") || key === "role") node.setAttribute(key, value);
      else node[key] = value;
    }
  }
  return node;
};

(() => {
  const { createElement } = tomdemo;

  tomdemo.createCard = (title, description, ...body) =>
    createElement(
      "section.card",
      createElement("h3", title),
      description && createElement("p.description", description),
      body,
    );

  tomdemo.createTableRow = (cellTag, cells) =>
    createElement(
      "tr",
      cells.map((cell) => createElement(cellTag, cell)),
    );

  tomdemo.createTable = ([header, ...rows]) => {
    const body = rows.map((row) => tomdemo.createTableRow("td", row));
    return createElement(
      "table.table",
      createElement("thead", tomdemo.createTableRow("th", header)),
      createElement("tbody", body),
    );
  };

  tomdemo.createPlayer = (src) => createElement("video", { src, controls: true, muted: true, playsInline: true });

  /** A panel is a `node` and an `update` function. This one ignores the selection. */
  tomdemo.createStaticPanel = (node) => ({ node, update() {} });

  tomdemo.createSvgElement = (tag, attributes) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };

  /** Returns a panel that calls `createPanel` at its first update. */
  tomdemo.createLazyPanel = (createPanel) => {
    const node = createElement(".lazy");
    let panel = null;
    const update = (...selection) => {
      panel ??= createPanel();
      if (!node.firstChild) node.append(panel.node);
      panel.update(...selection);
    };
    return { node, update };
  };

  /** Combines `panels` in a grid that has the CSS class `layout`. */
  tomdemo.createPanelGrid = (layout, ...panels) => ({
    node: createElement(
      `.grid.${layout}`,
      panels.map((panel) => panel.node),
    ),
    update(...selection) {
      for (const panel of panels) panel.update(...selection);
    },
  });

  /** Scrolls `container` until `row` is at its middle, unless a field in it has the focus. */
  tomdemo.scrollToRow = (container, row) => {
    if (container.contains(document.activeElement)) return;
    const scroll = () => {
      const offset = row ? row.getBoundingClientRect().top - container.getBoundingClientRect().top : -Infinity;
      const margin = Math.max(container.clientHeight - (row?.offsetHeight ?? 0), 0) / 2;
      container.scrollTop = Math.max(container.scrollTop + offset - margin, 0);
    };
    if (container.isConnected) scroll();
    else requestAnimationFrame(scroll);
  };
})();
