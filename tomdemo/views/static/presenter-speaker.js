// The speaker's window: the current slide's text and notes, the next slide, and a timer.
(() => {
  const { createElement } = tomdemo;
  const TIMER_INTERVAL_MS = 250;

  const formatDuration = (milliseconds) => {
    const seconds = Math.floor(milliseconds / 1000);
    return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  };

  const createSection = (name, ...contents) =>
    createElement("section", { "aria-label": name }, createElement("h3", name), ...contents);

  const createSummary = (view, slide) => {
    if (slide.sentences) return tomdemo.createStepText(view, slide);
    const explanation = slide.kind === "closing" && createElement("p", view.explanation);
    return [createElement("p.slide-sentence", slide.title), explanation];
  };

  const createNextSummary = (view, command) => {
    if (!command) return createElement("p", "This is the last slide.");
    if (!command.slide) return createElement("p.slide-sentence", "Reveal the answer");
    if (command.deck.view === view) return createSummary(view, command.slide);
    return [createElement("p.slide-sentence", command.deck.view.title), createElement("p", command.deck.view.question)];
  };

  /** The note on the step comes first. The note on the whole run is displayed with each of its slides. */
  const createNotes = ({ notes }, slide) => {
    const stepNotes = notes.filter(({ step }) => step === slide.step);
    const runNotes = notes.filter(({ step }) => step === null);
    if (!stepNotes.length && !runNotes.length) return createElement("p.slide-caption", "No note here.");
    return [
      ...stepNotes.map(({ text }) => createElement("p.step-note", text)),
      ...runNotes.map(({ text }) => createElement("p.run-note", text)),
    ];
  };

  /** Returns null if the browser blocks the pop-up. The window has no script: the opener fills it. */
  tomdemo.openSpeakerWindow = () => {
    const popup = window.open("", "", "popup,width=960,height=640");
    if (!popup) return null;
    let startTime = Date.now();
    let commands = {};
    const titleNode = createElement("h2");
    const timerNode = createElement("time", { role: "timer" }, formatDuration(0));
    const updateTimer = () => {
      timerNode.textContent = formatDuration(Date.now() - startTime);
    };
    const resetTimer = () => {
      startTime = Date.now();
      updateTimer();
    };
    const sectionsNode = createElement(".speaker-sections");
    const hintsNode = createElement("nav.slide-hints");
    const header = createElement(
      "header",
      titleNode,
      timerNode,
      createElement("button", "Reset", { onclick: resetTimer }),
    );
    const root = createElement("main.speaker-window", header, sectionsNode, hintsNode);
    root.classList.add("td");
    popup.document.title = "Speaker's notes";
    popup.document.head.append(createElement("style", tomdemo.getSlideCss()));
    popup.document.body.classList.toggle("dark", document.body.classList.contains("dark"));
    popup.document.body.append(root);
    popup.document.addEventListener("keydown", (event) => tomdemo.runKeyCommand(commands, event));
    popup.setInterval(updateTimer, TIMER_INTERVAL_MS);
    return {
      isOpen: () => !popup.closed,
      focus: () => popup.focus(),
      close: () => popup.close(),
      update(view, slide, position, slideCommands) {
        commands = slideCommands;
        titleNode.textContent = `${position}: ${view.title}`;
        sectionsNode.replaceChildren(
          createSection("Notes", createNotes(view, slide)),
          createSection("Now", createSummary(view, slide)),
          createSection("Next", createNextSummary(view, commands.next)),
        );
        hintsNode.replaceChildren(...tomdemo.createKeyHints(commands));
      },
    };
  };
})();
