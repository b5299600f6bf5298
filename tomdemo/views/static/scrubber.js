// The scrubber, which selects a step.
(() => {
  const { createElement } = tomdemo;
  const PLAYBACK_INTERVAL_MS = 1500;

  /** Returns the index in `view.steps` that is nearest to `step`. */
  tomdemo.clampStep = (view, step) => Math.min(Math.max(Math.round(step), 0), view.steps.length - 1);

  tomdemo.createScrubber = (view, state, selectStep) => {
    const lastStep = view.steps.length - 1;
    const slider = createElement("input", { type: "range", min: 0, max: lastStep, "aria-label": "Step" });
    slider.oninput = () => selectStep(Number(slider.value));
    const caption = createElement("output.caption");
    let timer = null;
    const advanceStep = () => {
      if (state.step < lastStep && slider.isConnected) selectStep(state.step + 1);
      else setPlaying(false);
    };
    const setPlaying = (isPlaying) => {
      clearInterval(timer);
      timer = isPlaying ? setInterval(advanceStep, PLAYBACK_INTERVAL_MS) : null;
      playButton.textContent = isPlaying ? "Pause" : "Play";
      if (isPlaying && state.step === lastStep) selectStep(0);
    };
    const playButton = createElement("button.play", "Play", { onclick: () => setPlaying(!timer) });
    const createStepButton = (symbol, label, getStep) =>
      createElement("button", symbol, { "aria-label": label, title: label, onclick: () => selectStep(getStep()) });
    const node = createElement(
      ".scrubber",
      { hidden: lastStep === 0 },
      createStepButton("|‹", "First step", () => 0),
      createStepButton("‹", "Previous step", () => state.step - 1),
      playButton,
      createStepButton("›", "Next step", () => state.step + 1),
      createStepButton("›|", "Last step", () => lastStep),
      slider,
      caption,
    );
    const update = (step) => {
      slider.value = step;
      const { caption: text, effect } = view.steps[step];
      caption.replaceChildren(
        createElement("b", `Step ${step} of ${lastStep}`),
        ` ${text} `,
        createElement("span.effect", effect),
      );
    };
    return { node, update };
  };
})();
