// Draws a `StageView` of stage_types.py. Everything with text is in normal flow, so no label can overlap another.
(() => {
  const { alignBubbles, createBeam, createElement, createIcon, createSvgElement, createTail, createToken } = tomdemo;
  // Apart from the hypotheses' colours, which keep their meaning.
  const PERSON_COLOURS = ["#6a5acd", "#b8860b", "#64748b", "#a8487a", "#5c8a2e", "#a0522d"];
  const MOVE_DURATION_MS = 350;
  // To fit, the artwork shrinks first, then the minor items are hidden, then on a slide the minor places. The text
  // shrinks last, to the CSS variable --td-min-text-scale.
  const FIT_LEVELS = [
    ...[1.9, 1.6, 1.35, 1.15, 1].map((artScale) => ({ artScale, textScale: 1, showsItems: true })),
    ...[1, 0.85, 0.7, 0.55].map((artScale) => ({ artScale, textScale: 1, showsItems: false })),
    ...[1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4].map((textScale) => ({ artScale: 0.55, textScale, hidesPlaces: true })),
  ];

  const getColourStyle = (person) => ({ "--td-person": PERSON_COLOURS[person % PERSON_COLOURS.length] });

  const createBelief = ({ text, icon, shape, isFalse }) =>
    createElement(
      ".thought",
      { "data-wrong": isFalse },
      createElement(
        ".artwork",
        { "data-icon": icon ?? "none" },
        icon && createIcon(icon),
        createElement(".tokens", createToken(shape)),
      ),
      createElement("span", text, isFalse && createElement("b.false", "false")),
    );

  const createBubble = ({ person, heading, beliefs, nested, isSpeech }) =>
    createElement(
      ".bubble",
      { ...getColourStyle(person), "data-speech": isSpeech },
      createElement("b.speaker", heading),
      createElement(".thoughts", beliefs.map(createBelief), nested.map(createBubble)),
    );

  /** A place is minor if no event happens there, and no thing that is drawn is ever in it. */
  const isMinorPlace = ({ frames }, index) =>
    !frames.some(
      ({ target, figures, tokens }) => target === index || [...figures, ...tokens].some(({ place }) => place === index),
    );

  const createPlace = ({ label, icon, items }, isMinor) => {
    const parts = {
      standing: createElement(".standing"),
      tokens: createElement(".tokens"),
      expectation: createElement("b.expectation"),
      things: createElement("b.things"),
    };
    parts.artwork = createElement(".artwork", { "data-icon": icon }, createIcon(icon), parts.tokens);
    parts.node = createElement(
      ".place",
      { title: [label, items.join(", ")].filter(Boolean).join(": "), "data-minor": isMinor },
      createElement(".ground", parts.standing, parts.artwork, parts.expectation),
      createElement("span.label", label),
      parts.things,
      createElement("span.items", items.join(", ")),
    );
    return { ...parts, isMinor };
  };

  /** Returns the most figures that ever stand free on one `side` of `room`. People alternate between the sides. */
  const countFigureSlots = ({ frames }, room, side) => {
    const isCounted = (figure, frame) => isOnSide(figure, frame, room, side);
    return Math.max(...frames.map((frame) => frame.figures.filter((figure) => isCounted(figure, frame)).length));
  };
  const isSearcher = (figure, frame) => figure.person === frame.expectations[0]?.bubble.person;
  const isOnSide = (figure, frame, room, side) =>
    figure.room === room && !isSearcher(figure, frame) && (room === null || figure.person % 2 === side);

  const createRoom = (stage, places, { name, places: placeIndices }, index) => {
    const figureCounts = [countFigureSlots(stage, index, 0), index === null ? 0 : countFigureSlots(stage, index, 1)];
    const sides = figureCounts.map((count) => createElement(".room-side", { "--td-count": count, hidden: !count }));
    const entrance = createElement(".standing");
    const slotCount = placeIndices.length + figureCounts[0] + figureCounts[1];
    const minorCount = placeIndices.filter((place) => places[place].isMinor).length;
    const minorNode = minorCount > 0 && createElement("span.minor-count", `(${minorCount} not shown)`);
    const node = createElement(
      ".room",
      { "--td-count": Math.max(slotCount, 1), "data-away": index === null, hidden: index === null && !slotCount },
      createElement(".room-name", createElement("span", name), minorNode, entrance),
      createElement(".floor", sides[0], ...placeIndices.map((place) => places[place].node), sides[1]),
    );
    return { index, node, sides, entrance };
  };

  /** Returns the stage's `node`, `update(step, hypothesis, colour)` and `highlightPlaces(indices, isHighlighted)`. */
  tomdemo.createStage = (stage) => {
    const places = stage.places.map((place, index) => createPlace(place, isMinorPlace(stage, index)));
    const rooms = [
      createRoom(stage, places, { name: "away", places: [] }, null),
      ...stage.rooms.map((room, index) => createRoom(stage, places, room, index)),
    ];
    const bubblesNode = createElement(".bubbles");
    const overlay = createSvgElement("svg", { class: "td-overlay-lines", "aria-hidden": true });
    const roomsNode = createElement(".rooms", ...rooms.map((room) => room.node));
    const content = createElement(".scenery", bubblesNode, roomsNode, overlay);
    const { hasSearch } = stage;
    const node = createElement(".stage", { "data-search": hasSearch }, content);
    let selection = null;
    let fitLevel = 0;
    let previousBounds = new Map();

    /** Fills the DOM for a frame. Returns the nodes that can move, by key, and each bubble with its node. */
    const fillFrame = (frame, hypothesis) => {
      const movers = new Map();
      const expectation = frame.expectations[hypothesis];
      const createTokens = (tokens) =>
        tokens.map((token) => {
          const copyIndex = frame.tokens.filter(({ shape }) => shape === token.shape).indexOf(token);
          const tokenNode = createToken(token.shape);
          movers.set(`token ${token.shape} ${copyIndex}`, tokenNode);
          return tokenNode;
        });
      const listLabels = (tokens) => tokens.map(({ label }) => label);
      for (const [index, place] of places.entries()) {
        const tokens = frame.tokens.filter((token) => token.place === index);
        const probability = expectation?.probabilities[index] ?? 0;
        const isSeen = frame.seen.includes(index);
        place.tokens.replaceChildren(...createTokens(tokens));
        place.things.textContent = [frame.signs[index], ...listLabels(tokens)].filter(Boolean).join(", ");
        place.expectation.textContent = probability >= 0.005 ? `${Math.round(100 * probability)}%` : isSeen ? "✓" : "";
        place.node.style.setProperty("--td-shade", `${45 * Math.sqrt(probability)}%`);
        place.node.dataset.open = frame.opened.includes(index);
        place.standing.replaceChildren();
      }
      for (const container of rooms.flatMap((room) => [room.entrance, ...room.sides])) container.replaceChildren();
      for (const figure of frame.figures) {
        const held = frame.tokens.filter((token) => token.person === figure.person);
        const artwork = createElement(
          ".artwork",
          { "data-icon": "person", title: stage.people[figure.person], ...getColourStyle(figure.person) },
          createIcon("person"),
          createElement(".tokens", createTokens(held)),
        );
        movers.set(figure.person, artwork);
        const room = rooms.find(({ index }) => index === figure.room);
        if (isSearcher(figure, frame)) {
          (places[figure.place]?.standing ?? room.entrance).append(artwork);
          continue;
        }
        room.sides[isOnSide(figure, frame, room.index, 0) ? 0 : 1].append(
          createElement(
            ".figure",
            { "data-perceives": figure.perceives },
            createElement(".ground", artwork),
            createElement("span.label", stage.people[figure.person]),
            createElement("b.things", listLabels(held).join(", ")),
            createElement("i.perception", figure.status),
          ),
        );
      }
      const getOrder = ({ person }) => {
        const room = frame.figures.find((figure) => figure.person === person)?.room ?? -1;
        return 2 * room + (room < 0 ? 0 : person % 2);
      };
      const bubbles = [...frame.bubbles, ...(expectation ? [expectation.bubble] : [])]
        .sort((first, second) => getOrder(first) - getOrder(second) || first.person - second.person)
        .map((bubble) => ({ ...bubble, node: createBubble(bubble) }));
      bubblesNode.replaceChildren(...bubbles.map((bubble) => bubble.node));
      return { movers, bubbles };
    };

    const applyFitLevel = () => {
      const { artScale, textScale, showsItems = false, hidesPlaces } = FIT_LEVELS[fitLevel];
      content.style.setProperty("--td-art-scale", artScale);
      content.style.fontSize = `${textScale}em`;
      content.dataset.items = showsItems;
      content.dataset.places = !hidesPlaces;
    };
    // The level only rises between resizes, so that the scene does not change size from step to step.
    const shrinkToFit = () => {
      const isOverflowing = () => content.offsetHeight > node.clientHeight || roomsNode.scrollWidth > node.clientWidth;
      const minTextScale = Number(getComputedStyle(node).getPropertyValue("--td-min-text-scale"));
      while (FIT_LEVELS[fitLevel + 1]?.textScale >= minTextScale && isOverflowing()) {
        fitLevel++;
        bubblesNode.style.minHeight = "";
        applyFitLevel();
      }
    };

    const drawFrame = (isAnimated) => {
      const { step, hypothesis } = selection;
      const frame = stage.frames[step];
      const { movers, bubbles } = fillFrame(frame, hypothesis);
      if (!node.clientHeight) return;
      shrinkToFit();
      const origin = content.getBoundingClientRect();
      const measureBounds = (element) => {
        const { left, top, width, height } = element.getBoundingClientRect();
        const [x, y] = [left - origin.left, top - origin.top];
        return { left: x, right: x + width, x: x + width / 2, top: y, bottom: y + height, height };
      };
      const bounds = new Map([...movers].map(([key, element]) => [key, measureBounds(element)]));
      const target = frame.target !== null && measureBounds(places[frame.target].artwork);
      const beams = frame.figures
        .filter(({ perceives }) => target && perceives)
        .map(({ person }) => createBeam(bounds.get(person), target, getColourStyle(person)["--td-person"]));
      const attachedBubbles = bubbles
        .filter((bubble) => !hasSearch && bubble.node.offsetWidth)
        .map((bubble) => ({
          ...bubble,
          bounds: measureBounds(bubble.node),
          headX: bounds.get(bubble.person).x,
        }));
      alignBubbles(attachedBubbles, origin.width);
      const tails = attachedBubbles.flatMap(({ person, isSpeech, bounds: bubbleBounds }) =>
        createTail(bounds.get(person), bubbleBounds, isSpeech, getColourStyle(person)["--td-person"]),
      );
      overlay.replaceChildren(...beams, ...tails);
      for (const [key, { left, top }] of isAnimated ? bounds : []) {
        const previous = previousBounds.get(key) ?? { left, top };
        if (previous.left === left && previous.top === top) continue;
        const translate = [`${previous.left - left}px ${previous.top - top}px`, "0 0"];
        movers.get(key).animate({ translate }, { duration: MOVE_DURATION_MS, easing: "ease-in-out" });
      }
      previousBounds = bounds;
    };

    const fullestFrame = stage.frames.reduce((fullest, frame) =>
      JSON.stringify(frame.bubbles).length >= JSON.stringify(fullest.bubbles).length ? frame : fullest,
    );
    new ResizeObserver(() => {
      if (!selection || !node.clientHeight) return;
      fitLevel = 0;
      applyFitLevel();
      bubblesNode.style.minHeight = "";
      fillFrame(fullestFrame, selection.hypothesis);
      shrinkToFit();
      bubblesNode.style.minHeight = `${bubblesNode.offsetHeight - 1}px`; // The floor stays put as bubbles change.
      drawFrame(false);
    }).observe(node, { box: "border-box" });
    applyFitLevel();

    return {
      node,
      update(step, hypothesis, colour) {
        const isAdjacent = Math.abs(step - selection?.step) === 1;
        selection = { step, hypothesis };
        node.dataset.step = step;
        node.style.setProperty("--td-colour", colour ?? "transparent");
        drawFrame(isAdjacent && !matchMedia("(prefers-reduced-motion)").matches);
      },
      highlightPlaces(indices, isHighlighted) {
        for (const index of indices) places[index].node.dataset.highlighted = isHighlighted;
      },
    };
  };
})();
