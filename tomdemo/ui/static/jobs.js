// The progress of this browser tab's job, and the status message.
(() => {
  const { callApi, createElement } = tomdemo;
  const POLL_INTERVAL_MS = 200;
  let pollCount = 0;
  let statusRoot = null;

  /** Renders a running job into `root`. Its nodes are kept, so that a click on Cancel cannot fall between two updates. */
  tomdemo.renderJob = (root, job) => {
    if (root.firstChild?.dataset.job !== job.id) {
      const onclick = () => callApi(`jobs/${job.id}/cancel`, {}).catch(tomdemo.showError);
      root.replaceChildren(
        createElement(
          ".status",
          { "data-job": job.id, role: "status" },
          createElement("span"),
          createElement("progress"),
          createElement("button", "Cancel", { onclick }),
        ),
      );
    }
    root.querySelector("span").textContent = job.text;
    const progressBar = root.querySelector("progress");
    if (job.fraction === null) progressBar.removeAttribute("value");
    else progressBar.value = job.fraction;
  };

  tomdemo.panels.job = async (root, value, trigger) => {
    if (!value) return;
    if (value.deliveredId) {
      sessionStorage.tomdemoDeliveredJob = value.deliveredId;
      root.replaceChildren();
    }
    const pollIndex = ++pollCount;
    while (true) {
      const response = await callApi(`tabs/${value.tabId}/job`).catch(() => null);
      if (pollIndex !== pollCount) return;
      const job = response?.job;
      if (!response) root.querySelector("span")?.replaceChildren("The server is not answering. Reconnecting");
      else if (job && !job.finished) tomdemo.renderJob(root, job);
      // The outcome is requested until it arrives. A displayed job that the server does not have was lost in a restart.
      else if (job ? job.id !== sessionStorage.tomdemoDeliveredJob : root.firstChild) trigger("submit");
      else return root.replaceChildren();
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    }
  };

  /** `value` has a `kind` and a `text`, or is null to remove the message. */
  tomdemo.showStatus = (value) => statusRoot && tomdemo.panels.status(statusRoot, value);

  tomdemo.showErrorStatus = (error) => tomdemo.showStatus({ kind: "error", text: error.message });

  tomdemo.panels.status = (root, value) => {
    statusRoot = root;
    if (!value) return root.replaceChildren();
    const dismissButton = createElement("button", "Dismiss", { onclick: () => root.replaceChildren() });
    root.replaceChildren(
      createElement(
        ".status",
        { "data-kind": value.kind, role: "alert" },
        createElement("span", value.text),
        dismissButton,
      ),
    );
    tomdemo.onRefusal?.(value.text);
    tomdemo.onRefusal = null;
  };
})();
