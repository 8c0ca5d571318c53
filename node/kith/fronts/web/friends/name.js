import { api } from "../lib/api.js";
import { field, textInput } from "../lib/controls.js";

/** A field for the name that friends will see. At first that is the login name, so it is shown before anyone sees it. */
export async function ownName() {
  let { name } = await api("GET /id");
  const input = textInput({ value: name, required: true });
  async function save() {
    if (input.value.trim() !== name) input.value = name = (await api("PATCH /id", { name: input.value.trim() })).name;
  }
  return { save, element: field("Your name", input, "New friends see your stores under this name.") };
}
