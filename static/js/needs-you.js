import { keepFresh } from "./keep-fresh.js";

keepFresh(document.getElementById("needs-you"));
