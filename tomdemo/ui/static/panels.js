// `tomdemo.panels[name](root, value, trigger)` renders the JSON value of a panel that panel.py creates.
(() => {
  const { createElement } = tomdemo;
  const TYPING_DEBOUNCE_MS = 400;

  const createThumbnail = (stage) => {
    const { node, update } = tomdemo.createStage(stage);
    update(0, 0);
    return createElement(".thumbnail", { "aria-hidden": true }, node);
  };

  const renderGallery = (root, cards) => {
    const openCard = ({ run }) =>
      tomdemo.callApi(`gallery/${run}`, {}).then(() => tomdemo.openRuns([run]), tomdemo.showErrorStatus);
    const createGalleryCard = (card) =>
      createElement(
        "button.exhibit",
        { onclick: () => openCard(card) },
        card.picture ? createElement("img", { src: card.picture, alt: "" }) : createThumbnail(card.stage),
        createElement("small", card.kind),
        createElement("b", card.title),
        createElement("span", card.teaches),
      );
    root.replaceChildren(createElement(".gallery", cards.map(createGalleryCard)));
  };

  const renderExample = (root, view) => view && tomdemo.renderRun(root, view, { step: 0 });

  const renderThemeToggle = (root) => {
    if (localStorage.tomdemoDark) document.body.classList.toggle("dark", localStorage.tomdemoDark === "true");
    const onclick = () => {
      localStorage.tomdemoDark = document.body.classList.toggle("dark");
    };
    const attributes = { onclick, "aria-label": "Switch between light and dark", title: "Light or dark" };
    root.replaceChildren(createElement("button", "◐", attributes));
  };

  const renderTable = (root, table) =>
    root.replaceChildren(table ? tomdemo.createCard(table.title, table.note, tomdemo.createTable(table.rows)) : "");

  // Gradio's slider emits a release event only for the pointer, so one is dispatched after keyboard input.
  const releaseSlider = (input) => input.dispatchEvent(new PointerEvent("pointerup", { bubbles: true }));
  let typingTimer = null;
  document.addEventListener("keyup", ({ target }) => {
    if (!target.matches?.(":is(#live, #steer) input:is([type=range], [type=number])")) return;
    clearTimeout(typingTimer);
    if (target.value) typingTimer = setTimeout(() => releaseSlider(target), TYPING_DEBOUNCE_MS);
  });
  // On blur Gradio would silently clamp a typed number. The server rejects that number with a message instead.
  const onBlur = (event) => {
    if (!event.target.matches?.("[data-testid=number-input]")) return;
    event.stopPropagation();
    releaseSlider(event.target);
  };
  document.addEventListener("blur", onBlur, { capture: true });

  tomdemo.panels = {
    gallery: renderGallery,
    example: renderExample,
    theme: renderThemeToggle,
    table: renderTable,
  };
})();
