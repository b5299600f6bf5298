// The Video form's preview: a player, a filmstrip on which the window is picked, and the state of the preparation.
(() => {
  const { callApi, createElement, createShortcutButton, formatTime, videoForm } = tomdemo;
  const POLL_INTERVAL_MS = 500;
  const KEY_OFFSET_SECONDS = { ArrowLeft: -0.2, ArrowRight: 0.2, PageDown: -5, PageUp: 5 };
  const SOUND_NOTE = "The sound is deleted once it is transcribed or a question is asked.";
  let displayedPreview = null;

  /** The form's fields are the only state of the window. `pickTime(name, seconds)` writes one of them. */
  const createFilmstrip = ({ route, seconds, contextSeconds }, player, pickTime) => {
    let draggedName = null;
    const getEventTime = ({ clientX }) => {
      const { left, width } = node.getBoundingClientRect();
      return Math.min(Math.max((clientX - left) / width, 0), 1) * seconds;
    };
    const createHandle = (name, title) => createElement(`.handle.${name}`, { title, "data-name": name });
    const node = createElement(
      ".filmstrip",
      { role: "slider", tabIndex: 0, "aria-label": "Playhead", "aria-valuemax": seconds },
      createElement("img", { src: `tomdemo/api/${route}/filmstrip`, alt: "" }),
      createElement(".excluded.before"),
      createElement(".excluded.after"),
      createHandle("start", "Drag the window's start"),
      createHandle("moment", "Drag the query moment"),
      createElement(".playhead"),
    );
    node.onpointerdown = (event) => {
      draggedName = event.target.dataset.name;
      node.setPointerCapture(event.pointerId);
      player.seek(getEventTime(event));
    };
    node.onpointermove = (event) => {
      if (!node.hasPointerCapture(event.pointerId)) return;
      if (draggedName) pickTime(draggedName, getEventTime(event));
      player.seek(getEventTime(event));
    };
    node.onkeydown = (event) => {
      if (event.key === " ") player.setPlaying(!player.isPlaying());
      else if (event.key in KEY_OFFSET_SECONDS) player.seek(player.getTime() + KEY_OFFSET_SECONDS[event.key]);
      else return;
      event.preventDefault();
    };
    const update = () => {
      const start = videoForm.readTime("start") || 0;
      const typedMoment = videoForm.readTime("moment");
      const moment = Number.isNaN(typedMoment) ? seconds : Math.min(typedMoment, seconds);
      const contextStart = Math.max(start, moment - (contextSeconds[videoForm.readText("context")] ?? Infinity));
      const times = { start, moment, "context-start": contextStart, playhead: player.getTime() };
      for (const [name, time] of Object.entries(times))
        node.style.setProperty(`--td-${name}`, `${Math.min(time / seconds, 1) * 100}%`);
      node.ariaValueNow = player.getTime().toFixed(2);
    };
    return { node, update };
  };

  const createPreview = (view) => {
    const pickedTexts = {};
    /** An empty field is the video's own start or end. A pick that would invert the window clears the other field. */
    const pickTime = (name, time) => {
      const isAtBoundary = name === "start" ? time < 0.005 : time > view.seconds - 0.05;
      pickedTexts[name] = isAtBoundary ? "" : formatTime(Math.min(time, view.seconds - 0.01));
      videoForm.writeText(name, pickedTexts[name]);
      if (videoForm.readTime("start") > videoForm.readTime("moment"))
        videoForm.writeText(name === "start" ? "moment" : "start", "");
    };
    const markEvent = () => {
      const time = player.getTime();
      player.seek(time);
      player.setPlaying(false);
      const texts = ["narration", "question", "options"].map(videoForm.readText);
      tomdemo.openMarkDialog(view.marking, time, texts, (mark) =>
        videoForm.insertNarration(`${formatTime(time)} ${tomdemo.formatMark(mark)}`),
      );
    };
    const update = () => {
      filmstrip.update();
      playButton.textContent = player.isPlaying() ? "Pause" : "Play";
      clock.textContent = `${formatTime(player.getTime())} of ${formatTime(view.seconds)}`;
    };
    const warningNode = createElement("p.refusal", view.warnings.join(" "));
    const player = tomdemo.createPreviewPlayer(view, update, () => {
      warningNode.textContent = "This part of the video could not be shown.";
    });
    const togglePlayback = () => player.setPlaying(!player.isPlaying());
    player.video.onclick = togglePlayback;
    const playButton = createElement("button.action", { onclick: togglePlayback });
    const clock = createElement("output");
    const filmstrip = createFilmstrip(view, player, pickTime);
    const statusNode = createElement("span");
    const soundNode = createElement("span");
    const node = createElement(
      ".preview",
      player.video,
      filmstrip.node,
      createElement(
        ".bar",
        playButton,
        clock,
        createShortcutButton("Start here", "S", () => pickTime("start", player.getTime())),
        createShortcutButton("Ask here", "Q", () => pickTime("moment", player.getTime())),
        tomdemo.createMarkButton(markEvent),
      ),
      warningNode,
      createElement("p.description.preview-status", statusNode, soundNode),
    );

    const showStatus = ({ state, text, hasSound }) => {
      Object.assign(statusNode, { textContent: text }).dataset.state = state;
      node.dataset.sound = hasSound;
      soundNode.textContent = hasSound ? SOUND_NOTE : "";
    };
    const listeners = new AbortController();
    const { signal } = listeners;
    const pollStatus = async () => {
      while (!signal.aborted) {
        if (node.checkVisibility() && !document.hidden) {
          const toStatus = ({ message }) => ({ state: "failed", text: message, hasSound: false });
          showStatus(await callApi(`${view.route}/status`).catch(toStatus));
          update(); // Gradio's dropdown emits no DOM event.
        }
        await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
      }
    };
    const followTypedTime = ({ target, isTrusted }) => {
      const name = target.closest("#video-start, #video-moment")?.id.replace("video-", "");
      if (name && isTrusted && videoForm.readTime(name) >= 0) player.seek(videoForm.readTime(name));
      update();
    };
    document.querySelector("#video-window").addEventListener("input", followTypedTime, { signal });
    const closeOnServer = ({ persisted }) => persisted || navigator.sendBeacon(`tomdemo/api/${view.route}/close`);
    addEventListener("pagehide", closeOnServer, { signal });
    showStatus({ state: "idle", text: "", hasSound: view.hasSound });
    update();
    pollStatus();

    const dispose = () => {
      listeners.abort();
      player.dispose();
      // A time that was picked on this video does not apply to the next one.
      for (const [name, text] of Object.entries(pickedTexts))
        if (videoForm.readText(name) === text) videoForm.writeText(name, "");
    };
    return { route: view.route, node, dispose };
  };

  /** The event "select" starts the preparation, and "submit" the transcription. */
  tomdemo.panels.preview = (root, value, trigger) => {
    const view = value?.route ? value : null;
    if (displayedPreview?.route !== view?.route) {
      displayedPreview?.dispose();
      displayedPreview = view && createPreview(view);
      if (view?.isRecording && view.hasSound) trigger("submit");
      if (view) trigger("select");
    }
    root.replaceChildren(displayedPreview?.node ?? createElement("p.refusal", { role: "alert" }, value?.error));
  };
})();
