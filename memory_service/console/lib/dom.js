// Building elements. Strings only ever become text nodes or attribute values, so stored text cannot become markup.

/** `h("a.button.primary", {href, onclick}, "Open")`. The attributes are optional; null and false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--"))
      element.style.setProperty(name, value); // the policy forbids `style` attributes
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return fill(element, children);
}

/** Replace an element's children. Lists may be nested, and null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** The service's own sentences, with what they put between backticks as code. */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}
