// What every page gains from JavaScript: the access date, copy buttons, and "/" for search.
"use strict";

{
  const now = new Date();
  const parts = [now.getFullYear(), now.getMonth() + 1, now.getDate()];
  const today = parts.map((part) => String(part).padStart(2, "0")).join("-");

  for (const slot of document.querySelectorAll("[data-today]")) {
    slot.textContent = today;
  }

  for (const button of document.querySelectorAll(".copy button")) {
    const text = button.parentElement.querySelector("pre");
    const label = button.textContent;
    button.hidden = false;
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(text.textContent);
        button.textContent = "Copied";
      } catch {
        // Browsers give no clipboard to a page that is served over plain http.
        getSelection().selectAllChildren(text);
        button.textContent = "Selected: press Ctrl+C or ⌘C";
      }
      setTimeout(() => (button.textContent = label), 2000);
    });
  }

  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select")) {
      event.preventDefault();
      document.querySelector("input[name=q]").select();
    }
  });
}
