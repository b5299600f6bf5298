// Present: the slides of some runs, full screen. Nothing inferred about a case is displayed until it is revealed.
(() => {
  const { createElement } = tomdemo;
  // Clickers send PageUp and PageDown or arrows, "b" or "." for a blank screen, and F5 to start.
  const KEYS = {
    back: ["ArrowLeft", "ArrowUp", "PageUp"],
    next: ["ArrowRight", "ArrowDown", "PageDown", " "],
    reveal: ["r", "b", "."],
    chart: ["c"],
    hypothesis: ["h"],
    play: ["p"],
    speaker: ["s"],
    fullScreen: ["f", "F5"],
    exit: ["q"],
  };
  const KEY_SYMBOLS = { ArrowLeft: "←", ArrowRight: "→" };
  const POPUP_BLOCKED_MESSAGE =
    "The browser blocked the speaker's window. Allow pop-ups for this page, then press S again.";

  /** Returns a button for each available command, which shows its key. */
  tomdemo.createKeyHints = (commands) =>
    Object.entries(commands)
      .filter(([, command]) => command)
      .map(([name, { label, run }]) => {
        const [key] = KEYS[name];
        const symbol = createElement("kbd", { "aria-hidden": true }, KEY_SYMBOLS[key] ?? key.toUpperCase());
        return createElement("button", { onclick: run, "aria-keyshortcuts": key }, symbol, label);
      });

  /** Runs the command that `event`'s key is bound to, if `commands` has it. */
  tomdemo.runKeyCommand = (commands, event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const name = Object.keys(KEYS).find((candidate) => KEYS[candidate].includes(key));
    if (!name || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (commands[name]) commands[name].run();
  };

  /** Returns the slides of `view` with their selection, which persists while other runs are displayed. */
  const createDeck = (view) => ({
    view,
    slides: tomdemo.listSlides(view),
    slideIndex: 0,
    chartIndex: 0,
    hypothesis: tomdemo.findLeadingHypothesis(view),
    isRevealed: false,
  });

  tomdemo.openPresenter = (views) => {
    const decks = views.map(createDeck);
    const hintsNode = createElement("nav.slide-hints");
    const counterNode = createElement("span.slide-counter");
    const messageNode = createElement("p.slide-message", { role: "alert" });
    const footer = createElement(".slide-footer", messageNode, hintsNode, counterNode);
    const dialog = createElement("dialog.presenter.slide-frame", { "aria-label": "Slides", tabIndex: -1 });
    dialog.classList.add("td");
    let deck = null;
    let renderer = null;
    let speakerWindow = null;

    const getSlide = () => deck.slides[deck.slideIndex];
    const getChartIndex = () => deck.chartIndex % Math.max(getSlide().charts.length, 1);
    const updateDeck = (changes) => {
      Object.assign(deck, changes);
      if (getSlide().kind === "closing") deck.isRevealed = true;
      messageNode.textContent = "";
      renderer.showSlide({ ...deck, slide: getSlide(), chartIndex: getChartIndex() });
      updateControls();
    };
    /** A video that is not divided into steps plays when its slide is entered. */
    const enterSlide = (slideIndex) => {
      renderer.player?.pause();
      updateDeck({ slideIndex });
      if (renderer.player && getSlide().kind === "scene" && !deck.view.steps && !deck.isRevealed) togglePlayback();
    };
    const selectStep = (step) => {
      const slideIndex = deck.slides.findIndex((slide) => slide.step === tomdemo.clampStep(deck.view, step));
      if (getSlide().kind === "scene" && slideIndex !== deck.slideIndex) updateDeck({ slideIndex });
    };
    const enterDeck = (nextDeck, slideIndex) => {
      renderer?.player?.pause();
      deck = nextDeck;
      const ownStep = (step) => deck === nextDeck && selectStep(step);
      renderer = tomdemo.createSlideRenderer(deck.view, footer, ownStep);
      if (renderer.player) {
        renderer.player.onclick = togglePlayback;
        for (const type of ["play", "pause"]) renderer.player.addEventListener(type, updateControls);
      }
      dialog.replaceChildren(renderer.node);
      counterNode.textContent = decks.length > 1 ? `${decks.indexOf(deck) + 1}/${decks.length}` : "";
      enterSlide(slideIndex);
    };
    // play() is rejected if the slide changes first, or if the video is missing, which the closing slide reports.
    const togglePlayback = () =>
      renderer.player.paused ? renderer.player.play().catch(() => {}) : renderer.player.pause();
    const openSpeakerWindow = () => {
      if (speakerWindow?.isOpen()) return speakerWindow.focus();
      speakerWindow = tomdemo.openSpeakerWindow();
      messageNode.textContent = speakerWindow ? "" : POPUP_BLOCKED_MESSAGE;
      updateControls();
    };
    const requestFullScreen = () => Promise.allSettled([document.documentElement.requestFullscreen?.()]);

    /** `deck` and `slide` are what the command displays. */
    const getNextCommand = () => {
      const slide = deck.slides[deck.slideIndex + 1];
      const nextDeck = decks[decks.indexOf(deck) + 1];
      if (!slide) {
        const run = () => enterDeck(nextDeck, 0);
        return nextDeck && { label: "Next case", run, deck: nextDeck, slide: nextDeck.slides[0] };
      }
      if (slide.kind === "closing" && getSlide().kind === "scene" && !deck.isRevealed) {
        return { label: "Reveal", run: () => updateDeck({ isRevealed: true }) };
      }
      const label = slide.kind === "closing" ? slide.title : slide.step ? "Next step" : "Next";
      return { label, run: () => enterSlide(deck.slideIndex + 1), deck, slide };
    };
    const getBackCommand = () => {
      if (deck.slideIndex) return { label: "Back", run: () => enterSlide(deck.slideIndex - 1) };
      const previousDeck = decks[decks.indexOf(deck) - 1];
      return previousDeck && { label: "Back", run: () => enterDeck(previousDeck, previousDeck.slides.length - 1) };
    };
    const getRevealCommand = () => {
      if (!deck.slides.some(({ kind }) => kind === "scene")) return null;
      const slideIndex = Math.min(deck.slideIndex, deck.slides.length - 2); // The closing slide cannot be hidden.
      const run = () => updateDeck({ isRevealed: !deck.isRevealed, slideIndex });
      return { label: deck.isRevealed ? "Hide" : "Reveal", run };
    };
    /** Both the keys and their hints come from this, so a hint cannot name a key that has no effect. */
    const listCommands = () => {
      const { kind, charts, isByHypothesis } = getSlide();
      const { options } = deck.view;
      const chartIndex = (getChartIndex() + 1) % charts.length;
      const hypothesis = (deck.hypothesis + 1) % options.length;
      const showsChart = deck.isRevealed || kind === "chart";
      const showsHypothesis = deck.isRevealed && (isByHypothesis || charts[getChartIndex()]?.isByHypothesis);
      const canPlay = kind === "scene" && renderer.player;
      return {
        back: getBackCommand(),
        next: getNextCommand(),
        reveal: getRevealCommand(),
        chart: showsChart &&
          charts.length > 1 && { label: charts[chartIndex].name, run: () => updateDeck({ chartIndex }) },
        hypothesis: showsHypothesis && {
          label: `If (${options[hypothesis].letter})`,
          run: () => updateDeck({ hypothesis }),
        },
        play: canPlay && { label: renderer.player.paused ? "Play" : "Pause", run: togglePlayback },
        speaker: { label: "Speaker", run: openSpeakerWindow },
        fullScreen: document.fullscreenEnabled &&
          !document.fullscreenElement && { label: "Full screen", run: requestFullScreen },
        exit: { label: "Exit", run: () => dialog.close() },
      };
    };
    const updateControls = () => {
      const commands = listCommands();
      hintsNode.replaceChildren(...tomdemo.createKeyHints(commands));
      // A window can be made full screen only by input to that window.
      const speakerCommands = { ...commands, speaker: null, fullScreen: null };
      const position = `Case ${decks.indexOf(deck) + 1} of ${decks.length}`;
      if (speakerWindow?.isOpen()) speakerWindow.update(deck.view, getSlide(), position, speakerCommands);
    };

    const listeners = new AbortController();
    const { signal } = listeners;
    const onKeyDown = (event) => tomdemo.runKeyCommand(listCommands(), event);
    const onFullScreenChange = () => {
      // The full-screen element enters the top layer last, so the dialog has to enter it again.
      if (document.fullscreenElement && dialog.open) {
        dialog.remove();
        dialog.removeAttribute("open");
        showDialog();
      }
      updateControls();
    };
    const showDialog = () => {
      document.body.append(dialog);
      dialog.showModal();
      dialog.focus();
    };
    document.addEventListener("keydown", onKeyDown, { capture: true, signal });
    document.addEventListener("fullscreenchange", onFullScreenChange, { signal });
    window.addEventListener("pagehide", () => speakerWindow?.close(), { signal });
    dialog.onclose = () => {
      listeners.abort();
      speakerWindow?.close();
      if (document.fullscreenElement) document.exitFullscreen();
      dialog.remove();
    };
    showDialog();
    enterDeck(decks[0], 0);
    requestFullScreen();
  };
})();
