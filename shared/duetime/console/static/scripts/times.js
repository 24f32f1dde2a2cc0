// Shows times in the viewer's zone or in UTC, and keeps countdowns ticking.

const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const zone = () => (localStorage.getItem("duetime-utc") ? "UTC" : ownZone);
// "In 5 s" goes by the server's clock, which is the one that fires.
const skewOf = (body) => body.dataset.now - Date.now();
let skew = skewOf(document.body);

function relative(ahead) {
  let rest = Math.floor(Math.abs(ahead) / 1000);
  if (!rest) return "now";
  if (rest >= 600) rest -= rest % 60;
  const parts = [];
  for (const [unit, size] of [
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
    ["s", 1],
  ]) {
    const count = Math.floor(rest / size);
    if (count || parts.length) parts.push(count ? `${count.toLocaleString("en")} ${unit}` : "");
    rest %= size;
  }
  const length = parts.slice(0, 2).join(" ").trim();
  return ahead > 0 ? `in ${length}` : `${length} ago`;
}

function showTimes(root = document) {
  const now = new Date(Date.now() + skew);
  const format = (more) =>
    new Intl.DateTimeFormat(undefined, {
      timeZone: zone(),
      month: "short",
      day: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      second: "2-digit",
      hourCycle: "h23",
      ...more,
    });
  const short = format(),
    long = format({ year: "numeric" });
  for (const time of all("time[data-as]", root)) {
    const moment = new Date(time.dateTime);
    const date = (moment.getFullYear() === now.getFullYear() ? short : long).format(moment);
    // What has just come due stays "now" until a refresh says what became of it.
    const justDue = time.dataset.as === "countdown" && moment < now && now - moment < 60 * SECOND;
    const text = time.dataset.as === "date" ? date : relative(justDue ? 0 : moment - now);
    if (time.textContent !== text) time.textContent = text;
    time.title = `${date} (${zone()})\n${time.dateTime}`;
  }
  const place = zone().split("/").pop().replaceAll("_", " ");
  for (const label of all("[data-zone-name]", root)) {
    label.textContent = place === "UTC" ? place : `${place} time`;
  }
}

function offerZoneSwitch(button) {
  button.hidden = false;
  button.onclick = () => {
    localStorage.setItem("duetime-utc", localStorage.getItem("duetime-utc") ? "" : "yes");
    showTimes();
    document.dispatchEvent(new Event("zonechange"));
  };
}

showTimes();
setInterval(() => document.hidden || showTimes(), SECOND);
all("#zone").forEach(offerZoneSwitch);
