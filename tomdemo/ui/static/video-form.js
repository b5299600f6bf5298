// The Video form's Gradio fields, which the preview reads and writes.
(() => {
  const LEADING_TIME = /^\s*((?:\d+:){1,2}\d\d(?:\.\d+)?)/;

  /** `name` is "start", "moment", "context", "question", "options" or "narration". */
  const getField = (name) => document.querySelector(`#video-${name} :is(input, textarea)`);

  /** Returns the seconds in `s`, `m:ss` or `h:mm:ss`, or NaN. */
  const parseTime = (text) => {
    const fields = text.trim().replace(",", ".").replace(/ ?s$/i, "").split(":");
    return fields.reduce((seconds, field) => seconds * 60 + (field ? Number(field) : Number.NaN), 0);
  };

  const readText = (name) => getField(name).value;

  const writeText = (name, text) => {
    const field = getField(name);
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };

  /** Inserts each timed line of `text` before the first line that has a later time. Nothing is removed. */
  const insertNarration = (text) => {
    const getLineTime = (line) => parseTime(line.match(LEADING_TIME)?.[1] ?? "");
    const currentText = readText("narration").trimEnd();
    const lines = currentText ? currentText.split("\n") : [];
    for (const newLine of text.split("\n").filter((line) => line && !lines.includes(line))) {
      const index = lines.findIndex((line) => getLineTime(line) > getLineTime(newLine));
      lines.splice(index < 0 ? lines.length : index, 0, newLine);
    }
    writeText("narration", lines.join("\n"));
  };

  tomdemo.videoForm = { readText, writeText, insertNarration, readTime: (name) => parseTime(readText(name)) };

  tomdemo.panels.transcript = (root, transcript) => {
    if (!transcript || root.dataset.nonce === transcript.nonce) return;
    root.dataset.nonce = transcript.nonce;
    insertNarration(transcript.text);
  };
})();
