// The artwork of the stage. Each icon is 64 units square and stands on its bottom edge.
(() => {
  // A `door` swings and a `lid` lifts when the place is open, which uncovers the `inside`.
  const ICONS = {
    person:
      '<circle class="td-body" cx="32" cy="13" r="11"/><path class="td-body" d="M17 64V43a15 15 0 0 1 30 0v21z"/>',
    basket:
      '<path d="M14 35a18 21 0 0 1 36 0"/><path fill="#e0b183" d="M6 35h52l-7 28H13z"/>' +
      '<path stroke-width="1.2" d="M10 49h44M23 35l2 28M41 35l-2 28"/>',
    box: '<path fill="#f3dcae" d="M9 63V31h46v32z"/><path class="td-lid" fill="#e6c27c" d="M6 31v-8h52v8z"/>',
    cabinet:
      '<path class="td-inside" d="M11 10h42v53H11z"/>' +
      '<g class="td-door"><path fill="#f3dcae" d="M11 10h42v53H11z"/><path d="M47 27v9"/></g>',
    drawers:
      '<path fill="#e6c27c" d="M8 18h48v45H8z"/><path fill="#f3dcae" d="M12 42h40v17H12z"/>' +
      '<path class="td-inside" d="M12 22h40v16H12z"/>' +
      '<g class="td-drawer"><path fill="#f3dcae" d="M12 22h40v16H12z"/><path d="M27 30h10"/></g>',
    fridge:
      '<path class="td-inside" d="M14 2h36v61H14z"/>' +
      '<g class="td-door"><path fill="#fff" d="M14 2h36v61H14z"/><path d="M14 22h36M44 10v6M44 28v8"/></g>',
    oven:
      '<rect fill="#dfe4ec" x="5" y="24" width="54" height="39" rx="3"/><path d="M53 32v2M53 40v2"/>' +
      '<path class="td-inside" d="M10 30h37v27H10z"/><path class="td-door" fill="#c9e3f2" d="M10 30h37v27H10z"/>',
    table: '<path fill="#e0b183" d="M9 44h5v19H9zM50 44h5v19h-5zM3 38h58v6H3z"/>',
    sofa:
      '<rect fill="#b9c8e0" x="8" y="26" width="48" height="26" rx="6"/>' +
      '<path fill="#9fb3d4" d="M2 40h9v9h42v-9h9v20H2z"/><path d="M9 60v3M55 60v3"/>',
    bag: '<path class="td-lid" d="M23 28v-5a9 9 0 0 1 18 0v5"/><path fill="#c5dcb4" d="M13 28h38l4 35H9z"/>',
    jar:
      '<path fill="#d6ebf5" d="M21 23v4l-6 6v27q0 3 3 3h28q3 0 3-3V33l-6-6v-4z"/>' +
      '<path class="td-lid" fill="#9fb3d4" d="M19 16h26v7H19z"/>',
    door: '<path fill="#d8cdeb" d="M15 63V19a17 17 0 0 1 34 0v44z"/><path d="M43 33v3"/>',
    mat: '<path fill="#dfe4ec" d="M12 56h40l8 7H4z"/>',
  };
  const TOKENS = [
    '<circle fill="#ffc933" cx="32" cy="32" r="27"/>',
    '<path fill="#7fd8be" d="M32 2l30 30-30 30L2 32z"/>',
    '<rect fill="#ff9eb5" x="8" y="8" width="48" height="48" rx="6"/>',
    '<path fill="#a9c1ff" d="M32 5l29 52H3z"/>',
    '<path fill="#fff" d="M17 6h30l15 26-15 26H17L2 32z"/>',
    '<path fill="#d4f06b" d="M32 2l9 20 21 2-16 15 5 22-19-12-19 12 5-22L2 24l21-2z"/>',
  ];
  const templates = new Map();

  /** `markup` is one of the constants above. */
  const createSvg = (className, markup) => {
    if (!templates.has(markup)) {
      const innerHTML = `<svg class="td-${className}" viewBox="0 0 64 64" aria-hidden="true">${markup}</svg>`;
      templates.set(markup, tomdemo.createElement("div", { innerHTML }).firstChild);
    }
    return templates.get(markup).cloneNode(true);
  };

  tomdemo.createIcon = (name) => createSvg("picture", ICONS[name]);
  tomdemo.createToken = (shape) => createSvg("token", TOKENS[shape % TOKENS.length]);
})();
