"""One wire contract for the SDKs of an HTTP API in every language, as a release gate."""
