// Buttons and dialogs that call the service, and how they tell what happened.

import { Refusal } from "../lib/api.js";
import { fill, h, prose } from "../lib/dom.js";
import { reload } from "../lib/route.js";
import { icon } from "./icons.js";
import { notice } from "./layout.js";

const TOAST_MILLISECONDS = 6000;

export function toast(text, tone = "good") {
  const element = h("p.toast", { class: tone }, icon(tone === "good" ? "check" : "alert"), h("span", text));
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}

/** A button that runs `work` once at a time. It is never `disabled`, which would drop the keyboard's focus. */
export function action(selector, label, work) {
  const onclick = () => run(button, work, (refusal) => toast(prose(refusal.message), "bad"));
  const button = h(selector, { type: "button", onclick }, label);
  return button;
}

/** A modal form. It closes once `submit` has succeeded with its values, and shows a refusal in place. */
export function ask({ title, body, confirm, tone = "primary", submit }) {
  const refused = h("div");
  const onsubmit = (event) => {
    event.preventDefault();
    const work = async () => {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    };
    run(form, work, (refusal) => fill(refused, notice("bad", "alert", [prose(refusal.message), refusal.more])));
  };
  const buttons = [
    h("button.button", { type: "button", onclick: () => dialog.close() }, confirm ? "Cancel" : "Close"),
    confirm && h("button.button", { class: tone }, confirm),
  ];
  const form = h("form.stack", { onsubmit }, h("h2", title), body, refused, h("footer.actions", buttons));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

async function run(element, work, onRefusal) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401)
      reload(); // which asks for a key
    else onRefusal(error);
  } finally {
    element.ariaBusy = null;
  }
}
