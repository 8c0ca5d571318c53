import { plain } from "./words.js";

/** The daemon's own refusal. */
export class ApiError extends Error {
  /** @param {Kith.Problem} problem */
  constructor({ code, message, consent = false }) {
    super(code === "internal" ? "Something went wrong inside kith. Its log has the details." : plain(message));
    this.code = code;
    this.consent = consent;
  }
}

export class Offline extends Error {
  message = "kith is not running on this computer just now. Try again once it is.";
}

export class SignedOut extends Error {
  message = "This browser is signed out.";
}

/** The user was asked, and said no. Nothing needs to be reported. */
export class Declined extends Error {}

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
