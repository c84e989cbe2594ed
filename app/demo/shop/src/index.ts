export { Cart } from "./cart.js";
export { getItem } from "./catalog.js";
export { priceTag, receipt } from "./receipt.js";
