// Building elements. Every string becomes a text node, so a name can never be markup.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

function button(text, onclick, className = "") {
  return element("button", { type: "button", className, onclick }, text);
}

/** Give a select these [value, text] options. It keeps its choice if that is still among them. */
function offer(select, options) {
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  if (options.some(([value]) => String(value) === chosen)) select.value = chosen;
}

/** Buttons that step through a long list. `show` gets the items of one page. */
class Pager {
  constructor(size, show) {
    Object.assign(this, { size, show, items: [], start: 0 });
    this.previous = button("Previous", () => this.turnTo(this.start - size));
    this.next = button("Next", () => this.turnTo(this.start + size));
    this.place = element("span", { role: "status" });
    this.node = element("p", { className: "pager", hidden: true }, this.previous, this.next, this.place);
  }

  list(items) {
    this.items = items;
    this.turnTo(0);
  }

  turnTo(start) {
    const total = this.items.length, end = Math.min(start + this.size, total);
    const focused = document.activeElement;
    this.start = start;
    this.node.hidden = total <= this.size;
    this.previous.disabled = start === 0;
    this.next.disabled = end === total;
    if (focused?.disabled) (focused === this.next ? this.previous : this.next).focus();
    this.place.textContent = `${grouped(start + 1)} to ${grouped(end)} of ${grouped(total)}`;
    this.show(this.items.slice(start, end));
  }
}
