// Start the parts that this report has.

if (one("#compare")) startComparing();
startInstances();
startInstancePanel();
if (one("#curves")) startCurves();

let drawnWidth = one("main").clientWidth;
addEventListener("resize", () => {
  if (one("main").clientWidth === drawnWidth) return;
  drawnWidth = one("main").clientWidth;
  dispatchEvent(new Event("resized"));
});
