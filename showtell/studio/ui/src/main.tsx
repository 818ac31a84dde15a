import { render } from "preact";
import { App } from "./App";
import { poll, saving } from "./store";

addEventListener("beforeunload", (event) => saving.value && event.preventDefault());
render(<App />, document.getElementById("app") as HTMLElement);
poll();
