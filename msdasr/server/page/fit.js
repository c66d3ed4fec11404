// Text is sized by measuring it. Where a word is wider than its box, or the text of a data-fit box is higher, it shrinks
// until it fits. A word is broken only if it is too wide even at the smallest size.

const FITTED = "[data-fit], button, a, h1, h2, b";
const SMALLEST = 14;

function fits(element) {
  const { paddingLeft, paddingRight } = getComputedStyle(element), text = new Range();
  text.selectNodeContents(element);
  const wide = text.getBoundingClientRect().width > element.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight) + 0.6;
  return !wide && !("fit" in element.dataset && element.scrollHeight > element.clientHeight + 1);
}

function shrink(element) {
  let [low, high] = [SMALLEST, parseFloat(getComputedStyle(element).fontSize)];
  while (high - low > 0.5) {
    const size = (low + high) / 2;
    element.style.fontSize = `${size}px`;
    if (fits(element)) low = size;
    else high = size;
  }
  element.style.fontSize = `${low}px`;
  if (!fits(element)) element.style.overflowWrap = "anywhere";
}

function fitAll() {
  const shown = [...document.querySelectorAll(FITTED)].filter((element) => element.clientWidth > 1);
  for (const { style } of shown) style.fontSize = style.overflowWrap = "";
  shown.filter((element) => !fits(element)).forEach(shrink);
}

new MutationObserver(fitAll).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "open"] });
const sizes = new ResizeObserver(fitAll);
for (const element of [document.body, document.getElementById("one-rem")]) sizes.observe(element);
